"""Warn whoever reads a passage of an old edition that nobody has retired."""

from collections.abc import Iterable, Sequence

from knowledge.metadata import rival_editions
from knowledge.tool import Passage

_NOTICE = "{newest} looks like a later edition of this document, and may say otherwise."


def with_later_editions(
    passages: Sequence[Passage], candidates: Iterable[Passage]
) -> list[Passage]:
    """A later edition has much the same words, so it is looked for among the candidates."""
    files = {_file_of(candidate.source): candidate.metadata for candidate in candidates}
    notices: dict[str, str] = {}  # The key is a file.
    for *older, newest in rival_editions(files):
        notices.update(dict.fromkeys(older, _NOTICE.format(newest=newest)))
    marked = []
    for passage in passages:
        notice = notices.get(_file_of(passage.source))
        marked.append(passage.with_notice(notice) if notice else passage)
    return marked


def is_the_later_edition(source: str, *, notice: str) -> bool:
    """Whether another passage's `notice` warns of the file of this source."""
    return _NOTICE.format(newest=_file_of(source)) in notice.splitlines()


def _file_of(source: str) -> str:
    """A source is a file, and then a place in it such as `, page 3`."""
    return source.partition(", ")[0]
