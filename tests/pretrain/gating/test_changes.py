"""When a fall blocks the export: beyond its tolerance, and beyond the noise."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest

from configs.schema import GateSettings
from pretrain.gate import not_compared, regressions, summary
from pretrain.gating.changes import Share, chance_of_fall, share_of

DEMANDS = ("protocol_legal", "protocol_search", "protocol_citation", "protocol_stop")
SIZES = {"exam_accuracy": 1000, "replies_ended": 48} | dict.fromkeys(DEMANDS, 64)
TRIALS = 100


def check(names="en-{}", **scores):
    record = {"step": 0, "validation_loss": 2.0, "outcomes": {}}
    for key, values in scores.items():
        record[key] = float(np.mean(values))
        record["outcomes"][key] = {names.format(n): float(v) for n, v in enumerate(values)}
    return record


def blocked(base, now, **tolerance):
    found = regressions(base, now, GateSettings(**tolerance))
    return [text.rpartition(".")[2].rstrip(")") for text in found]


def simulated_share_blocked(falls, **tolerance):
    """A fifth of the items are coins, which each model tosses anew. Damage breaks sound items."""
    dice = np.random.default_rng(0)

    def simulated(falls):
        scores = {}
        for key, size in SIZES.items():
            chances = np.full(size, 0.5)
            chances[: size * 4 // 5] = 1 - falls.get(key, 0) / 0.8
            scores[key] = dice.random(size) < chances
        return check(**scores, protocol=np.mean([scores[key] for key in DEMANDS], axis=0))

    outcomes = [bool(blocked(simulated({}), simulated(falls), **tolerance)) for _ in range(TRIALS)]
    return sum(outcomes) / TRIALS


def test_noise_seldom_blocks_even_with_no_tolerance():
    assert simulated_share_blocked({}, protocol=0, replies_ended=0) <= 0.05


@pytest.mark.parametrize(
    "falls", [{"exam_accuracy": 0.06}, {"protocol_search": 0.35}, dict.fromkeys(DEMANDS, 0.15)]
)
def test_real_damage_blocks(falls):
    assert simulated_share_blocked(falls) >= 0.9


@pytest.mark.parametrize(("worse", "better"), [(1, 0), (8, 0), (5, 5), (3, 9), (130, 95)])
def test_on_right_and_wrong_the_chance_is_that_of_mcnemars_exact_test(worse, better):
    expected = binomtest(better, worse + better, alternative="less").pvalue
    assert chance_of_fall([-1] * worse + [1] * better + [0] * 7) == pytest.approx(expected)


def test_on_quarters_the_chance_is_that_of_trying_every_sign():
    differences = [-0.75, 0.25, -0.5, -1, 0, 0.5, -0.25, -0.25]
    sums = [np.dot(signs, differences) for signs in product((-1, 1), repeat=8)]
    assert chance_of_fall(differences) == np.mean(np.array(sums) <= sum(differences))
    assert chance_of_fall([0, 0]) == 1


def test_the_interval_of_a_change_is_that_of_agresti_and_min():
    # With b = 16.5, c = 6.5 and n = 102: (c - b) / n ± 1.96 √(b + c - (b - c)² / n) / n.
    base = check(exam_accuracy=[1] * 16 + [0] * 84)
    now = check(exam_accuracy=[0] * 16 + [1] * 6 + [0] * 78)
    difference = summary(base, now)["figures"]["exam_accuracy"]["difference"]
    assert Share(**difference).text("+") == "-10.0 (-18.8 to -0.8)"


@pytest.mark.parametrize("scores", [[0.75] * 4, [0.5, 1, 0.5, 1], [0.75] * 64])
def test_few_or_equal_scores_do_not_get_a_narrow_interval(scores):
    expected = binomtest(int(sum(scores)), len(scores)).proportion_ci(method="wilson")
    share = share_of(scores)
    assert (share.low, share.high) == pytest.approx(expected)


def test_a_fall_must_pass_both_the_tolerance_and_the_noise():
    base = check(exam_accuracy=[1] * 100)
    assert not blocked(base, check(exam_accuracy=[0] * 4 + [1] * 96))
    fallen = check(exam_accuracy=[0] * 10 + [1] * 90)
    assert blocked(base, fallen) == ["exam_accuracy"]
    assert not blocked(base, fallen, exam_accuracy=0.1)


def test_the_default_tolerance_of_ended_replies_is_not_widened_by_the_test():
    sound = {key: [1] * size for key, size in SIZES.items()} | {"protocol": [1] * 64}
    for lost, expected in ((7, []), (8, ["replies_ended"])):  # 15 points of 48 are 7.2.
        now = check(**sound | {"replies_ended": [0] * lost + [1] * (48 - lost)})
        assert blocked(check(**sound), now) == expected


def test_only_the_same_items_are_paired_and_the_others_are_named():
    base = check(exam_accuracy=[1] * 20)
    other = check("zh-{}", exam_accuracy=[0] * 20)
    assert not blocked(base, other) and not summary(base, other)["figures"]
    assert not_compared(base, other)[0].startswith("the exam was not compared")

    more = check(exam_accuracy=[1] * 20 + [0] * 30)
    assert not blocked(base, more)
    assert not_compared(base, more)[0].startswith("30 of 50 items of the exam")
    assert "this checkpoint was not asked" in not_compared(base, check())[0]


def test_beside_a_check_of_version_1_only_its_16_prompts_count():
    old = {"step": 0, "validation_loss": 2.0, "replies_ended": 1.0}
    now = check(replies_ended=[1] * 16 + [0] * 32, protocol=[0] * 64)
    assert not blocked(old, now)
    assert "protocol was not compared" in not_compared(old, now)[0]
    assert "no allowance for noise" in not_compared(old, now)[1]
    assert blocked(old, check(replies_ended=[0] * 3 + [1] * 45)) == ["replies_ended"]
