"""Write the cases, and for each code and word the list of cases that have it."""

import json
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from knowledge.records.cases import Case, join_cases
from knowledge.records.features import CODE, WORD, code_features, rarity, word_features
from knowledge.records.icd import icd10_to_icd9, restore_zeros, translate, with_dot
from knowledge.records.parsing import parse_records
from knowledge.store.staging import Collection, Source, new_database
from tcrag_core.output.progress import warn

_SCHEMA = """
CREATE TABLE cases (
    id INTEGER PRIMARY KEY, source, patient, sex, age, days, died, diagnoses, drugs
);
CREATE TABLE features (name TEXT PRIMARY KEY, cases BLOB) WITHOUT ROWID;
CREATE TABLE icd10 (code TEXT PRIMARY KEY, icd9 TEXT) WITHOUT ROWID;
"""
_DRUGS_KEPT = 10


def build_records(sources: Sequence[Source], folder: Path) -> dict[str, Any]:
    titles, mapping = _dictionaries(sources)
    counts: Counter[str] = Counter()
    postings: dict[str, array[int]] = defaultdict(lambda: array("i"))
    patients = set()
    with new_database(folder) as database:
        database.executescript(_SCHEMA)
        database.executemany("INSERT INTO icd10 VALUES (?, ?)", mapping.items())
        for release, case in _cases(sources, titles, counts):
            number, patient = counts["cases"], f"{release}/{case.patient}"
            counts.update(cases=1, cases_without_diagnosis=not case.diagnoses)
            patients.add(patient)
            features, listed = _describe(case, mapping, counts)
            for feature in features:
                postings[feature].append(number)
            drugs = [drug for drug, _ in case.drugs.most_common(_DRUGS_KEPT)]
            facts = (case.source, patient, case.sex, case.age, case.days, case.died)
            row = (number, *facts, json.dumps(listed), json.dumps(drugs))
            database.execute("INSERT INTO cases VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        rows = (
            (name, np.asarray(cases, "<i4").tobytes()) for name, cases in sorted(postings.items())
        )
        database.executemany("INSERT INTO features VALUES (?, ?)", rows)
    squares = np.zeros((2, counts["cases"]))  # of each case's vector, in the two spaces
    for name, cases in postings.items():
        squares[(CODE, WORD).index(name[0]), cases] += rarity(len(cases), counts["cases"]) ** 2
    np.save(folder / "norms.npy", np.sqrt(squares))
    if counts["icd10_untranslated"] and not mapping:
        warn("ICD-10 codes stay untranslated. Index the ICD-9-to-10 GEM file too, --as records.")
    return {"patients": len(patients), **counts}


RECORDS = Collection("records", parse_records, build_records)


def _dictionaries(sources: Sequence[Source]) -> tuple[dict[tuple[str, int], str], dict[str, str]]:
    """The title of each (code, version), and the ICD-9 code of each ICD-10 code."""
    titles = {}
    gem: list[tuple[str, str, str]] = []
    used: Counter[str] = Counter()
    for source in sources:
        own = []
        for table, *cells in source.rows():
            if table in ("title3", "title4"):
                titles[cells[0], 10 if cells[2:] == ["10"] else 9] = cells[1]
            elif table == "gem":
                own.append(cells)
            elif table in ("diagnosis3", "diagnosis4"):
                used[cells[2]] += cells[3:] != ["10"]
            else:
                break
        codes = restore_zeros([cells[0] for cells in own], source.path)
        gem += ((code, cells[1], cells[2]) for code, cells in zip(codes, own, strict=True))
    return titles, icd10_to_icd9(gem, used)


def _cases(
    sources: Sequence[Source], titles: dict[tuple[str, int], str], counts: Counter[str]
) -> Iterator[tuple[int, Case]]:
    """Releases reuse each other's ids, so each folder is joined by itself."""
    ordered = sorted(sources, key=lambda source: source.folder)
    for release, (_, tables) in enumerate(groupby(ordered, lambda source: source.folder)):
        for case in join_cases(list(tables), titles, counts):
            yield release, case


def _describe(
    case: Case, mapping: dict[str, str], counts: Counter[str]
) -> tuple[set[str], list[tuple[str, str, list[str]]]]:
    """All the case's features, and each diagnosis as (text, code as recorded, code features)."""
    features, listed = set(), []
    for _, text, code, version in case.diagnoses:
        icd9 = translate(code, mapping) if version == 10 else code
        coded = code_features(icd9, 9) if icd9 else set()
        if version == 10:
            counts["icd10_translated" if icd9 else "icd10_untranslated"] += 1
            coded = coded or code_features(code, 10)
        features |= coded | word_features(text)
        listed.append((text, code and with_dot(code, version), sorted(coded)))
    return features, listed
