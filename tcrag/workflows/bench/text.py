"""The report of `tcrag bench`, for a terminal."""

from typing import Any

from tcrag_core.output.tables import Table

Report = dict[str, Any]
_HEADER = [
    "At a time",
    "Mode",
    "Drafted",
    "Answers",
    "s/answer",
    "p95",
    "At equal length",
    "Speed-up",
    "Tokens/s",
    "Request p50, p95, p99 s",
    "Accepted length",
    "Cache hits",
    "Result",
]
_CAUSE_CHARACTERS = 100  # in the table; the whole cause follows it
_WHAT_IS_TIMED = (
    "An answer's seconds are those of its requests to the model. Searches, reranking and other "
    "models are not in them.\nThe speed-up is over {baseline}, with every reply counted at the "
    "length that it had there. Its interval is 99%, paired by question; the others are 95%."
)


def bench_text(report: Report) -> str:
    parts = [
        [_load_table(report).markdown()],
        _notes(report),
        _agreement(report),
        _drafts(report["drafts"]),
        _quantisation(report["quantisation"]),
        _winners(report),
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _load_table(report: Report) -> Table:
    loads = sorted(report["loads"], key=lambda load: load["concurrency"])
    rows = [_load_row(load, report) for load in loads]
    for name, failure in report["failures"].items():
        cause = " ".join(failure.split())
        if len(cause) > _CAUSE_CHARACTERS:
            cause = f"{cause[:_CAUSE_CHARACTERS]}..."
        start = ["", name, str(report["setups"][name]["tokens"] or "")]
        rows.append([*start, *[""] * (len(_HEADER) - len(start) - 1), cause])
    return Table(f"Temperature {report['temperature']:g}", _HEADER, rows)


def _load_row(load: dict[str, Any], report: Report) -> list[str]:
    name = load["mode"]
    accepted = f"{load['accepted_length']:.2f}" if load["accepted_length"] else ""
    if load["accepted_interval"]:
        accepted += f" {_between(load['accepted_interval'], '.2f')}"
    speedup = f"{load['speedup']:.2f}"
    if load["verdict"] not in ("baseline", "too few questions"):
        speedup += f" {_between(load['speedup_interval'], '.2f')}"
    result = "cannot win" if name in report["cannot_win"] else load["verdict"]
    for best in report["recommended"]:
        if best["is_decided"] and (best["name"], best["concurrency"]) == (
            name,
            load["concurrency"],
        ):
            result += ", wins"
    return [
        str(load["concurrency"]),
        name,
        str(report["setups"][name]["tokens"] or ""),
        str(len(load["answers"])),
        f"{load['answer_seconds']['mean']:.2f}",
        f"{load['answer_seconds']['p95']:.2f}",
        f"{load['seconds_at_equal_length']:.2f}",
        speedup,
        f"{load['tokens_per_second']:,.1f}",
        ", ".join(f"{seconds:.2f}" for seconds in load["latency_seconds"].values()),
        accepted,
        f"{load['prefix_cache_hits']:.0%}",
        result,
    ]


def _notes(report: Report) -> list[str]:
    lines = []
    if report["loads"]:
        baseline = report["baseline"] or report["loads"][0]["mode"]
        lines.append(_WHAT_IS_TIMED.format(baseline=baseline))
    layouts = report["layouts"]
    if any(layout != [1, 1] for layout in layouts.values()):
        listed = [f"{name} {gpus} x {replicas}" for name, (gpus, replicas) in layouts.items()]
        lines.append(f"GPUs x replicas: {', '.join(listed)}.")
    lines += [f"{name} {failure}" for name, failure in report["failures"].items()]
    lines += [f"{name} cannot win: {reason}." for name, reason in report["cannot_win"].items()]
    return lines


def _agreement(report: Report) -> list[str]:
    rows = []
    for name, found in report["agreement"].items():
        if name != report["baseline"]:
            row = [
                name,
                f"{found['identical']} of {found['replies']}",
                str(found["parted_at_a_tie"]),
                f"{found['logprob_gap']:.2g}",
                f"{100 * found['cppl_gap']:.2g}%",
                f"{found['uct_gap']:.2g}",
                "yes" if found["agrees"] else "NO",
            ]
            rows.append(row)
    if not rows:
        return []
    limit = report["tolerance"]
    rows.append(["tolerance", "", "", f"{limit['logprob']:g}", f"{limit['cppl']:.2%}"])
    rows[-1] += [f"{limit['uct']:g}", ""]
    header = ["Mode", "Same text", "Parted at a tie", "Log-probability", "cppl", "uct", "Agrees"]
    title = f"Greedy replies, and the largest gaps, against {report['baseline']}"
    return [Table(title, header, rows).markdown()]


def _drafts(comparison: dict[str, Any] | None) -> list[str]:
    if not comparison:
        return []
    rows = []
    kinds = {"rejected": "Rejected, of those judged", "discarded": "Thrown away, of all drafted"}
    for kind, label in kinds.items():
        saving = comparison[kind]
        fewer = f"{saving['fewer']:.1%} {_between(saving['interval'], '.1%')}"
        rows.append([label, f"{saving['stock']:.1%}", f"{saving['distilled']:.1%}", fewer])
    title = f"The two drafts on {comparison['questions']} questions, by vLLM's counters"
    return [Table(title, ["Tokens", "Stock", "Distilled", "Fewer"], rows).markdown()]


def _quantisation(drift: dict[str, Any] | None) -> list[str]:
    if not drift:
        return []
    if "not_measured" in drift:
        cause = drift["not_measured"].splitlines()[0]
        return [f"The effect of {drift['label']} on the log-probabilities is unknown: {cause}"]
    rows = [
        ["A token's log-probability", *(f"{gap:.2g}" for gap in drift["logprob"].values())],
        ["A reply's cppl", *(f"{100 * gap:.2g}%" for gap in drift["cppl"].values())],
        ["A reply's uct", *(f"{gap:.2g}" for gap in drift["uct"].values())],
    ]
    title = (
        f"With {drift['label']}, against the unquantised server, on {drift['tokens']:,} tokens of "
        f"{drift['replies']} replies"
    )
    lines = [
        Table(title, ["Moves by", "Mean", "p99", "Largest"], rows).markdown(),
        "",
        f"The likeliest token changes at {drift['changed_top_tokens']:.1%} "
        f"{_between(drift['changed_interval'], '.1%')} of the places.",
    ]
    if drift["stored_quantised"]:
        lines.append("The model's files are quantised already, and that effect is not in these.")
    return lines


def _winners(report: Report) -> list[str]:
    lines = []
    for best in report["recommended"]:
        load = f"At {best['concurrency']} at a time"
        if best["is_decided"]:
            lines.append(f"{load}, use {best['name']}: tcrag serve {best['setting']}".strip())
        else:
            lines.append(f"{load}, there were too few questions to name a winner.")
    lines.append(report["serve"] or "Nothing was decided, so `make serve` stays as it was.")
    return lines


def _between(interval: tuple[float, float], style: str) -> str:
    low, high = interval
    return f"({low:{style}} to {high:{style}})"
