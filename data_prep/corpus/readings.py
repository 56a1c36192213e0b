"""Which readers made a corpus, and when one from other readers has to be kept all the same."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from data_prep.corpus.sources import Source
from data_prep.readers import ocr
from data_prep.readers.version import FIRST_VERSION, READERS_VERSION, may_need_ocr
from tcrag_core.output.progress import warn
from tcrag_core.storage.manifest import MANIFEST, Manifest, digest

_KEYS = ("readers", "ocr")
_RUNS = ("pretraining run", "draft run")


def reading_inputs(sources: Sequence[Source]) -> dict[str, Any]:
    """The inputs of a corpus that say how its files are read."""
    may_hold_scans = any(may_need_ocr(file) for source in sources for file in source.files)
    return {"readers": READERS_VERSION, "ocr": may_hold_scans and ocr.is_installed()}


def same_but_for_reading(old: dict[str, Any], new: dict[str, Any]) -> bool:
    return all(old.get(key) == value for key, value in new.items() if key not in _KEYS)


def unfinished_run(corpus: Manifest, run_dirs: Iterable[Path]) -> Path | None:
    """A run that is pretraining on this corpus, or distilling from a model that was."""
    for run_dir in run_dirs:
        runs = _runs_in(run_dir)
        uses_corpus = any(
            run.inputs.get("corpus") == digest(corpus.inputs) for run in runs.values()
        )
        for folder, run in runs.items():
            if uses_corpus and not run.complete:
                return folder
    return None


def warn_if_older(folder: Path, corpus: Manifest) -> None:
    if corpus.inputs.get("readers", FIRST_VERSION) < READERS_VERSION:
        warn(
            f"older readers made {folder}, and may have changed a dose in it. To read its files "
            "again once no run is training on it: make data DATA=PATH (tcrag prepare PATH)."
        )


def _runs_in(run_dir: Path) -> dict[Path, Manifest]:
    runs = {}
    for file in sorted(run_dir.glob(f"*/{MANIFEST}")):
        try:
            manifest = Manifest(**json.loads(file.read_bytes()))
        except (OSError, ValueError, TypeError):  # Other programs write files of this name too.
            continue
        if manifest.format in _RUNS:
            runs[file.parent] = manifest
    return runs
