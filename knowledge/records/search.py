"""Similar patients: a summary of the cohort that matches a query, and its nearest cases."""

import json
import re
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from data_prep.readers.document import stable_id
from knowledge.records.cases import OVER_89
from knowledge.records.features import CODE, WORD, code_features, rarity, word_features
from knowledge.records.icd import dotted_version, translate
from knowledge.store.staging import open_database
from knowledge.tool import BlockingTool, Passage

Concept = frozenset[str]  # the features of one code or phrase of a query
Scores = NDArray[np.float64]  # one for each case

_MAX_CONCEPTS = 50
_CODE_LIKE = re.compile(r"(?<![0-9A-Za-z.])[A-Za-z]?\d[0-9A-Za-z]*(?:\.[0-9A-Za-z]+)?")
_PHRASE_MATCH = 0.7  # of its words' rarity
_COHORT_MATCH = 0.75  # of the best match
_MAX_COHORT, _DIAGNOSES_SHOWN, _LISTED = 500, 8, 5


class _Case(NamedTuple):
    source: str
    patient: str
    sex: str
    age: int | None
    days: float | None
    died: int | None
    diagnoses: list[Any]  # of (text, code, features)
    drugs: list[str]


class RecordSearch(BlockingTool):
    name = "records"
    description = "find similar intensive-care patients, by diagnoses in English or ICD codes."

    def __init__(self, folder: Path) -> None:
        self._database = open_database(folder)
        self._norms = np.load(folder / "norms.npy", mmap_mode="r")

    def find(self, query: str, k: int) -> list[Passage]:
        concepts = self._concepts(query)
        share, closeness = np.zeros((2, self._norms.shape[1]))
        for concept in concepts:
            self._match(concept, share, closeness)
        if not share.any():
            return []
        # Having more of what was asked comes first. The cosine then prefers the less cluttered.
        share /= share.max()
        scores = 0.9 * share + 0.1 * closeness / closeness.max()
        nearest = np.argsort(-scores, kind="stable")[: min(k - 1, np.count_nonzero(share))]
        return [
            self._summary(np.flatnonzero(share >= _COHORT_MATCH), concepts),
            *(_case_passage(self._case(i), concepts, float(scores[i])) for i in nearest),
        ]

    def _match(self, concept: Concept, share: Scores, closeness: Scores) -> None:
        """Add each case's match. A concept weighs by its rarity, not by its number of words."""
        query = "SELECT * FROM features WHERE name IN (SELECT value FROM json_each(?))"
        rows = self._database.execute(query, [json.dumps(sorted(concept))])
        postings = {name: np.frombuffer(blob, "<i4") for name, blob in rows}
        weights = {name: rarity(len(cases), len(share)) ** 2 for name, cases in postings.items()}
        fitting = np.ones(len(share), dtype=bool)
        if singles := [name for name in concept if name[0] == WORD and " " not in name]:
            # Kidney disease is not like Ebola virus disease: most of a phrase must be there.
            needed = {name: rarity(len(postings.get(name, [0])), len(share)) for name in singles}
            covered = np.zeros(len(share))
            for name in needed.keys() & postings.keys():
                covered[postings[name]] += needed[name]
            fitting = covered >= _PHRASE_MATCH * sum(needed.values())
        for name, having in postings.items():
            weight = weights[name] / sum(weights.values()) * max(weights.values()) ** 0.5
            cases = having[fitting[having]]
            share[cases] += weight
            closeness[cases] += weight / self._norms[(CODE, WORD).index(name[0]), cases]

    def _concepts(self, query: str) -> list[Concept]:
        """Numbers count as codes only where nothing else is asked, or beside the word ICD."""
        expected = "icd" in query.lower() or not word_features(_CODE_LIKE.sub(" ", query))
        codes: list[Concept] = []

        def take(match: re.Match[str]) -> str:
            code = match[0].upper()
            if code[0].isdigit() and not expected and not re.fullmatch(r"\d{3}\.\d\d?", code):
                return match[0] if len(code) == 1 else " "  # type 2, but not 120 or 65y
            codes.append(frozenset(self._code(code)))
            return "," if codes[-1] else match[0]

        rest = _CODE_LIKE.sub(take, re.sub(r"(?i)icd[- ]?(?:9|10)(?:-?cm)?\b", " ", query))
        rest = re.sub(r"(?i)\b(?:without|no|not)\b[^,;，；]*", "", rest)  # what the patient lacks
        parts = re.split(r"(?i)[,;，；]|\b(?:and|with|plus|of|in|for|after)\b", rest)
        phrases = map(word_features, parts)
        return list(filter(None, dict.fromkeys([*codes, *phrases])))[:_MAX_CONCEPTS]

    def _code(self, typed: str) -> set[str]:
        code, version = typed.replace(".", ""), dotted_version(typed)
        as_icd9 = code_features(code, 9)
        undotted_icd9 = "." not in typed and self._known(f"{CODE}9:{code}")
        if version == 9 or undotted_icd9 or code.isdecimal():
            return as_icd9 if version == 9 or (len(code) > 2 and "." not in typed) else set()
        prefixes = json.dumps([code[:n] for n in range(3, len(code) + 1)])
        query = "SELECT * FROM icd10 WHERE code IN (SELECT value FROM json_each(?))"
        if icd9 := translate(code, dict(self._database.execute(query, [prefixes]))):
            return code_features(icd9, 9)
        return set(filter(self._known, code_features(code, 10)))

    def _known(self, feature: str) -> bool:
        query = "SELECT 1 FROM features WHERE name = ?"
        return self._database.execute(query, [feature]).fetchone() is not None

    def _case(self, number: int) -> _Case:
        row = self._database.execute("SELECT * FROM cases WHERE id = ?", [int(number)]).fetchone()
        return _Case._make([*row[1:7], json.loads(row[7]), json.loads(row[8])])

    def _summary(self, cohort: NDArray[np.intp], concepts: list[Concept]) -> Passage:
        sample = np.random.default_rng(0).permutation(cohort)[:_MAX_COHORT]
        cases = [self._case(number) for number in sorted(sample)]
        shared = Counter(text for case in cases for text in _split(case, concepts)[0])
        lines = [f"{len(cohort):,} similar stays, with: {_commonest(shared, 3)}."]
        of = f"a random {len(cases)}" if len(cases) < len(cohort) else "these"
        facts = [f"{len({case.patient for case in cases})} patients"]
        if ages := [case.age for case in cases if case.age is not None]:
            facts.append(f"median age {_age(round(median(ages)))}")
        if sexes := [case.sex == "F" for case in cases if case.sex]:
            facts.append(f"{sum(sexes)} of {len(sexes)} female")
        if days := [case.days for case in cases if case.days is not None]:
            facts.append(f"median {median(days):.1f} days in hospital")
        if deaths := [case.died for case in cases if case.died is not None]:
            facts.append(f"{sum(deaths)} of {len(deaths)} stays ended in death")
        lines.append(f"In {of}: {', '.join(facts)}.")
        if others := Counter(text for case in cases for text in _split(case, concepts)[1]):
            lines.append(f"Other diagnoses: {_commonest(others, _LISTED)}.")
        if drugs := Counter(drug for case in cases for drug in case.drugs):
            lines.append(f"Most ordered drugs: {_commonest(drugs, _LISTED)}.")
        text = "\n".join([*lines, "This describes past patients, and predicts nothing."])
        files = ", ".join(dict.fromkeys(case.source.rpartition(", ")[0] for case in cases))
        return Passage(stable_id(text), text, f"cohort in {files}", 1.0)


def _case_passage(case: _Case, concepts: list[Concept], score: float) -> Passage:
    codes = {text: code for text, code, _ in reversed(case.diagnoses)}
    shared, others = _split(case, concepts)
    shown = [f"{t} ({codes[t]})" if codes[t] else t for t in (*shared, *others)[:_DIAGNOSES_SHOWN]]
    if more := len(codes) - len(shown):
        shown.append(f"and {more} more")
    facts = [
        {"F": "Female", "M": "Male"}.get(case.sex, "Patient"),
        case.age is not None and f"age {_age(case.age)}",
        case.days is not None and f"{case.days:.1f} days in hospital",
        case.died is not None and ("died in hospital" if case.died else "left alive"),
    ]
    text = f"{', '.join(str(fact) for fact in facts if fact)}.\nDiagnoses: {'; '.join(shown)}."
    if case.drugs:
        text += f"\nDrugs: {', '.join(case.drugs[:_LISTED])}."
    return Passage(stable_id(Path(case.source).name, text), text, case.source, score)


def _split(case: _Case, concepts: list[Concept]) -> tuple[list[str], list[str]]:
    """The case's diagnoses that fit the query's concepts best, and its others."""
    features = {text: word_features(text).union(coded) for text, _, coded in case.diagnoses}
    shared: list[str] = []
    for concept in concepts:
        hits = {text: len(concept & found) for text, found in features.items()}
        best = max(hits.values(), default=0)
        shared += (text for text, count in hits.items() if count == best > 0)
    return list(dict.fromkeys(shared)), [text for text in features if text not in shared]


def _age(years: int) -> str:
    return "over 89" if years >= OVER_89 else str(years)


def _commonest(counts: Counter[str], limit: int) -> str:
    return "; ".join(f"{text} ({count})" for text, count in counts.most_common(limit))
