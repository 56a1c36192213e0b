"""What came with a question and shaped its prompts, but is not in its trace."""

from dataclasses import dataclass, field
from typing import Any

from agent.prompt import Exchange


@dataclass(frozen=True)
class Untraced:
    """These are arguments of `Agent.ask`. A line of the audit log has them beside its trace."""

    history: tuple[Exchange, ...] = ()
    schema: dict[str, Any] | None = field(default=None, hash=False)
    max_tokens: int | None = None


NOTHING = Untraced()
