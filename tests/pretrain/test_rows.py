import json

import pytest
from datasets import Dataset, DatasetDict

from configs import load_recipe
from pretrain.mix_report import warn_of_sources_left_out
from pretrain.rows import sources_left_out


@pytest.fixture
def packed(tmp_path):
    """Three rows of ten tokens. No row holds anything from the source `unused`."""
    rows = {
        "input_ids": [[7] * 10] * 3,
        "lengths": [[10], [4, 6], [10]],
        "sources": [[1], [1, 3], [0]],
    }
    DatasetDict(train=Dataset.from_dict(rows)).save_to_disk(tmp_path / "corpus")
    sources = {name: {"kind": "medical"} for name in ("guides", "notes", "unused", "labels")}
    (tmp_path / "corpus/report.json").write_text(json.dumps({"sources": sources}))
    return tmp_path / "corpus"


@pytest.mark.parametrize(
    ("limit", "expected"), [(19, ["guides", "labels"]), (20, ["guides"]), (30, [])]
)
def test_the_sources_beyond_the_token_limit_are_found(packed, limit, expected):
    recipe = load_recipe("laptop", [f"run_dir={packed.parent}", f"pretrain.max_tokens={limit}"])
    assert sources_left_out(recipe) == expected


@pytest.mark.parametrize(("limit", "warned"), [(20, True), (30, False), ("null", False)])
def test_the_user_is_told_of_them(packed, capsys, limit, warned):
    recipe = load_recipe("laptop", [f"run_dir={packed.parent}", f"pretrain.max_tokens={limit}"])
    warn_of_sources_left_out(recipe)
    assert ("nothing from guides" in capsys.readouterr().err) == warned
