"""Files that the user takes to be in a corpus, and that would be missing from it."""

from pathlib import Path

from configs import Recipe
from configs.schema import DataSettings
from data_prep.corpus.changes import shortened
from data_prep.corpus.sources import REWRITES_SUFFIX, rewrites_of
from data_prep.corpus.stored_inputs import StoredInputs, read_stored_inputs
from data_prep.readers.reading import content_digests
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn


def refuse_forgotten_paths(out: Path, before: StoredInputs, data: DataSettings) -> None:
    """With no paths given, a recipe that names a few chats would replace the corpus by those."""
    named = {name for name, source in data.sources.items() if source.paths or source.dataset}
    lost = [
        name
        for name in before.given_sources
        if name not in named and not name.endswith(REWRITES_SUFFIX)
    ]
    if lost:
        raise TcragError(
            f"{out} holds {shortened(lost)}, whose files were given with DATA. The recipe names "
            "only other files, and would replace the corpus with those. Give the same DATA=PATH "
            f"again, or put it in data.paths. To pack only the recipe's files, delete {out}."
        )


def warn_of_unpacked_rewrites(recipe: Recipe) -> None:
    """For a command that trains on the stored corpus, and does not pack it first."""
    stored = read_stored_inputs(recipe.corpus_dir)
    if stored is None:
        return
    packed = {content for files in stored.files.sources.values() for content in files.values()}
    for name in stored.files.sources:
        written = content_digests(rewrites_of(name, recipe.rewrites_dir))
        if not packed.issuperset(written.values()):
            warn(
                f"the rewrites in {recipe.rewrites_dir / name} were written after "
                f"{recipe.corpus_dir} was packed, so they are not trained on. To pack them for a "
                "new run, give DATA=PATH again."
            )
