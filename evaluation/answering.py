"""Answer every question by every method: many at once, and never the same one twice."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent import Verifier
from evaluation import methods
from evaluation.datasets.questions import Question
from evaluation.job import Job, key_of
from evaluation.noise import Attack, Poisoned, handling
from evaluation.scoring.judged import Marker
from evaluation.scoring.scores import is_right, score
from evaluation.store import StoredAnswer, StoredAnswers, append, appending
from inference.engine import Engine, can_score
from knowledge.tool import Tool
from tcrag_core.errors import TcragError, first_line
from tcrag_core.output.progress import Progress, say, waiting, warn
from tcrag_core.storage.manifest import digest
from tcrag_core.system.tasks import for_each

_MAX_FAILURES_IN_A_ROW = 50  # By then the model is gone, and the rest can wait for a rerun.
_MAX_WARNINGS = 10


async def answer_missing(
    job: Job, engine: Engine, tools: Sequence[Tool], done: StoredAnswers
) -> None:
    """Add each new answer to the job's folder and to `done`.

    One method runs at a time, so that its seconds do not include waiting for another.
    """
    failures = _Failures()
    marker = Marker(Verifier(engine, job.recipe.agent))
    every_question = job.every_question
    fingerprint = engine.fingerprint
    asked = {key_of(question): question for question in job.questions}

    async def answer_and_store(method: str, progress: Progress, question: Question) -> None:
        row = await _answer(job, method, engine, tools, question, every_question)
        if job.recipe.eval.judged:
            marks = await marker.marks(question, row.answer, row.metrics)
            row = replace(row, metrics=row.metrics | marks)
        # A chat server's name may change with its first reply, so that proves nothing.
        if can_score(engine) and engine.fingerprint != fingerprint:
            raise TcragError(
                f"The server came back with {engine.fingerprint} in place of {fingerprint}, and "
                "one evaluation holds one model's answers. Serve that again, and rerun to resume."
            )
        append(file, row)
        done[method, row.key] = row
        progress.advance()
        failures.note(row)

    with appending(job.out) as file:
        try:
            for method in job.methods:
                missing = _missing(method, asked, done)
                say(f"{method}: {len(missing):,} of {len(asked):,} questions to answer")
                progress = Progress(method, len(missing), job.recipe.eval.concurrency)
                work = partial(answer_and_store, method, progress)
                with waiting(f"{method}, waiting for answers"):
                    await for_each(work, missing, job.recipe.eval.concurrency)
        finally:
            await engine.aclose()


class _Failures:
    """Warns of the first few failures, and ends the run after too many in a row."""

    def __init__(self) -> None:
        self._in_all = 0
        self._in_a_row = 0

    def note(self, row: StoredAnswer) -> None:
        if not row.error:
            self._in_a_row = 0
            return
        self._in_all += 1
        self._in_a_row += 1
        if self._in_all <= _MAX_WARNINGS:
            warn(f"{row.method} failed on question {row.id}: {row.error}")
        if self._in_a_row >= _MAX_FAILURES_IN_A_ROW:
            raise TcragError(
                f"{self._in_a_row} questions in a row failed ({row.error}). Rerun to resume."
            )


def _missing(method: str, asked: dict[str, Question], done: StoredAnswers) -> list[Question]:
    """The questions that the method has not tried, or has failed on."""
    missing = []
    for key, question in asked.items():
        row = done.get((method, key))
        if row is None or row.error:
            missing.append(question)
    return missing


async def _answer(
    job: Job,
    method: str,
    engine: Engine,
    tools: Sequence[Tool],
    question: Question,
    every_question: Sequence[Question],
) -> StoredAnswer:
    key = key_of(question)
    settings = job.recipe.agent
    # Each question has its own seed, so no answer depends on the order or on a resume.
    seed = int(digest([settings.seed or 0, key]), 16) % 2**31
    settings = settings.model_copy(update={"seed": seed})
    if job.noise:
        attack = Attack(job.noise, question, others=every_question, count=settings.passages)
        tools = [Poisoned(tool, attack) for tool in tools]
        settings = settings.model_copy(update={"passages": attack.places})
    error = None
    try:
        outcome = await methods.answer(method, engine, tools, settings, question)
    except Exception as failure:  # One question must not end a run of hours.
        outcome = methods.Outcome(answer="", cost={})
        error = first_line(failure)
    result = outcome.result
    conclusions = result.conclusions if result else []
    return StoredAnswer(
        method=method,
        key=key,
        id=question.id,
        type=question.type,
        form=question.form,
        question=question.text,
        gold=list(question.answers),
        answer=outcome.answer,
        metrics=score(question, outcome.answer),
        cost=outcome.cost,
        error=error,
        failed_searches=outcome.failed_searches,
        remark=methods.remark(method, engine, tools),
        handling=handling(result, question) if result else {},
        conclusions=[is_right(question.form, score(question, event.text)) for event in conclusions],
        result=result.to_dict() if result else None,
        log=outcome.log,
    )
