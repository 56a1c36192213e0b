"""The names that records give their fields, in English and Chinese."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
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
CASE = ("case", "病例")
ANSWER = (
    "answer",
    "answers",
    "output",
    "response",
    "reply",
    "答案",
    "回答",
    "回复",
    "答",
    "goldenanswers",
    "completion",
    "正确答案",
    "标准答案",
    "参考答案",
)
GOLD = ("gold", "label", "reference")  # These hold the answer only where no column above does.
OPTIONS = ("options", "option", "choices", "选项")
DIALOGUE = ("conversations", "conversation", "messages", "dialogue", "dialog", "对话")
SPEAKER = ("from", "role", "speaker", "角色", "说话人")
UTTERANCE = ("value", "content", "text", "utterance", "内容", "parts")
ALIASES = ("alias", "aliases", "synonyms", "别名", "别称")
ID = ("id", "qid", "uid", "idx", "index", "pmid", "编号", "序号")
URL = ("url", "link", "链接", "网址")
ROW_CONTEXT = ("table", "section")  # the title above a table's header, and a band across its rows
LINK_TEXT = "[详细]"  # "more", left in cells scraped from Chinese health sites

_QUANTITY = re.compile(r"(?!(?:19|20)\d\d$)[<>≤≥]? ?\d[\d.,]*(?:$| ?[^\W\d]| ?%)")
_DEEPEST_IN_A_CELL = 16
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
    """Whether it is such as `81 mg` or `<60`. This is a released name of `data_prep.fields`."""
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


@lru_cache(maxsize=1024)
def _names_by_key(names: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """Most records of a file have the same names, so this is worked out once for them all."""
    by_key: dict[str, tuple[str, ...]] = {}
    for name in names:
        key = key_of(name)
        if key:
            by_key[key] = (*by_key.get(key, ()), name)
    return by_key


class Fields:
    """A record's fields that are not empty. `rest` holds those that have not been taken."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.rest = {name: value for name, value in fields.items() if value not in _EMPTY}
        self.whole = fields
        self._names = _names_by_key(tuple(fields))

    def has_column(self, *keys: str) -> bool:
        """Whether the record has any of `keys`, even one that is empty or was taken."""
        return not self._names.keys().isdisjoint(keys)

    def has_any(self, keys: frozenset[str]) -> bool:
        """Like `has_column`, and as quick for a hundred keys as for one."""
        return not keys.isdisjoint(self._names)

    def first_column(self, *keys: str) -> str:
        """The first of `keys` that the record has, even if it is empty. It is "" for none."""
        for key in keys:
            if key in self._names:
                return key
        return ""

    def first_named(self, *keys: str) -> Any:
        """Like `get`, but an empty cell does not give way to the next of `keys`."""
        return self.get(self.first_column(*keys))

    def get(self, *keys: str) -> Any:
        """The value under the first of `keys` that the record has, or None."""
        name = self._name(keys)
        return None if name is None else self.rest[name]

    def take(self, *keys: str) -> Any:
        """Like `get`, and the field leaves `rest`."""
        name = self._name(keys)
        return None if name is None else self.rest.pop(name)

    def _name(self, keys: tuple[str, ...]) -> str | None:
        for key in keys:
            if key in self._names:
                for name in self._names[key]:
                    if name in self.rest:
                        return name
        return None


def unpacked(value: Any) -> Any:
    """The list or object that a cell of a table holds as JSON, or else the value as it is."""
    if not isinstance(value, str) or not value.startswith(('["', "[[", "[{", '{"', "[]")):
        return value
    try:
        loaded = json.loads(value, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return value
    return value if is_deeper_than(_DEEPEST_IN_A_CELL, loaded) else loaded


def is_deeper_than(levels: int, value: Any) -> bool:
    level = [value]
    for _ in range(levels):
        deeper: list[Any] = []
        for item in level:
            if type(item) is dict:
                deeper += item.values()
            elif type(item) is list:
                deeper += item
        if not deeper:
            return False
        level = deeper
    return True


def as_text(value: Any) -> str:
    if value is None or isinstance(value, bytes):
        return ""
    if isinstance(value, dict):
        return "; ".join(labelled_texts(value))
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    text = str(value).replace(LINK_TEXT, "").replace("\xa0", " ").replace("\0", "")
    return well_formed(text.strip())


def strings(value: Any) -> Iterator[str]:
    """The texts in a value or in nested lists, without the empty ones."""
    if isinstance(value, list):
        for item in value:
            yield from strings(item)
        return
    text = as_text(value)
    if text:
        yield text


def labelled_texts(fields: Mapping[str, Any]) -> list[str]:
    """`name: text` for each field that has any text."""
    labelled = []
    for name, value in fields.items():
        text = _list_text(value) if isinstance(value, list) else as_text(value)
        if text:
            labelled.append(f"{name}: {text}")
    return labelled


def _list_text(items: list[Any]) -> str:
    """An empty place is kept, since its neighbours may belong to those of another list."""
    lines = []
    for item in items:
        is_row = isinstance(item, list) and None in item
        lines.append(" | ".join(map(as_text, item)) if is_row else as_text(item))
    if None in items and any(lines):
        return "\n".join(line or "(none)" for line in lines)
    return "\n".join(filter(None, lines))


def filled_parts(separators: str, text: str) -> list[str]:
    """Split at a pattern, strip each part, and leave out the empty ones."""
    parts = [part.strip() for part in re.split(separators, text)]
    return [part for part in parts if part]
