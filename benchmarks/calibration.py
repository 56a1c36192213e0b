"""Does a calibrated threshold keep to its risk? On simulated scores, whose truth is known."""

import argparse
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from evaluation.calibration.risk_control import choose_threshold

Values = NDArray[np.float64]
# The chance that an answer is wrong, given its state value, which is uniform from 0 to 1.
WORLDS: dict[str, Callable[[Values], Values]] = {
    "the value is the chance of error": lambda value: value,
    "a sharp monitor": lambda value: 1 / (1 + np.exp(-12 * (value - 0.5))),
    "a weak monitor": lambda value: 0.1 + 0.5 * value,
    "a useless monitor, just over the risk": lambda value: np.full_like(value, 0.31),
}


def trial_results(
    world: str, questions: int, risk: float, trials: int
) -> tuple[float, float, float]:
    """The share of trials in which the true risk held, their mean coverage, and the best one."""
    grid = np.linspace(0, 1, 10_001)[1:]
    random = np.random.default_rng(0)
    true_risk = WORLDS[world](grid).cumsum() / np.arange(1, len(grid) + 1)  # below each value
    held = []
    coverage = []
    for _ in range(trials):
        values = random.random(questions)
        right = random.random(questions) >= WORLDS[world](values)
        chosen = choose_threshold(
            [[pair] for pair in zip(values.tolist(), right.tolist(), strict=True)], risk
        )
        held.append(chosen is None or np.interp(chosen.sigma, grid, true_risk) <= risk)
        coverage.append(chosen.sigma if chosen else 0)
    return float(np.mean(held)), float(np.mean(coverage)), grid[true_risk <= risk].max(initial=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--risk", type=float, default=0.3)
    parser.add_argument("--trials", type=int, default=1000)
    args = parser.parse_args()
    print("| Scores | Questions | Risk held | Mean coverage | Best possible |")
    for world in WORLDS:
        for questions in (100, 500):
            figures = trial_results(world, questions, args.risk, args.trials)
            print(f"| {world} | {questions} |", *(f"{figure:.1%} |" for figure in figures))


if __name__ == "__main__":
    main()
