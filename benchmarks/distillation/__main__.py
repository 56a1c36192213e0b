"""Distil a 135M draft for a 360M target that was pretrained further. Every part is resumable.

The arms are compared on the tuning questions. `--report` measures them on a third set, which
`tcrag bench --traces WORK/traces/report` replays through vLLM.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.distillation.target import trained_target
from benchmarks.distillation.traces import PARTS, traces_of
from configs import Recipe, load_recipe
from draft_model.acceptance import acceptance_report
from draft_model.continuations import written_by
from draft_model.replies import Reply, replies_of
from draft_model.report import acceptance_text
from draft_model.stage import distill
from inference.engine import Engine
from inference.hosting import Host
from inference.local.engine import LocalEngine
from inference.speculation.draft import STOCK
from inference.speculation.requests import by_question, write_requests
from tcrag.workflows.distillation import traced_requests
from tcrag_core.models import weights_fingerprint
from tcrag_core.storage.atomic import write_json

DRAFTS = {"base": "HuggingFaceTB/SmolLM2-135M", "instruct": "HuggingFaceTB/SmolLM2-135M-Instruct"}
ARMS = {
    "kl": ["draft.loss=kl"],
    "tv": ["draft.loss=tv"],
    "kl-on-policy": ["draft.loss=kl", "draft.on_policy=true"],
    "tv-on-policy": ["draft.loss=tv", "draft.on_policy=true"],
}
_LOOKAHEAD = 3
_SETTINGS = [
    "hardware.cpu_processes=1",
    "agent.profile=strong",  # The prompts are then those that a 32B model gets.
    "agent.max_seconds=9000",
    "agent.tool_seconds=9000",
    # The reranker and the entailment models would take more time here than the target does.
    "agent.monitor=none",
    "agent.gate=false",
    "knowledge.reranker=null",
    "knowledge.chinese_reranker=null",
    "draft.precision=bf16",
    "draft.concurrency=16",
    "draft.batch_size=1",
    "draft.learning_rate=1e-4",
    "draft.checkpoint_steps=1000",
    "draft.validation_fraction=0.001",  # The arms are compared on questions of their own.
]


class HalfHost(Host):
    """The target in this process and in bfloat16, for a CPU that has instructions for it."""

    def _open(self) -> Engine:
        return LocalEngine(self.model, half=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("settings", nargs="*", metavar="section.key=value")
    parser.add_argument("--draft", choices=DRAFTS, default="base")
    parser.add_argument("--arm", choices=ARMS, default="kl")
    parser.add_argument("--questions", type=int, default=PARTS["train"], help="to train on")
    parser.add_argument("--report", action="store_true", help="use the questions not tuned on")
    parser.add_argument("--work", type=Path, default=Path("runs/distillation"))
    args = parser.parse_intermixed_args()
    work = args.work.resolve()
    settings = [*_SETTINGS, f"draft.model={DRAFTS[args.draft]}", *args.settings]
    shared = load_recipe("laptop", [*settings, f"run_dir={work}", "draft.samples=1"])
    part = "report" if args.report else "tuning"
    name = "-".join([args.draft, args.arm, str(args.questions), *args.settings])
    recipe = load_recipe("laptop", [*settings, *ARMS[args.arm], f"run_dir={work / name}"])

    with HalfHost(trained_target(args.data, work), shared) as target:
        trained = traces_of("train", args.data, target, shared)[: args.questions]
        judged = traces_of(part, args.data, target, shared)
        _distil(recipe, target, trained, work)
        before = _replies(recipe.draft_dir / STOCK, target, judged, shared, part)
        after = _replies(recipe.draft_dir / "model", target, judged, shared, part)
    report = acceptance_report(before, after, recipe.draft.step_cost, _LOOKAHEAD)
    write_json(recipe.run_dir / f"{part}.json", report)
    print(f"\n## {name}, on {part}\n\n{acceptance_text(report)}")


def _distil(recipe: Recipe, target: Host, traces: list[Path], work: Path) -> None:
    """All arms share the target's continuations."""
    requests = recipe.run_dir / "requests.jsonl"
    write_requests(requests, traced_requests(traces, target.model, recipe))
    (work / "teacher").mkdir(exist_ok=True)
    own_teacher = recipe.run_dir / "teacher"
    if not own_teacher.exists():
        own_teacher.symlink_to(work / "teacher")
    distill(recipe, target, requests)


def _replies(
    draft: Path, target: Host, traces: list[Path], recipe: Recipe, part: str
) -> list[Reply]:
    """They are stored, since the arms of one draft all start from the same stock weights."""
    stored = recipe.run_dir / "replies" / f"{part}-{weights_fingerprint(draft)}.json"
    if not stored.exists():
        questions = by_question(traced_requests(traces, target.model, recipe))
        shards = written_by(target, questions, recipe)
        replies = replies_of(draft, shards, questions, recipe)
        write_json(stored, [vars(reply) | {"chances": reply.chances.tolist()} for reply in replies])
    records = json.loads(stored.read_bytes())
    return [Reply(**record | {"chances": np.array(record["chances"])}) for record in records]


if __name__ == "__main__":
    main()
