"""Which readers and rules made a corpus, and when an outdated one has to be kept all the same."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from data_prep.corpus.sources import REWRITES_SUFFIX, Source
from data_prep.readers import ocr
from data_prep.readers.version import FIRST_VERSION, READERS_VERSION, may_need_ocr
from tcrag_core.output.progress import warn
from tcrag_core.storage.manifest import MANIFEST, Manifest, digest

RULES_VERSION = 2  # Raise this when a step's rules change, so that a corpus is built again.
OLDER_RULES = "which masked fewer identifiers, and took some different facts for duplicates"
_KEYS = ("rules", "readers", "ocr")
_RUNS = ("pretraining run", "draft run")


def reading_inputs(sources: Sequence[Source]) -> dict[str, Any]:
    """The inputs of a corpus that say how its files are read and refined."""
    may_hold_scans = any(may_need_ocr(file) for source in sources for file in source.files)
    uses_ocr = may_hold_scans and ocr.is_installed()
    return {"rules": RULES_VERSION, "readers": READERS_VERSION, "ocr": uses_ocr}


def same_but_for_reading(old: dict[str, Any], new: dict[str, Any]) -> bool:
    return all(old.get(key) == new.get(key) for key in {*old, *new} if key not in _KEYS)


def same_but_for_rewrites(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Readers and rules aside. A corpus has a chat template among its inputs only if needed."""
    has_one_template = ("chat_template" in old) != ("chat_template" in new)
    compared = []
    for inputs in (old, new):
        others = {
            name: source
            for name, source in inputs["sources"].items()
            if not (source["kind"] == "rewrite" and name.endswith(REWRITES_SUFFIX))
        }
        template = None if has_one_template else inputs.get("chat_template")
        compared.append(inputs | {"sources": others, "chat_template": template})
    return same_but_for_reading(*compared)


def how_outdated(corpus: Manifest) -> str:
    """For a corpus that differs from a new one only in its readers or rules."""
    causes = []
    has_older_rules = corpus.inputs["rules"] < RULES_VERSION
    if has_older_rules:
        causes.append(f"older rules made it, {OLDER_RULES}")
    if not has_older_rules or corpus.inputs.get("readers") != READERS_VERSION:
        causes.append("other readers made it, and may have changed a dose or left out a page")
    return "; ".join(causes)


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
    remedy = "again once no run is training on it: make data DATA=PATH (tcrag prepare PATH)."
    if corpus.inputs.get("readers", FIRST_VERSION) < READERS_VERSION:
        warn(
            f"older readers made {folder}, and may have changed a dose in it. "
            f"To read its files {remedy}"
        )
    if corpus.inputs.get("rules", RULES_VERSION) < RULES_VERSION:
        warn(f"older rules made {folder}, {OLDER_RULES}. To pack it {remedy}")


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
