"""Put the notes under a table into the rows that they hold for."""

import re
from collections.abc import Sequence

from data_prep.readers.tables import cues
from data_prep.readers.tables.entries import Entry, Remark
from data_prep.readers.tables.grid import MAX_REPEATED, shortened

_MARK = re.compile(r"\*+|[†‡§¶]+|[ᵃᵇᶜᵈᵉᶠᵍ]|\^\([a-z]\)|\[\w{1,4}\]|(?<!m)(?<!10)[¹²³⁴-⁹]")
_NOTE_LABEL = re.compile(r"(?:notes?|n\.?b\.?|备?注|注意|说明) ?[:：]", re.I)
_EVERY_DOSE = re.compile(
    r"\ball (?:doses|values|amounts)\b|(?:以上|上述|所有|表中)(?:剂量|数值)", re.I
)
_VALUES = re.compile(r"\b(?:doses?|values?|amounts?|figures?|units?)\b|单位|剂量", re.I)
_MAX_GENERAL_NOTE = 200
_MAX_GENERAL_NOTES = 3


def is_table_note(text: str) -> bool:
    return _MARK.match(text) is not None or _is_for_every_row(text)


def heads_notes(text: str) -> bool:
    return _NOTE_LABEL.fullmatch(text) is not None


def gives_the_unit(note: str) -> bool:
    """Whether it is such as `Doses are in mg.`"""
    has_number = any(map(str.isdigit, note))
    return not has_number and cues.mentions_unit(note) and _VALUES.search(note) is not None


def add_notes(
    entries: Sequence[Entry | Remark], below: Sequence[str] = (), caption: str = ""
) -> None:
    """The notes are the remarks among `entries`, and the texts `below` the table."""
    # 1. Go upwards, so that a mark means the nearest note under it. A sheet may have two tables.
    by_mark: dict[str, str] = {}
    general: list[str] = []
    title = entries[-1].title if entries else ""
    for entry in reversed([*entries, *(Remark(0, text, title) for text in below)]):
        if entry.title != title:
            title = entry.title
            general = []
        if isinstance(entry, Remark):
            for line in entry.text.split("\n"):
                mark = _MARK.match(_NOTE_LABEL.sub("", line, count=1).lstrip())
                if mark and not _EVERY_DOSE.search(line):
                    # One line may hold the notes of several marks.
                    by_mark |= dict.fromkeys(_MARK.findall(line), shortened(line, MAX_REPEATED))
                elif _is_for_every_row(line):
                    general = [line, *general][:_MAX_GENERAL_NOTES]
        elif by_mark or general:
            # 2. Give the row the notes whose marks it has, and those on the whole table.
            texts = [caption, entry.title, entry.section]
            texts += [f"{name} {value}" for name, value in entry.fields.items() if value]
            marks = dict.fromkeys(_MARK.findall(" ".join(texts)))
            entry.notes += (*(by_mark[mark] for mark in marks if mark in by_mark), *general)


def _is_for_every_row(note: str) -> bool:
    if len(note) > _MAX_GENERAL_NOTE:
        return False
    return bool(_NOTE_LABEL.match(note) or _EVERY_DOSE.search(note)) or gives_the_unit(note)
