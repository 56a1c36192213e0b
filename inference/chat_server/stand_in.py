"""What stands in for the tokenizer that a chat server does not show.

An id here is no index into a vocabulary: it is the token's own bytes, read as one number. So any
token that a server reports has an id, and a prompt's ids turn back into exactly its messages. The
agent, the judge and the baselines can then work with a chat server as with any other engine.

Other text is cut into pieces that are shorter than a model's tokens, so counts err on the high
side.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from inference.tokenizer import Message

_PIECE = re.compile(r" ?[A-Za-z]{1,4}| ?[^\sA-Za-z0-9]|\s{1,4}|[0-9]")
# No text has a negative id, so none can start a message.
_ROLE_IDS = {"system": -1, "user": -2, "assistant": -3}
_ROLES = {id_: role for role, id_ in _ROLE_IDS.items()}
_PADDING = -4
_TEMPLATE_TOKENS = 5  # A chat template puts about so many around each message.
_CACHED_PIECES = 65536


def id_of(token: bytes) -> int:
    return int.from_bytes(b"\x01" + token)  # The first byte keeps leading zeros from being lost.


@lru_cache(_CACHED_PIECES)
def bytes_of(token_id: int) -> bytes:
    if token_id < 0:
        return b""
    return token_id.to_bytes((token_id.bit_length() + 7) // 8)[1:]


@lru_cache(_CACHED_PIECES)
def _id_of_piece(piece: str) -> int:
    return id_of(piece.encode(errors="replace"))


class StandInTokenizer:
    def encode(self, text: str) -> list[int]:
        return list(map(_id_of_piece, _PIECE.findall(text)))

    def decode(self, ids: Sequence[int]) -> str:
        return b"".join(map(bytes_of, ids)).decode(errors="replace")

    def control(self, name: str) -> list[int]:
        return []

    def chat(self, messages: Sequence[Message], *, open_end: bool = False) -> list[int]:
        ids = []
        for role, content in messages:
            ids += _turn_to(role) + self.encode(content)
        return ids if open_end else ids + _turn_to("assistant")

    def turn_marks(self) -> tuple[list[int], list[int]]:
        return _turn_to("user"), _turn_to("assistant")

    def conversation(self, prompt: Sequence[int]) -> tuple[list[Message], str]:
        """The messages that a prompt spells, and what it has begun of the assistant's reply."""
        starts = [place for place, id_ in enumerate(prompt) if id_ in _ROLES]
        messages = []
        for start, end in zip(starts, [*starts[1:], len(prompt)], strict=True):
            messages.append((_ROLES[prompt[start]], self.decode(prompt[start:end])))
        role, begun = messages.pop()
        assert role == "assistant", "a prompt waits for the assistant"
        return messages, begun


def _turn_to(role: str) -> list[int]:
    return [_ROLE_IDS[role]] + [_PADDING] * (_TEMPLATE_TOKENS - 1)
