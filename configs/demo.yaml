# `laptop` with less work in every stage, so that `make demo` takes minutes on two cores.
extends: laptop

hardware:
  cpu_processes: 1  # A second process would load the libraries and the model again.

pretrain:
  max_tokens: 1024
  max_validation_tokens: 256
  gate:
    chat_prompts: 16
    reply_tokens: 24
    protocol_cases: 1

draft:
  questions: 3
  samples: 1
  row_tokens: 1024
  max_tokens: 2048
  max_validation_tokens: 1024
  batch_size: 1

serve:
  for_training: false  # For a few prompts, vLLM's start would take longer than its work.

agent:
  max_steps: 4
  temperature: 0  # A small model strays when it samples.
  judge: entailment  # It would also fail the judge's exam, so it does not sit it.

demo:
  max_chunks: 500
