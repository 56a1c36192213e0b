"""Conversations as chat messages, and the one place where they become an engine's token ids."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

from inference.drawing import CutShort
from inference.engine import (
    CannotChoose,
    Engine,
    Generation,
    Sampling,
    Selection,
    Token,
    Tokenizer,
    can_score,
)
from inference.joining import Joiner
from inference.spelling import tokens_between, tokens_without_thinking
from inference.tokenizer import ChatTokenizer, Mark, Marks, Message
from tcrag_core.chat.thinking import has_thinking, without_thinking
from tcrag_core.text.sentences import Stretch

ASIDE_TOKENS = 96
LONGEST_TOKEN = 20  # No real text has more characters in its average token.


@dataclass(frozen=True)
class Span:
    """A piece of a message. Where the model wrote it, `ids` are the very tokens that it wrote."""

    text: str
    ids: tuple[int, ...] | None = None

    @classmethod
    def of(cls, generation: Generation) -> "Span":
        return cls(generation.text, tuple(token.id for token in generation.tokens))


@dataclass(frozen=True)
class Turn:
    """What the assistant said, and what the user replied."""

    said: tuple[Span, ...]
    reply: str


@dataclass(frozen=True)
class Chat:
    """A conversation that waits for the assistant. It only grows or shrinks at its end."""

    opening: tuple[Message, ...]  # It ends with a message of the user.
    turns: tuple[Turn, ...] = ()
    aside: str = ""  # This follows the user's last message, for one request only.

    def messages(self) -> list[Message]:
        """The conversation as (role, content) pairs."""
        messages = list(self.opening)
        for turn in self.turns:
            messages.append(("assistant", "".join(span.text for span in turn.said)))
            messages.append(("user", turn.reply))
        role, content = messages.pop()
        return [*messages, (role, content + self.aside)]


class ChatEncoder:
    """Encodes the chats of one question. No message is encoded twice.

    A chat's ids therefore start with those of the chat before it, and meet the same KV cache.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._joiner = Joiner(tokenizer)
        self._openings: dict[tuple[Message, ...], list[int]] = {}
        self._turns: dict[tuple[Turn, Marks], list[int]] = {}

    @property
    def always_thinks(self) -> bool:
        return isinstance(self._tokenizer, ChatTokenizer) and self._tokenizer.always_thinks

    def ids(self, chat: Chat, start: Sequence[Span] = ()) -> list[int]:
        """The prompt. `start` is what has been written for the assistant already."""
        ids = list(self._opening_ids(chat.opening))
        for number, turn in enumerate(chat.turns, start=_replies_in(chat.opening) + 1):
            ids += self._turn_ids(turn, self._joiner.marks(number))
        ids += self._joiner.encode(chat.aside)[:ASIDE_TOKENS]
        return ids + self._after(self._to_reply(chat), start)

    def label_ids(self, chat: Chat, label: str) -> list[int]:
        """The tokens of a label that starts the reply."""
        return self._joiner.encode(self._to_reply(chat).space + label)

    def span_ids(self, span: Span, space: str = "") -> list[int]:
        if span.ids is None:
            return self._joiner.encode(space + span.text)
        return list(span.ids)

    def text_length(self, text: str) -> int:
        return len(self._tokenizer.encode(text))

    def messages_length(self, messages: Sequence[Message]) -> int:
        return len(self._tokenizer.chat(messages))

    def opening_length(self, opening: tuple[Message, ...]) -> int:
        return len(self._opening_ids(opening))

    def turn_length(self, turn: Turn) -> int:
        return len(self._turn_ids(turn, self._joiner.marks(2)))

    def one_line(self, text: str, limit: int) -> tuple[str, int]:
        return one_line(self._tokenizer, text, limit)

    def without_middle(self, text: str, limit: int) -> tuple[str, int]:
        """The text, or its two ends if it has more than `limit` tokens, and the tokens it takes."""
        most_characters = LONGEST_TOKEN * limit
        may_fit = len(text) <= most_characters
        if not may_fit:  # Encoding all of a huge text would hold up the other questions.
            text = text[: most_characters // 2] + text[-most_characters // 2 :]
        ids = self._tokenizer.encode(text)
        if may_fit and len(ids) <= limit:
            return text, len(ids)
        half = min(limit, len(ids)) // 2 - 8
        first = self._tokenizer.decode(ids[:half]).strip("\ufffd")
        last = self._tokenizer.decode(ids[-half:]).strip("\ufffd")
        return f"{first}\n[…]\n{last}", limit

    def _opening_ids(self, opening: tuple[Message, ...]) -> list[int]:
        if opening not in self._openings:
            self._openings[opening] = self._tokenizer.chat(opening, open_end=True)
        return self._openings[opening]

    def _turn_ids(self, turn: Turn, marks: Marks) -> list[int]:
        if (turn, marks) not in self._turns:
            said = self._after(marks.to_said, turn.said)
            self._turns[turn, marks] = said + self._after(marks.to_user, [Span(turn.reply)])
        return self._turns[turn, marks]

    def _to_reply(self, chat: Chat) -> Mark:
        return self._joiner.marks(_replies_in(chat.opening) + len(chat.turns) + 1).to_reply

    def _after(self, mark: Mark, spans: Sequence[Span]) -> list[int]:
        """The mark, and the message that it opens."""
        ids = list(mark.ids)
        for index, span in enumerate(spans):
            ids += self.span_ids(span, space=mark.space if index == 0 else "")
        return ids


def _replies_in(messages: Sequence[Message]) -> int:
    return sum(role == "assistant" for role, _ in messages)


class ChatModel:
    """An engine that is asked with chats."""

    def __init__(self, engine: Engine, encoder: ChatEncoder) -> None:
        self.engine = engine
        self.can_choose = True  # This holds until the server has refused to constrain its decoding.
        self.encoder = encoder

    def length(self, chat: Chat, start: Sequence[Span] = ()) -> int:
        return len(self.encoder.ids(chat, start))

    def text_of(self, tokens: Sequence[Token]) -> str:
        return self.engine.tokenizer.decode([token.id for token in tokens])

    async def choose(
        self, chat: Chat, labels: Sequence[str], sampling: Sampling
    ) -> Selection | None:
        """The label that starts the reply, or None if the server cannot be held to the labels."""
        options = [self.encoder.label_ids(chat, label) for label in labels]
        try:
            return await self.engine.choose(self.encoder.ids(chat), options, sampling)
        except CannotChoose:
            self.can_choose = False
            return None

    async def write(self, chat: Chat, start: Sequence[Span], sampling: Sampling) -> Generation:
        """What follows `start` in the assistant's reply."""
        reply = await self.engine.generate(self.encoder.ids(chat, start), sampling)
        if has_thinking(reply.text):  # A user's own engine may leave it in.
            if reply.truncated and len(reply.tokens) >= sampling.max_tokens:
                reply = CutShort.of(reply)
            tokens = tuple(tokens_without_thinking(self.engine.tokenizer, reply.tokens))
            reply = replace(reply, text=without_thinking(reply.text), tokens=tokens)
        # After a thought, a model begins its reply afresh, with the label.
        label = "".join(span.text for span in start)
        if label and reply.text.startswith(label):
            return self.part(reply, len(label), len(reply.text))
        return reply

    async def score(self, chat: Chat, start: Sequence[Span], text: str, top_k: int) -> Generation:
        """`text` with its probabilities, as if the model had written it after `start`.

        A chat server cannot say what they are, so there each is NaN.
        """
        ids = self.encoder.span_ids(Span(text))
        if can_score(self.engine):
            tokens = await self.engine.score(self.encoder.ids(chat, start), ids, top_k)
        else:
            tokens = tuple(Token(id_, math.nan) for id_ in ids)
        return Generation(text, tokens, truncated=False, cached_tokens=0)

    def part(self, reply: Generation, start: int, end: int) -> Generation:
        """The reply between two offsets of its text, with just the tokens that spell that."""
        text = reply.text[start:end]
        if text == reply.text:
            return reply
        body = self.exact_part(reply, start, start + len(text.rstrip()))
        return replace(body, truncated=reply.truncated and end >= len(reply.text))

    def exact_part(self, reply: Generation, start: int, end: int) -> Generation:
        """The same, with any white space at its end."""
        text = reply.text[start:end]
        last = self._tokens_before(reply, start + len(text))
        first = self._tokens_before(reply, start)
        tokens = reply.tokens[first:last]
        if text and len(self.text_of(reply.tokens[:first])) > start:
            # One token, such as `:No`, holds the end of the label and the start of the body.
            stretch = Stretch(start, len(self.text_of(reply.tokens[:last])))
            tokens = tuple(tokens_between(self.engine.tokenizer, reply.tokens[:last], stretch))
        truncated = reply.truncated and end >= len(reply.text)  # A limit cuts only the last part.
        return replace(reply, text=text, tokens=tokens, truncated=truncated)

    def _tokens_before(self, reply: Generation, offset: int) -> int:
        prefix = reply.text[:offset]
        counts = range(len(reply.tokens) + 1)
        return bisect_left(
            counts, True, key=lambda count: self.text_of(reply.tokens[:count]).startswith(prefix)
        )


def chat_model_of(engine: Engine) -> ChatModel:
    """Make one for each question, since its encoder keeps what it has encoded."""
    return ChatModel(engine, ChatEncoder(engine.tokenizer))


def one_line(tokenizer: Tokenizer, text: str, limit: int) -> tuple[str, int]:
    """The text on one line, cut to `limit` tokens, and the count of its tokens."""
    line = " ".join(text[: LONGEST_TOKEN * limit].split())
    ids = tokenizer.encode(line)
    if len(ids) <= limit:
        return line, len(ids)
    return tokenizer.decode(ids[:limit]).rstrip("\ufffd"), limit
