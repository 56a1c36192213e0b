"""The words that stand around an answer, and the patterns that find them again."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from agent.prompt.templating import Templates
from tcrag_core.text.language import Language

RULE = "---"  # This parts the answer from all that is added below it.


def wording(language: Language) -> Templates:
    return Templates(Path(__file__).parent / "templates", "", language)


def in_every_language(*names: str) -> list[str]:
    return [wording(language)(name) for language in get_args(Language) for name in names]


def however_wrapped(texts: Iterable[str]) -> re.Pattern[str]:
    """Matches any of the texts, also where a client has added, moved or removed whitespace."""
    patterns = []
    for text in texts:
        characters = "".join(text.split())
        patterns.append(r"\s*".join(map(re.escape, characters)))
    return re.compile("|".join(patterns))


_HEADINGS = in_every_language("failed", "sources", "notices")
APPENDIX = however_wrapped(RULE + heading for heading in _HEADINGS)
FAILED_CLAIMS = however_wrapped(RULE + heading for heading in in_every_language("failed"))
UNCHECKED = however_wrapped(in_every_language("unchecked"))
NO_ANSWER = however_wrapped(in_every_language("no_answer", "timed_out"))
