"""The turns of a conversation, however a record lays them out."""

from typing import Any

from data_prep.readers import fields as keys
from data_prep.readers.fields import Fields, as_text, unpacked
from data_prep.readers.recognition.items import ASSISTANT, SYSTEM, USER, Turn

_HISTORY = ("history", "chathistory", "历史对话")
_SYSTEM_PROMPT = ("systemprompt", "systemmessage")
# Beside one of these, `system` is a model's instructions. Elsewhere it may be a system of the body.
_BESIDE_SYSTEM = ("instruction", "prompt", "query", "chosen", *keys.DIALOGUE)
_ASKED = (*keys.QUESTION, "input", "user", "human")
_ANSWERED = (*keys.ANSWER, "assistant", "bot")
_MEDIA = ("image", "audio", "video", "file", "document")
_NAMES_OF_MEDIA = frozenset(f"[{medium}]" for medium in _MEDIA)


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and Fields(value).has_column(*keys.SPEAKER)


def are_messages(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and is_message(value[0])


def turns_of(value: Any) -> tuple[Turn, ...]:
    """From a list of messages, of [question, answer] pairs or of lines, or from one of those."""
    value = unpacked(value)
    entries = value if isinstance(value, list) else [value]
    turns = []
    for entry in entries:
        turns += _entry_turns(entry)
    return tuple(turn for turn in turns if turn.words)


def take_earlier_turns(fields: Fields) -> tuple[Turn, ...]:
    """The system's instructions, and then Alpaca's `history`."""
    if not fields.has_column(SYSTEM, *_SYSTEM_PROMPT, *_HISTORY):
        return ()
    history = unpacked(fields.get(*_HISTORY))
    # A patient's history is a text or a list of texts, and stays a field like any other.
    has_history = isinstance(history, list) and all(map(_is_exchange, history))
    instructions = fields.take(*_SYSTEM_PROMPT)
    if instructions is None and (has_history or fields.has_column(*_BESIDE_SYSTEM)):
        instructions = fields.take(SYSTEM)
    turns: tuple[Turn, ...] = ()
    if instructions is not None:
        turns = (Turn(SYSTEM, words_of(instructions)),)
    if has_history:
        turns += turns_of(fields.take(*_HISTORY))
    return turns


def words_of(content: Any) -> str:
    """A message's content is a text, or a list of parts such as {"type": "text", "text": ...}."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(words_of, content)))
    if not isinstance(content, dict):
        return as_text(content)
    part = Fields(content)
    kind = as_text(part.take("type"))
    if "text" in kind or list(part.rest) == ["text"]:
        return as_text(part.get("text", "value", "content"))
    for medium in _MEDIA:
        if medium in kind:
            return f"[{medium}]"
    if part.has_column("inlinedata", "filedata"):
        return "[file]"
    return as_text(content)


def holds_media(value: Any) -> bool:
    """Whether any message in it has a part that `words_of` can only name, such as a picture."""
    if isinstance(value, list):
        return any(map(holds_media, value))
    if not is_message(value):
        return False
    content = Fields(value).get(*keys.UTTERANCE)
    parts = content if isinstance(content, list) else [content]
    return any(isinstance(part, dict) and words_of(part) in _NAMES_OF_MEDIA for part in parts)


def _is_exchange(entry: Any) -> bool:
    if isinstance(entry, list):
        return len(entry) == 2 or are_messages(entry)
    return isinstance(entry, dict) and Fields(entry).has_column(*keys.SPEAKER, *_ASKED)


def _entry_turns(entry: Any) -> list[Turn]:
    if isinstance(entry, dict):
        return _message_turns(entry)
    if are_messages(entry):
        return list(turns_of(entry))
    if isinstance(entry, list) and len(entry) == 2:
        first, second = map(words_of, entry)
        is_speaker = Turn(first, second).asks or first.casefold() in (ASSISTANT, "doctor", "医生")
        if is_speaker:
            return [Turn(first, second)]
        return [Turn(USER, first), Turn(ASSISTANT, second)]
    return [Turn("", as_text(entry))]


def _message_turns(message: dict[str, Any]) -> list[Turn]:
    """One speaker's message, or a whole exchange such as {"input": ..., "output": ...}."""
    fields = Fields(message)
    speaker = as_text(fields.take(*keys.SPEAKER))
    if speaker:
        words = words_of(fields.get(*keys.UTTERANCE))
        return [Turn(speaker, words or as_text(fields.rest))]
    exchange = [
        Turn(SYSTEM, words_of(fields.take(SYSTEM))),
        Turn(USER, words_of(fields.take(*_ASKED))),
        Turn(ASSISTANT, words_of(fields.take(*_ANSWERED))),
    ]
    return [*exchange, Turn("", as_text(fields.rest))]
