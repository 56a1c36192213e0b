"""The replay as it is stored: a second, small packed corpus, which a run names by its content."""

from pathlib import Path
from typing import NamedTuple

from configs import Recipe
from data_prep.corpus.stage import CORPUS
from pretrain.trainer.runs import PRETRAINING
from tcrag_core.errors import TcragError
from tcrag_core.storage.manifest import digest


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
