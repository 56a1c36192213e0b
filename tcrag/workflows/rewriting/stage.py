"""The steps of `tcrag rewrite`, in their order."""

from collections.abc import Iterator

from configs import Recipe
from inference.concurrency import choose_concurrency
from tcrag.workflows.rewriting.checkers import open_checker
from tcrag.workflows.rewriting.filling import count_unfinished, fill
from tcrag.workflows.rewriting.passages import Corpus, passages_of
from tcrag.workflows.rewriting.publishing import Report, publish
from tcrag.workflows.rewriting.store import Passage, Store, open_store, slots_of
from tcrag.workflows.rewriting.writers import Writer, open_writer
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, track, waiting
from tcrag_core.storage.manifest import sole_writer
from tcrag_core.system.tasks import run_to_its_end


def run_rewriting(
    recipe: Recipe, *, model: str | None = None, url: str | None = None
) -> dict[str, Report]:
    """Rewrite `recipe.rewrite.sources` with the server at `url`, `model` or the recipe's model."""
    # 1. Refuse what cannot work, before a model is started.
    settings = recipe.rewrite
    slots = slots_of(settings)
    if not slots:
        raise TcragError("rewrite.paraphrases and rewrite.questions are both 0. Raise one.")
    corpus = Corpus(recipe.corpus_dir)
    corpus.require_sources(settings.sources)

    folder = recipe.rewrites_dir
    with (
        sole_writer(folder),
        open_writer(recipe, model, url) as writer,
        open_store(folder, writer.key) as store,
    ):
        # 2. Cut the documents into passages.
        reports = {source: Report(writer.name) for source in settings.sources}
        for source, report in reports.items():
            store.add_passages(_passages(corpus, source, settings.max_documents, report))
            if not report.passages:
                raise TcragError(f"{source} has no document that is trained on. Leave it out.")

        # 3. Have the model write what the store lacks.
        passages = sum(report.passages for report in reports.values())
        _write_what_is_missing(recipe, store, writer, passages)

        # 4. Only now write the files that `make data` takes in.
        for source, report in reports.items():
            publish(store, folder, source, slots, report)
    return reports


def _passages(corpus: Corpus, source: str, most: int | None, report: Report) -> Iterator[Passage]:
    last_id = corpus.last_id_of_sample(source, most) if most else None
    for original in track(corpus.originals(source), f"documents of {source}"):
        if corpus.is_held_out(original):
            report.held_out += 1
        elif last_id and original.id > last_id:
            report.beyond_max_documents += 1
        else:
            report.documents += 1
            for text in passages_of(original.text):
                report.passages += 1
                yield Passage(source, original.id, text)


def _write_what_is_missing(recipe: Recipe, store: Store, writer: Writer, passages: int) -> None:
    slots = slots_of(recipe.rewrite)
    with open_checker(passages) as check:
        unfinished = run_to_its_end(count_unfinished(store, check, slots, passages))
        _say_what_is_left(store, passages, unfinished, len(slots))
        if unfinished:
            engine = writer.engine()
            concurrency = choose_concurrency(recipe, engine, setting="rewrite.concurrency")
            work = fill(store, check, engine, slots, unfinished=unfinished, concurrency=concurrency)
            with waiting("the model writes"):
                run_to_its_end(work)


def _say_what_is_left(store: Store, passages: int, unfinished: int, each: int) -> None:
    finished = passages - unfinished
    say(f"passages: {passages:,}; rewrites of each: {each}; finished earlier: {finished:,}")
    others = store.other_writers() if unfinished else []
    if others:
        say(f"The replies of {', '.join(others)} stay stored, but this model writes its own.")
