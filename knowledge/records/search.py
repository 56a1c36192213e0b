"""Similar patients: a summary of the cohort that matches a query, and its nearest cases."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from knowledge.records.concepts import Concept, query_concepts
from knowledge.records.features import WORD, rarity, space_of
from knowledge.records.passages import case_passage, cohort_passage
from knowledge.records.stored import read_case
from knowledge.store.database import open_database
from knowledge.tool import BlockingTool, Passage

Scores = NDArray[np.float64]  # one for each case
Postings = dict[str, NDArray[np.int32]]  # the cases that have each feature

_PHRASE_MATCH = 0.7  # the share of a phrase's words that a case must have, weighed by rarity
_COHORT_MATCH = 0.75  # the share of the best case's match that puts a case in the cohort
_MAX_SAMPLE = 500  # the cases of a cohort that are read to describe it


class RecordSearch(BlockingTool):
    name = "records"
    description = "find similar intensive-care patients, by diagnoses in English or ICD codes."

    def __init__(self, folder: Path) -> None:
        self._database = open_database(folder)
        self._norms = np.load(folder / "norms.npy", mmap_mode="r")  # [spaces, cases]
        self._case_count: int = self._norms.shape[1]

    def find(self, query: str, k: int) -> list[Passage]:
        # 1. Score every case against the query's codes and phrases.
        concepts = query_concepts(query, self._database)
        match, cosine = self._score(concepts)
        if not match.any():
            return []
        match /= match.max()

        # 2. Describe the cohort of the cases that match nearly as well as the best.
        cohort = np.flatnonzero(match >= _COHORT_MATCH)
        sampled = np.random.default_rng(0).permutation(cohort)[:_MAX_SAMPLE]
        sample = [read_case(self._database, number) for number in sorted(sampled)]
        passages = [cohort_passage(sample, len(cohort), concepts)]

        # 3. Add the nearest cases. Having more of what was asked counts most. Among equals, the
        #    cosine prefers the case with fewer other diagnoses.
        scores = 0.9 * match + 0.1 * cosine / cosine.max()
        shown = min(k - 1, np.count_nonzero(match))
        for number in np.argsort(-scores, kind="stable")[:shown]:
            case = read_case(self._database, number)
            passages.append(case_passage(case, concepts, float(scores[number])))
        return passages

    def _score(self, concepts: list[Concept]) -> tuple[Scores, Scores]:
        """How much of the query each case has, and the same divided by the case's norm."""
        match = np.zeros(self._case_count)
        cosine = np.zeros(self._case_count)
        for concept in concepts:
            postings = self._postings(concept)
            is_eligible = self._has_most_words(concept, postings)
            for feature, weight in self._weights(postings).items():
                having = postings[feature]
                cases = having[is_eligible[having]]
                match[cases] += weight
                cosine[cases] += weight / self._norms[space_of(feature), cases]
        return match, cosine

    def _postings(self, concept: Concept) -> Postings:
        select = "SELECT * FROM features WHERE name IN (SELECT value FROM json_each(?))"
        rows = self._database.execute(select, [json.dumps(sorted(concept))])
        return {feature: np.frombuffer(packed, "<i4") for feature, packed in rows}

    def _weights(self, postings: Postings) -> dict[str, float]:
        """Share a concept's weight among its features, so that more words add no more weight.

        The whole concept weighs as much as its rarest feature is rare.
        """
        squares = {
            feature: rarity(len(cases), self._case_count) ** 2
            for feature, cases in postings.items()
        }
        total = sum(squares.values())
        concept_weight = max(squares.values(), default=0) ** 0.5
        return {feature: square / total * concept_weight for feature, square in squares.items()}

    def _has_most_words(self, concept: Concept, postings: Postings) -> NDArray[np.bool_]:
        """Which cases have most of a phrase, so that kidney disease does not match Ebola disease.

        A code has no words, so every case passes.
        """
        single_words = [feature for feature in concept if feature[0] == WORD and " " not in feature]
        covered = np.zeros(self._case_count)
        total = 0.0
        for word in single_words:
            if word in postings:
                weight = rarity(len(postings[word]), self._case_count)
                covered[postings[word]] += weight
            else:  # No case has this word, so it counts as the rarest there can be.
                weight = rarity(1, self._case_count)
            total += weight
        return covered >= _PHRASE_MATCH * total
