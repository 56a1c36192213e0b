"""Compile each kernel that a real-width step launches for an H100, and print what it needs."""

import json
import re

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import JITFunction

from pretrain.planning.shapes import config_of
from pretrain.trainer.batches import collate
from pretrain.trainer.network.model import losses
from tests.gpu_path.meta_network import LENGTH, document_batch, meta_network, tree_batch
from tests.gpu_path.rehearsal import RUNS, shipped


class PretendedH100:
    """As much of a driver as Triton asks for before it compiles."""

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def get_current_target(self):
        return GPUTarget(backend="cuda", arch=90, warp_size=32)


def compile_in_place_of_launching():
    """Returns the dictionary in which the compiled kernels then gather, by their hash."""
    kernels = {}
    run = JITFunction.run

    def compile_only(function, *arguments, **options):
        kernel = run(function, *arguments, **(options | {"warmup": True}))
        kernels[kernel.hash] = kernel

    triton.runtime.driver.set_active(PretendedH100())
    JITFunction.run = compile_only
    return kernels


def launch(network, objective, batch):
    """In training, and held out."""
    total, _ = losses(network.train(), batch, objective)
    total.backward()
    with torch.no_grad():
        losses(network.eval(), batch, objective)


def compile_run(run, kernels):
    """One layer launches what all would."""
    name, settings, objective = shipped(run)
    network = meta_network(config_of(name, num_hidden_layers=1), settings)
    objective = network.fastest(objective)
    make_batch = tree_batch if run == "draft" else document_batch
    kernels.clear()
    # Triton compiles one variant for a number that 16 divides, and one for any other.
    launch(network, objective, make_batch(settings, LENGTH))
    launch(network, objective, make_batch(settings, LENGTH - 3))
    launch(network, objective, collate([], "meta"))
    known = set(kernels)
    launch(network, objective, make_batch(settings, LENGTH - 501))
    return {
        "kernels": [described(kernel) for kernel in kernels.values()],
        "compiled_for_a_new_length": [kernels[key].name for key in kernels.keys() - known],
    }


def described(kernel):
    return {
        "name": kernel.name,
        "target": re.search(r"^\.target (\w+)", kernel.asm["ptx"], re.MULTILINE)[1],
        "binary_bytes": len(kernel.asm["cubin"]),
        "shared_bytes": kernel.metadata.shared,
        "threads": 32 * kernel.metadata.num_warps,
        "reads_bf16": "ptr<bf16>" in kernel.asm["ttir"],
    }


def main():
    kernels = compile_in_place_of_launching()
    print(json.dumps({run: compile_run(run, kernels) for run in RUNS}))


if __name__ == "__main__":
    main()
