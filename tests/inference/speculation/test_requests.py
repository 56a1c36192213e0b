from types import SimpleNamespace

import pytest

from inference.engine import Token
from inference.speculation.requests import Request

LETTERS = SimpleNamespace(decode=lambda ids: "".join(map(chr, ids)))


@pytest.mark.parametrize(
    ("text", "has_ended"),
    [
        ("Search documents: dose\n", True),
        ("\nSearch documents: dose", False),
        ("Conclusion: 5 mg.\nSearch", False),
    ],
)
def test_a_search_that_the_model_chooses_ends_with_its_line(text, has_ended):
    request = Request("q", [1], 64, [], actions=["Search", "Conclusion"])
    tokens = [Token(ord(letter), 0.0) for letter in text]
    assert request.until(LETTERS)(tokens) == has_ended


def test_a_request_for_one_action_has_stop_strings_instead():
    assert Request("q", [1], 64, ["\n"], actions=["Search"]).until(LETTERS) is None
