"""Show the workers' metrics in the terminal, as they are written."""

from collections.abc import Callable
from pathlib import Path

from pretrain.trainer.runs import Record, held_out, read_metrics, read_notices
from tcrag_core.output.progress import duration, say, warn

Judge = Callable[[Record, Record], list[str]]  # (the first check, a later one) -> what got worse
_LONG_WAIT = 0.2  # of a step
_WAITS = {
    "data_wait_seconds": ("their rows", "Put run_dir on a faster disk."),
    "host_wait_seconds": ("the host", "Free its cores, raise micro_batch_size, or run make tune."),
}


class Relay:
    def __init__(self, folder: Path, judge: Judge, gpu: bool) -> None:
        self._folder, self._judge, self._gpu = folder, judge, gpu
        self._seen = read_metrics(folder)
        self._notices_seen = len(read_notices(folder))
        self._warned_of: set[str] = set()

    def show_new(self) -> None:
        self._show_records()
        for notice in read_notices(self._folder)[self._notices_seen :]:
            self._notices_seen += 1
            warn(notice)

    def _show_records(self) -> None:
        records = read_metrics(self._folder)  # the workers first cut it back to the checkpoint
        pairs = enumerate(zip(self._seen, records, strict=False))
        same = next((n for n, (old, new) in pairs if old != new), len(self._seen))
        self._seen = records
        for record in records[same:]:
            say(_describe(record))
            missing = [name for name, active in record.get("tuning", {}).items() if not active]
            if missing and self._gpu:
                warn(
                    f"TRAINING WILL BE SLOWER, AND TAKE MORE MEMORY THAN PLANNED, WITHOUT: "
                    f"{', '.join(missing)}. They need bf16, an A100 or later, and the `gpu` extra."
                )
            for regression in (
                self._judge(held_out(records)[0], record) if held_out([record]) else ()
            ):
                warn(f"at step {record['step']} the gate fails: {regression}")
            self._warn_of_waits(record)

    def _warn_of_waits(self, record: Record) -> None:
        """Once for each. The first step also waits for rows that no step before it could load."""
        if not self._gpu or record["step"] < 3:
            return
        for key, (cause, remedy) in _WAITS.items():
            share = (record.get(key) or 0) / record.get("seconds", 1)
            if share > _LONG_WAIT and key not in self._warned_of:
                self._warned_of.add(key)
                warn(f"the GPUs waited for {cause} during {share:.0%} of that step. {remedy}")


def _describe(record: Record) -> str:
    def listed(prefix: str) -> str:
        parts = [f"{k[len(prefix) :]} {v:.3f}" for k, v in record.items() if k.startswith(prefix)]
        return f" ({', '.join(parts)})" if parts else ""

    if tuning := record.get("tuning"):
        active = ", ".join(name for name in tuning if tuning[name])
        return f"a mock batch passed in {record['memory_gib']:.1f} GiB, with {active}"
    if "validation_loss" in record:
        parts = [f"held-out loss {record['validation_loss']:.3f}{listed('validation_loss/')}"]
        forms = {"general_loss": "general loss {:.3f}", "replies_ended": "{:.0%} of replies end"}
    else:
        parts = [f"loss {record['loss']:.3f}{listed('loss/')}"]
        forms = {
            "gradient_norm": "gradient norm {:.2f}",
            "tokens_per_second": "{:,.0f} tokens/s",
            "mfu": "MFU {:.0%}",
            "memory_gib": "{:.1f} GiB",
            "data_wait_seconds": "waited {:.1f} s for data",
            "host_wait_seconds": "{:.1f} s for the host",
        }
    parts += (form.format(record[k]) for k, form in forms.items() if record.get(k) is not None)
    if "seconds_left" in record:
        parts.append(f"{duration(record['seconds_left'])} left")
    return f"step {record['step']}/{record['steps']}: {', '.join(parts)}"
