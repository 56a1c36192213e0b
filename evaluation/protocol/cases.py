"""Questions on invented drugs, each with the passages that a search for it brings."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from tcrag_core.errors import TcragError
from tcrag_core.text.language import Language

_LANGUAGES: tuple[Language, ...] = ("en", "zh")


@dataclass(frozen=True)
class Case:
    language: Language
    drug: str
    question: str
    search: str
    passages: tuple[str, ...]
    right_passage: int  # It counts from 1, as citations do.
    answer: str  # This is the number that the right passage gives.


def protocol_cases(count: int) -> list[Case]:
    """English and Chinese in turn. A larger `count` adds cases, and changes none."""
    texts = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    most = sum(len(each["drugs"]) * len(each["facts"]) for each in texts.values())
    if count > most:
        raise TcragError(f"pretrain.gate.protocol_cases is {count}, but there are only {most}.")
    cases = []
    for index in range(count):
        number, turn = divmod(index, len(_LANGUAGES))
        language = _LANGUAGES[turn]
        cases.append(_case(number, language, **texts[language]))
    return cases


def _case(number: int, language: Language, drugs: list[str], facts: list[dict[str, Any]]) -> Case:
    """The wrong passages give the same fact of another drug, and another fact of this one."""
    # 1. Each lap through the drugs pairs them with other facts.
    lap, place = divmod(number, len(drugs))
    drug = drugs[place]
    other_drug = drugs[place - 1]
    fact = facts[(place + lap) % len(facts)]
    other_fact = facts[(place + lap + 1) % len(facts)]

    # 2. No two passages give the same number. Only `random()` is the same in every Python.
    dice = random.Random(f"{language} {number}")
    numbers: list[int] = []
    passages = []
    for name, kind in ((drug, fact), (other_drug, fact), (drug, other_fact)):
        free = [each for each in range(*kind["numbers"]) if each not in numbers]
        numbers.append(free[int(dice.random() * len(free))])
        passages.append(kind["passage"].format(drug=name, number=numbers[-1]))

    # 3. The right passage takes each place in turn.
    right, *shown = passages
    right_place = number % len(passages)
    shown.insert(right_place, right)
    return Case(
        language=language,
        drug=drug,
        question=fact["question"].format(drug=drug),
        search=fact["search"].format(drug=drug),
        passages=tuple(shown),
        right_passage=right_place + 1,
        answer=str(numbers[0]),
    )
