"""A case as the database holds it."""

import json
import sqlite3
from typing import NamedTuple

CASES_SCHEMA = """
CREATE TABLE cases (
    id INTEGER PRIMARY KEY, source, patient, sex, age, days, died, diagnoses, drugs
);
"""


class StoredDiagnosis(NamedTuple):
    text: str
    code: str  # as it was recorded, with its dot; empty if there was none
    code_features: list[str]


class StoredCase(NamedTuple):
    """The fields are the columns that follow the id. The two lists are stored as JSON."""

    source: str
    patient: str
    sex: str
    age: int | None
    days: float | None
    died: int | None
    diagnoses: list[StoredDiagnosis]
    drugs: list[str]  # most ordered first


def write_case(database: sqlite3.Connection, number: int, case: StoredCase) -> None:
    *facts, diagnoses, drugs = case
    row = (number, *facts, json.dumps(diagnoses), json.dumps(drugs))
    database.execute("INSERT INTO cases VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def read_case(database: sqlite3.Connection, number: int) -> StoredCase:
    row = database.execute("SELECT * FROM cases WHERE id = ?", [int(number)]).fetchone()
    _, *facts, diagnoses_json, drugs_json = row
    diagnoses = [StoredDiagnosis(*cells) for cells in json.loads(diagnoses_json)]
    return StoredCase._make([*facts, diagnoses, json.loads(drugs_json)])
