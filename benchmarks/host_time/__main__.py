"""The host's time for one micro-batch of the 32B model, beside the GPU's time in the plan.

All 64 layers run, and a whole optimizer step is shared among its micro-batches. The tensors are so
small that what is timed is Python and torch's dispatcher.
"""

import argparse
import cProfile
import pstats
import statistics
import time

import torch

from benchmarks.host_time.one_of_eight import row_of, start_learner
from configs import load_recipe
from pretrain.planning.shapes import config_of, shape_of
from pretrain.planning.timing import micro_batch_time

_SHRINK = 64
_TOKENS = 2


def _plain_loop_seconds() -> float:
    started = time.process_time()
    sum(number * number for number in range(1_000_000))
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", metavar="section.key=value")
    parser.add_argument("--recipe", default="qwen32b")
    parser.add_argument("--steps", type=int, default=3, help="optimizer steps to time")
    parser.add_argument("--profile", action="store_true", help="show where the time goes")
    args = parser.parse_args()
    recipe = load_recipe(args.recipe, args.settings)
    settings = recipe.pretrain
    shape = shape_of(config_of(recipe.model))
    planned = micro_batch_time(shape, settings, recipe.data.sequence_length)

    # A CPU emulates bf16, and that time would count as the host's.
    in_fp32 = load_recipe(args.recipe, [*args.settings, "pretrain.precision=fp32"])
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    learner = start_learner(in_fp32, shrink=_SHRINK)
    own_rows = settings.batch_size // recipe.ranks(settings)
    rows = [row_of(_TOKENS)] * own_rows
    micro_batches = own_rows // settings.micro_batch_size
    for _ in range(3):  # ZeRO-3 records the order of the layers before it prefetches
        learner.mock_step(rows[0])

    seconds = []
    loop_seconds = []
    for _ in range(args.steps):
        started = time.process_time()
        learner.step(rows, 0.0)
        seconds.append((time.process_time() - started) / micro_batches)
        loop_seconds.append(_plain_loop_seconds())
    host = statistics.median(seconds)
    print(f"Host: {host:.2f} s a micro-batch ({min(seconds):.2f} to {max(seconds):.2f})")
    print(f"Plan: {planned.host_seconds:.2f} s on the host, {planned.gpu_seconds:.2f} s on an H100")
    print(f"The host takes {host / planned.gpu_seconds:.0%} of the GPU's time.")
    print(f"To compare hosts: a million squares take {statistics.median(loop_seconds):.3f} s here.")

    if args.profile:
        with cProfile.Profile() as profile:
            learner.step(rows, 0.0)
        pstats.Stats(profile).sort_stats("cumulative").print_stats(70)


if __name__ == "__main__":
    main()
