"""One step of the recipe in RECIPE, with SETTINGS, as one rank of eight: print what it took."""

import gc
import json
import os
from collections import Counter

import torch

from benchmarks.host_time.one_of_eight import row_of, start_learner
from configs import load_recipe
from pretrain.planning.memory import memory_of
from pretrain.planning.shapes import config_of, shape_of
from tests.support.live_bytes import LiveBytes

SHRINK = 32
LAYERS = 12


class Watch(LiveBytes):
    """It also counts the collectives, and the results that the host waits for."""

    def __init__(self):
        super().__init__()
        self.calls = Counter()

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op.namespace == "c10d" and "allgather" in op.__name__:
            self.calls["gathers"] += 1
        if op is torch.ops.aten._local_scalar_dense.default:
            self.calls["waits"] += 1
        return super().__torch_dispatch__(op, types, args, kwargs)


def offer_another_rope():
    """As CuTe does, where vLLM has installed it."""
    from liger_kernel.backends import Capability, register_op

    @register_op("rope", impl_name="nvidia-other", capability=Capability(), preference_rank=1)
    def rope(*_, **__):
        raise AssertionError("Liger took another RoPE than Triton's")


def watched_step(learner, batches):
    gc.unfreeze()
    gc.collect()
    watch = Watch()
    for each in gc.get_objects():
        if issubclass(type(each), torch.Tensor) and each.device.type == "cpu":
            watch.count(each)
    with watch:
        learner.learn(batches, 1e-4)
    return watch


recipe = load_recipe(os.environ["RECIPE"], os.environ["SETTINGS"].split())
settings = recipe.pretrain
length = recipe.data.sequence_length
shape = shape_of(config_of(recipe.model, num_hidden_layers=LAYERS))
planned = memory_of(shape, settings, 8, length).tensors
learner = start_learner(recipe, shrink=SHRINK, layers=LAYERS)
offer_another_rope()
for _ in range(3):  # ZeRO-3 records the order of the layers before it prefetches
    learner.mock_step(row_of(2))
batches = learner.micro_batches([row_of(length // SHRINK)] * 2 * settings.micro_batch_size)
one = watched_step(learner, batches[:1])
two = watched_step(learner, batches[:2])
report = {
    "ranks": learner.accelerator.num_processes,
    "layers": LAYERS,
    "inactive": [name for name, active in learner.tuning.items() if not active],
    "overlaps": learner.engine.zero_overlap_comm(),
    "hooked": sum(bool(module._forward_pre_hooks) for module in learner.network.modules()),
    "gathers": two.calls["gathers"] - one.calls["gathers"],
    "waits": two.calls["waits"] - one.calls["waits"],
    "peak": two.peak * SHRINK**2,
    "planned": planned,
}
print(json.dumps(report))
