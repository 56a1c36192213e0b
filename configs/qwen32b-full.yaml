# The 32B run with every parameter trained. A checkpoint takes an estimated 455 GB.
extends: qwen32b

pretrain:
  lora_rank: 0
  learning_rate: 1.0e-5
  weight_decay: 0.1
  checkpoint_steps: 200
