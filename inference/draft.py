"""Find the draft that was distilled for a model."""

from pathlib import Path

from tcrag_core.errors import TcragError
from tcrag_core.manifest import Format
from tcrag_core.models import weights_fingerprint

DRAFT = Format("draft run", 1)


def draft_for(target: Path, run: Path) -> Path:
    manifest = DRAFT.require(
        run, "Run `make distill` first, or do without a draft: serve.speculative_tokens=0."
    )
    if manifest.inputs["target"] != weights_fingerprint(target):
        raise TcragError(
            f"{run} was distilled for other weights than {target}. Run `make distill`."
        )
    return run / "model"
