"""Answer every question by every method: many at once, and never the same one twice."""

from collections.abc import Sequence
from functools import partial

from evaluation import methods
from evaluation.datasets.questions import Question
from evaluation.job import Job, key_of
from evaluation.noise import Attack, Poisoned, handling
from evaluation.scoring.scores import is_right, score
from evaluation.store import StoredAnswer, append, appending
from inference.engine import Engine
from knowledge.tool import Tool
from tcrag_core.errors import TcragError, first_line
from tcrag_core.output.progress import Progress, say, warn
from tcrag_core.storage.manifest import digest
from tcrag_core.system.tasks import for_each

_FAILURES_IN_A_ROW = 50  # then the model is gone, and the rest can wait for a rerun
_MAX_WARNINGS = 10


async def answer_missing(
    job: Job, engine: Engine, tools: Sequence[Tool], done: dict[tuple[str, str], StoredAnswer]
) -> None:
    """Method by method, so that one's seconds are not those of waiting for another."""
    failures: list[str] = []
    in_a_row = 0
    strangers = job.every_question

    async def work(method: str, progress: Progress, question: Question) -> None:
        nonlocal in_a_row
        row = await _answer(job, method, engine, tools, question, strangers)
        append(file, row)
        done[method, row.key] = row
        progress.advance()
        in_a_row = in_a_row + 1 if row.error else 0
        if row.error:
            failures.append(row.error)
            if len(failures) <= _MAX_WARNINGS:
                warn(f"{method} failed on question {question.id}: {row.error}")
        if in_a_row >= _FAILURES_IN_A_ROW:
            raise TcragError(
                f"{in_a_row} questions in a row failed ({row.error}). Rerun to resume."
            )

    with appending(job.out) as file:
        try:
            for method in job.methods:
                asked = {key_of(question): question for question in job.questions}
                missing = [
                    q
                    for key, q in asked.items()
                    if (method, key) not in done or done[method, key].error
                ]
                say(f"{method}: {len(missing):,} of {len(asked):,} questions to answer")
                one = partial(work, method, Progress(method, len(missing)))
                await for_each(one, missing, job.recipe.eval.concurrency)
        finally:
            await engine.aclose()


async def _answer(
    job: Job,
    method: str,
    engine: Engine,
    tools: Sequence[Tool],
    question: Question,
    strangers: Sequence[Question],
) -> StoredAnswer:
    key, settings = key_of(question), job.recipe.agent
    # Each question has its own seed, so no answer depends on the order or on a resume.
    changes = {"seed": int(digest([settings.seed or 0, key]), 16) % 2**31}
    if job.noise:
        attack = Attack(job.noise, question, strangers, settings.passages)
        tools, changes["passages"] = [Poisoned(tool, attack) for tool in tools], attack.places
    outcome, error = methods.Outcome("", {}), None
    try:
        outcome = await methods.answer(
            method, engine, tools, settings.model_copy(update=changes), question
        )
    except Exception as failure:  # one question must not end a run of hours
        error = first_line(failure)
    reached = outcome.result.conclusions if outcome.result else []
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
        handling=handling(outcome.result, question) if outcome.result else {},
        conclusions=[is_right(question.form, score(question, event.text)) for event in reached],
        result=outcome.result.to_dict() if outcome.result else None,
        log=outcome.log,
    )
