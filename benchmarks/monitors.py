"""How well each monitor tells right answers from wrong ones.

The agent answers each question twice, greedily: from the question's own evidence, and from the
next question's. `--split dev` also fits `grounded` and derives the thresholds.
"""

import argparse
import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from agent import Agent, Citation
from agent.monitors import MONITORS, Moment
from agent.monitors.grounded import WEIGHTS, grounding, risk
from agent.monitors.relevance import Judge
from benchmarks.splits import question_sets
from configs import load_recipe
from configs.schema import AgentSettings
from evaluation.datasets.questions import Question
from evaluation.scoring.metrics import contains
from inference.engine import Generation, Token
from inference.opening import open_engine
from knowledge.models.cross_encoders import LocalCrossEncoder
from knowledge.models.reranking import Reranker
from knowledge.models.scale import MS_MARCO
from knowledge.tool import Passage
from tcrag_core.output.progress import track

JudgedAnswer = dict[str, Any]
SETTINGS = AgentSettings(gate=False, max_steps=2, max_action_tokens=40, temperature=0, passages=3)
MEASURED = ("cppl", "uct", "entropy", "stack_ppl")
CONCURRENCY = 12
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"  # The weights of `grounded` are for its scale.


@dataclass
class Evidence:
    passages: Sequence[Passage]
    name = "documents"
    description = "find passages in the medical documents."

    async def search(self, query: str, k: int) -> Sequence[Passage]:
        return self.passages[:k]


@dataclass
class EveryMonitor:
    seen: JudgedAnswer = field(default_factory=dict)
    name = "all"
    sigma = 1.0
    top_k = 20

    async def value(self, moment: Moment) -> float:
        self.seen = {name: await MONITORS[name].value(moment) for name in MEASURED}
        self.seen["text"] = moment.body.text
        self.seen["logprobs"] = moment.logprobs
        self.seen["evidence"] = [passage.text for passage in moment.stack.passages]
        return 0


async def collect(
    sets: dict[str, list[Question]], log: Path, owns: Sequence[bool] = (True, False)
) -> list[JudgedAnswer]:
    """Answers are appended to `log` as they come, and a rerun does only the missing ones."""
    rows = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    done = {(row["id"], row["own"]) for row in rows}
    jobs = [
        (name, question, own, (question if own else other).evidence)
        for name, questions in sets.items()
        for question, other in zip(questions, questions[1:] + questions[:1], strict=True)
        for own in owns
        if (question.id, own) not in done
    ]
    if not jobs:
        return rows
    recipe = load_recipe("laptop")
    turn = asyncio.Semaphore(CONCURRENCY)
    engine = open_engine(model=recipe.model)

    async def answer(
        name: str, question: Question, own: bool, evidence: Sequence[Passage]
    ) -> JudgedAnswer:
        agent = Agent(engine, [Evidence(evidence)], SETTINGS)
        agent.monitor = monitor = EveryMonitor()
        async with turn:
            result = await agent.ask_async(question.text)
        assert not result.error and result.limit != "seconds", result
        labels = {"set": name, "id": question.id, "own": own, "question": question.text}
        return labels | {"right": contains(result.answer, question.answers)} | monitor.seen

    tasks = [asyncio.create_task(answer(*job)) for job in jobs]
    for task in track(tasks, "answers", len(tasks)):
        rows.append(await task)
        with log.open("a") as file:
            file.write(json.dumps(rows[-1]) + "\n")
    return rows


async def add_grounding(rows: list[JudgedAnswer]) -> None:
    """Apart from answering, so that `grounded` can change without the model running again."""
    reranker = Reranker(LocalCrossEncoder(RERANKER))
    for row in track(rows, "answers judged", len(rows)):
        judge = Judge(reranker, row["question"])
        body = Generation(row["text"], tuple(Token(0, p) for p in row["logprobs"]), False, 0)
        passages = [Citation(n, "", text, "") for n, text in enumerate(row["evidence"], 1)]
        row |= await grounding(body, passages, judge)
        row["passages"] = await judge.relevance(row["evidence"])


def values(rows: list[JudgedAnswer], name: str) -> list[float]:
    if name == "grounded":
        return [risk(row) for row in rows]
    return [-max(row["passages"]) if name == "relevance alone" else row[name] for row in rows]


def auroc(scores: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """Lower scores are better. A resample may hold only right answers, or only wrong ones."""
    return float(roc_auc_score(right, -scores)) if 0 < right.sum() < len(right) else np.nan


def auroc_with_interval(rows: list[JudgedAnswer], name: str) -> str:
    """The bootstrap draws questions, since a question's two answers belong together."""
    scores = np.array(values(rows, name))
    right = np.array([row["right"] for row in rows])
    ids = np.array([row["id"] for row in rows])
    groups = [np.flatnonzero(ids == each) for each in dict.fromkeys(ids)]
    picks = np.random.default_rng(0).integers(len(groups), size=(2000, len(groups)))
    draws = (np.concatenate([groups[i] for i in pick]) for pick in picks)
    low, high = np.nanquantile([auroc(scores[d], right[d]) for d in draws], [0.025, 0.975])
    return f"{auroc(scores, right):.2f} ({low:.2f} to {high:.2f})"


def report(rows: list[JudgedAnswer]) -> None:
    views = {"Both, all": rows, "Both, own": [row for row in rows if row["own"]]}
    for name in dict.fromkeys(row["set"] for row in rows):
        views[f"{name}, all"] = [row for row in rows if row["set"] == name]
        views[f"{name}, own"] = [row for row in views[f"{name}, all"] if row["own"]]
    views["Both, mismatched"] = [row for row in rows if not row["own"]]
    print(f"| Monitor | {' | '.join(views)} | Right that pass σ | Wrong that pass σ |")
    counts = (f"{sum(row['right'] for row in view)} of {len(view)}" for view in views.values())
    print(f"| right answers | {' | '.join(counts)} |")
    for name in ("grounded", "relevance alone", *MEASURED):
        cells = [auroc_with_interval(view, name) for view in views.values()]
        for right in (True, False) if name in MONITORS else ():
            found = values([row for row in rows if row["right"] == right], name)
            cells.append(f"{sum(value < MONITORS[name].sigma for value in found)} of {len(found)}")
        print(f"| {name} | {' | '.join(cells)} |")
    for own in (True, False):
        best = [max(row["passages"]) for row in rows if row["own"] == own]
        dropped = sum(logit < MS_MARCO.threshold for logit in best)
        print(f"The gate would drop {dropped} of {len(best)} {'own' if own else 'mismatched'}.")


def fit(rows: list[JudgedAnswer]) -> None:
    names = [name for name in WEIGHTS if name != "bias"]
    right = np.array([r["right"] for r in rows])
    table = np.array([[row[name] for name in names] for row in rows])
    mean = table.mean(0)
    spread = table.std(0)
    model = LogisticRegression(C=0.3).fit((table - mean) / spread, right)
    slopes = model.coef_[0] / spread
    weights = {"bias": model.intercept_[0] - slopes @ mean, **dict(zip(names, slopes, strict=True))}
    print("WEIGHTS =", {name: round(float(weight), 3) for name, weight in weights.items()})
    for name in ("grounded", "entropy", "stack_ppl"):
        wrong = np.array(values(rows, name))[~right]
        print(f"{name}: σ = {np.quantile(wrong, 0.2):.2f} lets a fifth of the wrong answers pass")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--split", choices=("dev", "report"), default="report")
    parser.add_argument("--work", type=Path, default=Path("runs/monitors"))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    sets = question_sets(args.data, args.split)
    rows = asyncio.run(collect(sets, args.work / f"{args.split}.jsonl"))
    scored = [row for row in rows if "cppl" in row]
    print(f"{len(rows) - len(scored)} of {len(rows)} answers were empty, and have no value.")
    asyncio.run(add_grounding(scored))
    report(scored)
    if args.split == "dev":
        fit(scored)


if __name__ == "__main__":
    main()
