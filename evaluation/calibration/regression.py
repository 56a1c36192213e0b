"""Fit the weights of the `grounded` monitor to labelled conclusions.

This is a logistic regression whose penalty pulls each weight towards the shipped one, each with a
strength of its own. scikit-learn's pulls all weights towards zero and takes no offset, so it cannot
fit this model. It would also bring scipy into the base install.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent import Event
from agent.monitors.grounded import WEIGHTS

_PRIOR_STRENGTH = 4.0  # for the weight of a figure with a variance of 1
_LEAST_PENALTY = 0.1  # The bias has no variance, so this is all that holds it.
_NEWTON_STEPS = 50
_HALVINGS = 20


class Labelled(NamedTuple):
    conclusion: Event
    right: bool


def fit(examples: Sequence[Labelled]) -> dict[str, float]:
    """The weights that best tell the right conclusions from the wrong, by Newton's method."""
    if not examples:
        return dict(WEIGHTS)
    features = np.array(
        [_features(conclusion) for conclusion, _ in examples]
    )  # [examples, weights]
    labels = np.array([right for _, right in examples], dtype=float)
    prior = np.array(list(WEIGHTS.values()))
    penalty = _PRIOR_STRENGTH * features.var(0) + _LEAST_PENALTY

    def loss(weights: NDArray[np.float64]) -> float:
        cross_entropy = np.logaddexp(0, features @ weights).sum() - labels @ features @ weights
        return float(cross_entropy + penalty @ (weights - prior) ** 2 / 2)

    weights = prior
    for _ in range(_NEWTON_STEPS):
        # 1. The chance that each is right. This form of the sigmoid cannot overflow.
        chances = np.exp(-np.logaddexp(0, -features @ weights))
        # 2. The Newton step.
        gradient = features.T @ (chances - labels) + penalty * (weights - prior)
        hessian = (features.T * chances * (1 - chances)) @ features + np.diag(penalty)
        step = np.linalg.solve(hessian, gradient)
        # 3. A whole step may overshoot, so take the best of it, its half, its quarter and so on.
        candidates = [weights - step / 2**halvings for halvings in range(_HALVINGS)]
        weights = min(candidates, key=loss)
    return dict(zip(WEIGHTS, weights.tolist(), strict=True))


def _features(conclusion: Event) -> list[float]:
    """The bias has no figure, and its feature is 1."""
    return [conclusion.figures.get(name, 1.0) for name in WEIGHTS]
