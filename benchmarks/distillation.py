"""Distil the 135M model for the 360M one on MedQuAD questions. Every part is resumable.

Each variant is trained on the same questions and compared on others. `report` then measures one
of them on a third set, which `tcrag bench --traces WORK/report` replays through vLLM.
"""

import argparse
import json
import shutil
from pathlib import Path

from configs import Recipe, load_recipe
from data_prep.corpus.stage import prepare
from draft_model.acceptance import accepted_length, chances_of, counts_by_question
from draft_model.continuations import read_shard, written_by
from draft_model.trees import tree_rows
from inference.hosting import Host
from inference.speculation.draft import DRAFT, STOCK
from inference.speculation.requests import by_question
from tcrag.workflows.distillation import run_distillation, traced_requests
from tcrag.workflows.rehearsal import rehearse
from tcrag_core.intervals import ratio_interval
from tcrag_core.models import model_folder
from tcrag_core.storage.atomic import new_folder

QUESTIONS = 64
REPORTED = 16
COMPARED = 10
LOOKAHEAD = 3
SETTINGS = [
    f"draft.questions={QUESTIONS}",
    "draft.samples=2",
    "draft.batch_size=1",
    "draft.learning_rate=1e-4",
    "draft.checkpoint_steps=1000",
    "hardware.cpu_processes=1",
    *("agent.seed=0", "agent.max_seconds=9000", "agent.tool_seconds=9000"),
]
VARIANTS = {
    "kl": ["draft.loss=kl"],
    "tv": ["draft.loss=tv"],
    "kl-on-policy": ["draft.loss=kl", "draft.on_policy=true"],
    "tv-on-policy": ["draft.loss=tv", "draft.on_policy=true"],
}


def split_traces(data: Path, recipe: Recipe) -> None:
    """Into the folders `report` and `fit`, by the digests that name them."""
    prepare([data / "medquad"], recipe.corpus_dir, recipe)
    with Host(model_folder(recipe.model), recipe) as target:
        traces = sorted(rehearse(recipe, target.fingerprint, target.engine))
    for name, part in (("report", traces[:REPORTED]), ("fit", traces[REPORTED:])):
        with new_folder(recipe.run_dir / name) as folder:
            for trace in part:
                shutil.copy(trace, folder)


def compare(recipe: Recipe, run: Path, traces: Path) -> dict[str, object]:
    """The draft before and after, on the same text of the target's."""
    with Host(model_folder(recipe.model), recipe) as target:
        asked = by_question(traced_requests([traces], target.model, recipe))
        shards = written_by(target, asked, recipe)
    rows = [row for s in shards for row in tree_rows(read_shard(s), recipe.draft.row_tokens)]
    figures: dict[str, object] = {"questions": len(asked), "prompts": sum(map(len, asked))}
    rejected = []
    for name in (STOCK, "model"):
        chances = chances_of(run / name, rows, recipe.agent.temperature, gpu=False)
        counts = counts_by_question(chances, LOOKAHEAD)
        tokens = [chance for question in chances.values() for each in question for chance in each]
        rejected.append(LOOKAHEAD * counts[:, 0] - counts[:, 1:].sum(1))
        figures[name] = {
            "tokens": len(tokens),
            "acceptance": sum(tokens) / len(tokens),
            "accepted_length": [
                accepted_length(counts),
                *ratio_interval(counts.sum(1), counts[:, 0]),
            ],
            "by_position": (counts[:, 1:].sum(0) / counts[:, 0].sum()).tolist(),
        }
    saved = rejected[0] - rejected[1]
    figures["fewer_rejected"] = [
        saved.sum() / rejected[0].sum(),
        *ratio_interval(saved, rejected[0]),
    ]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("variant", choices=VARIANTS)
    parser.add_argument("overrides", nargs="*", help="such as draft.precision=bf16")
    parser.add_argument("--report", action="store_true", help="also on the reported questions")
    parser.add_argument("--work", type=Path, default=Path("runs/distillation"))
    args = parser.parse_intermixed_args()
    settings = [f"run_dir={args.work}", *SETTINGS, *VARIANTS[args.variant], *args.overrides]
    settings.append(f"draft.validation_fraction={(COMPARED - 0.5) / (QUESTIONS - REPORTED)}")
    recipe = load_recipe("laptop", [*settings, f"draft.traces={args.work / 'fit'}"])
    if not (args.work / "fit").exists():
        split_traces(args.data, recipe)
    run_distillation(recipe, recipe.model)
    run = recipe.draft_dir
    print(json.dumps({"variant": args.variant, **DRAFT.require(run, "").results}), flush=True)
    if args.report:
        print(json.dumps(compare(recipe, run, args.work / "report")), flush=True)


if __name__ == "__main__":
    main()
