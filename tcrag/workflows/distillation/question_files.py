"""The user's own questions, from whatever files hold them. No answers are needed."""

import heapq
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from agent.trace.audit_log import is_audit_log
from configs import Recipe
from data_prep.readers.document import Unreadable
from data_prep.readers.files import file_type, find_files
from data_prep.readers.reading import holds_records, read_records
from data_prep.readers.recognition.answer_keys import questions_of_key
from evaluation.datasets.benchmark import PUBMEDQA_KEY
from tcrag.workflows.distillation.audited import audited_questions
from tcrag.workflows.distillation.question import LeftOut, Question
from tcrag.workflows.distillation.records import recorded_questions
from tcrag.workflows.distillation.text_questions import MARKDOWN, text_questions
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn

_PLAIN_TEXT = (".txt", ".text", "", *MARKDOWN)
_FILES_NAMED = 20


def read_questions(recipe: Recipe) -> list[Question]:
    """At most `draft.questions` of those in `draft.question_files`, and each only once."""
    settings = recipe.draft
    left_out = LeftOut()
    by_file: Counter[Path] = Counter()
    names: set[str] = set()

    def distinct() -> Iterator[Question]:
        for file in _files(settings.question_files):
            by_file[file] = 0
            for question in _questions_in(file, recipe, left_out):
                name = question.name
                if name in names:
                    left_out.repeats += 1
                    continue
                names.add(name)
                by_file[file] += 1
                yield question

    # A name is a hash, so the smallest are a fair sample, and part of any larger one.
    questions = heapq.nsmallest(settings.questions, distinct(), key=lambda each: each.name)
    for file, count in by_file.most_common(_FILES_NAMED):
        say(f"{file}: {count:,} question(s)")
    if len(by_file) > _FILES_NAMED:
        say(f"{len(by_file):,} files have {len(names):,} questions in all")
    left_out.report()
    if not questions:
        raise TcragError(
            f"No question was found in {', '.join(settings.question_files)}. Give a text file with "
            "one question a line, records with a `question` or with `messages`, or an audit log."
        )
    if len(names) > len(questions):
        warn(
            f"left out {len(names) - len(questions):,} of {len(names):,} questions at random, "
            f"since draft.questions is {settings.questions:,}. Raise it to use them all."
        )
    return questions


def _files(paths: tuple[str, ...]) -> Iterator[Path]:
    """An answer key holds no questions."""
    for file in find_files(paths):
        is_a_key = file.name == PUBMEDQA_KEY or questions_of_key(file, read_records)
        if not is_a_key:
            yield file


def _questions_in(file: Path, recipe: Recipe, left_out: LeftOut) -> Iterator[Question]:
    if is_audit_log(file):
        yield from audited_questions(file, recipe.agent.instructions, left_out)
    elif file.is_file() and file.stat().st_size == 0:  # logrotate has just begun a new log.
        warn(f"{file} is empty, and was passed over.")
    elif holds_records(file):
        yield from recorded_questions(file, left_out)
    elif file_type(file) in _PLAIN_TEXT:
        yield from text_questions(file, left_out)
    else:
        raise Unreadable(
            file,
            "questions must be in a table, JSON, JSON Lines, an audit log, or a .txt or .md file "
            "with one question a line",
        )
