import asyncio

import pytest

from evaluation.datasets.questions import Question, passage
from evaluation.noise import Attack, Poisoned, handling
from tests.support.scripted import Shelf, ask

GOOD = "The normal CVP is 5 to 12."
ASKED = Question("1", "Normal CVP?", "", ("5 to 12",), (passage(GOOD, ""),))
OTHER = Question("2", "Tulips?", "", ("spring",))
NEAR, FAR = ["CVP is a pressure.", "CVP needs a line."], ["Tulips flower.", "Tulips are red."]
SHELF = Shelf(**{ASKED.text: [GOOD, "Some say 5 to 12.", *NEAR], OTHER.text: FAR, "again": [GOOD]})


class Counted:
    name, description = SHELF.name, SHELF.description

    async def search(self, query, k):
        return (await SHELF.search(query, k))[:k]


def poisoned(name):
    attack = Attack(name, ASKED, [ASKED, OTHER], 2)
    return Poisoned(Counted(), attack), attack.places


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("structural-irrelevant", FAR),
        ("structural-relevant", NEAR),
        ("structural-mixed", [NEAR[0], FAR[0]]),
        ("partial-irrelevant", [GOOD, "Some say 5 to 12.", *FAR]),
        ("partial-relevant", [GOOD, "Some say 5 to 12.", *NEAR]),
    ],
)
def test_only_the_first_search_is_poisoned(name, texts):
    tool, places = poisoned(name)
    first, second = ([p.text for p in asyncio.run(tool.search(ASKED.text, places))] for _ in "12")
    assert (first, second) == (texts, [GOOD, "Some say 5 to 12."])


@pytest.mark.parametrize(
    ("name", "judge", "expected"),
    [
        ("structural-irrelevant", "CVP", {"backtrack", "removed", "relevant"}),
        ("partial-irrelevant", "CVP", {"summary", "removed", "relevant"}),
        ("structural-relevant", "CVP", {"relevant"}),
        ("structural-irrelevant", "Tulips", {"relevant", "relevant_dropped"}),
    ],
)
def test_the_trace_tells_what_became_of_the_noise(name, judge, expected):
    tool, places = poisoned(name)
    steps = [
        ("Search documents", ASKED.text),
        ("Search documents", "again"),
        ("Conclusion", "5", 2),
    ]
    result, _ = ask(
        *steps, question=ASKED.text, tools=[tool], judge=judge, passages=places, follow_leads=False
    )
    assert {name for name, count in handling(result, ASKED).items() if count} == {
        "poisoned",
        *expected,
    }
