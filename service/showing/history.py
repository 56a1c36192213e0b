"""Take all that `answer_text` has added out of an answer that comes back as history.

A model would copy it, and would take the numbers of earlier sources for those of this question.
"""

import re
from typing import NamedTuple

from service.showing.markdown import unescaped
from service.showing.wording import (
    APPENDIX,
    FAILED_CLAIMS,
    NO_ANSWER,
    UNCHECKED,
    however_wrapped,
    wording,
)
from tcrag_core.text.language import language_of

# The first release put one of these below an answer.
_RELEASED_CAVEAT = however_wrapped(
    [
        "(This answer is uncertain: it did not pass the agent's check.)",
        "（此回答不确定：未通过核查。）",
    ]
)
# Some clients send the steps of `reasoning_content` back, in front of the answer.
_STEPS = re.compile(r'\s*(?:<think>.*?</think>|<details type="reasoning".*?</details>)', re.DOTALL)


class _Shown(NamedTuple):
    answer: str
    has_failed: bool


def as_history(text: str) -> str:
    """What the model reads of an earlier answer. One that failed the check says so in front."""
    shown = _read(text)
    if not shown.has_failed:
        return shown.answer
    caution = wording(language_of(shown.answer))("in_history")
    return f"{caution} {shown.answer}"


def without_caveats(text: str) -> str:
    """The answer alone."""
    return _read(text).answer


def _read(text: str) -> _Shown:
    # 1. Cut off what stands before the warning, and what stands below the answer.
    steps = _STEPS.match(text)
    if steps:
        text = text[steps.end() :]
    has_failed_claims = bool(FAILED_CLAIMS.search(text))
    text = APPENDIX.split(text, maxsplit=1)[0].strip()

    # 2. An abstention speaks for itself, unless it went on to a claim that failed.
    warning = NO_ANSWER.match(text)
    if warning:
        words = text[warning.end() :].strip()
        if not words:  # The warning is all that was said.
            return _Shown(warning[0].strip("⚠* \n"), has_failed=False)
        return _Shown(unescaped(words), has_failed=has_failed_claims)

    # 3. A client may have put its own words in front of the warning, so look for it anywhere.
    text, warnings = UNCHECKED.subn("", text)
    text, caveats = _RELEASED_CAVEAT.subn("", text)
    return _Shown(unescaped(text.strip()), has_failed=warnings + caveats > 0)
