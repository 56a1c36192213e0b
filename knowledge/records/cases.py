"""Join a release's tables into one case for each hospital admission or ICU stay."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from knowledge.records.icd import dotted_version, with_dot
from knowledge.store.staging import Source, StagedRow

OVER_89 = 90  # all three releases hide greater ages; MIMIC-III shifts them to about 300
_PRIORITY = {"Primary": 0, "Major": 1}
_LAST = 999


class Diagnosis(NamedTuple):
    rank: int
    text: str
    code: str = ""  # without its dot
    version: int = 9


@dataclass
class Case:
    source: str
    patient: str
    sex: str = ""
    age: int | None = None
    days: float | None = None
    died: bool | None = None  # in this hospital stay. MIMIC-III's expire_flag means ever since.
    diagnoses: list[Diagnosis] = field(default_factory=list)
    drugs: Counter[str] = field(default_factory=Counter)


def join_cases(
    sources: Sequence[Source], titles: Mapping[tuple[str, int], str], counts: Counter[str]
) -> Iterator[Case]:
    """The cases of the tables in one folder."""
    people = {row[1]: row for s in sources for row in _rows(s, "patient3", "patient4")}
    cases: dict[str, Case] = {}
    for source in sources:
        cases |= {f"h{r[1]}": _admission(r, people, source) for r in _rows(source, "admission")}
        cases |= {f"s{row[1]}": _stay(row, source) for row in _rows(source, "stay")}
    drugs: dict[str, Counter[str]] = defaultdict(Counter)
    for source in sources:
        for row in _rows(source, "diagnosis3", "diagnosis4", "stay_diagnosis", "stay_admission"):
            icu = row[0].startswith("stay")
            key, column = ("s", "patientunitstayid") if icu else ("h", "hadm_id")
            if (case := cases.get(key + row[1])) is None:  # its admissions table was not given
                case = cases[key + row[1]] = Case(f"{source.path}, {column} {row[1]}", row[1])
            counts["admission_diagnoses" if row[0] == "stay_admission" else "diagnoses"] += 1
            case.diagnoses += _stay_diagnoses(row) if icu else _coded(row, titles, counts)
        for _, admission, drug, kind in _rows(source, "prescription"):
            counts["prescriptions"] += 1
            if drug and kind != "BASE":  # the saline that a drug is given in
                drugs[f"h{admission}"][sys.intern(drug)] += 1
    for key, case in cases.items():
        case.diagnoses = sorted(set(case.diagnoses))
        case.drugs = drugs.pop(key, case.drugs)
        yield case


def _rows(source: Source, *tables: str) -> Iterator[StagedRow]:
    """A file is one table, so its first row tells whether to read on."""
    for row in source.rows():
        if row[0] not in tables:
            return
        yield row


def _admission(row: StagedRow, people: Mapping[str, StagedRow], source: Source) -> Case:
    _, admission, subject, admitted, left, died = row
    case = Case(f"{source.path}, hadm_id {admission}", subject)
    case.died = {"0": False, "1": True}.get(died)
    start, end = _time(admitted), _time(left)
    if start and end:
        case.days = (end - start).total_seconds() / 86400
    if person := people.get(subject):
        case.sex = person[2][:1].upper()
        if start and person[0] == "patient3" and (born := _time(person[3])):
            case.age = min(int((start - born).days / 365.25), OVER_89)
        elif start and person[0] == "patient4" and (person[3] + person[4]).isdecimal():
            case.age = min(int(person[3] or 0) + start.year - int(person[4] or 0), OVER_89)
    return case


def _stay(row: StagedRow, source: Source) -> Case:
    _, stay, patient, sex, age, admitted, left, status, reason = row
    case = Case(f"{source.path}, patientunitstayid {stay}", patient)
    case.sex = {"Female": "F", "Male": "M"}.get(sex, "")
    case.age = OVER_89 if age.startswith(">") else int(age) if age.isdecimal() else None
    case.died = {"Alive": False, "Expired": True}.get(status)
    if all(minutes.removeprefix("-").isdecimal() for minutes in (admitted, left)):
        case.days = (int(left) - int(admitted)) / 1440
    if reason:
        case.diagnoses.append(Diagnosis(-1, reason))
    return case


def _coded(
    row: StagedRow, titles: Mapping[tuple[str, int], str], counts: Counter[str]
) -> list[Diagnosis]:
    """The same string can be a code of both versions, so titles are looked up by both."""
    rank, code = int(row[2]) if row[2].isdecimal() else _LAST, row[3].upper().replace(".", "")
    version = 10 if row[4:] == ["10"] else 9
    if not code:
        return []
    if (code, version) not in titles:
        counts["diagnoses_without_title"] += 1
    text = titles.get((code, version), f"ICD-{version} {with_dot(code, version)}")
    return [Diagnosis(rank, text, sys.intern(code), version)]


def _stay_diagnoses(row: StagedRow) -> list[Diagnosis]:
    if row[0] == "stay_admission":  # most of its rows answer a form's yes-or-no questions
        return [Diagnosis(-1, row[3])] if "|Diagnosis|" in row[2] else []
    _, _, path, listed, priority = row
    # organ system|group|diagnosis|detail|detail
    parts = path.split("|")
    rank, text = _PRIORITY.get(priority, 2), sys.intern(", ".join(parts[2:] or parts[-1:]))
    codes = [code.strip().upper() for code in listed.split(",")]
    for version in (9, 10):  # a list gives the same diagnosis in both, or in ICD-10 alone
        if found := [code for code in codes if dotted_version(code) == version]:
            return [Diagnosis(rank, text, code.replace(".", ""), version) for code in found]
    return [Diagnosis(rank, text)]


def _time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        return None
