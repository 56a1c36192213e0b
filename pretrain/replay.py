"""The replay as it is stored: a second, small packed corpus, which a run names by its content."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from configs import Recipe
from data_prep.corpus.stage import CORPUS
from pretrain.trainer.runs import PRETRAINING
from tcrag_core.errors import TcragError, explained
from tcrag_core.storage.manifest import Format, Manifest, described_changes, digest

REPLAY = Format("chat replay", 1)
REAL_USE = "replay_real_use"  # This is the source of the verified answers that the user gave.
# How many are written at a time does not change what a run trains on.
_DECISIVE = ("share", "max_chats", "traces")


class MixedReplay(NamedTuple):
    corpus: Path
    share: float  # of the training tokens


def replay_corpus(recipe: Recipe) -> Path:
    return recipe.replay_dir / "corpus"


def replay_digest(recipe: Recipe) -> str | None:
    """It names the packed chats by their content. It is None where none are packed."""
    packed = CORPUS.read(replay_corpus(recipe))
    return digest(packed.inputs) if packed else None


def replay_of_run(recipe: Recipe) -> MixedReplay | None:
    """The run's manifest decides, and not the settings, so a resumed run sees the same rows."""
    run = PRETRAINING.read(recipe.pretrain_dir)
    named = run.inputs.get("replay") if run else None
    if named is None:
        return None
    if named["corpus"] != replay_digest(recipe):
        raise TcragError(
            f"{replay_corpus(recipe)} is gone, or is not the replay that {recipe.pretrain_dir} "
            "began with. Put that back, or delete the run or set another run_dir to start anew."
        )
    return MixedReplay(replay_corpus(recipe), named["share"])


def has_its_data(recipe: Recipe, inputs: dict[str, Any]) -> bool:
    """Whether the corpus and the replay are still those that a run's `inputs` name."""
    corpus = CORPUS.read(recipe.corpus_dir)
    has_corpus = corpus is not None and digest(corpus.inputs) == inputs["corpus"]
    replay = inputs.get("replay")
    has_replay = replay is None or replay["corpus"] == replay_digest(recipe)
    return has_corpus and has_replay


def source_kinds(corpus: Path) -> dict[str, str]:
    """Each source's name and kind, in the order by which the rows number them."""
    report = json.loads((corpus / "report.json").read_bytes())
    return {name: source["kind"] for name, source in report["sources"].items()}


def has_own_chats(recipe: Recipe) -> bool:
    return "chat" in source_kinds(recipe.corpus_dir).values()


def changes_since(run: Manifest, inputs: dict[str, Any], recipe: Recipe) -> list[str]:
    """What the user has changed since `run` began. `inputs` are the present ones, but for replay.

    A replay counts by its settings here, since it cannot be written again to the letter.
    """
    began_with = {key: value for key, value in run.inputs.items() if key != "replay"}
    changes = described_changes(began_with, inputs)
    now = recipe.pretrain.replay.model_dump(mode="json", include=set(_DECISIVE))
    if "replay" not in run.inputs and not now["share"]:
        return changes
    # A run from before there was replay has no such settings, and only traces are a change to it.
    stored = _stored_settings(recipe.pretrain_dir) or now | {"traces": []}
    before = {name: stored.get(name) for name in _DECISIVE}
    return changes + [f"pretrain.replay.{change}" for change in described_changes(before, now)]


def _stored_settings(folder: Path) -> dict[str, Any] | None:
    path = folder / "recipe.yaml"
    if not path.exists():
        return None
    faults = (yaml.YAMLError, LookupError, TypeError, AttributeError)
    with explained(f"{path} is damaged", "Delete it, and it is written again.", *faults):
        stored = yaml.safe_load(path.read_bytes())["pretrain"].get("replay")
        return dict(stored) if stored else None
