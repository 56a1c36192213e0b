"""The names that records give their fields, in English and Chinese."""

import re
from collections.abc import Collection, Iterable, Mapping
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
_EMPTY: tuple[object, ...] = (None, "", [], {})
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
    return any(
        key_of(name) in _CONTENT and not _are_records(value) for name, value in fields.items()
    )


def _are_records(value: Any) -> bool:
    """<question> repeated under a root is a list of records, not the text of one question."""
    if not isinstance(value, list) or not value or not isinstance(value[0], dict):
        return False
    is_dialogue = any(key_of(name) in SPEAKER for name in value[0])
    return not is_dialogue


def find_name(names: Collection[str], keys: Iterable[str]) -> str | None:
    """The first of `keys` that is among `names`, as it is spelled there."""
    for key in keys:
        for name in names:
            if key_of(name) == key:
                return name
    return None


class Fields:
    """A record's fields that are not empty. `rest` holds those that have not been taken."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.rest = {name: value for name, value in fields.items() if value not in _EMPTY}
        self._all = fields

    def first_named(self, *keys: str) -> Any:
        """Like `get`, but an empty cell does not give way to the next of `keys`."""
        return self.rest.get(find_name(self._all, keys) or "")

    def get(self, *keys: str) -> Any:
        """The value under the first of `keys` that the record has, or None."""
        name = find_name(self.rest, keys)
        return None if name is None else self.rest[name]

    def take(self, *keys: str) -> Any:
        """Like `get`, and the field leaves `rest`."""
        name = find_name(self.rest, keys)
        return None if name is None else self.rest.pop(name)


def as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(labelled_texts(value))
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    if value is None or isinstance(value, bytes):
        return ""
    text = str(value).replace(LINK_TEXT, "").replace("\xa0", " ").replace("\0", "")
    return well_formed(text.strip())


def labelled_texts(fields: Mapping[str, Any]) -> list[str]:
    """`name: text` for each field that has any text."""
    labelled = []
    for name, value in fields.items():
        text = as_text(value)
        if text:
            labelled.append(f"{name}: {text}")
    return labelled


def filled_parts(separators: str, text: str) -> list[str]:
    """Split at a pattern, strip each part, and leave out the empty ones."""
    parts = [part.strip() for part in re.split(separators, text)]
    return [part for part in parts if part]
