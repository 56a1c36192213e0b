#!/usr/bin/env bash
# Pretraining on two nodes of eight GPUs. In a checkout on a disk that all nodes share:
#   make data DATA=corpus/ && make .venv/gpu .venv/serve && sbatch examples/pretrain.sbatch
# .venv/serve is vLLM, without which the replay takes days.
# Submit it again to resume, on any number of nodes that divides the batch.
#SBATCH --job-name=tcrag-pretrain
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=24:00:00
# Twenty minutes before the limit the tasks get SIGTERM, and write a checkpoint.
#SBATCH --signal=TERM@1200
set -euo pipefail

MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
export MASTER_ADDR MASTER_PORT=$((20000 + SLURM_JOB_ID % 10000))

srun .venv/bin/tcrag pretrain --recipe "${RECIPE:-qwen32b}" "pretrain.nodes=$SLURM_JOB_NUM_NODES"
