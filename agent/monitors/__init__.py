"""State values (section 5.2.2). Lower is better, and a conclusion below σ halts the run.

Start at `monitor.py`, then `paper.py`. To add a monitor, put a file here whose `MONITORS` lists
it, and add its name to `MonitorName` in `configs/schema/agent.py`.
"""

import pkgutil
from importlib import import_module

from agent.monitors.monitor import Measure, Moment, Monitor
from agent.monitors.paper import cppl, uct
from agent.monitors.probabilities import entropy
from inference.engine import CANNOT_SCORE, Engine, abilities_of
from tcrag_core.errors import TcragError

__all__ = [
    "MONITORS",
    "Measure",
    "Moment",
    "Monitor",
    "cppl",
    "entropy",
    "monitor_obstacle",
    "require_monitor_support",
    "uct",
]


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


def monitor_obstacle(monitor: Monitor | str, engine: Engine) -> str:
    """Why the monitor cannot work with this engine. It is empty if it can."""
    if isinstance(monitor, str):
        monitor = MONITORS[monitor]
    abilities = abilities_of(engine)
    needs_scoring = isinstance(monitor, Measure) and monitor.needs_scoring
    needs_logprobs = isinstance(monitor, Measure) and monitor.needs_logprobs
    if needs_scoring and not abilities.scores:
        return f"The monitor {monitor.name} scores each answer apart. {CANNOT_SCORE}"
    if (needs_logprobs or monitor.top_k) and not abilities.logprobs:
        return f"The monitor {monitor.name} needs log-probabilities, and this server gives none."
    if monitor.top_k > abilities.alternatives:
        return (
            f"The monitor {monitor.name} needs the log-probabilities of {monitor.top_k} "
            f"alternatives at each token, and this server gives {abilities.alternatives}."
        )
    return ""


def require_monitor_support(monitor: Monitor | str, engine: Engine) -> None:
    obstacle = monitor_obstacle(monitor, engine)
    if obstacle:
        raise TcragError(
            f"{obstacle} Use agent.monitor=verified, or serve the model with `tcrag serve`."
        )
