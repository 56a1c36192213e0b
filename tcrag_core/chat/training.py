"""A chat as the tokens to train on. Each reply follows the very ids that a server would send."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tcrag_core.chat.tokenizer import ChatTokenizer, Mark
from tcrag_core.errors import TcragError


class TrainingMessage(NamedTuple):
    role: str
    content: str
    is_trained: bool = False  # Only a reply of the assistant can be.


@dataclass
class MaskedTokens:
    ids: list[int] = field(default_factory=list)
    is_predicted: list[bool] = field(default_factory=list)  # for each of the ids

    def add(self, ids: Sequence[int], *, is_predicted: bool) -> None:
        self.ids += ids
        self.is_predicted += [is_predicted] * len(ids)


class EncodedChat(NamedTuple):
    sequences: list[MaskedTokens]
    replies_left_out: int  # These did not fit.


def encode_chat(
    tokenizer: ChatTokenizer, messages: Sequence[TrainingMessage], limit: int
) -> EncodedChat:
    """The chat up to the last trained reply that ends within `limit` tokens.

    After any system message, the user and the assistant must take turns, and the user begins.

    Most chats give one sequence. But Qwen3's template, for one, writes an empty thought before
    the reply that is being written, and none before an earlier reply. No one sequence then shows
    each reply as the model meets it, so each gets its own.
    """
    trained = [place for place, message in enumerate(messages) if message.is_trained]
    opening = [(message.role, message.content) for message in messages[: trained[0]]]
    history = tokenizer.chat(opening, open_end=True)
    number = sum(role == "assistant" for role, _ in opening)

    sequences: list[MaskedTokens] = []
    written = 0
    for place in range(trained[0], trained[-1] + 1, 2):
        number += 1
        marks = tokenizer.marks(number)
        message = messages[place]

        # 1. Train on the reply, and on the token that ends it.
        if message.is_trained:
            prompt = [*history, *marks.to_reply.ids]
            reply = tokenizer.encode_sequel(marks.to_reply.space + message.content)
            reply += _ending(tokenizer, marks.to_user)
            if len(prompt) + len(reply) > limit:
                break
            if not sequences or prompt[: len(sequences[-1].ids)] != sequences[-1].ids:
                sequences.append(MaskedTokens())
            sequence = sequences[-1]
            sequence.add(prompt[len(sequence.ids) :], is_predicted=False)
            sequence.add(reply, is_predicted=True)
            written += 1

        # 2. For the next reply, this one is an earlier turn, which the user has answered.
        if place < trained[-1]:
            history += _after(tokenizer, marks.to_said, message.content)
            history += _after(tokenizer, marks.to_user, messages[place + 1].content)
    return EncodedChat(sequences, replies_left_out=len(trained) - written)


def _after(tokenizer: ChatTokenizer, mark: Mark, text: str) -> list[int]:
    return [*mark.ids, *tokenizer.encode_sequel(mark.space + text)]


def _ending(tokenizer: ChatTokenizer, to_user: Mark) -> list[int]:
    """What the model writes after a reply, up to the token at which a server stops it."""
    for place, token in enumerate(to_user.ids):
        if token in tokenizer.end_ids:
            return list(to_user.ids[: place + 1])
    if tokenizer.eos_id is None:
        raise TcragError(
            "The model has no token that ends a reply, so it cannot be trained on chats. "
            "Name its eos_token in tokenizer_config.json."
        )
    return [tokenizer.eos_id]
