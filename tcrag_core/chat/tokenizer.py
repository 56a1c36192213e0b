"""A model's tokenizer and chat template, with no need for torch or transformers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from tokenizers import Tokenizer

from tcrag_core import models
from tcrag_core.chat.pieces import PieceEncoder
from tcrag_core.chat.spacing import spacing_of
from tcrag_core.chat.template import ChatTemplate, Message
from tcrag_core.chat.tokenizer_files import TokenizerFiles
from tcrag_core.errors import TcragError

_CACHED_TEXTS = 256
_CACHED_CHARACTERS = 8192  # Only texts shorter than this are cached.
_CACHED_MARKS = 256


@dataclass(frozen=True)
class Mark:
    """What stands between two messages."""

    ids: tuple[int, ...]
    space: str = ""  # It follows the ids, and belongs in the first token of the next message.


class Marks(NamedTuple):
    """What stands around one reply of the assistant."""

    to_reply: Mark  # before it, while it is being written
    to_said: Mark  # before it, once it is an earlier turn
    to_user: Mark  # after it


class ChatTokenizer:
    """Only the template can produce control tokens. In any text they are spelled out."""

    def __init__(self, files: TokenizerFiles) -> None:
        self._tokenizer = models.plain_tokenizer(files.tokenizer, files.chat_template)
        self._spacing = spacing_of(self._tokenizer)
        added = self._tokenizer.get_added_tokens_decoder()
        self._controls = {token.content: token for token in added.values() if token.special}
        self._control_ids = {token.content: id_ for id_, token in added.items() if token.special}
        # Every question has the same instructions, so their ids are worth keeping.
        self._cached_ids = lru_cache(_CACHED_TEXTS)(PieceEncoder.encode)
        self._encoder_of = cache(PieceEncoder)
        self._cached_mark = lru_cache(_CACHED_MARKS)(self._mark)
        self.marks = lru_cache(_CACHED_MARKS)(self._marks)
        self._template = None
        if files.chat_template:
            self._template = ChatTemplate(files.chat_template, files.variables, self._controls)
        self.eos_id: int | None = self._tokenizer.token_to_id(files.eos_token)
        # A model trained on documents may end with <|endoftext|> even in a chat.
        named_ends = (files.eos_token, "<|endoftext|>", self._end_of_turn())
        named_ids = map(self._tokenizer.token_to_id, filter(None, named_ends))
        self.end_ids = frozenset(files.end_ids) | {id_ for id_ in named_ids if id_ is not None}

    @property
    def always_thinks(self) -> bool:
        """Whether the template opens a thought even when it is asked for none."""
        return self._template is not None and self._template.opens_thought

    def encode(self, text: str) -> list[int]:
        """As a text of its own. SentencePiece puts a space before such a text."""
        return self._encode(self._tokenizer, text)

    def encode_sequel(self, text: str) -> list[int]:
        """As the sequel of other tokens, so with no space added."""
        if self._spacing.unspaced is self._tokenizer:
            return self.encode(text)
        return self._encode(self._spacing.unspaced, text)

    def control(self, name: str) -> list[int]:
        """The control token of that name, or nothing if the model has none."""
        return [self._control_ids[name]] if name in self._control_ids else []

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(ids), skip_special_tokens=False))

    def chat(self, messages: Sequence[Message], *, open_end: bool = False) -> list[int]:
        """The conversation, ready for the assistant's next words.

        With `open_end` it stops at the end of the last message's text, which the model continues.
        """
        template = self._required_template()
        text = template.open_chat(messages) if open_end else template.chat(messages)
        return self._rendered_ids(text, is_sequel=False)

    def turn_marks(self) -> tuple[list[int], list[int]]:
        """The tokens that pass the turn to the user, and those that pass it to the assistant."""
        marks = self.marks(2)
        return list(marks.to_user.ids), list(marks.to_reply.ids)

    def _marks(self, number: int) -> Marks:
        """For the assistant's reply of this number, from 1."""
        return Marks(*map(self._cached_mark, self._required_template().turn_texts(number)))

    def _mark(self, text: str) -> Mark:
        before_space = text.removesuffix(" ")
        ids = self._rendered_ids(before_space, is_sequel=True)
        *_, last_piece = self._required_template().control_pattern.split(text)
        is_spaced_by_tokenizer = self._spacing.after_controls and bool(text) and not last_piece
        has_space = before_space != text or is_spaced_by_tokenizer
        return Mark(tuple(ids), " " if has_space else "")

    def _rendered_ids(self, text: str, *, is_sequel: bool) -> list[int]:
        template = self._required_template()
        pieces = template.control_pattern.split(text)  # It gives text and control tokens in turn.
        ids = []
        for index in range(0, len(pieces), 2):
            piece = template.restored(pieces[index])
            is_first = index == 0
            is_last = index == len(pieces) - 1
            # A control token may take up the white space beside it.
            if not is_first and self._controls[pieces[index - 1]].rstrip:
                piece = piece.lstrip()
            if not is_last and self._controls[pieces[index + 1]].lstrip:
                piece = piece.rstrip()
            stands_alone = not is_sequel if is_first else self._spacing.after_controls
            if piece:
                ids += self.encode(piece) if stands_alone else self.encode_sequel(piece)
            if not is_last:
                ids.append(self._control_ids[pieces[index + 1]])
        return ids

    def _encode(self, tokenizer: Tokenizer, text: str) -> list[int]:
        encoder = self._encoder_of(tokenizer)
        if len(text) < _CACHED_CHARACTERS:
            return list(self._cached_ids(encoder, text))
        return list(encoder.encode(text))

    def _required_template(self) -> ChatTemplate:
        if self._template is None:
            raise TcragError("This model has no chat template. Use its Chat or Instruct variant.")
        return self._template

    def _end_of_turn(self) -> str:
        """The control token after a reply. Gemma's settings, for one, do not list it as an end."""
        if self._template is None:
            return ""
        to_user = self._template.turn_texts(1).to_user
        found = self._template.control_pattern.match(to_user.lstrip())
        return found[0] if found else ""
