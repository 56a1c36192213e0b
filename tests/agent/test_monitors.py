import math

import pytest

from agent.monitors import cppl, uct
from agent.result import Action
from agent.stack import Entry, Stack

LOGPROBS = [math.log(p) for p in (1 / 2, 1 / 4, 1 / 8)]


def test_cppl_is_the_inverse_geometric_mean():
    assert cppl(LOGPROBS) == pytest.approx(4)  # (2 * 4 * 8) ** (1 / 3)


def test_uct_sums_over_the_chosen_tokens():
    assert uct(LOGPROBS) == pytest.approx(0.953077, abs=1e-6)  # (1/2 + 2/4 + 3/8) * ln 2


def test_an_impossible_token_gives_a_large_finite_cppl():
    assert 1e100 < cppl([-9999.0]) < math.inf


def test_a_conclusion_exactly_at_sigma_becomes_a_thought():
    stack = Stack("q", sigma=10)
    stack.push(Entry(Action.CONCLUSION, "a", value=10))
    assert (stack.top.action, stack.converged) == (Action.THOUGHT, False)
