"""What the routes take and give. The OpenAPI spec is made from these."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    with_config,
)
from typing_extensions import TypedDict

from agent import Claim
from agent.asking import MAX_CONTEXT_TEXTS, MAX_QUESTION_CHARACTERS
from agent.checking.verifier import MAX_ANSWER_CHARACTERS
from agent.result import Form, Kind
from knowledge.tool import MAX_QUERY_CHARACTERS
from tcrag_core.text import language


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


Question = Annotated[
    str, Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS), AfterValidator(_not_blank)
]
Query = Annotated[str, Field(min_length=1, max_length=MAX_QUERY_CHARACTERS)]
Count = Annotated[int, Field(ge=1, le=100)]
MAX_TURNS = 1000
MAX_APPROVALS = 100

_Value = str | StrictInt | StrictBool
# `from` is a keyword, so this cannot be written as a class.
Dates = TypedDict("Dates", {"from": str | StrictInt, "to": str | StrictInt}, total=False)
with_config(ConfigDict(extra="forbid"))(Dates)
Filters = Annotated[
    dict[str, _Value | list[_Value] | Dates] | None,
    Field(
        description="Search only passages with this metadata. Each key has a value, a list of "
        "values of which any will do, or a range of dates. Superseded passages are left out, "
        "unless `superseded` is true or [true, false]. An unknown key is an error.",
        examples=[{"ward": ["icu", "ed"], "date": {"from": "2020", "to": "2024-06"}}],
    ),
]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ApprovedCall(Strict):
    """One of an earlier result's `unapproved`."""

    tool: str
    arguments: dict[str, Any]


Instructions = Annotated[
    str,
    Field(
        max_length=MAX_QUESTION_CHARACTERS,
        description="They come after the service's own, and cannot switch off the checks",
    ),
]
ContextTexts = Annotated[
    str | Annotated[list[str], Field(max_length=MAX_CONTEXT_TEXTS)],
    Field(description="Facts about the patient. Each text is a passage that can be cited"),
]
Language = Annotated[
    language.Language | None, Field(description="Of the answer; by default the question's")
]
MaxTokens = Annotated[
    Annotated[StrictInt, Field(ge=1)] | None, Field(description="Of the answer's text")
]
Approvals = Annotated[
    list[str | ApprovedCall],
    Field(
        max_length=MAX_APPROVALS,
        description="A tool's name approves all its calls. An exact call is approved once",
    ),
]


class Ask(Strict):
    question: Question
    history: list[tuple[str, str]] = Field(
        [], max_length=MAX_TURNS, description="Earlier (question, answer) pairs, oldest first"
    )
    form: Form = "sentence"
    filters: Filters = None
    instructions: Instructions = ""
    context: ContextTexts = ""
    language: Language = None
    max_tokens: MaxTokens = None
    # A pydantic model has a method called `schema`.
    json_schema: dict[str, Any] | None = Field(
        None, alias="schema", description="The answer is then JSON of this shape, also in `data`"
    )
    approve: Approvals = []
    stream: bool = Field(True, description="false gives the result alone, as JSON")


class Search(Strict):
    query: Query
    tool: str | None = Field(None, description="By default the first of /v1/tools")
    k: Count = 5
    filters: Filters = None


class Verify(Strict):
    question: str = Field(max_length=MAX_QUESTION_CHARACTERS)
    answer: str = Field(max_length=MAX_ANSWER_CHARACTERS)
    passages: list[str] = Field(description="They are numbered from 1")
    form: Form = "sentence"
    context: ContextTexts = ""
    language: Language = None


class Verification(BaseModel):
    supported: bool
    risk: float = Field(description="Of the weakest claim, from 0 to 1")
    kind: Kind
    answer: str = Field(description="With the citation marks that its claims have earned")
    claims: list[Claim]
    notices: list[str]
    judge: str


class Score(Strict):
    question: Question
    text: Question


class ToolCard(BaseModel):
    name: str
    description: str
    kind: Literal["search", "function"] = "search"
    json_schema: dict[str, Any] | None = Field(
        default=None, serialization_alias="schema", description="Of a function's arguments"
    )
    needs_approval: bool = False
    filter_keys: list[str] = Field(default=[], description="The metadata keys of a search")


class ProblemDetail(BaseModel):
    message: str
    type: str
    code: int


class Problem(BaseModel):
    """In the shape of OpenAI's errors."""

    error: ProblemDetail


class Health(BaseModel):
    status: Literal["ok"] = "ok"
