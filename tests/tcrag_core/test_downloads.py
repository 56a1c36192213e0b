from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file

from configs import load_recipe
from tcrag.workflows.demo.fetching import fetch_models, hub_models
from tcrag_core.downloads import missing_bytes


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Each model has 700 MB left to download, and is cached once it has been fetched."""
    (tmp_path / "config.json").write_text("{}")
    save_file({"weight": np.zeros(1)}, tmp_path / "model.safetensors")
    fetched = []

    def snapshot_download(name, dry_run=False, **_):
        if not dry_run:
            fetched.append(name)
            return str(tmp_path)
        sizes = {700_000_000: True, 50_000_000: False}
        return [SimpleNamespace(file_size=size, will_download=sizes[size]) for size in sizes]

    def try_to_load_from_cache(name, file):
        return str(tmp_path / file) if name in fetched else None

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", try_to_load_from_cache)
    return fetched


def test_the_demo_gives_the_size_of_its_downloads_before_the_first_begins(hub, capsys):
    recipe = load_recipe("demo")
    fetch_models(recipe)
    assert capsys.readouterr().err.startswith("Downloads: 5.6 GB from Hugging Face")
    assert hub == list(hub_models(recipe)) and len(hub) == 8
    fetch_models(recipe)
    assert capsys.readouterr().err.startswith("Downloads: none") and len(hub) == 8


def test_a_model_whose_weights_are_cut_short_does_not_count_as_downloaded(hub, tmp_path):
    hub.append("own/model")
    assert missing_bytes("own/model") == 0
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1])
    assert missing_bytes("own/model") == 700_000_000
