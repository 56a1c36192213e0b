"""A chat server cannot be handed the start of its reply, so it is asked to write that itself."""

import re
from collections.abc import Sequence

from inference.tokenizer import Message
from tcrag_core.text.language import is_chinese

_REQUESTS = {"en": 'Start your reply with "{}".', "zh": "回复以“{}”开头。"}
_GO_ON = {"en": "Go on.", "zh": "继续。"}
_INSTRUCTION_CHARACTERS = 200  # So much of the first message tells the prompt's language.


def asking_for(begun: str, messages: Sequence[Message]) -> tuple[list[Message], str]:
    """Messages that ask for the rest of a reply, and the label that the model will repeat.

    The finished lines of `begun` become a message of their own. Its last line is the label.
    """
    _, instructions = messages[0]
    language = "zh" if is_chinese(instructions[:_INSTRUCTION_CHARACTERS]) else "en"
    finished, _, label = begun.rpartition("\n")
    label = label.strip()
    asked = list(messages)
    if finished.strip():
        asked += [("assistant", finished), ("user", _GO_ON[language])]
    if label:
        role, content = asked.pop()
        asked.append((role, f"{content}\n\n{_REQUESTS[language].format(label)}"))
    return asked, label


def after_label(text: str, label: str, stops: Sequence[str]) -> int:
    """Where the body starts. A reply that left out the label is all body."""
    if not label:
        return 0
    for stop in stops:
        if stop.strip() and label not in stop:  # What follows is a turn that the model made up.
            text, _, _ = text.partition(stop)
    pattern = re.escape(label.removesuffix(":"))
    if label.endswith(":"):  # It may come in Markdown, or with a Chinese colon.
        pattern += r"[* ]{0,3}[:：](?:\*\*(?!\w))?"
    found = re.search(rf'^[ \t#*"]{{0,8}}{pattern}', text, re.IGNORECASE | re.MULTILINE)
    return found.end() if found else 0
