"""The result of a run that has ended.

Line 35 of the paper returns the top of the stack, which may be a tool's output. This never does.
"""

from dataclasses import replace

from agent.checking.statements import kind_of, statements_of
from agent.prompt.citations import cite
from agent.result import Action, Check, Citation, Limit, Result, Status, Usage
from agent.run import Run
from agent.stack import Entry
from agent.trace.notices import passage_notices, run_notices


def result_of_run(
    run: Run, *, monitor: str, limit: Limit | None, error: str | None, seconds: float
) -> Result:
    check = Check(answer="", risk=1.0)
    state = run.stack.state
    status: Status = "no_answer"
    best = _best_conclusion(run) if error is None else None
    if error is not None:
        status = "error"
    elif best is not None:
        assert best.value is not None
        state = best.value
        check = best.check or _as_written(run, best)
        if check.kind != "abstention":
            status = "converged" if run.stack.converged else "uncertain"
    warnings = passage_notices(run, cited=check.citations)
    return Result(
        question=run.question,
        answer=check.answer,
        status=status,
        state=state,
        monitor=monitor,
        sigma=run.stack.sigma,
        citations=check.citations,
        trace=tuple(run.trace),
        usage=usage_of(run, seconds),
        error=error,
        limit=limit,
        form=run.prompt.form,
        tools=dict(run.prompt.tools),
        kind=check.kind,
        claims=check.claims,
        notices=(*check.notices, *run_notices(run, best), *warnings),
        profile=run.settings.profile or "small",
        language=run.prompt.language,
        whole_question=run.whole_question,
        truncated=bool(best and best.was_cut),
        functions=dict(run.prompt.functions),
        unapproved=tuple(run.unapproved),
    )


def _best_conclusion(run: Run) -> Entry | None:
    """The one with the lowest value, and of equals the latest. A last abstention stands, though."""
    conclusions = []
    for entry in run.stack.entries:
        concludes = entry.doubted or entry.action is Action.CONCLUSION
        if concludes and entry.value is not None:
            conclusions.append(entry)
    if not conclusions:  # A withdrawn answer, shown with its fault, says more than none.
        conclusions = run.withdrawn
    if not conclusions:
        return None
    last = conclusions[-1]
    if last.check and last.check.kind == "abstention":
        return last
    return min(reversed(conclusions), key=lambda entry: entry.value or 0.0)


def _as_written(run: Run, conclusion: Entry) -> Check:
    """For a monitor that checks no claims: the model's own marks, on the passages beneath it."""
    beneath: list[Citation] = []
    for entry in run.stack.entries:
        if entry is conclusion:
            break
        beneath += entry.passages
    answer, citations = cite(conclusion.text, beneath)
    statements = statements_of(answer, run.prompt.question)
    kind = kind_of(statements, run.prompt.question, run.prompt.form)
    check = Check(answer, risk=1.0, kind=kind)
    claims_something = any(statement.role == "claim" for statement in statements)
    return replace(check, citations=citations) if claims_something else check


def usage_of(run: Run, seconds: float) -> Usage:
    spent = run.spent
    usage = Usage(
        steps=run.step,
        retrievals=spent.retrievals,
        prompt_tokens=spent.prompt_tokens,
        prefilled_tokens=spent.prefilled_tokens,
        generated_tokens=spent.generated_tokens,
        seconds=seconds,
        malformed=spent.malformed,
        generations=spent.generations,
        calls=spent.calls,
    )
    if run.review is None:
        return usage
    return replace(
        usage,
        check_requests=run.review.cost.requests,
        check_tokens=run.review.cost.tokens,
        check_seconds=run.review.seconds,
    )
