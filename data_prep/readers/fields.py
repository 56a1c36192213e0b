"""The names that records give their fields, in English and Chinese."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from tcrag_core.text.given import well_formed

TITLE = ("title", "标题", "题名", "heading", "name", "名称", "词条")
TEXT = ("text", "content", "contents", "body", "passage", "正文", "内容", "文本")
QUESTION = (
    "question",
    "ask",
    "query",
    "instruction",
    "prompt",
    "问题",
    "提问",
    "题目",
    "题干",
    "问",
)
QUESTION_DETAIL = ("input",)
ANSWER = ("answer", "answers", "output", "response", "reply", "答案", "回答", "回复", "答")
OPTIONS = ("options", "option", "choices", "选项")
DIALOGUE = ("conversations", "conversation", "messages", "dialogue", "dialog", "对话")
SPEAKER = ("from", "role", "speaker", "角色", "说话人")
UTTERANCE = ("value", "content", "text", "utterance", "内容")
ALIASES = ("alias", "aliases", "synonyms", "别名", "别称")
ID = ("id", "qid", "uid", "idx", "index", "pmid", "编号", "序号")
URL = ("url", "link", "链接", "网址")
LINK_TEXT = "[详细]"  # "more", left in cells scraped from Chinese health sites

_QUANTITY = re.compile(r"(?!(?:19|20)\d\d$)[<>≤≥]? ?\d[\d.,]*(?:$| ?[^\W\d]| ?%)")
_CONTENT = frozenset((*TEXT, *QUESTION, *DIALOGUE))
_KNOWN = _CONTENT | {*TITLE, *ANSWER, *OPTIONS, *ALIASES, *ID, *URL}


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """`Answer idx`, `answer_idx` and `ANSWER-IDX` are one key."""
    return "".join(character for character in name.casefold() if character.isalnum())


def is_known_key(name: str) -> bool:
    return len(name) < 40 and key_of(name) in _KNOWN


def is_quantity(cell: str) -> bool:
    """`81 mg` and `<60` are values, so their row is no header. `2024` may name a column."""
    return _QUANTITY.match(cell) is not None


def has_content_key(fields: Mapping[str, Any]) -> bool:
    """Whether this is itself a record, as opposed to a wrapper round records."""
    return any(key_of(name) in _CONTENT and not _are_records(v) for name, v in fields.items())


def _are_records(value: Any) -> bool:
    """<question> repeated under a root is a list of records, not the text of one question."""
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and not any(key_of(name) in SPEAKER for name in first)


class Fields:
    """A record's filled fields. Each is taken once, so that the rest can be told at the end."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.rest = {name: v for name, v in fields.items() if v not in (None, "", [], {})}
        self._all = fields

    def first_named(self, *keys: str) -> Any:
        """Like `get`, but an empty cell does not give way to the next of `keys`."""
        names = (name for key in keys for name in self._all if key_of(name) == key)
        return self.rest.get(next(names, ""))

    def _name(self, keys: tuple[str, ...]) -> str | None:
        return next((name for key in keys for name in self.rest if key_of(name) == key), None)

    def get(self, *keys: str) -> Any:
        """The value under the first of `keys` that the record has, or None."""
        name = self._name(keys)
        return None if name is None else self.rest[name]

    def take(self, *keys: str) -> Any:
        name = self._name(keys)
        return None if name is None else self.rest.pop(name)


def as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{k}: {text}" for k, v in value.items() if (text := as_text(v)))
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    if value is None or isinstance(value, bytes):
        return ""
    text = str(value).replace(LINK_TEXT, "").replace("\xa0", " ").replace("\0", "")
    return well_formed(text.strip())
