"""Run an evaluation in its folder: check what that holds, answer the rest, and report."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from agent.calibration.threshold import read_threshold
from configs import save_recipe
from evaluation import methods
from evaluation.answering import answer_missing
from evaluation.datasets.pool import pool_passages
from evaluation.job import Job, key_of
from evaluation.reporting.page import render_page
from evaluation.reporting.report import summarise
from evaluation.store import EVALUATION, finished_rows, read_rows
from inference.engine import Engine
from knowledge.base import open_tools
from knowledge.store.catalog import KNOWLEDGE_BASE
from knowledge.tool import Tool
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn
from tcrag_core.storage.atomic import write_json, write_text
from tcrag_core.storage.manifest import changed_keys, digest, file_digest, sole_writer
from tcrag_core.text.given import user_path


def evaluate(job: Job, open_engine: Callable[[], Engine]) -> dict[str, Any]:
    """Write the report of `job`, after answering whatever its folder does not yet hold."""
    earlier_rows = finished_rows(job.against) if job.against else {}
    with sole_writer(job.out):
        earlier = EVALUATION.claim(job.out)
        done = read_rows(job.out)
        tools = open_tools(job.kb, job.recipe.knowledge) if job.kb else []
        engine = open_engine()
        manifest = EVALUATION.manifest(
            _inputs(job, engine), {"model": job.model_name}, complete=False
        )
        if earlier and done and (changed := changed_keys(earlier.inputs, manifest.inputs)):
            raise TcragError(
                f"{job.out} holds answers from another {', '.join(changed)}. "
                f"Choose a new --out; --against {job.out} compares the two."
            )
        manifest.write(job.out)
        save_recipe(job.recipe, job.out)
        if not job.kb and set(job.methods) - set(methods.NEED_NO_TOOL):
            pooled = pool_passages(job.every_question, job.out, job.recipe.knowledge)
            tools = open_tools(pooled, job.recipe.knowledge)
        job = replace(job, methods=_runnable(job.methods, engine, tools))
        asyncio.run(answer_missing(job, engine, tools, done))
        keys = list(dict.fromkeys(map(key_of, job.questions)))
        # A method of an earlier command stays in the report, if it has answered these questions.
        names = [name for name in methods.METHODS if all((name, key) in done for key in keys)]
        rows = {name: [done[name, key] for key in keys] for name in names}
        report = _heading(job, engine) | summarise(rows, earlier_rows)
        write_json(job.out / "report.json", report)
        write_text(job.out / "report.html", render_page(report, rows))
        replace(manifest, complete=True).write(job.out)
    return report


def _inputs(job: Job, engine: Engine) -> dict[str, Any]:
    """All that an answer depends on, beside its question and method."""
    settings = job.recipe.agent
    agent = settings.model_dump(mode="json", exclude={"max_seconds", "tool_seconds"})
    if settings.threshold:
        read_threshold(path := user_path(settings.threshold))
        agent["threshold"] = file_digest(path)
    pooled = sorted({p.id for q in job.every_question for p in (*q.evidence, *q.distractors)})
    addresses = {"embedder_url", "reranker_url", "contact_email"}
    return {
        "model": engine.fingerprint,
        "knowledge base": digest(KNOWLEDGE_BASE.require(job.kb, "").results if job.kb else pooled),
        "knowledge": job.recipe.knowledge.model_dump(mode="json", exclude=addresses),
        "agent": agent,
        "noise": job.noise,
    }


def _heading(job: Job, engine: Engine) -> dict[str, Any]:
    return {
        "version": EVALUATION.version,
        "model": job.model_name,
        "fingerprint": engine.fingerprint,
        "files": [
            {"file": b.path.name, "dataset": b.name, "broken": b.broken} for b in job.benchmarks
        ],
        "noise": job.noise,
        "settings": job.recipe.agent.model_dump(mode="json"),
    }


def _runnable(names: Sequence[str], engine: Engine, tools: Sequence[Tool]) -> list[str]:
    runnable = []
    for name in methods.METHODS if "all" in names else dict.fromkeys(names):
        if not (obstacle := methods.obstacle(name, engine, tools)):
            runnable.append(name)
        elif name in names:
            raise TcragError(f"{obstacle}.")
        else:
            warn(f"left out: {obstacle}")
    return runnable
