"""A question, and all that its caller gives with it. Whatever is wrong with these is found here."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict, get_args

from agent.prompt import Exchange
from agent.prompt.forms import require_form
from agent.result import Citation, Form, Origin, ToolCall
from tcrag_core.errors import TcragError
from tcrag_core.text.given import well_formed
from tcrag_core.text.language import Language, language_of, shows_a_language

MAX_QUESTION_CHARACTERS = 1_000_000  # The instructions may have as many, and so may the context.
MAX_CONTEXT_TEXTS = 1000
Approver = Callable[[ToolCall], bool | Awaitable[bool]]


class Options(TypedDict, total=False):
    """The further keyword arguments of `Agent.ask`. Each may be left out."""

    instructions: str
    """How to answer this question. They follow the agent's own instructions."""

    context: str | Sequence[str]
    """Facts about the patient, such as a chart.

    Each text is one passage that the answer can cite. Give it again with each question.
    """

    language: Language | None
    """The language of the answer and its notices. By default it is the question's."""

    max_tokens: int | None
    """The most tokens that the answer may have. A longer one is cut, and fails the check."""

    schema: dict[str, Any] | None
    """A JSON Schema. The answer is then JSON of this shape, and its value is `Result.data`."""

    approve: Approver | None
    """A function that is asked before each call of a tool that needs approval.

    It gets the `ToolCall`, returns whether to run it, and may be async. Without it, no such call is
    made.
    """

    tools: Collection[str] | None
    """The names of the only tools that this question may use."""


@dataclass(frozen=True)
class Asking:
    question: str
    history: Sequence[Exchange] = ()
    form: Form = "sentence"
    instructions: str = ""
    context: str | Sequence[str] = ""
    language: Language | None = None
    max_tokens: int | None = None
    schema: dict[str, Any] | None = None
    approve: Approver | None = None
    tools: Collection[str] | None = None

    def __post_init__(self) -> None:
        require_text("question", self.question)
        if not self.question.strip():
            raise TcragError("The question is empty.")
        if isinstance(self.history, Iterator):  # It is read twice.
            object.__setattr__(self, "history", list(self.history))
        _require_history(self.history)
        require_form(self.form)
        require_text("text of the instructions", self.instructions)
        _require_context(self.context)
        if self.language not in (None, *get_args(Language)):
            raise TcragError(f"language must be en or zh, not {self.language!r}.")
        is_a_count = type(self.max_tokens) is int and self.max_tokens > 0
        if self.max_tokens is not None and not is_a_count:
            raise TcragError(f"max_tokens must be a whole number above 0, not {self.max_tokens!r}.")
        if self.approve is not None and not callable(self.approve):
            raise TcragError("approve must be a function that takes a call and returns a bool.")
        if isinstance(self.tools, str):
            raise TcragError(f"tools must be a list of names, such as [{self.tools!r}].")

    @cached_property
    def text(self) -> str:
        """The question as it is read."""
        return well_formed(self.question.strip())

    @cached_property
    def exchanges(self) -> list[Exchange]:
        return [(well_formed(asked), well_formed(answer)) for asked, answer in self.history]

    @cached_property
    def answer_language(self) -> Language:
        """A follow-up such as `eGFR 20` keeps the language of the conversation."""
        if self.language:
            return self.language
        earlier = (asked for asked, _ in reversed(self.exchanges))
        for asked in (self.text, *earlier):
            if shows_a_language(asked):
                return language_of(asked)
        return language_of(self.text)

    @property
    def is_as_in_calibration(self) -> bool:
        """The questions that a threshold is calibrated on come with none of these."""
        has_context = any(text.strip() for text in _texts_of(self.context))
        return not has_context and not self.instructions.strip() and self.schema is None

    def given_passages(self, standing_instructions: str) -> tuple[Citation, ...]:
        """The instructions and the context, numbered from 1, for the bottom of the stack."""
        parts = [standing_instructions.strip(), self.instructions.strip()]
        instructions = "\n\n".join(part for part in parts if part)
        texts: list[tuple[Origin, str]] = [("instructions", instructions)]
        texts += [("context", text.strip()) for text in _texts_of(self.context)]
        passages: list[Citation] = []
        for origin, text in texts:
            if text:
                number = len(passages) + 1
                passage = Citation(
                    number=number,
                    id=f"{origin}-{number}",
                    text=well_formed(text),
                    source=origin,
                    origin=origin,
                )
                passages.append(passage)
        return tuple(passages)


def require_text(name: str, text: object) -> None:
    if not isinstance(text, str):
        raise TcragError(f"The {name} must be a str, not a {type(text).__name__}.")
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise TcragError(f"The {name} is over {MAX_QUESTION_CHARACTERS:,} characters long.")


def _require_history(history: Sequence[Exchange]) -> None:
    """A chat message has two keys, and would pass for the exchange ("role", "content")."""
    if not isinstance(history, Collection) or not all(map(_is_an_exchange, history)):
        raise TcragError("The history must be a list of (question, answer) pairs of texts.")


def _is_an_exchange(given: object) -> bool:
    if not isinstance(given, list | tuple):
        return False
    return [isinstance(text, str) for text in given] == [True, True]


def _require_context(context: str | Sequence[str]) -> None:
    is_text = isinstance(context, str | list | tuple)
    if not is_text or not all(isinstance(text, str) for text in _texts_of(context)):
        raise TcragError(
            "The context must be a text or a list of texts. Give a record as json.dumps(record)."
        )
    texts = _texts_of(context)
    if len(texts) > MAX_CONTEXT_TEXTS:
        raise TcragError(f"The context has over {MAX_CONTEXT_TEXTS:,} texts.")
    require_text("context", "".join(texts))


def _texts_of(context: str | Sequence[str]) -> Sequence[str]:
    return [context] if isinstance(context, str) else context
