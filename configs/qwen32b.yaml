# The paper's run (8.5.4): one epoch at 1e-4 on eight H100s, as a LoRA adapter.
model: Qwen/Qwen1.5-32B-Chat

hardware:
  gpus: 8
  gpu_memory_gib: 80

data:
  sequence_length: 4096

pretrain:
  lora_rank: 64
  learning_rate: 1.0e-4
  epochs: 1
  batch_size: 256
  zero_stage: 3

draft:
  # Qwen1.5 has no 1.5B size. This model shares its 151,643 base tokens.
  model: Qwen/Qwen2.5-1.5B-Instruct
