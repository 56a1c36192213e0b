# `laptop` with less work in every stage, so that `make demo` takes minutes on two cores.
extends: laptop

hardware:
  cpu_processes: 1  # A second process would load the libraries and the model again.

pretrain:
  max_tokens: 1024
  max_validation_tokens: 256
  gate:
    reply_tokens: 24
    protocol_cases: 1

draft:
  questions: 3
  samples: 1
  row_tokens: 1024
  max_tokens: 2048
  max_validation_tokens: 1024
  batch_size: 1

agent:
  max_steps: 4

demo:
  max_chunks: 500
