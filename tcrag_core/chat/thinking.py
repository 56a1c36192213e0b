"""Find a model's thinking in its reply, so that it is neither read as an action nor scored."""

import re

from tcrag_core.text.sentences import Stretch

# What opens a thought, and what closes it.
MARKS = {
    "<think>": "</think>",  # Qwen3, DeepSeek-R1, GLM and most others
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",  # EXAONE Deep
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",  # Magistral
    "◁think▷": "◁/think▷",  # Kimi-VL
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command A
    "<|channel>thought": "<channel|>",  # Gemma 4
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",  # gpt-oss
}
# These variables ask a chat template for a reply with no thinking.
SWITCHES = {"enable_thinking": False, "thinking": False}

_ANY_MARK = re.compile("|".join(map(re.escape, [*MARKS, *MARKS.values()])))
_BEFORE_A_SENTENCE = "\n.!?:。！？："
_SPACE = re.compile(r"\s*")


def without_thinking(text: str) -> str:
    """The reply without its thoughts. One that is never closed takes the rest of the reply."""
    return "".join(text[start:end] for start, end in spoken(text))


def has_thinking(text: str) -> bool:
    return _next_mark(text, 0) is not None


def spoken(text: str) -> list[Stretch]:
    """The stretches of a reply that lie outside its thoughts, in order."""
    stretches: list[Stretch] = []
    position = 0
    while True:
        mark = _next_mark(text, position)
        if mark is None:
            break
        if mark[0] in MARKS:
            if text[position : mark.start()].strip():
                stretches.append(Stretch(position, mark.start()))
            position = _end_of_thought(text, mark)
        else:
            # The thought was opened in the prompt, so all that stands before this is part of it.
            stretches = []
            position = mark.end()
        needs_a_gap = bool(stretches) and not text[stretches[-1].end - 1].isspace()
        if not needs_a_gap:
            position = _after_space(text, position)
    if position < len(text):
        stretches.append(Stretch(position, len(text)))
    return stretches


def closing_of(prompt: str) -> str:
    """What closes the thought that a prompt has just opened, and leaves it empty."""
    for opening, closing in MARKS.items():
        if prompt.rstrip().endswith(opening):
            return f"\n{closing}\n\n" if prompt.endswith("\n") else closing
    return ""


def _next_mark(text: str, start: int) -> re.Match[str] | None:
    """A mark counts where it starts a sentence or ends a line. "The tag <think> is" has none."""
    for mark in _ANY_MARK.finditer(text, start):
        previous = mark.start() - 1
        while previous >= start and text[previous] in " \t":
            previous -= 1
        starts_a_sentence = previous < start or text[previous] in _BEFORE_A_SENTENCE
        ends_a_line = text.startswith(("\n", "\r\n"), mark.end())
        if starts_a_sentence or ends_a_line:
            return mark
    return None


def _end_of_thought(text: str, opening: re.Match[str]) -> int:
    closing = MARKS[opening[0]]
    found = text.find(closing, opening.end())
    return len(text) if found < 0 else found + len(closing)


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    assert space, "the pattern also matches nothing"
    return space.end()
