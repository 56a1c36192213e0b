"""Chats in the work files. They are judged like any text, but only masking may change them.

Only the replies are judged for quality. Each reply follows the token ids that the agent would send
to the served model, and the token that ends it has a loss too. Some templates, such as Qwen3's,
write the current reply differently from an earlier one. With those, each reply gets its own copy of
the turns before it. A change of template therefore repacks a corpus with chats or rewrites.
"""

import json
import re
from collections.abc import Callable, Sequence

from data_prep.corpus.text.cleaning import without_invisible
from tcrag_core.chat.training import TrainingMessage

Messages = Sequence[TrainingMessage]

_BETWEEN_MESSAGES = "\n\ue002\n"  # This character is for private use, and is part of no word.
_EXCHANGE = re.compile(r"(?:Question:|问：)(.+?)\n(?:Answer:|答：)(.+)", re.DOTALL)


def of_exchange(text: str) -> list[TrainingMessage]:
    """The two messages of a question with its answer, or none if the text is not one."""
    found = _EXCHANGE.fullmatch(text)
    if not found or not found[1].strip():
        return []
    question = TrainingMessage("user", found[1].strip())
    return [question, TrainingMessage("assistant", found[2].strip(), is_trained=True)]


def stored(messages: Messages) -> str:
    return json.dumps(messages, ensure_ascii=False)


def restored(text: str) -> list[TrainingMessage]:
    return [TrainingMessage(*message) for message in json.loads(text)]


def transcript(messages: Messages) -> str:
    """The chat as the report and kept/ show it."""
    shown = []
    for message in messages:
        has_no_loss = message.role == "assistant" and not message.is_trained
        speaker = "assistant (weight 0)" if has_no_loss else message.role
        shown.append(f"{speaker}: {message.content}")
    return "\n\n".join(shown)


def all_words(messages: Messages) -> str:
    return "\n\n".join(message.content for message in messages)


def replies(messages: Messages) -> str:
    return all_words([message for message in messages if message.is_trained])


def masked(messages: Messages, mask: Callable[[str], str]) -> list[TrainingMessage]:
    """The messages are masked as one text, since a reply may repeat a name that the user gave."""
    # An invisible character inside a number or a name would hide it.
    contents = [without_invisible(message.content) for message in messages]
    results = mask(_BETWEEN_MESSAGES.join(contents)).split(_BETWEEN_MESSAGES)
    if len(results) != len(contents):  # A message holds the separator, or a mark took its place.
        results = [mask(content) for content in contents]
    both = zip(messages, results, strict=True)
    return [message._replace(content=content) for message, content in both]
