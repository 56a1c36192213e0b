"""What one prompt or one trace gives to train on, and the chat file that it is written to."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from inference.tokenizer import ChatTokenizer
from tcrag_core.chat.training import TrainingMessage, encode_chat
from tcrag_core.storage.atomic import new_file

Messages = Sequence[TrainingMessage]
TOO_LONG = "too long for data.sequence_length"


@dataclass(frozen=True)
class Outcome:
    """It has chats, or else a fault that says why it has none."""

    chats: Sequence[Messages] = ()
    tokens: int = 0  # of the chats, or of what was written in vain
    fault: str = ""


@dataclass
class Tally:
    kept: int = 0
    kept_tokens: int = 0
    spent_tokens: int = 0  # These include the tokens of what was left out.
    left_out: Counter[str] = field(default_factory=Counter)  # by fault

    def add(self, outcome: Outcome) -> None:
        self.spent_tokens += outcome.tokens
        if outcome.fault:
            self.left_out[outcome.fault] += 1
        else:
            self.kept += 1
            self.kept_tokens += outcome.tokens

    @property
    def tried(self) -> int:
        return self.kept + self.left_out.total()


def fitted(chats: Sequence[Messages], tokenizer: ChatTokenizer, sequence_length: int) -> Outcome:
    """The chats, if each fits a sequence whole. A trace that was cut would lose its conclusion."""
    tokens = 0
    for chat in chats:
        encoded = encode_chat(tokenizer, chat, sequence_length)
        if encoded.replies_left_out:
            return Outcome(tokens=sequence_length, fault=TOO_LONG)
        tokens += sum(len(sequence.ids) for sequence in encoded.sequences)
    return Outcome(chats, tokens)


def write_chat_file(path: Path, outcomes: Iterable[Outcome]) -> Tally:
    """With no chat to write, there is no file."""
    tally = Tally()
    with new_file(path) as partial, partial.open("w", encoding="utf-8") as file:
        for outcome in outcomes:
            tally.add(outcome)
            for chat in outcome.chats:
                messages = [_stored(message) for message in chat]
                file.write(json.dumps({"messages": messages}, ensure_ascii=False) + "\n")
    if not tally.kept:
        path.unlink()
    return tally


def _stored(message: TrainingMessage) -> dict[str, object]:
    stored: dict[str, object] = {"role": message.role, "content": message.content}
    if message.role == "assistant" and not message.is_trained:
        stored["weight"] = 0
    return stored
