from pathlib import Path

import pytest

from configs import load_recipe
from data_prep.corpus.stage import prepare
from tests.support import corpora
from tests.support.training import FULL, Training, plain_torch

EXAM = Path(__file__).parent / "gating" / "exam.jsonl"
GATE = ["pretrain.gate.protocol_cases=2", f"pretrain.gate.exam={EXAM}"]


@pytest.fixture(scope="session")
def corpus(tiny_recipe, tmp_path_factory):
    """Two sources, with documents of unequal length, in 153 to 160 rows."""
    folder = tmp_path_factory.mktemp("twenty-steps")
    for source, seeds in (("clinic", range(240)), ("general", range(240, 345))):
        corpora.write_texts(folder / "files" / source / "a.jsonl", corpora.notes(seeds, words=8))
    recipe = load_recipe(tiny_recipe, ["data.sources.general.kind=general"])
    prepare([folder / "files"], folder / "corpus", recipe)
    return folder / "corpus"


@pytest.fixture(scope="session")
def reference(tiny_recipe, corpus):
    return plain_torch(tiny_recipe, corpus)


@pytest.fixture
def training(tiny_recipe, corpus, tmp_path):
    return lambda *settings: Training(tiny_recipe, corpus, tmp_path, *settings)


@pytest.fixture(scope="session")
def lora_run(tiny_recipe, corpus, tmp_path_factory):
    run = Training(tiny_recipe, corpus, tmp_path_factory.mktemp("lora"), *GATE)
    run.output = run.run()
    return run


@pytest.fixture(scope="session")
def full_run(tiny_recipe, corpus, tmp_path_factory):
    """On one rank, with all eight rows in one pass."""
    settings = ["hardware.cpu_processes=1", "pretrain.micro_batch_size=8"]
    run = Training(tiny_recipe, corpus, tmp_path_factory.mktemp("full"), *FULL, *settings)
    run.run()
    return run
