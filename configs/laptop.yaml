# The same code on any CPU. The caps keep a run to minutes: it proves the chain, not the model.
model: HuggingFaceTB/SmolLM2-360M-Instruct

hardware:
  gpus: 0
  cpu_processes: 2

data:
  sequence_length: 256
  validation_fraction: 0.1

pretrain:
  lora_rank: 8
  learning_rate: 5.0e-4
  batch_size: 2
  max_tokens: 8000
  max_validation_tokens: 1024
  precision: fp32  # most CPUs are several times slower in bf16
  resident_size: 100000000  # gathering over gloo would take longer than computing
  activation_checkpointing: 0
  checkpoint_steps: 20
  replay:
    max_chats: 8
  gate:
    reply_tokens: 48
    protocol_cases: 8  # enough to show the protocol, and too few to block an export

draft:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  questions: 10
  validation_fraction: 0.2
  samples: 2
  row_tokens: 2048
  step_cost: 0.37  # the ratio of their parameters
  learning_rate: 5.0e-5
  batch_size: 2
  precision: fp32
  checkpoint_steps: 20

serve:
  max_model_len: 4096

knowledge:
  embedder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  reranker: cross-encoder/ms-marco-MiniLM-L6-v2
  reranker_english_only: true
  chinese_reranker: cross-encoder/mmarco-mMiniLMv2-L12-H384-v1

agent:
  max_steps: 6
  max_action_tokens: 64
  passages: 2

service:
  concurrency: 8

eval:
  concurrency: 8  # in process, each question holds its own KV cache

demo:
  max_chunks: 2000
