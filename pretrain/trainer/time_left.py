"""How long the rest of a training run will take, from its steps and checks so far."""


class TimeLeft:
    """Checks are counted apart from steps, since a short run can spend most of its time on them.

    The time for saving checkpoints is spread over the steps.
    """

    def __init__(self) -> None:
        self._steps = 0
        self._first_started = 0.0
        self._last_check_seconds = 0.0
        self._seconds_in_checks = 0.0  # This is what the checks took since the first step.

    def start_step(self, now: float) -> None:
        if not self._steps:
            self._first_started = now
        self._steps += 1

    def count_check(self, seconds: float) -> None:
        self._last_check_seconds = seconds
        if self._steps:
            self._seconds_in_checks += seconds

    def seconds(self, now: float, *, steps: int, checks: int) -> float:
        """Call this at the end of a step, with the steps and checks that are still to come."""
        in_steps = now - self._first_started - self._seconds_in_checks
        return steps * in_steps / self._steps + checks * self._last_check_seconds
