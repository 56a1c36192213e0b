"""Put the setups in order, by the seconds for an answer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from inference.speculation.bench import Load, seconds_at_lengths_of
from tcrag.workflows.bench.setups import Setup

FEWEST_QUESTIONS = 5  # With fewer, chance alone too often makes one server the faster on all.
CLEAR_GAIN = 1.05  # A smaller gain may come from one start to the next, and is not worth a change.
# About ten rivals each get a chance to look faster, so the intervals are 99% ones. These are
# Student's t for that, by the least degrees of freedom.
_T_99 = {
    1: 63.66,
    2: 9.92,
    3: 5.84,
    4: 4.60,
    5: 4.03,
    7: 3.50,
    9: 3.25,
    14: 2.98,
    19: 2.86,
    50: 2.68,
}

Verdict = Literal["baseline", "faster", "not clearly faster", "slower", "too few questions"]


@dataclass(frozen=True)
class Standing:
    """One setup at one concurrency."""

    name: str
    setup: Setup
    concurrency: int
    questions: int
    seconds: float  # the mean for an answer, with replies as long as the baseline's
    speedup: float  # over the baseline, which is the first plain server that ran
    interval: tuple[float, float]  # 99%, paired by question
    verdict: Verdict


def standings(
    loads: Sequence[Load], baseline: Sequence[Load], setups: Mapping[str, Setup]
) -> list[Standing]:
    """`setups` are by the name in a load's `mode`."""
    references = {load.concurrency: load for load in baseline}
    found = []
    for load in loads:
        reference = references[load.concurrency]
        before = [answer.seconds for answer in reference.answers]
        after = seconds_at_lengths_of(load, reference)
        speedup, interval = _speedup(before, after)
        standing = Standing(
            name=load.mode,
            setup=setups[load.mode],
            concurrency=load.concurrency,
            questions=len(after),
            seconds=sum(after) / len(after),
            speedup=speedup,
            interval=interval,
            verdict="baseline" if load is reference else _verdict(len(after), speedup, interval),
        )
        found.append(standing)
    return found


def winner(rivals: Sequence[Standing]) -> Standing:
    """Of one concurrency: the baseline stays, unless others are clearly faster."""
    for verdict in ("faster", "baseline"):
        group = [rival for rival in rivals if rival.verdict == verdict]
        if group:
            return fastest(group)
    return fastest(rivals)


def fastest(rivals: Sequence[Standing]) -> Standing:
    return min(rivals, key=lambda rival: rival.seconds)


def by_concurrency(all_standings: Sequence[Standing]) -> dict[int, list[Standing]]:
    groups: dict[int, list[Standing]] = {}
    for standing in sorted(all_standings, key=lambda standing: standing.concurrency):
        groups.setdefault(standing.concurrency, []).append(standing)
    return groups


def nearest(all_standings: Sequence[Standing], concurrency: int) -> list[Standing]:
    """Those of the measured concurrency that is nearest by ratio: 4 is nearer to 8 than to 1."""

    def distance(rivals: list[Standing]) -> float:
        measured = at_once(rivals[0])
        return max(measured / concurrency, concurrency / measured)

    return min(by_concurrency(all_standings).values(), key=distance, default=[])


def at_once(standing: Standing) -> int:
    """Too few questions cannot keep a concurrency going."""
    return min(standing.concurrency, standing.questions)


def _speedup(before: list[float], after: list[float]) -> tuple[float, tuple[float, float]]:
    """The ratio of the means, and its interval. A bootstrap's is too narrow for so few pairs."""
    mean_before = float(np.mean(before))
    mean_after = max(float(np.mean(after)), 1e-9)
    speedup = mean_before / mean_after
    freedom = len(before) - 1
    if not freedom:
        return speedup, (speedup, speedup)
    # By the delta method, the ratio's logarithm varies as the mean of these differences does.
    differences = np.divide(before, mean_before) - np.divide(after, mean_after)
    error = float(differences.std(ddof=1)) / math.sqrt(len(before))
    t = min(value for least, value in _T_99.items() if least <= freedom)
    factor = math.exp(t * error)
    return speedup, (speedup / factor, speedup * factor)


def _verdict(questions: int, speedup: float, interval: tuple[float, float]) -> Verdict:
    low, high = interval
    if questions < FEWEST_QUESTIONS:
        return "too few questions"
    if speedup >= CLEAR_GAIN and low > 1:
        return "faster"
    if high < 1:
        return "slower"
    return "not clearly faster"
