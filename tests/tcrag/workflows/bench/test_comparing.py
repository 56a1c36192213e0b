"""The arithmetic of `tcrag bench`, against figures that were worked out by hand."""

import math

import numpy as np
import pytest

from inference.speculation.requests import Request
from tcrag.workflows.bench.fidelity import Tolerance, agreement, drift
from tcrag.workflows.bench.ranking import standings, winner
from tcrag.workflows.bench.rejections import compare_drafts
from tcrag.workflows.bench.setups import Setup
from tcrag.workflows.bench.traffic import choose_probes, divide
from tests.support.loads import load, probe, token

SETUPS = {"plain": Setup("plain", 0, 1), "ngram": Setup("ngram", 4, 1)}
TOLERANCE = Tolerance.of(0.25)


def winning(plain, ngram):
    return winner(standings([plain, ngram], [plain], SETUPS)).name


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        ([8] * 6, "ngram"),
        ([9.7] * 6, "plain"),  # The gain is sure, but small.
        ([2, 16, 3, 15, 2, 14], "plain"),  # The mean is 13% lower, by chance.
        ([5] * 4, "plain"),  # There are too few questions.
    ],
)
def test_only_a_clear_gain_wins(seconds, expected):
    assert winning(load("plain", [10] * len(seconds)), load("ngram", seconds)) == expected


def test_a_mode_neither_wins_by_saying_less_nor_loses_by_saying_more():
    plain = load("plain", [10] * 6, tokens=100, seconds_per_token=0.1)
    assert winning(plain, load("ngram", [6] * 6, tokens=50, seconds_per_token=0.12)) == "plain"
    assert winning(plain, load("ngram", [12] * 6, tokens=200, seconds_per_token=0.06)) == "ngram"


def test_equal_servers_seldom_give_a_winner_on_noisy_questions():
    random = np.random.default_rng(0)
    wins = 0
    for _ in range(1000):
        sizes = random.lognormal(1, 0.5, 20)
        plain, ngram = (load(name, sizes * random.lognormal(0, 0.3, 20)) for name in SETUPS)
        wins += winning(plain, ngram) == "ngram"
    assert wins <= 10  # A 99% interval lies wholly above 1 five times in 1,000.


def test_the_drafts_are_compared_by_their_shares_of_rejected_tokens():
    def counted(drafts, accepted, rejections):
        names = ("drafts", "draft_tokens", "accepted_tokens", "rejections")
        return dict(zip(names, (drafts, 3 * drafts, accepted, rejections), strict=True))

    stock = load("stock", [1, 1], counters=[counted(10, 12, 8), counted(10, 12, 8)])
    longer = load("distilled", [1, 1], counters=[counted(20, 40, 10), counted(20, 35, 15)])
    found = compare_drafts(stock, longer)
    assert (found.rejected.stock, found.rejected.distilled) == (16 / 40, 25 / 100)
    assert found.rejected.fewer == pytest.approx(0.375)
    assert found.rejected.interval == pytest.approx((0.25, 0.5))
    assert (found.discarded.stock, found.discarded.distilled) == (36 / 60, 45 / 120)


@pytest.mark.parametrize(("runner_up", "agrees"), [(-0.8, True), (-1.5, False)])
def test_greedy_replies_may_part_only_at_a_tie(runner_up, agrees):
    plain = [token(1, -0.1), token(2, -0.7, (3, runner_up))]
    other = [token(1, -0.1), token(3, -0.7)]
    found = agreement([probe(plain)], [probe(other, scored=plain)], TOLERANCE)
    assert (found.identical, found.parted_at_a_tie, found.agrees) == (0, int(agrees), agrees)


def test_a_reply_that_only_stops_early_does_not_agree():
    plain = [token(1, -0.1), token(2, -0.1)]
    assert not agreement([probe(plain)], [probe(plain[:1], scored=plain)], TOLERANCE).agrees


@pytest.mark.parametrize(
    ("logprobs", "agrees"),
    [
        ([-0.1] * 3, True),
        ([-0.3, 0, 0, 0], False),  # Only the gap of one token is too large.
        ([-0.2] * 2, False),  # Only that of cppl is.
        ([-0.1] * 6, False),  # Only that of uct is.
    ],
)
def test_each_of_the_three_gaps_has_its_tolerance(logprobs, agrees):
    plain = probe([token(1, 0.0)] * len(logprobs))
    other = probe([token(1, logprob) for logprob in logprobs])
    assert agreement([plain], [other], TOLERANCE).agrees == agrees


def test_the_drift_of_quantisation_is_measured_on_the_same_text():
    exact = [token(1, math.log(0.5)), token(2, math.log(0.5))]
    rounded = [token(1, math.log(0.5)), token(2, math.log(0.125), (9, -0.2))]
    found = drift([probe(exact)], [probe([token(7, -3)], scored=rounded)])
    assert found.logprob.mean == pytest.approx(math.log(2))
    assert found.logprob.largest == pytest.approx(math.log(4))
    assert found.changed_top_tokens == 0.5
    assert found.cppl.mean == pytest.approx(1)  # from 2 to 4
    assert found.uct.mean == pytest.approx((0.5 - 0.375) * math.log(2))


@pytest.mark.parametrize(
    ("available", "limit", "sizes"),
    [(1000, None, [20, 32, 128]), (1000, 360, [40, 64, 256]), (20, None, [5, 5, 10])],
)
def test_each_concurrency_gets_questions_of_its_own(available, limit, sizes):
    shares = divide([[number] for number in range(available)], [1, 8, 32], limit)
    assert list(map(len, shares.values())) == sizes
    assert len({question[0] for share in shares.values() for question in share}) == sum(sizes)


def test_the_probes_come_from_different_questions_and_steps_and_are_no_verdicts():
    questions = [
        [Request(name, [step], limit, []) for step, limit in enumerate([100, 100, 1])]
        for name in "ab"
    ]
    probes = choose_probes(questions, 4)
    assert [(each.question, each.prompt) for each in probes[:2]] == [("a", [0]), ("b", [1])]
    assert all(each.max_tokens == 100 for each in probes)
