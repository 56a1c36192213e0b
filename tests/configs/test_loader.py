from pathlib import Path

import pytest

from configs import load_recipe, save_recipe
from tcrag import TcragError


def test_the_full_recipe_extends_the_lora_one_into_its_own_folder():
    full = load_recipe("qwen32b-full")
    assert (full.model, full.pretrain.lora_rank) == ("Qwen/Qwen1.5-32B-Chat", 0)
    assert full.run_dir == Path("runs/qwen32b-full")


def test_overrides_are_typed_and_keep_their_neighbours():
    recipe = load_recipe("laptop", ["pretrain.learning_rate=3e-5", "knowledge.embedder=null"])
    assert (recipe.pretrain.learning_rate, recipe.pretrain.lora_rank) == (3e-5, 8)
    assert recipe.knowledge.embedder is None
    assert load_recipe("laptop", ["run_dir=~/x"]).run_dir == Path.home() / "x"
    assert load_recipe("laptop", ["run_dir=2026-13-01"]).run_dir == Path("2026-13-01")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("pretrain.learning_rat=1", "Did you mean pretrain.learning_rate"),
        ("draft.lora_rank=1", "Did you mean pretrain.lora_rank"),
        ("agnet.sigma=1", "Did you mean agent"),
        ("agent.max_steps=many", "agent.max_steps: .*integer"),
        ("agent.sigma=.nan", "agent.sigma"),
        ("knowledge.chunk_overlap=128", "smaller than chunk_tokens"),
        ("sigma", "section.key=value"),
    ],
)
def test_a_bad_setting_is_named(override, message):
    with pytest.raises(TcragError, match=message):
        load_recipe("laptop", [override])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: a\nmodel: b\n", "line 2 sets model again"),
        ("- a\n", "key: value"),
        ("model: [\n", "not valid YAML"),
        ("extends: mine.yaml\n", "circle"),
        ("extends: lapto\n", "laptop, qwen32b"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(TcragError, match=message):
        load_recipe(tmp_path / "mine.yaml")


def test_a_saved_recipe_loads_as_it_was(tmp_path):
    recipe = load_recipe("laptop", ["data.paths=语料", "data.columns.text=[a, b]"])
    save_recipe(recipe, tmp_path)
    assert load_recipe(tmp_path / "recipe.yaml") == recipe
