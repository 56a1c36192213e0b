"""On several nodes, the first makes the replay and claims the run's folder. The others wait."""

import time
from contextlib import suppress
from typing import Any

from configs import Recipe
from pretrain.replay import REPLAY, changes_since
from pretrain.trainer.runs import PRETRAINING
from tcrag_core.errors import TcragError
from tcrag_core.storage.manifest import Manifest

_NODE_SECONDS = 600
_INDEXING_SECONDS = 3600  # Sampling and indexing the replay's passages may leave no sign so long.


def wait_for_first_node(recipe: Recipe, inputs: dict[str, Any]) -> Manifest:
    """It waits for as long as the replay grows. `inputs` are the run's, but for the replay."""
    folder = recipe.pretrain_dir
    written = _replay_bytes(recipe)
    last_sign = time.monotonic()
    while True:
        run = PRETRAINING.read(folder)
        if run and not changes_since(run, inputs, recipe):
            return run

        written_before = written
        written = _replay_bytes(recipe)
        if written != written_before:
            last_sign = time.monotonic()
        if time.monotonic() - last_sign > _patience(recipe):
            raise TcragError(
                f"Node 0 did not start this run in {folder}. See its messages, and check that all "
                "nodes share that folder and have the same settings."
            )
        time.sleep(1)


def _patience(recipe: Recipe) -> float:
    replay = REPLAY.read(recipe.replay_dir)
    if replay and not replay.complete:
        return _INDEXING_SECONDS + recipe.serve.start_timeout_seconds
    return _NODE_SECONDS


def _replay_bytes(recipe: Recipe) -> int:
    """The size of the replay's manifest and journals, which changes while it is being made."""
    folder = recipe.replay_dir
    size = 0
    for file in [*folder.glob("*.json"), *folder.glob("work/*/*.jsonl")]:
        with suppress(FileNotFoundError):
            size += file.stat().st_size
    return size
