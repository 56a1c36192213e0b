"""The fields that chat clients and MCP clients get beside the text of an answer."""

from typing import Any

from pydantic import BaseModel, Field

from agent.result import Citation, Claim, Kind, Limit, Result, Status, ToolCall, plain
from service.showing.text import answer_text


class Verdict(BaseModel):
    """How far an answer can be trusted, and what it rests on."""

    status: Status
    state: float | None = Field(description="Lower is better; null if nothing was valued")
    sigma: float = Field(description="The threshold that `converged` has passed")
    limit: Limit | None = Field(description="What ended a run that did not converge")
    monitor: str
    calibrated: bool
    citations: list[Citation]
    kind: Kind
    claims: list[Claim]
    notices: list[str] = Field(description="What was cut or failed")
    filters: list[str] = Field(description="The conditions that held for its searches")
    unapproved: list[ToolCall] = Field(description="Calls that were not made for want of approval")


class Answer(Verdict):
    answer: str


def verdict_fields(result: Result) -> dict[str, Any]:
    return {name: plain(getattr(result, name)) for name in Verdict.model_fields}


def answer_of(result: Result) -> Answer:
    return Answer(answer=answer_text(result), **verdict_fields(result))
