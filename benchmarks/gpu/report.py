"""One job's figures as report.json holds them, and the table of all jobs."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import mean, median

from benchmarks.gpu.fitting import planned, stock_bytes
from benchmarks.gpu.outcomes import Outcome
from benchmarks.gpu.workload import WARM_UP, Job
from pretrain.planning.memory import GIB
from tcrag_core.output.tables import Table
from tcrag_core.system.hardware import peak_flops

_TITLE = "Our training steps beside a stock Trainer's, on the same weights and text"
_HEADER = ["Job", "Contestant", "Layers", "Recomputed", "Micro-batch", "Tokens/s", "Ratio"]
_HEADER += ["Loss gap", "MFU", "Peak GiB", "Estimated GiB", "Estimate's error", "Failure"]


@dataclass(frozen=True)
class Comparison:
    """A figure is None if a contestant that it needs has failed. With no GPU a peak is 0."""

    job: str
    layers: int
    recomputed_layers: int
    micro_batch: str
    stock_micro_batch: str
    tuning: dict[str, bool]
    loss_gap: float | None  # the largest of any step, relative to the stock loss
    tokens_per_second: float | None
    stock_tokens_per_second: float | None
    mfu: float | None
    peak_gib: float | None
    planned_gib: float
    stock_peak_gib: float | None
    stock_estimated_gib: float
    failure: str | None
    stock_failure: str | None


def compare(job: Job, ours: Outcome, stock: Outcome) -> Comparison:
    our_unit = "tree" if job.distils else "packed row"
    stock_unit = "sequence" if job.distils else "packed row"
    return Comparison(
        job=job.name,
        layers=job.layers,
        recomputed_layers=job.recomputed,
        micro_batch=_counted(job.settings.micro_batch_size, our_unit),
        stock_micro_batch=_counted(job.stock_micro_batch, stock_unit),
        tuning=ours.figures.get("tuning", {}),
        loss_gap=_loss_gap(ours, stock),
        tokens_per_second=_speed(job, ours),
        stock_tokens_per_second=_speed(job, stock),
        mfu=_mfu(ours),
        peak_gib=_peak_gib(ours),
        planned_gib=planned(job).tensors / GIB,
        stock_peak_gib=_peak_gib(stock),
        stock_estimated_gib=stock_bytes(job) / GIB,
        failure=_failure(ours),
        stock_failure=_failure(stock),
    )


def table(comparisons: list[Comparison]) -> Table:
    """A row for each contestant of each job."""
    rows = []
    for each in comparisons:
        layers = [str(each.layers), str(each.recomputed_layers)]
        ratio = None
        if each.tokens_per_second and each.stock_tokens_per_second:
            ratio = each.tokens_per_second / each.stock_tokens_per_second
        ours = [each.job, "ours", *layers, each.micro_batch, _cell(each.tokens_per_second, ",.0f")]
        ours += [_cell(ratio, ".2f"), _cell(each.loss_gap, ".1e"), _cell(each.mfu, ".0%")]
        ours += _memory_cells(each.peak_gib, each.planned_gib)
        rows.append([*ours, each.failure or ""])
        stock = [each.job, "stock", *layers, each.stock_micro_batch]
        stock += [_cell(each.stock_tokens_per_second, ",.0f"), "", "", ""]
        stock += _memory_cells(each.stock_peak_gib, each.stock_estimated_gib)
        rows.append([*stock, each.stock_failure or ""])
    return Table(_TITLE, _HEADER, rows)


def _counted(count: int, unit: str) -> str:
    return f"1 {unit}" if count == 1 else f"{count} {unit}s"


def _loss_gap(ours: Outcome, stock: Outcome) -> float | None:
    if ours.cause or stock.cause:
        return None
    pairs = zip(ours.figures["losses"], stock.figures["losses"], strict=True)
    return float(max(abs(our_loss - stock_loss) / stock_loss for our_loss, stock_loss in pairs))


def _step_seconds(outcome: Outcome) -> float:
    """The median, since Triton may compile another variant of a kernel in any step."""
    times: list[float] = outcome.figures["times"][WARM_UP:]
    return median(end - start for start, end in pairwise(times))


def _speed(job: Job, outcome: Outcome) -> float | None:
    if outcome.cause:
        return None
    return job.step_tokens() / _step_seconds(outcome)


def _mfu(ours: Outcome) -> float | None:
    peak = peak_flops(ours.figures.get("card", ""))
    if peak is None:
        return None
    flops: list[float] = ours.figures["flops"][WARM_UP:]
    return mean(flops) / _step_seconds(ours) / peak


def _peak_gib(outcome: Outcome) -> float | None:
    if outcome.cause:
        return None
    return float(outcome.figures.get("peak_bytes", 0) / GIB)


def _failure(outcome: Outcome) -> str | None:
    if outcome.cause:
        return f"{outcome.cause}; see {outcome.log}"
    return None


def _cell(figure: float | None, form: str) -> str:
    return "" if figure is None else format(figure, form)


def _memory_cells(peak: float | None, estimate: float) -> list[str]:
    if peak is None:
        return ["", f"{estimate:.1f}", ""]
    if peak == 0:
        return ["", "", ""]
    return [f"{peak:.1f}", f"{estimate:.1f}", f"{estimate / peak - 1:+.0%}"]
