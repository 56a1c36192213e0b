"""`tcrag bench`: start a server for each kind of speculation, and measure it."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from configs import Recipe
from inference.engine import Generation
from inference.hosting import private_deployment
from inference.speculation.bench import Load, agreement, fastest, probe, replay
from inference.speculation.draft import DRAFT, HELD_OUT, STOCK, draft_for, lookahead
from inference.speculation.requests import Request, by_question, read_requests
from inference.vllm.client import VllmEngine
from inference.vllm.deployment import Deployment, require_vllm
from inference.vllm.server import serve
from pretrain.stage import exported_model
from tcrag.workflows.distillation import traced_requests
from tcrag_core.errors import TcragError
from tcrag_core.models import model_folder
from tcrag_core.output.progress import say, warn
from tcrag_core.output.tables import Table
from tcrag_core.storage.atomic import write_json

_MOST_PROBES = 4
_HEADER = [
    "At a time",
    "Mode",
    "Requests",
    "Tokens/s",
    "Against plain",
    "p50 s",
    "p95 s",
    "p99 s",
    "Accepted length",
    "Cache hits",
]
Questions = Sequence[Sequence[Request]]  # the requests of each question, in order


@dataclass(frozen=True)
class _Traffic:
    probes: list[Request]  # Their greedy replies show whether a mode changes the model's output.
    by_concurrency: dict[int, Questions]


def run_bench(
    recipe: Recipe,
    *,
    model_name: str | None,
    traces: Sequence[str],
    modes: Sequence[str],
    concurrencies: Sequence[int],
    limit: int | None,
) -> dict[str, Any]:
    """The report is written again after each mode, so a failure does not lose the earlier ones."""
    if model_name:
        model = model_folder(model_name)
    else:
        remedy = "Run `make pretrain DATA=PATH`, or name any model with --model."
        model = exported_model(recipe, remedy)
    if not concurrencies:
        concurrencies = [1, 8, 32] if recipe.hardware.gpus else [1, 4]
    require_vllm(recipe.serve)
    deployments = _deployments(recipe, model, modes)
    questions = _questions(recipe, model, traces)[:limit]
    traffic = _divide(questions, concurrencies)

    folder = recipe.run_dir / "bench"
    tolerance = 0.25 if recipe.hardware.gpus else 0.001  # bf16 rounds a logit near 30 to 0.25.
    loads: list[Load] = []
    replies: dict[str, list[Generation]] = {}
    agreements = {}
    trusted = []
    report: dict[str, Any] = {}
    for mode, deployment in deployments.items():
        # 1. Serve the mode, and measure it.
        say(f"\n{mode}", "bold")
        with serve(deployment, folder / f"{mode}.log") as process:
            engine = VllmEngine(deployment.url, has_died=lambda: process.poll() is not None)
            measuring = _measure(engine, mode, traffic, recipe.agent.temperature)
            replies[mode], new_loads = asyncio.run(measuring)
        loads += new_loads

        # 2. It may be recommended only if it leaves the model's output as it is.
        agreements[mode] = agreement(replies["plain"], replies[mode])
        gap = agreements[mode].logprob_gap
        if gap <= tolerance:
            trusted.append(mode)
        else:
            warn(f"{mode} changes log-probabilities by {gap:.3g}")

        # 3. Report on the modes so far.
        report = {
            "temperature": recipe.agent.temperature,
            "speculative_tokens": deployment.settings.speculative_tokens,
            "layouts": {
                name: [each.tensor_parallel, each.replicas] for name, each in deployments.items()
            },
            "loads": [asdict(load) for load in loads],
            "agreement": {name: asdict(each) for name, each in agreements.items()},
            "recommended": [
                {"concurrency": concurrency, "mode": best, "setting": _setting(deployments[best])}
                for concurrency, best in fastest(loads, trusted).items()
            ],
        }
        write_json(folder / "report.json", report)
    return report


def bench_text(report: dict[str, Any]) -> str:
    lines = [_load_table(report).markdown(), ""]
    layouts = report["layouts"]
    if any(layout != [1, 1] for layout in layouts.values()):
        listed = [f"{mode} {gpus} x {replicas}" for mode, (gpus, replicas) in layouts.items()]
        lines.append(f"GPUs x replicas, as `tcrag serve` would use them: {', '.join(listed)}.")
    for mode, agreed in report["agreement"].items():
        if mode != "plain":
            lines.append(
                f"{mode}: {agreed['identical']} of {agreed['replies']} greedy replies equal "
                f"plain's, and log-probabilities differ by at most {agreed['logprob_gap']:.1g}."
            )
    for best in report["recommended"]:
        lines.append(
            f"At {best['concurrency']} at a time, use {best['mode']}: tcrag serve {best['setting']}"
        )
    return "\n".join(lines)


def _load_table(report: dict[str, Any]) -> Table:
    plain_speeds = {}
    for load in report["loads"]:
        if load["mode"] == "plain":
            plain_speeds[load["concurrency"]] = load["tokens_per_second"]
    loads = sorted(report["loads"], key=lambda load: load["concurrency"])
    rows = [_load_row(load, plain_speeds[load["concurrency"]]) for load in loads]
    title = f"{report['speculative_tokens']} tokens drafted, temperature {report['temperature']:g}"
    return Table(title, _HEADER, rows)


def _load_row(load: dict[str, Any], plain_speed: float) -> list[str]:
    speed = load["tokens_per_second"]
    latencies = [f"{seconds:.2f}" for seconds in load["latency_seconds"].values()]
    accepted = f"{load['accepted_length']:.2f}" if load["accepted_length"] else ""
    if load["accepted_interval"]:
        low, high = load["accepted_interval"]
        accepted += f" ({low:.2f} to {high:.2f})"
    return [
        str(load["concurrency"]),
        load["mode"],
        str(load["requests"]),
        f"{speed:,.1f}",
        f"{speed / plain_speed:.2f}",
        *latencies,
        accepted,
        f"{load['prefix_cache_hits']:.0%}",
    ]


def _deployments(recipe: Recipe, model: Path, modes: Sequence[str]) -> dict[str, Deployment]:
    """All draft the same number of tokens. Plain comes first, since the rest are compared to it."""
    drafts = _drafts(recipe, model, modes)
    tokens = lookahead(drafts.get("distilled"), recipe.serve.speculative_tokens or None)
    speculations = {"plain": "none", "ngram": "ngram"} | dict.fromkeys(drafts, "draft")
    deployments = {}
    for mode, speculation in speculations.items():
        is_wanted = mode == "plain" or mode in modes or not modes
        if is_wanted:
            deployments[mode] = private_deployment(
                recipe, model, drafts.get(mode), speculation=speculation, speculative_tokens=tokens
            )
    return deployments


def _drafts(recipe: Recipe, model: Path, modes: Sequence[str]) -> dict[str, Path]:
    """The folder of each mode's draft. With no `modes`, they are measured if they exist."""
    if modes and "stock" not in modes and "distilled" not in modes:
        return {}
    if not modes and not DRAFT.read(recipe.draft_dir):
        warn(f"there is no draft in {recipe.draft_dir}, so none is measured")
        return {}
    return {"stock": recipe.draft_dir / STOCK, "distilled": draft_for(model, recipe.draft_dir)}


def _questions(recipe: Recipe, model: Path, traces: Sequence[str]) -> Questions:
    if traces:
        return by_question(traced_requests(traces, model, recipe))
    held_out = recipe.draft_dir / HELD_OUT
    if not held_out.is_file():
        raise TcragError("There are no requests to replay. Run `make distill`, or give --traces.")
    return by_question(read_requests(held_out))


def _divide(questions: Questions, concurrencies: Sequence[int]) -> _Traffic:
    """Each concurrency gets questions of its own, or it would find them in the prefix cache."""
    concurrencies = list(dict.fromkeys(concurrencies))
    share_count = len(concurrencies)
    probe_count = min(_MOST_PROBES, max(1, len(questions) // 8))
    if len(questions) < probe_count + share_count:
        raise TcragError(
            f"{share_count} concurrencies need at least {share_count + 1} questions, and there are "
            f"{len(questions)}. Give more with --traces, or fewer with --concurrency."
        )
    probes = [requests[0] for requests in questions[:probe_count]]
    rest = questions[probe_count:]
    by_concurrency = {}
    for index, concurrency in enumerate(concurrencies):
        share = rest[index::share_count]
        if len(share) < concurrency:
            warn(f"{len(share)} questions are too few to keep {concurrency} going at a time")
        by_concurrency[concurrency] = share
    return _Traffic(probes, by_concurrency)


async def _measure(
    engine: VllmEngine, mode: str, traffic: _Traffic, temperature: float
) -> tuple[list[Generation], list[Load]]:
    """The replies to the probes, and the figures at each concurrency."""
    try:
        replies = await probe(engine, traffic.probes)
        loads = []
        for concurrency, questions in traffic.by_concurrency.items():
            loads.append(await replay(engine, mode, questions, concurrency, temperature))
        return replies, loads
    finally:
        await engine.aclose()


def _setting(deployment: Deployment) -> str:
    """The arguments that make `tcrag serve` speculate as this deployment does."""
    settings = deployment.settings
    if deployment.draft:
        words = [f"--draft {deployment.draft}"]
    else:
        words = [f"serve.speculation={settings.method}"]
    if settings.method != "none":
        words.append(f"serve.speculative_tokens={settings.speculative_tokens}")
    return " ".join(words)
