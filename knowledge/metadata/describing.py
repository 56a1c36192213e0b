"""Put together the metadata of a file, and of each document in it.

A `date` field dates a document. Without one, a field such as `revised`, `effective`, `published` or
`year` counts, unless the text states a later date. A row's `year` column dates that row.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from data_prep.readers.document import Document
from data_prep.readers.formats import BY_SUFFIX
from data_prep.readers.metadata import Metadata, joined_items
from data_prep.readers.notices import notify
from data_prep.readers.paths import exists, file_stem, file_type
from data_prep.readers.siblings import files_beside
from knowledge.metadata.checking import checked
from knowledge.metadata.keys import known_key
from knowledge.metadata.opening import (
    heading_in,
    opening_lines,
    replaced_in,
    stated_in,
    stated_in_margins,
)
from knowledge.metadata.statements import Statement, latest, split_name, split_title
from tcrag_core.text.given import user_path, well_formed

_DIGITS = re.compile(r"\d+")
_YEAR = re.compile(r"19[5-9]\d|20[0-4]\d")
_TITLE_PAGE_CHARACTERS = 1000
_SHORTEST_TITLE = 4


def file_metadata(path: Path, root: Path | str, given: Metadata) -> dict[str, str]:
    """What is known without opening the file. `root` is the path that the user named."""
    found = {"folder": _folders(path, user_path(root))}
    statement = split_name(file_stem(path)).statement
    is_lone_year = len(statement.date) == 4 and not statement.edition
    if not (is_lone_year and _is_one_of_a_numbered_series(path)):
        found |= _as_metadata(statement)
    if statement.doubt and "date" not in given:
        notify(path, "", f"only the year in its name is used. {statement.doubt.rstrip('.')}")
    return _filled(found) | dict(given)


def document_metadata(document: Document, of_file: Metadata, given: Metadata) -> dict[str, str]:
    """`given` holds over what the document says of itself, and that over `of_file`."""
    path = Path(document.file or document.source)
    is_record = document.source != document.file or _is_of_records(path)
    if is_record:
        own = checked(path, document.metadata, given, is_record=True)
        # A record's title may be any phrase, so a bare year in it is no date.
        title = split_title(own.get("title", ""))
        if not title.is_bare:
            own = _as_metadata(title.statement) | own
    else:
        own = _of_whole_file(path, document, given)

    inherited = dict(of_file)
    if _years_differ(own, of_file) and "date" not in given:
        inherited.pop("edition", None)  # The name is that of another edition.
        if not is_record:
            _notify_of_two_dates(path, f"its name says {of_file['date']}", used=own["date"])
    return inherited | own | dict(given)


def common_metadata(of_documents: Iterable[Metadata]) -> dict[str, str]:
    """What all the documents of a file agree on."""
    common: dict[str, str] | None = None
    for metadata in of_documents:
        if common is None:
            common = dict(metadata)
        else:
            common = {key: value for key, value in common.items() if metadata.get(key) == value}
    return common or {}


def _is_of_records(path: Path) -> bool:
    file_format = BY_SUFFIX.get(file_type(path))
    return file_format is not None and file_format.holds_records


def _of_whole_file(path: Path, document: Document, given: Metadata) -> dict[str, str]:
    """Its fields, and for what they leave open, its title and its opening lines."""
    opening = opening_lines(document)
    fields = dict(document.metadata)
    fields.setdefault("title", _title(path, document, opening))
    fields.setdefault("replaces", joined_items([replaced_in(opening)]))
    own = checked(path, fields, given, is_record=False)
    statements = [stated_in(opening), stated_in_margins(document)]
    title = own.get("title", "")
    is_file_name = title == file_stem(path)  # What that says is known already.
    if not is_file_name:
        statements.append(split_title(title).statement)
    statement = latest(statements)
    stated = _as_metadata(statement)

    has_date_field = "date" in map(known_key, document.metadata) and "date" in own
    if not has_date_field and statement.date > own.get("date", ""):
        own["date"] = statement.date  # `Revised in 2024` holds over a field `published: 2012`.
        if statement.doubt and "date" not in given:
            notify(path, "", f"only the year of its date is used. {statement.doubt.rstrip('.')}")
    if has_date_field and _years_differ(own, stated) and "date" not in given:
        _notify_of_two_dates(path, f"its text says {statement.date}", used=own["date"])
    return stated | own


def _title(path: Path, document: Document, opening: list[str]) -> str:
    """A title among the properties may be left from another file, unless the text shows it too."""
    hidden = document.metadata.get("file_title", "")
    title_page = _letters(document.text[:_TITLE_PAGE_CHARACTERS])
    is_shown = len(_letters(hidden)) >= _SHORTEST_TITLE and _letters(hidden) in title_page
    title = document.title
    if title == file_stem(path):
        title = hidden if is_shown else heading_in(opening) or title
    return joined_items([title])


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _as_metadata(statement: Statement) -> dict[str, str]:
    return _filled({"date": statement.date, "edition": statement.edition})


def _years_differ(first: Metadata, second: Metadata) -> bool:
    return "date" in first and "date" in second and first["date"][:4] != second["date"][:4]


def _notify_of_two_dates(path: Path, other: str, used: str) -> None:
    message = f"{other}, but it is dated {used}, which is used"
    notify(path, "", f"{message}. If that is wrong, give --meta date=DATE")


def _folders(path: Path, root: Path) -> str:
    """Each folder between `root` and the file. With none between, the one that holds the file."""
    folder = Path(os.path.abspath(path)).parent  # noqa: PTH100 (a link keeps its own name)
    top = Path(os.path.abspath(root))  # noqa: PTH100
    if top not in folder.parents:
        return joined_items([well_formed(folder.name)])
    between = folder.relative_to(top).parts
    return joined_items(map(well_formed, between))


def _is_one_of_a_numbered_series(path: Path) -> bool:
    """Beside note_17.txt, the number of note_2012.txt is no year."""
    if not exists(path):
        return False
    namesakes = files_beside(path, _name_without_numbers, _name_without_numbers(path))
    return any(not any(map(_YEAR.match, _DIGITS.findall(each.name))) for each in namesakes)


def _name_without_numbers(path: Path) -> str:
    return _DIGITS.sub("#", path.name)


def _filled(metadata: Metadata) -> dict[str, str]:
    return {key: value for key, value in metadata.items() if value}
