# The paper's run (8.5.4): one epoch at 1e-4 on eight H100s, here as a LoRA adapter and with replay.
model: Qwen/Qwen1.5-32B-Chat

hardware:
  gpus: 8
  gpu_memory_gib: 80

data:
  sequence_length: 4096
  # Table 3, with the paper's sizes. Each is the subfolder of that name in DATA, unless it is given
  # `paths` or a `dataset`.
  sources:
    hospital_dialogues: {kind: dialogue}  # 2,318 MB
    web_qa: {kind: qa}  # 567 MB
    knowledge_graphs: {kind: graph}  # 379 MB
    exams: {kind: exam}  # 443 MB
    chinese_textbooks: {kind: textbook}  # 52 MB
    english_textbooks: {kind: textbook}  # 212 MB
    guidelines: {kind: guideline}  # 878 MB
    encyclopedia: {kind: encyclopedia}  # 798 MB
    general: {kind: general}  # not in the paper: text against forgetting

pretrain:
  lora_rank: 64
  learning_rate: 1.0e-4
  epochs: 1
  batch_size: 256
  zero_stage: 3
  activation_checkpointing: 0.25  # LoRA leaves room to keep 48 of the 64 layers' activations
  replay:
    share: 0.03  # the base model's own chats; the paper has none

draft:
  # Qwen1.5 has no 1.5B size. This model shares its 151,643 base tokens.
  model: Qwen/Qwen2.5-1.5B-Instruct
