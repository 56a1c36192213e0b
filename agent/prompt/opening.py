"""The messages before the stack's first action: the protocol, the history, and the question."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from agent.actions import CONCLUDE, Choice
from agent.prompt.citations import unmarked, with_own_marks_set_apart
from agent.prompt.forms import Example, guide
from agent.prompt.templating import Templates
from agent.result import Action, Citation, Form, Origin
from agent.stack import Entry
from inference.chat import LONGEST_TOKEN, ChatEncoder, Span, Turn
from inference.tokenizer import Message
from tcrag_core.errors import TcragError
from tcrag_core.text.language import Language, has_han

Exchange = tuple[str, str]  # This is an earlier question and its answer.

_SHORT_QUESTION_TOKENS = 200
_MIN_QUESTION_TOKENS = 32
_GIVEN_SHARE = 0.75  # The instructions and the context may take so much of the free tokens.
_TOKENS_A_WORD = 2  # This leaves room for figures and citation marks.


@dataclass(frozen=True, kw_only=True)
class Brief:
    """All that the model is told before it acts."""

    question: str
    language: Language
    form: Form
    actions: Collection[Action]
    tools: Mapping[str, str]  # Each search's description goes by its name.
    functions: Mapping[str, str] = field(default_factory=dict)
    history: Sequence[Exchange] = ()
    given: tuple[Citation, ...] = ()  # These are the instructions and the context.
    answer_tokens: int | None = None
    fields: Sequence[str] = ()  # A JSON answer will need these.


@dataclass(frozen=True)
class Opening:
    messages: tuple[Message, ...]
    question: str  # This is as the model reads it.
    is_short: bool  # The question can be repeated after each action.
    history: Sequence[Exchange]  # These are the exchanges that fit.


def opening_of(
    brief: Brief, text: Templates, encoder: ChatEncoder, limit: int, context_length: int
) -> Opening:
    """Of the model's `context_length`, the opening and the stack may take `limit` tokens."""
    # 1. The protocol and its worked examples are always there.
    system, examples = _protocol(brief, text)
    free = limit - encoder.messages_length([("system", system), *examples])
    if free // 2 < _MIN_QUESTION_TOKENS:
        with_tools = ", or give it fewer tools" if brief.functions else ""
        raise TcragError(
            f"The model's context of {context_length} tokens is too small for the agent. "
            f"Raise serve.max_model_len, or lower agent.max_action_tokens{with_tools}."
        )

    # 2. So are the instructions and the context, whole.
    instructions = _given_text(brief, text, "instructions")
    context = _given_text(brief, text, "context")
    free -= _given_length(instructions + context, encoder, free)

    # 3. The question and the history may take half of what is left. The stack has the rest.
    #    A case history that is too long loses its middle, since the question is at one end.
    question, length = encoder.without_middle(brief.question, free // 2)
    earlier = _recent(brief.history, text, encoder, budget=free // 2 - length)
    left_out = len(brief.history) - len(earlier) // 2
    asked = text("question", question=question)
    messages = (
        ("system", f"{system}\n\n{instructions}".strip()),
        *examples,
        *earlier,
        ("user", f"{context}\n\n{asked}".strip()),
    )
    return Opening(
        messages=messages,
        question=question,
        is_short=length <= _SHORT_QUESTION_TOKENS,
        history=brief.history[left_out:],
    )


def _protocol(brief: Brief, text: Templates) -> tuple[str, list[Message]]:
    """The system message, and the worked examples."""
    form_guide = guide(brief.form, brief.language)
    has_evidence = bool(brief.tools or brief.functions or brief.given)
    own_texts = [brief.question, *(passage.text for passage in brief.given)]
    answer_words = None
    if brief.answer_tokens:
        answer_words = max(brief.answer_tokens // _TOKENS_A_WORD, 1)
    system = text(
        "system",
        tools=brief.tools,
        functions=brief.functions,
        actions=brief.actions,
        instruction=form_guide.instruction,
        fields=brief.fields,
        cites=has_evidence and brief.form == "sentence",
        mixes_languages=any(has_han(each) for each in own_texts),
        answer_words=answer_words,
    )
    examples = []
    if brief.tools or brief.form != "sentence":
        for example in form_guide.examples:
            examples += _worked(example, brief, text)
    return system, examples


def _worked(example: Example, brief: Brief, text: Templates) -> list[Message]:
    messages = [("user", text("question", question=example.question))]
    if brief.tools:
        search = Choice(Action.OBSERVATION, tool=next(iter(brief.tools)))
        passages = []
        for number, passage in enumerate(example.passages, 1):
            passages.append(Citation(number=number, id="", text=passage, source=""))
        found = Entry(search.action, example.search, passages=tuple(passages))
        messages.append(("assistant", f"{search.label} {example.search}"))
        messages.append(("user", text("observation", entry=found, question=example.question)))
    messages.append(("assistant", f"{CONCLUDE.label} {example.answer}"))
    return messages


def _given_text(brief: Brief, text: Templates, origin: Origin) -> str:
    passages = []
    for passage in brief.given:
        if passage.origin == origin:
            passages.append(replace(passage, text=with_own_marks_set_apart(passage.text)))
    return text(origin, passages=passages) if passages else ""


def _given_length(given: str, encoder: ChatEncoder, free: int) -> int:
    """A chart that lost a line could lose an allergy, so one that is too long is refused."""
    most = min(int(free * _GIVEN_SHARE), free - 2 * _MIN_QUESTION_TOKENS)
    may_fit = len(given) <= LONGEST_TOKEN * most  # Encoding a huge text would take long.
    length = encoder.text_length(given) if may_fit else most + 1
    if length > most:
        raise TcragError(
            f"The instructions and the context take over {most:,} tokens, which is all the room "
            "that this model has for them. They are never cut: shorten them, or serve the model "
            "with a longer context."
        )
    return length


def _recent(
    history: Sequence[Exchange], text: Templates, encoder: ChatEncoder, budget: int
) -> list[Message]:
    """The latest exchanges that fit."""
    messages: list[Message] = []
    for question, answer in reversed(history):
        if len(question) + len(answer) > LONGEST_TOKEN * budget:
            break
        asked = text("question", question=question)
        # The answer's citation marks point to passages that are gone.
        answered = f"{CONCLUDE.label} {unmarked(answer)}"
        budget -= encoder.turn_length(Turn(said=(Span(answered),), reply=asked))
        if budget < 0:
            break
        messages = [("user", asked), ("assistant", answered), *messages]
    return messages
