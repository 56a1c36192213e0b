"""State values (section 5.2.2). Lower is better, and a conclusion below σ halts the run.

Start at `monitor.py`, then `paper.py`. To add a monitor, put a file here whose `MONITORS` lists
it, and add its name to `MonitorName` in `configs/schema.py`.
"""

import pkgutil
from importlib import import_module

from agent.monitors.monitor import Measure, Moment, Monitor
from agent.monitors.paper import cppl, uct
from agent.monitors.probabilities import entropy

__all__ = ["MONITORS", "Measure", "Moment", "Monitor", "cppl", "entropy", "uct"]


def _monitors_in_this_folder() -> dict[str, Monitor]:
    monitors = {}
    for file in pkgutil.iter_modules(__path__):
        module = import_module(f"{__name__}.{file.name}")
        listed = getattr(module, "MONITORS", ())
        if isinstance(listed, Monitor):
            raise TypeError(f"MONITORS in {module.__file__} must be a tuple. Is a comma missing?")
        for monitor in listed:
            if monitor.name in monitors:
                raise ValueError(f"Two monitors are named {monitor.name}, one in {module.__file__}")
            monitors[monitor.name] = monitor
    return monitors


MONITORS = _monitors_in_this_folder()
