import pytest

from configs import load_recipe
from pretrain.trainer.launching import launch
from pretrain.trainer.runs import PRETRAINING
from tcrag_core.errors import TcragError


@pytest.fixture
def launch_second_node(tmp_path, monkeypatch):
    """Its workers end at once, and leave no checkpoint."""
    monkeypatch.setenv("MASTER_ADDR", "127.0.0.1")
    monkeypatch.setenv("NODE_RANK", "1")
    monkeypatch.setattr(launch, "torchrun", lambda *_: ["true"])
    recipe = load_recipe("laptop", ["pretrain.nodes=2"])
    return lambda: launch.launch("worker", tmp_path, recipe, recipe.pretrain, [])


def test_a_slow_node_fails_only_if_the_first_has_not_finished(launch_second_node, tmp_path):
    PRETRAINING.manifest({}, {}, complete=False).write(tmp_path)
    with pytest.raises(TcragError, match="Training failed"):
        launch_second_node()
    PRETRAINING.manifest({}, {}).write(tmp_path)
    launch_second_node()
