import json
import os
from dataclasses import asdict

import pytest

from configs import load_recipe
from configs.loader import given_settings
from pretrain.planning.plan import plan_for
from pretrain.planning.shapes import config_of, shape_of
from pretrain.tuning import layouts
from pretrain.tuning.layouts import Layout, candidates
from pretrain.tuning.results import TUNING, Trial, conditions, with_tuned_layout
from tests.support.commands import run_tcrag

TRIALS = [
    Trial(Layout(3, 1, 0.25), 60, 60, 20_000),  # the recipe's own
    Trial(Layout(3, 1, 0), 75, 75, 23_000),
    Trial(Layout(3, 2, 0.5), 75, 75, 21_000),
    Trial(Layout(3, 4, 0.75), 77, failure="CUDA out of memory."),
    Trial(Layout(2, 1, 1), 71, 71, 18_000),
]
# The second rank asks for a petabyte whenever a pass is to hold four rows and recompute nothing.
GREEDY = """
import os, sys
if os.environ.get("RANK") == "1" and sys.orig_argv[-1].endswith("micro4-recomputed0"):
    import torch
    torch.nn.Embedding.forward = lambda *_: torch.empty(1 << 50, dtype=torch.uint8)
"""


@pytest.fixture(scope="module")
def shape():
    return shape_of(config_of("Qwen/Qwen1.5-32B-Chat"))


@pytest.fixture
def tuned(shape, tmp_path):
    def layout(*overrides, recipe="qwen32b", trials=TRIALS):
        shipped = load_recipe("qwen32b", [f"run_dir={tmp_path}"])
        results = {"trials": list(map(asdict, trials))}
        TUNING.manifest(conditions(shipped, shape), results).write(shipped.tuning_dir)
        overrides = [f"run_dir={tmp_path}", *overrides]
        given = given_settings(recipe, overrides)
        return Layout.of(with_tuned_layout(load_recipe(recipe, overrides), given))

    return layout


def test_the_fastest_layout_overrides_a_shipped_recipe(tuned):
    assert tuned() == Layout(3, 1, 0)


def test_a_gain_within_the_noise_does_not(tuned):
    assert tuned(trials=[TRIALS[0], Trial(Layout(3, 1, 0), 75, 75, 20_200)]) == Layout(3, 1, 0.25)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("pretrain.activation_checkpointing=0.25", Layout(3, 1, 0.25)),  # the recipe's value too
        ("pretrain.micro_batch_size=2", Layout(3, 2, 0.5)),
        ("pretrain.zero_stage=2", Layout(2, 1, 1)),
        ("pretrain.micro_batch_size=4", Layout(3, 4, 0.25)),  # none ran, so nothing is changed
    ],
)
def test_it_never_overrides_a_setting_that_the_user_gave(tuned, setting, expected, tmp_path):
    assert tuned(setting) == expected
    key, value = setting.removeprefix("pretrain.").split("=")
    (tmp_path / "site.yaml").write_text(f"extends: qwen32b\npretrain: {{{key}: {value}}}")
    (tmp_path / "own.yaml").write_text("extends: site.yaml")
    assert tuned(recipe=tmp_path / "own.yaml") == expected


def test_trials_of_another_run_are_not_used_and_the_change_is_named(tuned, capsys):
    assert tuned("data.sequence_length=8192") == Layout(3, 1, 0.25)
    assert "data.sequence_length (was 4096, now 8192)" in capsys.readouterr().err


def test_each_32b_candidate_fits_and_recomputes_no_more_than_it_must(shape, monkeypatch):
    monkeypatch.setattr(layouts, "host_memory_gib", lambda: 1000)
    recipe = load_recipe("qwen32b")
    own, *others = candidates(recipe, shape, {})
    assert own == Layout.of(recipe)
    assert {(3, 1), (3, 2), (3, 4), (2, 1)} <= {(o.zero_stage, o.micro_batch_size) for o in others}
    for layout in others:
        assert plan_for(layout.applied_to(recipe), shape).fits
        less = layout.activation_checkpointing - 1 / 16
        leaner = Layout(layout.zero_stage, layout.micro_batch_size, less)
        assert less < 0 or not plan_for(leaner.applied_to(recipe), shape).fits
    fixed = candidates(recipe, shape, {"zero_stage": 3, "activation_checkpointing": 0.25})
    assert fixed == [own]


@pytest.mark.slow
def test_tuning_survives_a_rank_out_of_memory_and_pretraining_takes_its_choice(training):
    run = training("pretrain.zero_stage=3", "pretrain.max_tokens=1500")
    (run.home / "sitecustomize.py").write_text(GREEDY)
    arguments = ["tune", "--json", "--recipe", run.recipe, *run.settings]
    said = run_tcrag(*arguments, env=os.environ | {"PYTHONPATH": str(run.home)})
    report = json.loads(said.stdout)
    tried = {tuple(trial["layout"].values()): trial["failure"] for trial in report["trials"]}
    assert "can't allocate memory" in tried.pop((3, 4, 0))
    assert tried == {(3, 1, 0): None, (3, 2, 0): None, (3, 4, 0.25): None}
    run.run()
    assert asdict(Layout.of(load_recipe(run.folder / "recipe.yaml"))) == report["fastest"]
