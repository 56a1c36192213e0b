"""Algorithm 1 of the paper, for one question. The comments give its line numbers.

Lines 3 and 4 make the stack, in `stack.py`. The answer is read from it in `trace/ending.py`.
"""

from dataclasses import replace

from agent.calling import Caller
from agent.monitors import Monitor
from agent.moves import Backtrack, Call, Conclusion, Pass, Plan, Search, Stop, Summary, Thought
from agent.policy import Policy
from agent.result import Action, Limit
from agent.run import Run
from agent.searching import Retriever
from agent.stack import Entry


async def solve(
    run: Run, policy: Policy, monitor: Monitor, retriever: Retriever, caller: Caller
) -> Limit | None:
    """Work on the stack until its state value is below σ. If a limit comes first, return that."""
    sigma = run.stack.sigma
    while not run.stack.converged:  # 6, and the break of 12
        limit = run.limit_reached()  # 6: the limits, among them the paper's max_loop
        if limit:
            return limit
        run.step += 1  # 33: it is counted first, so that a move has its step's number.
        move = await policy.next(run, run.legal_choices())  # 7
        match move:
            case Conclusion():  # 8-15
                entry, value = await _valued(run, monitor, move)
                if value < sigma:
                    run.push(entry, state=value)
                else:  # 14: a conclusion that does not pass is only a thought.
                    doubted = replace(entry, action=Action.THOUGHT, doubted=True)
                    run.push(doubted, state=value, cause=Action.CONCLUSION)
            case Thought():  # 16-20
                entry, value = await _valued(run, monitor, move)
                run.push(entry, state=max(value, sigma))  # 19: a thought never halts the run.
            case Plan():  # 21-22
                run.push(move.entry())
            case Search():  # 23-25: the retriever pushes what it has found.
                await retriever.observe(run, move)
            case Call():  # 23-25 as well, for a tool that takes arguments.
                await caller.call(run, move)
            case Backtrack():  # 26-28: here any pop brings back the state value from before.
                for _ in range(move.pops):
                    run.pop(Action.BACKTRACK, reason=move.text)
            case Summary():  # 29-31: it replaces the top, and keeps its sources and state value.
                state = run.stack.state
                summarised = run.pop(Action.SUMMARY)
                run.push(replace(move.entry(), passages=summarised.passages), state=state)
            case Pass():  # This and Stop are not in the paper. An unreadable reply costs a step.
                continue
            case Stop():
                run.step -= 1  # To stop is no step.
                return move.limit
    return None


async def _valued(run: Run, monitor: Monitor, move: Conclusion | Thought) -> tuple[Entry, float]:
    moment = run.moment(move)
    value = await monitor.value(moment)
    entry = replace(move.entry(), value=value, figures=moment.figures, check=run.take_check())
    return entry, value
