"""Show the workers' metrics in the terminal, as they are written."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pretrain.trainer.runs import Record, held_out, is_check, read_metrics, read_notices
from tcrag_core.output.progress import Wait, detail, duration, say, warn

Judge = Callable[[Record, Record], list[str]]  # (the first check, a later one) -> what got worse


class _Wait(NamedTuple):
    key: str  # in a step's record
    cause: str
    remedy: str


_LONG_WAIT = 0.2  # of a step
_LONG_CHECK = 0.03  # of the time from one check to the next
_WAITS = (
    _Wait("data_wait_seconds", "their rows", "Put run_dir on a faster disk."),
    _Wait(
        "host_wait_seconds", "the host", "Free its cores, raise micro_batch_size, or run make tune."
    ),
)
# How each figure is shown after the loss, in a check and in a training step.
_CHECK_FORMS = {
    "general_loss": "general loss {:.3f}",
    "replies_ended": "{:.0%} of replies end",
    "exam_accuracy": "exam {:.1%}",
    "protocol": "protocol {:.0%}",
    "protocol_legal": "legal {:.0%}",
    "protocol_search": "search {:.0%}",
    "protocol_citation": "citation {:.0%}",
    "protocol_stop": "stop {:.0%}",
    "check_seconds": "checked in {:.0f} s",
}
_STEP_FORMS = {
    "gradient_norm": "gradient norm {:.2f}",
    "tokens_per_second": "{:,.0f} tokens/s",
    "mfu": "MFU {:.0%}",
    "memory_gib": "{:.1f} GiB",
    "data_wait_seconds": "waited {:.1f} s for data",
    "host_wait_seconds": "{:.1f} s for the host",
}


class Relay:
    def __init__(self, folder: Path, judge: Judge, gpu: bool) -> None:
        self._folder = folder
        self._judge = judge
        self._gpu = gpu
        self._seen = read_metrics(folder)
        self._notices_seen = len(read_notices(folder))
        self._warned_of: set[str] = set()
        self._has_news = False

    def show_new(self) -> None:
        self._show_records()
        for notice in read_notices(self._folder)[self._notices_seen :]:
            self._notices_seen += 1
            warn(notice)

    def name_the_wait(self, wait: Wait, checkpoint_steps: int) -> None:
        """Tell from the newest record what the workers are doing now."""
        if not self._has_news:
            return
        self._has_news = False
        what, usual_seconds = _next_work(self._seen, checkpoint_steps)
        wait.begin(what, lambda seconds: usual_seconds - seconds)

    def _show_records(self) -> None:
        records = read_metrics(self._folder)
        first_new = self._first_new(records)
        self._seen = records
        for record in records[first_new:]:
            self._has_news = True
            show = detail if "tuning" in record else say
            show(_describe(record))
            if is_check(record):
                base = held_out(records)[0]
                for regression in self._judge(base, record):
                    warn(f"at step {record['step']} the gate fails: {regression}")
            if self._gpu:
                _warn_of_missing_tuning(record)
                self._warn_of_waits(record)
                self._warn_of_long_check(record, records)

    def _first_new(self, records: list[Record]) -> int:
        """Workers that resume cut the file back to their checkpoint, so it does not only grow."""
        for index, (seen, record) in enumerate(zip(self._seen, records, strict=False)):
            # They may also add to the first check, which leaves the later records as they were.
            if seen != record and not record.get("asked_again"):
                return index
        return len(self._seen)

    def _warn_of_waits(self, record: Record) -> None:
        """Warn once of each kind of wait."""
        if record["step"] < 3:  # The first step waits for rows that no step before it could load.
            return
        for wait in _WAITS:
            waited = record.get(wait.key) or 0
            share = waited / record.get("seconds", 1)
            if share > _LONG_WAIT and wait.key not in self._warned_of:
                self._warned_of.add(wait.key)
                warn(
                    f"the GPUs waited for {wait.cause} during {share:.0%} of that step. "
                    f"{wait.remedy}"
                )

    def _warn_of_long_check(self, record: Record, records: list[Record]) -> None:
        """Warn once. The last check is passed over, since it may follow only a few steps."""
        step = record["step"]
        is_between_steps = "check_seconds" in record and 0 < step < record["steps"]
        if not is_between_steps or "check_seconds" in self._warned_of:
            return
        checked = max(check["step"] for check in held_out(records) if check["step"] < step)
        steps = [each for each in records if checked < each["step"] <= step]
        seconds = sum(each.get("seconds", 0) for each in steps) + record["check_seconds"]
        share = record["check_seconds"] / seconds
        if share > _LONG_CHECK:
            self._warned_of.add("check_seconds")
            warn(
                f"that check took {share:.1%} of the time since the one before, which is over "
                f"{_LONG_CHECK:.0%}. Raise checkpoint_steps, or lower max_validation_tokens or "
                "the gate's reply_tokens or exam_questions."
            )


def _next_work(records: list[Record], checkpoint_steps: int) -> tuple[str, float]:
    """What follows the last record in `loop.train`, and how long it took before, or else 0."""
    last = records[-1]
    step = last["step"]
    checks = held_out(records)
    if not checks:
        return "measuring the model before training", 0
    if is_check(last) and step > 0:
        then = f", and taking step {step + 1}" if step < last["steps"] else ""
        return f"saving the checkpoint of step {step}{then}", 0
    is_due = step == last["steps"] or step % checkpoint_steps == 0
    if is_due and "loss" in last:
        return f"measuring the model after step {step}", checks[-1].get("check_seconds", 0)
    return f"step {step + 1}/{last['steps']}", last.get("seconds", 0)


def _warn_of_missing_tuning(record: Record) -> None:
    missing = [name for name, active in record.get("tuning", {}).items() if not active]
    if missing:
        warn(
            f"TRAINING WILL BE SLOWER, AND TAKE MORE MEMORY THAN PLANNED, WITHOUT: "
            f"{', '.join(missing)}. They need bf16, an A100 or later, and the `gpu` extra."
        )


def _describe(record: Record) -> str:
    tuning = record.get("tuning")
    if tuning:
        active = ", ".join(name for name in tuning if tuning[name])
        return f"a mock batch passed in {record['memory_gib']:.1f} GiB, with {active}"
    if is_check(record):
        parts = [f"held-out loss {_loss_by_source(record, 'validation_loss')}"]
        forms = _CHECK_FORMS
    else:
        parts = [f"loss {_loss_by_source(record, 'loss')}"]
        forms = _STEP_FORMS
    for key, form in forms.items():
        if record.get(key) is not None:
            parts.append(form.format(record[key]))
    if "seconds_left" in record:
        parts.append(f"{duration(record['seconds_left'])} left")
    return f"step {record['step']}/{record['steps']}: {', '.join(parts)}"


def _loss_by_source(record: Record, name: str) -> str:
    """For example "2.310 (clinic 2.104, general 2.750)", or "2.310" if there is one source."""
    prefix = f"{name}/"
    sources = []
    for key, loss in record.items():
        if key.startswith(prefix):
            sources.append(f"{key.removeprefix(prefix)} {loss:.3f}")
    mean = f"{record[name]:.3f}"
    return f"{mean} ({', '.join(sources)})" if sources else mean
