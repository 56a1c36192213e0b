"""The command and the environment that start a stage's workers."""

import os
import sys

from configs import Recipe
from configs.schema import TrainSettings
from tcrag_core.errors import TcragError
from tcrag_core.system.hardware import cpu_cores, free_port, loopback_interface


def node_rank(nodes: int) -> int:
    if nodes == 1:
        return 0
    rank = os.environ.get("NODE_RANK") or os.environ.get("SLURM_NODEID", "")
    rank_is_valid = rank.isdecimal() and int(rank) < nodes
    if not rank_is_valid or not os.environ.get("MASTER_ADDR"):
        raise TcragError(
            f"With pretrain.nodes={nodes}, each node needs MASTER_ADDR, and a NODE_RANK (or "
            f"SLURM_NODEID) from 0 to {nodes - 1}. See examples/pretrain.sbatch."
        )
    return int(rank)


def torchrun(recipe: Recipe, settings: TrainSettings, nodes: int = 1) -> list[str]:
    address = "127.0.0.1"
    port = str(free_port())
    if nodes > 1:
        address = os.environ["MASTER_ADDR"]
        port = os.environ.get("MASTER_PORT", "29500")
    options = {
        "nnodes": nodes,
        "node-rank": node_rank(nodes),
        "nproc-per-node": recipe.hardware.processes,
        "master-addr": address,
        "master-port": port,
        # After a rank has died, the other nodes may take as long as a save to give up on it.
        "rdzv-conf": f"timeout={settings.save_timeout_seconds + 600}",
    }
    flags = (f"--{name}={value}" for name, value in options.items())
    return [sys.executable, "-m", "torch.distributed.run", *flags]


def worker_environment(recipe: Recipe, nodes: int = 1) -> dict[str, str]:
    """The user's environment overrides `defaults`, and `fixed` overrides the user's."""
    threads = max(1, cpu_cores() // recipe.hardware.processes)
    defaults = {"OMP_NUM_THREADS": str(threads), "WANDB_ERROR_REPORTING": "false"}
    fixed = {
        "ACCELERATE_USE_DEEPSPEED": "true",
        "PYTHONSAFEPATH": "1",  # A configs/ folder in the working directory must not shadow ours.
    }
    if recipe.hardware.gpus:
        defaults["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"  # Rows differ in length.
    else:
        fixed |= {"DS_ACCELERATOR": "cpu", "CUDA_VISIBLE_DEVICES": ""}
        if nodes == 1:
            fixed["GLOO_SOCKET_IFNAME"] = loopback_interface()
        # ZeRO-3 frees and gathers every weight at every pass. Let glibc keep those pages.
        defaults |= {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 32)}
    return {**defaults, **os.environ, **fixed}
