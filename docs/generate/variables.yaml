# The variables have no declaration to carry a description, so theirs stand here.
# tests/test_reference.py holds both lists to the Makefile and to the code.

make:
  RECIPE: The recipe, as a shipped name or a YAML file.
  SET: Settings to change, as in `SET="agent.max_steps=6 serve.port=8001"`.
  ARGS: Further arguments for the command, as in `ARGS="--limit 50"`.
  DATA: The file or folder to train on.
  EXCLUDE: A file or folder of test questions. Documents that hold one are not trained on.
  VLLM: The path of a vLLM executable of your own, such as a CPU build.
  MODEL: A model, as a hub name or a folder.
  URL: The address of a model server that is already running.
  KB: The folder of a knowledge base.
  QUESTIONS: A file of questions.
  METHODS: The methods to compare, as in `METHODS="base react tcrag"`.
  TRACES: A file or folder of traces or audit logs.
  REWRITE: The corpus's sources to rewrite, as in `REWRITE="guidelines exams"`.
  STEP: The training step to export.
  ADAPTER: The folder of a LoRA adapter, to serve beside its base model.
  OUT: The folder to write to.
  PYTHON: The Python that `.venv` is made with, 3.11 or newer. By default it is `python3`.

environment:
  TCRAG_API_KEY: The key that clients of `tcrag api` must send. See docs/service.md#keys.
  VLLM_API_KEY: The key that `tcrag serve` requires, and that tcrag sends to a vLLM server.
  TCRAG_CHAT_KEY: >-
    The key that tcrag sends to any model server that `tcrag serve` did not start.
    See docs/servers.md#keys.
  NCBI_API_KEY: A key for PubMed, which allows 10 requests a second in place of 3.
  WANDB_API_KEY: Sends training figures to wandb. Without this or `WANDB_MODE`, wandb stays offline.
  WANDB_MODE: wandb's own mode, such as `online`.
  WANDB_PROJECT: The wandb project. By default it is `tcrag`.
  MASTER_ADDR: The address of the first node, when several nodes train together.
  MASTER_PORT: The port on that node. By default it is 29500.
  NODE_RANK: The number of this node, from 0.
  SLURM_NODEID: Used as the number of this node if `NODE_RANK` is not set.
  CUDA_VISIBLE_DEVICES: The GPUs that tcrag may use.
  CC: The C compiler that tcrag looks for. By default it is `gcc`, or else `clang`.
  VLLM_USE_FLASHINFER_SAMPLER: Set it to 1 for FlashInfer's sampler, which needs a CUDA toolkit.
  VLLM_ALLREDUCE_USE_FLASHINFER: Set it to 1 for FlashInfer's all-reduce, which needs one too.
  VLLM_CPU_KVCACHE_SPACE: The KV cache of a CPU build of vLLM, in GiB. By default it is 2.
  VLLM_USE_RUST_FRONTEND: Must be unset or 0, since that frontend would not check the key.
