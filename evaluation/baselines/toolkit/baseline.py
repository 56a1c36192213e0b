"""What a baseline tells the evaluation about itself."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from evaluation.baselines.toolkit.attempt import Attempt
from inference.engine import Engine
from knowledge.tool import Tool


@dataclass(frozen=True)
class Baseline:
    solve: Callable[[Attempt], Awaitable[str]]  # returns the answer to one question
    needs_tools: bool = True
    needs_attention: bool = False  # only a model in process gives its attention weights
    needs_alternatives: bool = False  # it reads the probabilities of the likeliest next tokens
    needs_continuing: bool = False  # it has the model go on from the middle of a line
    # A few words on how it ran, which the report shows after its name: `hykge (no graph)`.
    remark: Callable[[Engine, Sequence[Tool]], str] | None = None
