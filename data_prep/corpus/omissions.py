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


def check_forgotten_paths(out: Path, before: StoredInputs, data: DataSettings) -> None:
    """With no paths given, the recipe's own files replace the corpus.

    That may be meant. It is a slip where those are only chats or rewrites, which add to a corpus.
    """
    named = {name: each for name, each in data.sources.items() if each.paths or each.dataset}
    lost = [
        name
        for name in before.given_sources
        if name not in named and not name.endswith(REWRITES_SUFFIX)
    ]
    if not lost:
        return
    message = (
        f"{out} holds {shortened(lost)}, whose files were given with DATA. The recipe names only "
        "other files, and a corpus of those lacks these. To keep them, give the same DATA=PATH "
        "again, or put it in data.paths."
    )
    if all(source.kind in ("chat", "rewrite") for source in named.values()):
        raise TcragError(f"{message} To pack only the recipe's files, delete {out}.")
    warn(message)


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
