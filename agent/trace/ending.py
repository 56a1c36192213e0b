"""The result of a run that has ended.

Line 35 of the paper returns the top of the stack, which may be a tool's output. This never does.
"""

from agent.prompt.citations import cite
from agent.result import Action, Citation, Limit, Result, Status, Usage
from agent.run import Run
from agent.stack import Stack


def result_of_run(
    run: Run, *, monitor: str, limit: Limit | None, error: str | None, seconds: float
) -> Result:
    answer = ""
    citations: tuple[Citation, ...] = ()
    state = run.stack.state
    status: Status = "no_answer"
    best = _best_conclusion(run.stack)
    if error is not None:
        status = "error"
    elif best is not None:
        depth, state = best
        entries = run.stack.entries
        beneath = [passage for entry in entries[:depth] for passage in entry.passages]
        answer, citations = cite(entries[depth].text, beneath)
        status = "converged" if run.stack.converged else "uncertain"
    return Result(
        question=run.question,
        answer=answer,
        status=status,
        state=state,
        monitor=monitor,
        sigma=run.stack.sigma,
        citations=citations,
        trace=tuple(run.trace),
        usage=_usage(run, seconds),
        error=error,
        limit=limit,
        form=run.prompt.form,
        tools=dict(run.prompt.tools),
    )


def _best_conclusion(stack: Stack) -> tuple[int, float] | None:
    """The depth and the value of the conclusion with the lowest value. Of equals, the latest."""
    values = {}
    for depth, entry in enumerate(stack.entries):
        concludes = entry.doubted or entry.action is Action.CONCLUSION
        if concludes and entry.value is not None:
            values[depth] = entry.value
    if not values:
        return None
    best = min(reversed(values), key=lambda depth: values[depth])
    return best, values[best]


def _usage(run: Run, seconds: float) -> Usage:
    spent = run.spent
    return Usage(
        steps=run.step,
        retrievals=spent.retrievals,
        prompt_tokens=spent.prompt_tokens,
        prefilled_tokens=spent.prefilled_tokens,
        generated_tokens=spent.generated_tokens,
        seconds=seconds,
        malformed=spent.malformed,
        generations=spent.generations,
    )
