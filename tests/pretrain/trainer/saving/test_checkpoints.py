import pytest

from pretrain.trainer.saving.checkpoints import checkpoints, latest, partial_folder, publish
from tcrag import TcragError


def save(run, step, best=None):
    partial_folder(run).mkdir(parents=True)
    for kind in ("weights", "moments"):
        (partial_folder(run) / f"{kind}-0000.safetensors").write_bytes(b"12345678")
    publish(run, step, best)


def test_two_are_kept_and_the_weights_of_the_best(tmp_path):
    for step in (1, 2, 9, 10, 11):
        save(tmp_path, step, best=min(step, 2))
    kept = [
        (each.step, bool(each.files("weights")), each.resumable) for each in checkpoints(tmp_path)
    ]
    assert kept == [(2, True, False), (10, True, True), (11, True, True)]


@pytest.mark.parametrize("lost", ["checkpoint.json", "weights-0000.safetensors"])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("[]")])
def test_an_incomplete_one_is_passed_over(tmp_path, lost, damage):
    save(tmp_path, 1)
    save(tmp_path, 2)
    damage(latest(tmp_path).folder / lost)
    assert latest(tmp_path).step == 1


def test_one_of_a_later_release_is_refused_and_not_passed_over(tmp_path):
    save(tmp_path, 1)
    (latest(tmp_path).folder / "checkpoint.json").write_text('{"version": 2}')
    with pytest.raises(TcragError, match="Upgrade"):
        latest(tmp_path)
