"""From the folders of finished evaluations to a threshold file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluation.calibration.fitting import (
    CONFIDENCE,
    calibrate,
    read_traces,
    replay,
    require_fresh,
)
from tcrag_core.errors import TcragError

_FILE_NAME = "threshold.json"


@dataclass(frozen=True)
class Calibration:
    figures: dict[str, Any]
    file: Path | None  # None if no threshold keeps to the risk

    def require_threshold(self) -> None:
        if self.file:
            return
        figures = self.figures
        message = (
            f"No threshold reaches a risk of {figures['risk']:g} with {CONFIDENCE:.0%} confidence "
            f"on these {figures['tested_on']} questions, so no file was written. "
        )
        if figures["lowest_risk"]:
            message += f"The lowest that one reaches is {figures['lowest_risk']:g}. "
        raise TcragError(message + "More questions, or a better model, can lower that.")


def run_calibration(
    folders: Sequence[Path], *, method: str, risk: float, check: Sequence[Path], out: Path | None
) -> Calibration:
    """Choose a threshold on `folders`, try it on `check`, and write it to the file or folder `out`.

    By default the file goes into the first of `folders`.
    """
    traces = read_traces(folders, method)
    others = None
    if check:
        others = read_traces(check, method)
        require_fresh(others, traces)
    threshold, figures = calibrate(traces, risk)
    if threshold is None:
        return Calibration(figures, file=None)
    if others:
        figures["check"] = replay(others, threshold)
    file = out or folders[0] / _FILE_NAME
    if file.is_dir():
        file /= _FILE_NAME
    threshold.write(file)
    figures["file"] = str(file)
    return Calibration(figures, file)
