"""Run an evaluation in its folder: check what that holds, answer the rest, and report."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from agent.calibration.threshold import read_threshold
from configs import save_recipe
from evaluation import methods
from evaluation.answering import answer_missing
from evaluation.datasets.pool import carried_passages, pool_passages
from evaluation.job import Job, key_of
from evaluation.reporting.page import render_page
from evaluation.reporting.report import summarise
from evaluation.store import EVALUATION, StoredAnswer, StoredAnswers, finished_rows, read_rows
from evaluation.upgrading import predates_profiles, with_earlier_agent, with_earlier_reranker
from inference.engine import Engine
from inference.vllm.quantisation import change_of_quantisation
from knowledge.base import open_tools
from knowledge.store.catalog import KNOWLEDGE_BASE
from knowledge.tool import Tool
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import waiting, warn
from tcrag_core.storage.atomic import write_json, write_text
from tcrag_core.storage.manifest import changed_keys, digest, file_digest, sole_writer
from tcrag_core.text.given import user_path


def evaluate(job: Job, open_engine: Callable[[], Engine]) -> dict[str, Any]:
    """Write the report of `job`, after answering whatever its folder does not yet hold."""
    against = finished_rows(job.against) if job.against else {}
    with sole_writer(job.out):
        # 1. Claim the folder. The answers that it holds must come from the same inputs.
        earlier_manifest = EVALUATION.claim(job.out)
        done = read_rows(job.out)
        earlier = earlier_manifest.inputs if earlier_manifest and done else None
        is_old = earlier is not None and predates_profiles(earlier)
        if is_old:
            job = with_earlier_reranker(job)
        tools = open_tools(job.kb, job.recipe.knowledge) if job.kb else []
        engine = open_engine()
        inputs = _inputs(
            job, engine, leave_out=job.recipe.agent.newer_defaults if is_old else set()
        )
        if earlier:
            _require_same_inputs(job, earlier, inputs)
        manifest = EVALUATION.manifest(inputs, {"model": job.model_name}, complete=False)
        manifest.write(job.out)
        save_recipe(job.recipe, job.out)
        if is_old:
            job = with_earlier_agent(job)

        # 2. Without a knowledge base, make one from the passages that the questions carry.
        searches = any(name not in methods.NEED_NO_TOOL for name in job.methods)
        if searches and not job.kb:
            pool = pool_passages(job.every_question, job.out, job.recipe.knowledge)
            tools = open_tools(pool, job.recipe.knowledge)

        # 3. Answer.
        job = replace(job, methods=_runnable(job, engine, tools))
        asyncio.run(answer_missing(job, engine, tools, done))

        # 4. Report.
        rows = _rows_to_report(job, done)
        with waiting("computing the report's intervals"):
            report = _heading(job, engine) | summarise(rows, against)
        write_json(job.out / "report.json", report)
        write_text(job.out / "report.html", render_page(report, rows))
        replace(manifest, complete=True).write(job.out)
    return report


def _inputs(job: Job, engine: Engine, leave_out: set[str]) -> dict[str, Any]:
    """All that an answer depends on, beside its question and method."""
    settings = job.recipe.agent
    no_bearing = {"max_seconds", "tool_seconds", "entailment_url"}
    agent = settings.model_dump(mode="json", exclude=no_bearing | leave_out)
    if settings.threshold:
        path = user_path(settings.threshold)
        read_threshold(path)  # This refuses a file that is not a threshold.
        agent["threshold"] = file_digest(path)
    addresses = {"embedder_url", "reranker_url", "contact_email"}
    return {
        "model": engine.fingerprint,
        "knowledge base": _knowledge_digest(job),
        "knowledge": job.recipe.knowledge.model_dump(mode="json", exclude=addresses),
        "agent": agent,
        "noise": job.noise,
    }


def _knowledge_digest(job: Job) -> str:
    if job.kb:
        return digest(KNOWLEDGE_BASE.require(job.kb, "").results)
    return digest(sorted(carried_passages(job.every_question)))


def _require_same_inputs(job: Job, earlier: dict[str, Any], inputs: dict[str, Any]) -> None:
    changed = changed_keys(earlier, inputs)
    if not changed:
        return
    quantisation = change_of_quantisation(earlier["model"], inputs["model"])
    source = quantisation or f"another {', '.join(changed)}"
    raise TcragError(
        f"{job.out} holds answers from {source}. "
        f"Choose a new --out; --against {job.out} compares the two."
    )


def _runnable(job: Job, engine: Engine, tools: Sequence[Tool]) -> list[str]:
    """A method that cannot run is an error if it was named, and a warning if `all` brought it."""
    names = job.methods
    wanted = methods.METHODS if methods.ALL in names else dict.fromkeys(names)
    runnable = []
    for name in wanted:
        obstacle = methods.obstacle(name, engine, tools, job.recipe.agent)
        if not obstacle:
            runnable.append(name)
        elif name in names:
            raise TcragError(f"{obstacle}.")
        else:
            warn(f"left out: {obstacle}")
    return runnable


def _rows_to_report(job: Job, done: StoredAnswers) -> dict[str, list[StoredAnswer]]:
    """The answers of each method that has answered every question, in this run or earlier."""
    keys = dict.fromkeys(key_of(question) for question in job.questions)
    rows = {}
    for method in methods.METHODS:
        if all((method, key) in done for key in keys):
            rows[method] = [done[method, key] for key in keys]
    return rows


def _heading(job: Job, engine: Engine) -> dict[str, Any]:
    files = [
        {"file": benchmark.path.name, "dataset": benchmark.name, "broken": benchmark.broken}
        for benchmark in job.benchmarks
    ]
    return {
        "version": EVALUATION.version,
        "model": job.model_name,
        "fingerprint": engine.fingerprint,
        "files": files,
        "noise": job.noise,
        "settings": job.recipe.agent.model_dump(mode="json"),
    }
