"""The whole agent on 30 development questions: does it keep to the protocol, and at what cost?"""

import argparse
import asyncio
import json
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agent import Agent, Result
from benchmarks.intervals import mean_with_interval
from benchmarks.splits import question_sets
from configs import load_recipe
from data_prep.readers.reading import read_documents
from evaluation.scoring.metrics import contains
from inference.local.batching import BatchedModel
from inference.local.engine import LocalEngine
from knowledge.base import open_tools
from knowledge.documents.indexing import index_documents
from knowledge.store.catalog import writing
from tcrag_core.models import model_folder
from tcrag_core.output.progress import track
from tcrag_core.storage.atomic import write_json

CONCURRENCY = 8


def watch_prefills(model: BatchedModel) -> Counter[tuple[int, ...]]:
    """Count how often each token is prefilled, telling tokens apart by all that precedes them."""
    counts: Counter[tuple[int, ...]] = Counter()

    def record(module: object, arguments: object, options: dict[str, Any]) -> None:
        for request in options["requests"]:
            if request.cursor.state is None and request.cursor.shared:
                counts.update(
                    request.tokens[: end + 1] for end in range(request.start, len(request.tokens))
                )

    model.model.register_forward_pre_hook(record, with_kwargs=True)
    return counts


async def answer_all(agent: Agent, questions: Sequence[str]) -> list[Result]:
    turn = asyncio.Semaphore(CONCURRENCY)

    async def answer(question: str) -> Result:
        async with turn:
            return await agent.ask_async(question)

    tasks = [asyncio.create_task(answer(question)) for question in questions]
    return [await task for task in track(tasks, "questions", len(tasks))]


def citations_resolve(result: Result) -> bool:
    stack = []
    for event in result.trace:
        stack.append(event) if event.kind == "push" else stack.pop()
    return set(result.citations) <= {passage for event in stack for passage in event.passages}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("overrides", nargs="*", help="such as agent.paper=true")
    parser.add_argument("--work", type=Path, default=Path("runs/agent"), help="gets the traces")
    args = parser.parse_args()
    recipe = load_recipe("laptop", ["agent.seed=0", *args.overrides])
    sets = question_sets(args.data, "dev")
    questions = sets["BioASQ"][:15] + sets["HotpotQA"][:15]
    # One pool: the snippets of these BioASQ questions, and all ten paragraphs of the others.
    ids = [f"id {question.id}" for question in questions]
    files = (args.data / "bioasq/11B1_golden.json", next((args.data / "hotpotqa").glob("*.json")))
    pool = [d for file in files for d in read_documents(file) if d.source.endswith(tuple(ids))]
    write_json(args.work / "pool.json", [{"title": d.title, "text": d.text} for d in pool])
    with writing(args.work / "kb", recipe.knowledge) as catalog:
        index_documents(catalog, [args.work / "pool.json"])

    engine = LocalEngine(model_folder(recipe.model))
    prefills = watch_prefills(engine._target)
    started = time.monotonic()
    agent = Agent(engine, open_tools(catalog.folder), recipe.agent)
    results = asyncio.run(answer_all(agent, [question.text for question in questions]))
    for number, result in enumerate(results):
        write_json(args.work / f"trace-{number:02}.json", result.to_dict())

    def total(field: str) -> int:
        return sum(getattr(result.usage, field) for result in results)

    right = [contains(r.answer, q.answers) for r, q in zip(results, questions, strict=True)]
    figures = {
        "status": Counter(result.status for result in results),
        "right": Counter(r.status for r, good in zip(results, right, strict=True) if good),
        "contains": mean_with_interval(right),
        "malformed": total("malformed"),
        "citations": sum(len(result.citations) for result in results),
        "runs_with_unresolved_citations": sum(not citations_resolve(r) for r in results),
        "pops": Counter(e.by for result in results for e in result.trace if e.kind == "pop"),
        **{f: total(f) for f in ("steps", "prompt_tokens", "prefilled_tokens", "generated_tokens")},
        "prefilled_as_seen_by_the_model": prefills.total(),
        "prefilled_twice": prefills.total() - len(prefills),
        "seconds": round(time.monotonic() - started),
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
