"""Whether an article has been retracted, questioned or corrected, or says so of another."""

from collections.abc import Collection
from enum import Enum


class Standing(Enum):
    """The gravest comes first. A notice may bear the tags of its article too, so it leads."""

    RETRACTION_NOTICE = "RETRACTION NOTICE"
    RETRACTED = "RETRACTED"
    PARTLY_RETRACTED = "PARTLY RETRACTED"
    CONCERN_NOTICE = "EXPRESSION OF CONCERN"
    UNDER_CONCERN = "UNDER AN EXPRESSION OF CONCERN"
    ERRATUM = "ERRATUM"
    CORRECTED = "HAS AN ERRATUM"


def marked_title(title: str, standings: Collection[Standing]) -> str:
    """The mark opens the title, since every chunk of a document repeats the start of that."""
    for standing in Standing:
        if standing in standings:
            mark = f"{standing.value}: "
            if title.upper().startswith(mark):
                title = title[len(mark) :]
            return mark + title
    return title
