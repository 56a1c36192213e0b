"""Tell Chinese text from English."""

import re

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
_HAN_CHARACTER = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile("[A-Za-z]+")


def is_chinese(text: str) -> bool:
    """Whether Han characters outnumber Latin words, so `HbA1c是什么` is Chinese."""
    return len(_HAN_CHARACTER.findall(text)) > len(_LATIN_WORD.findall(text))
