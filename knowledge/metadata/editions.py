"""Find the files that look like editions of one document.

They have the same title, or the same name in one folder, apart from years and words
such as `edition`, `old` or `修订版`. And they differ in date, in edition or in such a
word.

Bulletins, minutes and notes are passed over unless they state an edition. Drug labels are compared
only within one `set_id`.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from data_prep.readers.metadata import Metadata
from data_prep.readers.paths import file_stem
from knowledge.labels import is_superseded
from knowledge.metadata.statements import split_name, split_title

_MOST_NAMED = 5
_LONGEST_RUN = 10  # More files than this that differ only in date are a series, such as a diary.

_WORD = re.compile(r"[^\W_]+")
_FILLER = re.compile(r"\b(?:the|an?|of|for|on|in|and)\b|(?<=guideline)s|的")
_AGE = re.compile(
    r"(?i)(?<![a-z])(?:old|new|draft|final|latest|current|previous|archived?|revised|updated)"
    r"(?![a-z])|[旧新]版|最新|修订版|草案|试行"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
# Each issue of these stands by itself, and so does a page that every book has.
_SERIES = re.compile(
    r"bulletin|newsletter|minutes|agenda|rota$|notes?$|letter$|report$|dischargesummary"
    r"|^(?:introduction|index|readme|summary|overview|preface|contents|untitled)$"
    r"|通讯|简报|纪要|记录|小结|报告|病历|^(?:前言|目录|概述)$"
)

# Every document on one template has such a title.
_GENERIC = re.compile(
    r"(?:clinical|practice|national|local|standardoperating|临床|诊疗)*"
    r"(?:guideline|guidance|protocol|policy|procedure|document|intranet|home|指南|规范|方案|\d*)"
)

_Likeness = tuple[str, ...]


def rival_editions(files: Mapping[str, Metadata]) -> list[list[str]]:
    """Groups of live files that have one subject but differ in date or edition, oldest first."""
    live = {path: each for path, each in files.items() if not is_superseded(each)}

    # 1. Gather the files that are alike in some way, and keep the sets whose versions differ.
    alike: dict[_Likeness, list[str]] = {}
    for path, metadata in live.items():
        for likeness in set(_likenesses(path, metadata)):
            alike.setdefault(likeness, []).append(path)
    rivals = [paths for paths in alike.values() if len(paths) > 1 and _differ(paths, live)]

    # 2. Join the sets that share a file, the smaller into the larger.
    group_of: dict[str, list[str]] = {}
    for first, *others in rivals:
        for other in others:
            ours = group_of.setdefault(first, [first])
            theirs = group_of.setdefault(other, [other])
            if ours is not theirs:
                smaller, larger = sorted((ours, theirs), key=len)
                larger += smaller
                group_of.update(dict.fromkeys(smaller, larger))
    groups = {id(group): group for group in group_of.values()}.values()
    return sorted(sorted(group, key=lambda path: _order(path, live[path])) for group in groups)


def rivalry_message(group: list[str], files: Mapping[str, Metadata]) -> str:
    """What to tell the user of one group. Only the user can say which edition holds."""
    named = [_with_version(path, files[path]) for path in group[-_MOST_NAMED:]]
    if len(group) > _MOST_NAMED:
        named.insert(0, f"{len(group) - _MOST_NAMED:,} earlier files")
    listed = f"{', '.join(named[:-1])} and {named[-1]}"
    sentences = [f"{listed} look like editions of one document, and a search can find any of them."]
    *older, newest = group
    if "replaces" in files[newest]:
        sentences.append(f"{Path(newest).name} says that it replaces {files[newest]['replaces']}.")
    retiring = [shlex.quote(f"supersedes={path}") for path in older[1 - _MOST_NAMED :]]
    flags = " ".join(f"--meta {pair}" for pair in retiring)
    sentences.append(f"If {Path(newest).name} is the one that holds, index it with {flags}")
    return " ".join(sentences)


def _likenesses(path: str, metadata: Metadata) -> Iterator[_Likeness]:
    if "set_id" in metadata:  # Two makers' labels of one drug have one title, and both hold.
        yield "label", metadata["set_id"]
        return
    file = Path(path)
    stem = file_stem(file)
    name = split_name(stem).subject
    title = metadata.get("title", stem)
    subject = name if title == stem else split_title(title).subject
    is_paper = "doi" in metadata or "pmid" in metadata

    subjects = [("subject", _folded(subject))]
    if not is_paper:  # smith_2012.xml and smith_2015.xml are two papers.
        subjects.append((f"name in {path.removesuffix(file.name)}", _folded(name)))
    if "replaces" in metadata:
        replaced = re.sub(r"\.[a-z]{2,4}$", "", metadata["replaces"])
        subjects.append(("subject", _folded(split_name(replaced).subject)))
    says_edition = "edition" in metadata or "replaces" in metadata
    for kind, words in subjects:
        is_series = not says_edition and _SERIES.search(words) is not None
        if not _GENERIC.fullmatch(words) and not is_series:
            yield kind, words


def _folded(subject: str) -> str:
    return "".join(_WORD.findall(_FILLER.sub("", _AGE.sub("", subject))))


def _differ(paths: list[str], files: Mapping[str, Metadata]) -> bool:
    """One text in two formats does not differ, and nor does 2020 from 2020-11."""
    if len({Path(path).with_name(file_stem(Path(path))) for path in paths}) == 1:
        paths = [path for path in paths if "date" in files[path] or "edition" in files[path]]
    dates = {files[path].get("date", "") for path in paths}
    dates -= {date[:end] for date in dates for end in (4, 7) if len(date) > end}
    editions = {files[path]["edition"] for path in paths if "edition" in files[path]}
    if len(paths) > _LONGEST_RUN and not editions:
        return False
    unmarked = [path for path in paths if not files[path].keys() & {"date", "edition"}]
    if len(unmarked) == len(paths):
        return len({_marks(path, files[path]) for path in paths}) > 1
    return len(dates) > 1 or len(editions) > 1 or bool(unmarked)


def _marks(path: str, metadata: Metadata) -> tuple[str, ...]:
    """What tells old/sepsis.md or 2012/sepsis.md from sepsis.md, where neither has a date."""
    file = Path(path)
    folder = file.parent.name.casefold()
    marks = _AGE.findall(file.name.casefold())
    if _AGE.fullmatch(folder) or _YEAR.fullmatch(folder):
        marks.append(folder)
    if "replaces" in metadata:
        marks.append(metadata["replaces"])
    return tuple(marks)


def _order(path: str, metadata: Metadata) -> tuple[str, list[int], bool, bool, str]:
    numbers = [int(number) for number in re.findall(r"\d{1,9}", metadata.get("edition", ""))]
    is_old = not {"old", "previous", "archive", "archived", "draft", "旧版"}.isdisjoint(
        _marks(path, metadata)
    )
    return metadata.get("date", ""), numbers, "replaces" in metadata, not is_old, path


def _with_version(path: str, metadata: Metadata) -> str:
    date = metadata.get("date", "")
    edition = metadata.get("edition", date)
    parts = [date or "no date", f"edition {edition}" if edition != date else ""]
    return f"{path} ({', '.join(filter(None, parts))})"
