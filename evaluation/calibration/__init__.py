"""Choose the threshold at which `converged` has a known error rate. Start at `run.py`."""

from evaluation.calibration.fitting import calibrate, read_traces, replay, require_fresh

__all__ = ["calibrate", "read_traces", "replay", "require_fresh"]
