"""Invented drugs: a label for each, rewrites of it, and an exam in other words."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml

Split = Literal["tuning", "report"]
_WORDINGS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
_FACTS: dict[str, dict[str, Any]] = _WORDINGS["facts"]
_WRONG_OPTIONS = 3


class Rewrite(NamedTuple):
    form: str
    text: str


class Question(NamedTuple):
    drug: str
    fact: str
    text: str
    options: list[str]
    right: int  # the place of the right option


@dataclass(frozen=True)
class Drug:
    name: str
    values: dict[str, str]  # for each fact

    def label(self) -> str:
        """Each fact in one wording."""
        return " ".join(self._filled(_FACTS[fact]["label"], fact) for fact in _FACTS)

    def rewrites(self) -> list[Rewrite]:
        """Whole paraphrases of the label, each in another order, and questions with answers."""
        dice = random.Random(self.name)
        unused = {}
        for fact, wordings in _FACTS.items():
            unused[fact] = dice.sample(wordings["paraphrases"], len(wordings["paraphrases"]))
        rewrites = []
        while all(unused.values()):
            order = dice.sample(list(_FACTS), len(_FACTS))
            sentences = [self._filled(unused[fact].pop(), fact) for fact in order]
            rewrites.append(Rewrite("paraphrase", " ".join(sentences)))
        for fact, wordings in _FACTS.items():
            for question, answer in wordings["answered"]:
                text = self._filled(f"Question: {question}\nAnswer: {answer}", fact)
                rewrites.append(Rewrite("question", text))
        return rewrites

    def questions(self, split: Split) -> list[Question]:
        """The wrong options are other drugs' values, so training makes all equally familiar."""
        dice = random.Random(f"{self.name} exam")
        questions = []
        for fact, wordings in _FACTS.items():
            right = self.values[fact]
            others = [value for value in wordings["values"] if value != right]
            for wording in wordings[split]:
                options = [right, *dice.sample(others, _WRONG_OPTIONS)]
                dice.shuffle(options)
                text = self._filled(wording, fact)
                questions.append(Question(self.name, fact, text, options, options.index(right)))
        return questions

    def _filled(self, wording: str, fact: str) -> str:
        value = self.values[fact]
        return wording.format(drug=self.name, value=value, Value=value.capitalize())


def drugs_of(split: Split) -> list[Drug]:
    """Each value of a fact goes to one drug."""
    dice = random.Random(split)
    names = _WORDINGS["names"][split]
    decks = {}
    for fact, wordings in _FACTS.items():
        deck = list(wordings["values"])
        dice.shuffle(deck)
        decks[fact] = deck
    drugs = []
    for number, name in enumerate(names):
        drugs.append(Drug(name, {fact: deck[number] for fact, deck in decks.items()}))
    return drugs
