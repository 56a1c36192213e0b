"""The steps of `tcrag rewrite`, in their order."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from configs import Recipe
from tcrag.workflows.rewriting.filling import count_unfinished, fill
from tcrag.workflows.rewriting.passages import Corpus, passages_of
from tcrag.workflows.rewriting.store import Passage, Slot, Store, open_store, slots_of
from tcrag.workflows.rewriting.writers import choose_concurrency, open_writer
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, track
from tcrag_core.storage.atomic import new_file, write_json
from tcrag_core.storage.manifest import sole_writer
from tcrag_core.system.tasks import run_to_its_end

REWRITES_FILE = "rewrites.jsonl"


@dataclass
class Report:
    """What became of one source."""

    model_written_by: str
    documents: int = 0  # those that were rewritten
    held_out: int = 0
    beyond_max_documents: int = 0
    passages: int = 0
    kept: Counter[str] = field(default_factory=Counter)  # by form
    dropped: Counter[str] = field(default_factory=Counter)  # by reason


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
        unfinished = count_unfinished(store, slots, passages)
        _say_what_is_left(store, passages, unfinished, len(slots))
        if unfinished:
            engine = writer.engine()
            concurrency = choose_concurrency(recipe, engine)
            work = fill(store, engine, slots, unfinished=unfinished, concurrency=concurrency)
            run_to_its_end(work)

        # 4. Only now write the files that `make data` takes in.
        for source, report in reports.items():
            _publish(store, folder, source, slots, report)
    return reports


def dropped_file(folder: Path, source: str) -> Path:
    """It lies outside the source's folder, all of whose files are trained on."""
    return folder / f"{source}.dropped.jsonl"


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


def _say_what_is_left(store: Store, passages: int, unfinished: int, each: int) -> None:
    say(
        f"{passages:,} passages get {each} rewrites each. {passages - unfinished:,} have them "
        "from an earlier run."
    )
    others = store.other_writers() if unfinished else []
    if others:
        say(f"The replies of {', '.join(others)} stay stored, but this model writes its own.")


def _publish(store: Store, folder: Path, source: str, slots: list[Slot], report: Report) -> None:
    """A run that keeps nothing leaves the earlier rewrites in place."""
    for leftover in [*folder.glob(".*.partial"), *(folder / source).glob(".*.partial")]:
        leftover.unlink()
    with (
        new_file(dropped_file(folder, source)) as partial,
        partial.open("w", encoding="utf-8") as file,
    ):
        for line in _lines(store, source, slots, report):
            if "reason" in line:
                report.dropped[line["reason"]] += 1
                file.write(json.dumps(line, ensure_ascii=False) + "\n")
            else:
                report.kept[line["form"]] += 1
    if report.kept:
        with (
            new_file(folder / source / REWRITES_FILE) as partial,
            partial.open("w", encoding="utf-8") as file,
        ):
            for line in _lines(store, source, slots, report):
                if "reason" not in line:
                    file.write(json.dumps(line, ensure_ascii=False) + "\n")
    write_json(folder / f"{source}.report.json", vars(report))


def _lines(
    store: Store, source: str, slots: list[Slot], report: Report
) -> Iterator[dict[str, str]]:
    """A dropped rewrite has no `text`, so that it is never mistaken for one to train on."""
    for passage in track(store.passages(source), f"saving {source}", report.passages):
        replies = store.replies(passage)
        for slot in slots:
            reply = replies[slot]
            marks = {
                "of": passage.original,
                "source": source,
                "form": slot.form,
                "model": report.model_written_by,
            }
            if reply.fault:
                yield {
                    **reply.fault._asdict(),
                    "reply": reply.text,
                    "passage": passage.text,
                    **marks,
                }
            else:
                yield {"text": reply.text, **marks}
