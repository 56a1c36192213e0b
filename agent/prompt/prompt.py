"""The stack as a conversation: each action is an assistant's message, and the user replies."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agent.actions import CONCLUDE, Choice
from agent.prompt.citations import unmarked, with_own_marks_set_apart
from agent.prompt.fitting import fitted, on_one_line
from agent.prompt.forms import Example, guide
from agent.prompt.templating import Templates
from agent.result import NOT_APPROVED, Action, Citation, Form, Origin
from agent.stack import Entry, Stack
from inference.chat import ASIDE_TOKENS, LONGEST_TOKEN, Chat, ChatEncoder, Span, Turn
from inference.tokenizer import Message
from knowledge.labels import edition_label
from tcrag_core.errors import TcragError
from tcrag_core.text.language import Language, has_han
from tcrag_core.text.trimming import opening

Exchange = tuple[str, str]  # This is an earlier question and its answer.

MAX_PASSAGE_TOKENS = 768
_MIN_PASSAGE_TOKENS = 16
_NUMBER_TOKENS = 8  # A passage's "[n] " and its line break take no more.
_SHORT_QUESTION_TOKENS = 200
_MIN_QUESTION_TOKENS = 32
_DISCARDED_SHOWN = 3
_DISCARDED_TOKENS = 24
_SPARE_TOKENS = 32
_GIVEN_SHARE = 0.75  # The instructions and the context may take so much of the free tokens.
_TOKENS_A_WORD = 2  # This leaves room for figures and citation marks.
_ERROR_CHARACTERS = 600
_FAILED_SHOWN = 3
_FAILED_CHARACTERS = 300


class _Rendered(NamedTuple):
    turn: Turn
    tokens: int


class Prompt:
    """The prompts of one question."""

    def __init__(
        self,
        *,
        encoder: ChatEncoder,
        context_length: int,
        max_action_tokens: int,
        tools: Mapping[str, str],
        actions: Collection[Action],
        question: str,
        history: Sequence[Exchange] = (),
        form: Form = "sentence",
        functions: Mapping[str, str] | None = None,
        given: tuple[Citation, ...] = (),
        language: Language | None = None,
        answer_tokens: int | None = None,
        fields: Sequence[str] = (),
    ) -> None:
        """`tools` and `functions` have each one's description by its name.

        `given` are the instructions and the context, which are never cut.
        """
        self.encoder = encoder
        self.tools = tools
        self.functions = functions or {}
        self.given = given
        self.actions = actions
        self.form = form
        self.has_history = bool(history)
        self._text = Templates(Path(__file__).parent / "templates", question, language)
        self.language = self._text.language
        self._rendered: dict[Entry, _Rendered] = {}
        self._with_line_breaks: dict[str, str] = {}  # A passage may have to be fitted again.

        limit = context_length - max_action_tokens - ASIDE_TOKENS - _SPARE_TOKENS
        protocol = self._protocol(question, answer_tokens, fields)
        free = limit - encoder.messages_length(protocol)
        if free // 2 < _MIN_QUESTION_TOKENS:
            raise TcragError(
                f"The model's context of {context_length} tokens is too small for the "
                "agent. Raise serve.max_model_len, or lower agent.max_action_tokens."
            )

        # The question and the history may take half of what is left. The stack has the rest.
        wishes = self._given_text("instructions")
        facts = self._given_text("context")
        budget = (free - self._given_length(wishes + facts, free)) // 2

        # A case history that is too long loses its middle, since the question is at one end.
        self.question, length = encoder.without_middle(question, budget)
        self.short_question = self.question if length <= _SHORT_QUESTION_TOKENS else ""
        earlier = self._recent(history, budget - length)
        self.exchanges_left_out = len(history) - len(earlier) // 2
        self._exchanges_read = history[self.exchanges_left_out :]
        (_, system), *examples = protocol
        _, asked = self._asking(self.question)
        self._opening = (
            ("system", f"{system}\n\n{wishes}".strip()),
            *examples,
            *earlier,
            ("user", f"{facts}\n\n{asked}".strip()),
        )
        self._stack_tokens = limit - encoder.opening_length(self._opening)

    def chat(self, stack: Stack, discarded: Sequence[Entry] = (), *, retry: bool = False) -> Chat:
        """The prompt for the next action. The next one drops what `discarded` and `retry` add."""
        aside = ""
        if discarded:
            searches = []
            for entry in discarded[-_DISCARDED_SHOWN:]:
                line, _ = self.encoder.one_line(entry.text, _DISCARDED_TOKENS)
                searches.append(line)
            aside += "\n" + self._text("tried", searches=searches)
        if retry:
            aside += "\n" + self._text("retry")
        turns = tuple(self._render(entry).turn for entry in stack.entries[1:])
        return Chat(self._opening, turns, aside)

    def rewriting(self) -> Chat:
        """Asks for the whole question that a follow-up stands for."""
        exchanges = []
        for asked, answer in self._exchanges_read:
            exchanges.append((on_one_line(asked), on_one_line(unmarked(answer))))
        conversation = self._text("conversation", exchanges=exchanges, question=self.question)
        return Chat((("system", self._text("rewrite")), ("user", conversation)))

    def room(self, stack: Stack) -> int:
        """The tokens that the stack may still grow by, and leave enough for a Conclusion."""
        return self._stack_tokens - sum(self._render(entry).tokens for entry in stack.entries[1:])

    @cached_property
    def overhead(self) -> int:
        """The most tokens that an entry takes beside its body and its passages."""
        empty = self._render(Entry(Action.OBSERVATION, "", tool="tool"))
        return empty.tokens + self.encoder.text_length(CONCLUDE.label) + _SPARE_TOKENS

    def fit(self, observation: Entry, room: int) -> Entry:
        """Cut an observation's passages to `room` tokens by whole units, before it is pushed.

        Each passage is put on one line, so that no "Conclusion:" in it can pass for a label.
        """
        room -= self._render(replace(observation, passages=())).tokens
        wanted = f"{self.question} {observation.text}"
        tokens_in = self.encoder.text_length
        kept: list[Citation] = []
        for passage in observation.passages:
            label = edition_label(passage.metadata, self._text.language)
            room -= _NUMBER_TOKENS + tokens_in(label)
            # A function's result may be a list of allergies, of which every line counts.
            limit = room if observation.is_call else min(room, MAX_PASSAGE_TOKENS)
            if limit < _MIN_PASSAGE_TOKENS:
                break
            # A unit is parted only if it can never fit, or if the model would get nothing else.
            may_part = limit == MAX_PASSAGE_TOKENS or not kept
            whole = self._with_line_breaks.get(passage.text, passage.text)
            text = fitted(whole, limit, tokens_in, wanted=wanted, may_part=may_part)
            if whole and not text:
                continue
            line = on_one_line(text)
            self._with_line_breaks[line] = text
            # The check reads a function's result by its lines.
            kept.append(replace(passage, text=text if observation.is_call else line))
            room -= tokens_in(line)
        lines = [on_one_line(passage.text) for passage in observation.passages]
        was_cut = lines != [on_one_line(passage.text) for passage in kept]
        return replace(observation, passages=tuple(kept), was_cut=was_cut)

    def _given_text(self, origin: Origin) -> str:
        passages = []
        for passage in self.given:
            if passage.origin == origin:
                passages.append(replace(passage, text=with_own_marks_set_apart(passage.text)))
        return self._text(origin, passages=passages) if passages else ""

    def _given_length(self, text: str, free: int) -> int:
        """A chart that lost a line could lose an allergy, so one that is too long is refused."""
        most = min(int(free * _GIVEN_SHARE), free - 2 * _MIN_QUESTION_TOKENS)
        may_fit = len(text) <= LONGEST_TOKEN * most  # Encoding a huge text would take long.
        length = self.encoder.text_length(text) if may_fit else most + 1
        if length > most:
            raise TcragError(
                f"The instructions and the context take over {most:,} tokens, which is all the "
                "room that this model has for them. They are never cut: shorten them, or raise "
                "serve.max_model_len."
            )
        return length

    def _protocol(
        self, question: str, answer_tokens: int | None, fields: Sequence[str]
    ) -> list[Message]:
        """The system message, and the worked examples."""
        form_guide = guide(self.form, self._text.language)
        system = self._text(
            "system",
            tools=self.tools,
            actions=self.actions,
            instruction=form_guide.instruction,
            functions=self.functions,
            fields=fields,
            cites=bool(self.tools or self.functions or self.given) and self.form == "sentence",
            mixes_languages=has_han(question) or any(has_han(each.text) for each in self.given),
            answer_words=max(answer_tokens // _TOKENS_A_WORD, 1) if answer_tokens else None,
        )
        messages = [("system", system)]
        if self.tools or self.form != "sentence":
            for example in form_guide.examples:
                messages += self._worked(example)
        return messages

    def _worked(self, example: Example) -> list[Message]:
        messages = [self._asking(example.question)]
        if self.tools:
            search = Choice(Action.OBSERVATION, tool=next(iter(self.tools)))
            passages = []
            for number, text in enumerate(example.passages, 1):
                passages.append(Citation(number=number, id="", text=text, source=""))
            found = Entry(search.action, example.search, passages=tuple(passages))
            observation = self._text("observation", entry=found, question=example.question)
            messages.append(("assistant", f"{search.label} {example.search}"))
            messages.append(("user", observation))
        messages.append(("assistant", f"{CONCLUDE.label} {example.answer}"))
        return messages

    def _asking(self, question: str) -> Message:
        return "user", self._text("question", question=question)

    def _recent(self, history: Sequence[Exchange], budget: int) -> list[Message]:
        """The latest exchanges that fit."""
        messages: list[Message] = []
        for question, answer in reversed(history):
            if len(question) + len(answer) > LONGEST_TOKEN * budget:
                break
            asked = self._text("question", question=question)
            # The answer's citation marks point to passages that are gone.
            answered = f"{CONCLUDE.label} {unmarked(answer)}"
            budget -= self.encoder.turn_length(Turn(said=(Span(answered),), reply=asked))
            if budget < 0:
                break
            messages = [("user", asked), ("assistant", answered), *messages]
        return messages

    def _render(self, entry: Entry) -> _Rendered:
        rendered = self._rendered.get(entry)
        if rendered is None:
            label = Span(Choice(entry.action, entry.tool, is_call=entry.is_call).label)
            reply = self._text(
                _reply_template(entry),
                entry=_as_shown(entry),
                failed=_failed_claims(entry, self._text.language),
                question=self.short_question,
            )
            turn = Turn(said=(label, entry.written), reply=reply)
            rendered = _Rendered(turn, self.encoder.turn_length(turn))
            self._rendered[entry] = rendered
        return rendered


def _as_shown(entry: Entry) -> Entry:
    passages = []
    for passage in entry.passages:
        # In a function's result, `[2]` is a list and no citation.
        text = (
            on_one_line(passage.text) if entry.is_call else with_own_marks_set_apart(passage.text)
        )
        passages.append(replace(passage, text=text))
    error = opening(on_one_line(entry.note), _ERROR_CHARACTERS)
    return replace(entry, passages=tuple(passages), note=error)


def _failed_claims(entry: Entry, language: str = "en") -> list[dict[str, object]]:
    """The first few, each on one line and short enough to leave room for a new conclusion."""
    claims = entry.check.claims if entry.check else ()
    failed = [claim for claim in claims if claim.verdict != "supported"]
    shown: list[dict[str, object]] = []
    for claim in failed[:_FAILED_SHOWN]:
        against = []
        for quote in claim.against[:1]:
            label = edition_label(quote.metadata, language)
            against.append((quote.number, f"{label} {_short(quote.sentence)}".lstrip()))
        shown.append(
            {"text": _short(claim.text), "reason": _short(claim.reason), "against": against}
        )
    return shown


def _short(text: str) -> str:
    return opening(on_one_line(text), _FAILED_CHARACTERS)


def _reply_template(entry: Entry) -> str:
    if entry.is_call and entry.note == NOT_APPROVED:
        return "not_approved"
    if entry.action is Action.OBSERVATION:
        return "observation"
    if _failed_claims(entry):
        return "failed"
    return "doubted" if entry.doubted else "go_on"
