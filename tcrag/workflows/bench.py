"""`tcrag bench`: start a server for each kind of speculation, and measure it."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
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
from tcrag.workflows.distillation import traced_requests
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn
from tcrag_core.output.tables import Table
from tcrag_core.storage.atomic import write_json

_PROBES = 4
Questions = Sequence[Sequence[Request]]


def run_bench(
    recipe: Recipe,
    model: Path,
    traces: Sequence[str],
    modes: Sequence[str],
    concurrencies: Sequence[int],
    limit: int | None,
) -> dict[str, Any]:
    require_vllm(recipe.serve)
    deployments = _deployments(recipe, model, modes)
    probes, shares = _traffic(recipe, model, traces, concurrencies, limit)
    loads: list[Load] = []
    replies: dict[str, list[Generation]] = {}
    tolerance = 0.25 if recipe.hardware.gpus else 0.001  # bf16 rounds a logit near 30 to 0.25
    report: dict[str, Any] = {}
    for mode, deployment in deployments.items():
        say(f"\n{mode}", "bold")
        with serve(deployment, recipe.run_dir / "bench" / f"{mode}.log") as process:
            engine = VllmEngine(deployment.url, has_died=lambda: process.poll() is not None)
            measuring = _measure(engine, mode, probes, shares, recipe)
            replies[mode], measured = asyncio.run(measuring)
        loads += measured
        agreements = {name: agreement(replies["plain"], each) for name, each in replies.items()}
        trusted = [name for name, each in agreements.items() if each.logprob_gap <= tolerance]
        if mode not in trusted:
            warn(f"{mode} changes log-probabilities by {agreements[mode].logprob_gap:.3g}")
        report = {
            "temperature": recipe.agent.temperature,
            "speculative_tokens": deployment.settings.speculative_tokens,
            "layouts": {name: [d.tensor_parallel, d.replicas] for name, d in deployments.items()},
            "loads": list(map(asdict, loads)),
            "agreement": {name: asdict(each) for name, each in agreements.items()},
            "recommended": [
                {"concurrency": n, "mode": best, "setting": _setting(deployments[best])}
                for n, best in fastest(loads, trusted).items()
            ],
        }
        write_json(recipe.run_dir / "bench" / "report.json", report)
    return report


def bench_text(report: dict[str, Any]) -> str:
    plain = {
        r["concurrency"]: r["tokens_per_second"] for r in report["loads"] if r["mode"] == "plain"
    }
    rows = []
    for load in sorted(report["loads"], key=lambda load: load["concurrency"]):
        accepted = f"{load['accepted_length']:.2f}" if load["accepted_length"] else ""
        if interval := load["accepted_interval"]:
            accepted += f" ({interval[0]:.2f} to {interval[1]:.2f})"
        speed = load["tokens_per_second"]
        rows.append(
            [
                *(str(load[key]) for key in ("concurrency", "mode", "requests")),
                *(f"{speed:,.1f}", f"{speed / plain[load['concurrency']]:.2f}"),
                *(f"{seconds:.2f}" for seconds in load["latency_seconds"].values()),
                *(accepted, f"{load['prefix_cache_hits']:.0%}"),
            ]
        )
    header = ["At a time", "Mode", "Requests", "Tokens/s", "Against plain", "p50 s", "p95 s"]
    header += ["p99 s", "Accepted length", "Cache hits"]
    title = f"{report['speculative_tokens']} tokens drafted, temperature {report['temperature']:g}"
    lines = [Table(title, header, rows).markdown(), ""]
    if any(layout != [1, 1] for layout in report["layouts"].values()):
        layouts = (f"{mode} {gpus} x {n}" for mode, (gpus, n) in report["layouts"].items())
        lines.append(f"GPUs x replicas, as `tcrag serve` would use them: {', '.join(layouts)}.")
    lines += (
        f"{mode}: {each['identical']} of {each['replies']} greedy replies equal plain's, and "
        f"log-probabilities differ by at most {each['logprob_gap']:.1g}."
        for mode, each in report["agreement"].items()
        if mode != "plain"
    )
    lines += (
        f"At {each['concurrency']} at a time, use {each['mode']}: tcrag serve {each['setting']}"
        for each in report["recommended"]
    )
    return "\n".join(lines)


def _deployments(recipe: Recipe, model: Path, modes: Sequence[str]) -> dict[str, Deployment]:
    """All draft the same number of tokens. Plain comes first, since the rest are held to it."""
    drafts: dict[str, Path] = {}
    if {"stock", "distilled"} & set(modes) or (not modes and DRAFT.read(recipe.draft_dir)):
        drafts = {
            "stock": recipe.draft_dir / STOCK,
            "distilled": draft_for(model, recipe.draft_dir),
        }
    elif not modes:
        warn(f"there is no draft in {recipe.draft_dir}, so none is measured")
    tokens = lookahead(drafts.get("distilled"), recipe.serve.speculative_tokens or None)
    methods = {"plain": "none", "ngram": "ngram"} | dict.fromkeys(drafts, "draft")
    return {
        mode: private_deployment(
            recipe, model, drafts.get(mode), speculation=method, speculative_tokens=tokens
        )
        for mode, method in methods.items()
        if mode in ("plain", *(modes or methods))
    }


def _traffic(
    recipe: Recipe, model: Path, traces: Sequence[str], levels: Sequence[int], limit: int | None
) -> tuple[list[Request], dict[int, Questions]]:
    """Each concurrency gets questions of its own, or it would find them in the prefix cache."""
    if not traces and not (recipe.draft_dir / HELD_OUT).is_file():
        raise TcragError("There are no requests to replay. Run `make distill`, or give --traces.")
    held_out = recipe.draft_dir / HELD_OUT
    questions = by_question(
        traced_requests(traces, model, recipe) if traces else read_requests(held_out)
    )
    questions, levels = questions[:limit], list(dict.fromkeys(levels))
    probes = min(_PROBES, max(1, len(questions) // 8))
    if len(questions) < probes + len(levels):
        raise TcragError(
            f"{len(levels)} concurrencies need at least {len(levels) + 1} questions, and there are "
            f"{len(questions)}. Give more with --traces, or fewer with --concurrency."
        )
    shares: dict[int, Questions] = {
        level: questions[probes + n :: len(levels)] for n, level in enumerate(levels)
    }
    for level, share in shares.items():
        if len(share) < level:
            warn(f"{len(share)} questions are too few to keep {level} going at a time")
    return [question[0] for question in questions[:probes]], shares


async def _measure(
    engine: VllmEngine,
    mode: str,
    probes: list[Request],
    shares: dict[int, Questions],
    recipe: Recipe,
) -> tuple[list[Generation], list[Load]]:
    try:
        replies, temperature = await probe(engine, probes), recipe.agent.temperature
        return replies, [await replay(engine, mode, q, n, temperature) for n, q in shares.items()]
    finally:
        await engine.aclose()


def _setting(deployment: Deployment) -> str:
    """For `tcrag serve`."""
    words = [
        f"--draft {deployment.draft}"
        if deployment.draft
        else f"serve.speculation={deployment.settings.method}"
    ]
    if deployment.settings.method != "none":
        words.append(f"serve.speculative_tokens={deployment.settings.speculative_tokens}")
    return " ".join(words)
