"""`tcrag prepare`: pack a corpus from the files that the user or the recipe names."""

from collections.abc import Sequence
from pathlib import Path

from configs import Recipe
from data_prep.corpus.stage import prepare
from tcrag.workflows.gating import with_exam_excluded
from tcrag_core.errors import TcragError
from tcrag_core.storage.manifest import Manifest


def run_preparation(
    recipe: Recipe,
    *,
    paths: Sequence[str],
    out: Path,
    exclude: Sequence[str],
    clear_exclusions: bool,
) -> Manifest:
    """Any `paths` replace the recipe's, but `exclude` adds to the recipe's exclusions."""
    if not paths and not recipe.data.names_files:
        raise TcragError("Name your files: make data DATA=PATH (tcrag prepare PATH).")
    data = recipe.data.model_copy(update={"exclude": (*recipe.data.exclude, *exclude)})
    recipe = with_exam_excluded(recipe.model_copy(update={"data": data}))
    return prepare(paths or data.paths, out, recipe, clear_exclusions=clear_exclusions)
