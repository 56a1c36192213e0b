"""One thing that a query speaks of."""

from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    DRUG = auto()
    CONDITION = auto()
    MEDICAL = auto()  # An organ, a test, an abbreviation or a group of patients.
    UNKNOWN = auto()
    ASPECT = auto()  # What is asked of the subject, such as its dose or its treatment.


class Term(NamedTuple):
    text: str  # One word, or a name of several such as `type I diabetes`.
    kind: Kind
    start: int  # Where it stands in the query.
