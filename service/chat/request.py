"""What a client may send to /v1/chat/completions."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from service.schemas import MAX_TURNS, Approvals, ContextTexts, Filters, Language

MODEL = "tcrag"
_EXAMPLE: dict[str, Any] = {"messages": [{"role": "user", "content": "When is metformin stopped?"}]}
_ANY_OBJECT = {"type": "object"}
# What a caller puts under one of these names bears on the answer.
_WEIGHTY_NAMES = ("context", "patient", "filters", "instructions", "history", "extra_body")
_NAME_CHARACTERS = 40  # of an unknown field, in a notice
_FIELDS_COMPARED = 100


class Part(BaseModel):
    """Only a part with text is read. The others are images, sounds and files."""

    type: str = Field(max_length=100)
    text: str | None = None
    refusal: str | None = None

    @property
    def words(self) -> str | None:
        return self.refusal if self.text is None else self.text


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None
    refusal: str | None = None
    tool_calls: list[Any] | None = None
    function_call: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.words for part in self.content if part.words is not None)
        return self.content or self.refusal or ""

    @property
    def unread_parts(self) -> list[str]:
        """The types of the parts that hold no text."""
        if not isinstance(self.content, list):
            return []
        return [part.type for part in self.content if part.words is None]

    @property
    def calls_tools(self) -> bool:
        return bool(self.tool_calls or self.function_call)


class NamedSchema(BaseModel):
    json_schema: dict[str, Any] | None = Field(None, alias="schema")


class ResponseFormat(BaseModel):
    type: str = Field(description="text, json_object or json_schema")
    json_schema: NamedSchema | None = None


class StreamOptions(BaseModel):
    include_usage: bool | None = False


class ChatRequest(BaseModel):
    """Other fields have no effect. The reply lists them under `ignored`."""

    model_config = ConfigDict(extra="allow", json_schema_extra={"examples": [_EXAMPLE]})

    messages: list[Message] = Field(min_length=1, max_length=MAX_TURNS)
    model: str = Field(MODEL, description="Any name reaches the one agent")
    stream: bool | None = False
    stream_options: StreamOptions | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    seed: Annotated[int, Field(gt=-(1 << 53), lt=1 << 53)] | None = None
    n: Literal[1] | None = 1
    max_completion_tokens: int | None = Field(
        None, description="Bounds the answer. Its sources and warnings come on top, and whole"
    )
    max_tokens: int | None = Field(None, description="The older name of max_completion_tokens")
    response_format: ResponseFormat | None = None
    filters: Filters = None
    context: ContextTexts | None = None
    language: Language = None
    approve: Approvals | None = None

    @property
    def token_limit(self) -> int | None:
        """Clients send 0 or -1 for no limit."""
        for limit in (self.max_completion_tokens, self.max_tokens):
            if limit is not None and limit > 0:
                return limit
        return None

    @property
    def answer_schema(self) -> dict[str, Any] | None:
        """None if the answer is to be text."""
        wanted = self.response_format
        if wanted is None or wanted.type not in ("json_object", "json_schema"):
            return None
        if wanted.type == "json_schema" and wanted.json_schema:
            return wanted.json_schema.json_schema or _ANY_OBJECT
        return _ANY_OBJECT

    @property
    def ignored_fields(self) -> list[str]:
        extra_fields = self.model_extra or {}
        ignored = [name for name, value in extra_fields.items() if value is not None]
        for name in ("max_completion_tokens", "max_tokens"):
            if getattr(self, name) not in (None, self.token_limit):
                ignored.append(name)
        wants_text = self.response_format is None or self.response_format.type == "text"
        if not wants_text and self.answer_schema is None:
            ignored.append("response_format")
        return ignored

    @property
    def mistaken_fields(self) -> list[str]:
        """The unknown fields that seem meant to shape the answer, such as `contxt`."""
        extra_fields = self.model_extra or {}
        filled = [name[:_NAME_CHARACTERS] for name, value in extra_fields.items() if value]
        return [name for name in filled[:_FIELDS_COMPARED] if _seems_weighty(name)]


def _seems_weighty(name: str) -> bool:
    """`patient_context` does. `context_length` does not."""
    spelling = name.lower()
    is_misspelt = bool(get_close_matches(spelling, _WEIGHTY_NAMES, cutoff=0.8))
    return is_misspelt or spelling.endswith(_WEIGHTY_NAMES)
