"""From the files that a user names to the questions that are asked."""

from collections.abc import Sequence

from data_prep.readers.files import find_files
from data_prep.readers.reading import read_records
from data_prep.readers.recognition.answer_keys import questions_of_key
from evaluation.datasets.benchmark import PUBMEDQA_KEY, Benchmark, read_benchmark
from evaluation.datasets.questions import Question
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn

_BROKEN_SHOWN = 10
_TYPES_SHOWN = 40


def read_benchmarks(paths: Sequence[str]) -> list[Benchmark]:
    """Read files, folders or globs, and say what each file holds and what is left out."""
    files = [file for file in find_files(paths) if file.name != PUBMEDQA_KEY]
    if not files:
        raise TcragError(f"{paths[0]} holds no questions. PubMedQA's are in ori_pqal.json.")
    # A key is read with its questions. Named without them, it is refused with their file's name.
    files = [file for file in files if questions_of_key(file, read_records) not in files]
    benchmarks = [read_benchmark(file) for file in files]
    for benchmark in benchmarks:
        _describe(benchmark)
    return benchmarks


def select_questions(
    benchmarks: Sequence[Benchmark], *, types: Sequence[str], skip: int, limit: int | None
) -> list[Question]:
    """With no `types`, questions of every type are taken."""
    questions = [question for benchmark in benchmarks for question in benchmark.questions]
    if types:
        questions = _of_types(questions, types)
    selected = questions[skip:][:limit]
    if not selected:
        raise TcragError(f"--skip and --limit leave none of the {len(questions):,} questions.")
    return selected


def _describe(benchmark: Benchmark) -> None:
    say(f"{benchmark.path}: {len(benchmark.questions):,} questions ({benchmark.name})")
    for place, cause in list(benchmark.broken.items())[:_BROKEN_SHOWN]:
        warn(f"{benchmark.path}, {place} is left out: {cause}")
    if len(benchmark.broken) > _BROKEN_SHOWN:
        warn(f"{len(benchmark.broken)} records are left out in all; the report lists them")


def _of_types(questions: list[Question], types: Sequence[str]) -> list[Question]:
    present = {question.type.casefold() for question in questions}
    for kind in types:
        if kind.casefold() not in present:
            listed = ", ".join(sorted(present - {""})[:_TYPES_SHOWN]) or "none"
            raise TcragError(f"No question is of type {kind!r}. Their types: {listed}.")
    wanted = {kind.casefold() for kind in types}
    return [question for question in questions if question.type.casefold() in wanted]
