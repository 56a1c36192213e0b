"""A calibrated threshold, as `tcrag calibrate` writes it and `agent.threshold` loads it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, FiniteFloat, TypeAdapter

from agent.monitors import MONITORS
from agent.monitors.grounded import WEIGHTS, risk
from configs.schema import AgentSettings
from inference.vllm.quantisation import change_of_quantisation
from tcrag_core.errors import TcragError, first_line
from tcrag_core.output.progress import warn
from tcrag_core.storage.atomic import write_json
from tcrag_core.storage.manifest import changed_keys

THRESHOLD_VERSION = 2  # Version 1 had no profile.
_NO_BEARING = {"threshold", "monitor", "sigma", "seed", "max_seconds", "tool_seconds"}
_NO_BEARING |= {"entailment_url"}


@dataclass(frozen=True)
class Threshold:
    model: str  # This is the fingerprint of its weights, and of how the server quantised them.
    model_name: str
    monitor: str
    sigma: Annotated[FiniteFloat, Field(gt=0)]
    weights: dict[str, FiniteFloat]  # Only `grounded` has weights.
    # The calibration runs halted below this value of the unfitted monitor. What would have come
    # after is unknown, so the agent gives up there.
    observed_sigma: FiniteFloat
    forms: list[str]
    settings: dict[str, Any]
    risk: float
    confidence: float
    questions: int
    coverage: float

    def value(self, unfitted: float, figures: Mapping[str, float]) -> float:
        return risk(figures, self.weights) if self.weights else unfitted

    def write(self, path: Path) -> None:
        write_json(path, {"format": "threshold", "version": THRESHOLD_VERSION, **asdict(self)})


def read_threshold(path: Path) -> Threshold:
    try:
        stored = json.loads(path.read_bytes())
        version = stored["version"]
        if version > THRESHOLD_VERSION:
            raise TcragError(f"{path} is a threshold of version {version}. Upgrade tcrag.")
        threshold = TypeAdapter(Threshold).validate_python(stored)
        threshold.settings.setdefault("profile", "small")  # All of version 1 were made with it.
        threshold.settings.setdefault("instructions", "")
        unknown_weights = threshold.weights.keys() - WEIGHTS.keys()
        if threshold.monitor not in MONITORS or unknown_weights:
            raise ValueError("its monitor is unknown")
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise TcragError(
            f"{path} is not a threshold ({first_line(error)}). `tcrag calibrate` writes one."
        ) from None
    return threshold


def behaviour(settings: AgentSettings) -> dict[str, Any]:
    """The settings that change which conclusions the agent reaches."""
    stored = settings.model_dump(mode="json", exclude=_NO_BEARING)
    return stored | {"profile": settings.profile or "small"}


def holds(threshold: Threshold | None, model: str, settings: AgentSettings, form: str) -> bool:
    """Whether `converged` has its stated error rate here. If not, a warning says why, once."""
    if threshold is None:
        if settings.monitor != "none":
            _warn_once("the threshold is uncalibrated, so `converged` has no known error rate")
        return False
    current = behaviour(settings)
    changed = changed_keys(
        threshold.settings, {key: current.get(key) for key in threshold.settings}
    )
    quantisation = change_of_quantisation(threshold.model, model)
    if quantisation:
        other = f"{quantisation}. Quantisation moves log-probabilities"
    elif threshold.model != model:
        other = f"another model, {threshold.model_name}"
    elif changed:
        other = f"another agent.{changed[0]}"
    elif form not in threshold.forms:
        other = f"answers of another form ({', '.join(threshold.forms)})"
    else:
        return True
    _warn_once(f"{settings.threshold} was made for {other}, so its error rate need not hold")
    return False


@cache
def _warn_once(message: str) -> None:
    warn(f"{message}. See `tcrag calibrate --help`.")
