"""Join the Ray cluster in RAY_ADDRESS, or start a local one."""

import os
import signal

from tcrag_core.errors import require_extra


def join_ray_cluster() -> None:
    """A local cluster dies with the thread that starts it, so call this in the main one."""
    require_extra("ray", "data.executor.kind=ray", "ray")
    import ray

    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(
        ignore_reinit_error=True,
        include_dashboard=False,
        logging_level="ERROR",
        runtime_env={"worker_process_setup_hook": f"{__name__}.set_up_worker"},
    )


def set_up_worker() -> None:
    """Let SIGTERM end the processes that a Ray worker forks, whatever they are waiting for.

    datatrove forks a pool for the tasks, and ends it with SIGTERM. Those processes would inherit
    Ray's handler. It is written in Python, so a process that waits for a lock can miss the signal,
    and the run would then hang with all its tasks done.
    """
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
