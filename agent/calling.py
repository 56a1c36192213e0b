"""Turn a call into an observation: validate its arguments, get approval, and run the function."""

import asyncio
import inspect
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from agent.asking import Approver
from agent.moves import Call
from agent.result import NOT_APPROVED, Citation, ToolCall
from agent.run import Run
from agent.stack import Entry
from agent.tools import BadCall, FunctionTool, Output, ToolFailure
from tcrag_core.errors import TcragError
from tcrag_core.telemetry import tool_span
from tcrag_core.text.given import well_formed


class Caller(Protocol):
    async def call(self, run: Run, call: Call) -> None:
        """Push the result, or the error from which the model can mend the call."""


class FunctionCaller:
    """For one question. A function may act on the world, so the same call is not run twice."""

    def __init__(self, functions: Sequence[FunctionTool], approve: Approver | None = None) -> None:
        self._functions = {function.name: function for function in functions}
        self._approve = approve
        self._outcomes: dict[tuple[str, str], Entry] = {}

    async def call(self, run: Run, call: Call) -> None:
        function = self._functions[call.tool]
        try:
            wanted = ToolCall(call.tool, function.read_arguments(call.text))
        except BadCall as error:
            run.invalid_calls[call.tool] = well_formed(str(error))
            run.push(replace(call.entry(), note=run.invalid_calls[call.tool]))
            return
        run.invalid_calls.pop(call.tool, None)

        key = (call.tool, json.dumps(wanted.arguments, sort_keys=True))
        outcome = self._outcomes.get(key) or await self._outcome(run, call, wanted)
        if outcome.note and function.needs_approval and run.review:
            run.review.lacks_a_call = True
        may_try_again = outcome.note and not function.needs_approval
        if not may_try_again:
            self._outcomes[key] = outcome
        run.push(run.prompt.fit(outcome, run.room))

    async def _outcome(self, run: Run, call: Call, wanted: ToolCall) -> Entry:
        function = self._functions[call.tool]
        entry = replace(call.entry(), text=wanted.written_arguments)
        if function.needs_approval and not await self._is_approved(wanted):
            run.unapproved.append(wanted)
            return replace(entry, note=NOT_APPROVED)

        run.spent.calls += 1
        seconds = run.settings.tool_seconds
        limit = asyncio.timeout(seconds)
        try:
            with tool_span(call.tool):
                async with limit:
                    returned = await function.call(wanted.arguments)
        except (ToolFailure, BadCall, TimeoutError) as error:
            cause = f"no reply in {seconds:g} s" if limit.expired() else well_formed(str(error))
            run.failed_calls.append((call.tool, cause))
            return replace(entry, note=cause)
        return replace(entry, passages=(_evidence(run, function, wanted, returned),))

    async def _is_approved(self, wanted: ToolCall) -> bool:
        if self._approve is None:
            return False
        decision = self._approve(wanted)
        if inspect.isawaitable(decision):
            decision = await decision
        if not isinstance(decision, bool):  # The "no" that a user typed would count as true.
            kind = type(decision).__name__
            raise TcragError(f"approve must return True or False, and returned a {kind}.")
        return decision


def _evidence(run: Run, function: FunctionTool, call: ToolCall, returned: Output) -> Citation:
    number = run.new_citation_number()
    return Citation(
        number=number,
        id=f"{call.tool}-{number}",
        text=well_formed(f"{call.tool}({call.written_arguments}): {returned}").strip(),
        source=call.tool,
        metadata={"arguments": call.written_arguments, "description": function.description},
        notice=returned.notice,
        origin="tool",
    )
