"""Whether the model that is really served needs the aids for a small one."""

from typing import Literal

from agent.checking.verifier import passes_exam
from inference.engine import Engine, Sized

Profile = Literal["strong", "small"]
_STRONG_PARAMETERS = 6.5e9  # Models that are sold as 7B start here.


async def profile_of(engine: Engine) -> Profile:
    """By its size. A server that does not tell the size is judged by the exam."""
    if not isinstance(engine, Sized):
        return "small"
    if engine.parameters is None:
        return "strong" if await passes_exam(engine) else "small"
    return "strong" if engine.parameters >= _STRONG_PARAMETERS else "small"
