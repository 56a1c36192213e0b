"""Over HTTP nobody can be asked during an answer, so a request brings its approvals along."""

from collections.abc import Sequence

from agent.asking import Approver
from agent.result import ToolCall
from agent.tools import FunctionTool
from service.schemas import ApprovedCall
from tcrag_core.errors import TcragError


def approver_of(
    approvals: Sequence[str | ApprovedCall], functions: Sequence[FunctionTool]
) -> Approver | None:
    """A name approves every call of that tool. An exact call is approved once."""
    if not approvals:
        return None
    names = {approval for approval in approvals if isinstance(approval, str)}
    unused_calls = [
        ToolCall(approval.tool, approval.arguments)
        for approval in approvals
        if isinstance(approval, ApprovedCall)
    ]
    offered = [function.name for function in functions]
    for name in sorted({*names, *(call.tool for call in unused_calls)}):
        if name not in offered:
            listed = ", ".join(offered) or "none"
            raise TcragError(f"approve: there is no function {name[:80]!r}. On offer: {listed}.")

    def approve(call: ToolCall) -> bool:
        if call.tool in names:
            return True
        if call in unused_calls:
            unused_calls.remove(call)
            return True
        return False

    return approve
