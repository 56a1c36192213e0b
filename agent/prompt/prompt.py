"""The stack as a conversation: each action is an assistant's message, and the user replies."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agent.actions import CONCLUDE, Choice
from agent.prompt.citations import unmarked, with_own_marks_set_apart
from agent.prompt.fitting import fitted, on_one_line
from agent.prompt.opening import Brief, opening_of
from agent.prompt.templating import Templates
from agent.result import NOT_APPROVED, Action, Citation
from agent.stack import Entry, Stack
from inference.chat import ASIDE_TOKENS, Chat, ChatEncoder, Span, Turn
from knowledge.labels import edition_label
from tcrag_core.text.trimming import opening

MAX_PASSAGE_TOKENS = 768
_MIN_PASSAGE_TOKENS = 16
_NUMBER_TOKENS = 8  # A passage's "[n] " and its line break take no more.
_DISCARDED_SHOWN = 3
_DISCARDED_TOKENS = 24
_SPARE_TOKENS = 32
_ERROR_CHARACTERS = 600
_FAILED_SHOWN = 3
_FAILED_CHARACTERS = 300


class _Rendered(NamedTuple):
    turn: Turn
    tokens: int


class Prompt:
    """The prompts of one question."""

    def __init__(
        self, brief: Brief, *, encoder: ChatEncoder, context_length: int, max_action_tokens: int
    ) -> None:
        self.encoder = encoder
        self.tools = brief.tools
        self.functions = brief.functions
        self.given = brief.given
        self.actions = brief.actions
        self.form = brief.form
        self.language = brief.language
        self.has_history = bool(brief.history)
        self._text = Templates(Path(__file__).parent / "templates", brief.question, brief.language)
        self._rendered: dict[Entry, _Rendered] = {}
        self._with_line_breaks: dict[str, str] = {}  # A passage may have to be fitted again.

        limit = context_length - max_action_tokens - ASIDE_TOKENS - _SPARE_TOKENS
        self._opening = opening_of(brief, self._text, encoder, limit, context_length)
        self.question = self._opening.question
        self.short_question = self.question if self._opening.is_short else ""
        self.exchanges_left_out = len(brief.history) - len(self._opening.history)
        self._stack_tokens = limit - encoder.opening_length(self._opening.messages)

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
        return Chat(self._opening.messages, turns, aside)

    def rewriting(self) -> Chat:
        """Asks for the whole question that a follow-up stands for."""
        exchanges = []
        for asked, answer in self._opening.history:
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
        text = on_one_line(passage.text)
        if not entry.is_call:  # In a function's result, `[2]` is a list and no citation.
            text = with_own_marks_set_apart(text)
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
