"""The evaluations behind docs/measurements.md. Each is resumable, and prints its tables."""

import argparse
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from benchmarks.splits import question_files, question_sets
from configs import load_recipe
from evaluation.calibration.fitting import calibrate, read_traces, replay
from evaluation.datasets.benchmark import read_benchmark
from evaluation.datasets.pool import pool_passages
from evaluation.datasets.questions import Question
from evaluation.job import Job
from evaluation.methods import METHODS
from evaluation.reporting.report import summarise
from evaluation.reporting.tables import report_tables
from evaluation.runs import evaluate
from evaluation.store import read_rows
from inference.opening import open_engine
from knowledge.documents.indexing import index_documents
from knowledge.store.catalog import writing

RECIPE = load_recipe(
    "laptop", ["agent.temperature=0", "agent.max_seconds=9000", "agent.tool_seconds=9000"]
)
HEADLINE = ("tcrag", "sr-rag", "base", "react", "tcrag-paper")
PARTS = ("dev", "report", "noise", "paths", "chinese", "calibrate")


class Runs:
    def __init__(self, data: Path, work: Path) -> None:
        self.data = data
        self.work = work
        self._engine = cache(lambda: open_engine(model=RECIPE.model))

    def both_sets(
        self, part: str, split: str, methods: Sequence[str], limit: int | None = None
    ) -> None:
        """Each set is searched in all the passages of its files, and the rows are pooled."""
        noise = "structural-irrelevant" if part == "noise" else None
        folders = []
        for name, questions in question_sets(self.data, split).items():
            files = question_files(self.data, split)[name]
            kb = self._pool(files)
            folders.append(self.run(f"{part}-{name}", files, questions[:limit], methods, kb, noise))
        rows = [row for folder in folders for _, row in sorted(read_rows(folder).items())]
        by_method = {m: [row for row in rows if row.method == m] for m in METHODS if m in methods}
        show(f"{part}, both sets", summarise(by_method) | {"noise": noise})

    def paths(self) -> None:
        files = question_files(self.data, "dev")["BioASQ"]
        short = [q for q in read_benchmark(files[0]).questions if q.form in ("phrase", "list")]
        others = [method for method in METHODS if method not in HEADLINE]
        self.run("paths", files, short[:20], others, self._pool(files))

    def chinese(self) -> None:
        kb = self.work / "kb-chinese"
        with writing(kb, RECIPE.knowledge) as catalog:
            index_documents(
                catalog, [self.data / "zh_web_qa/medical_sft_1K_format.jsonl"], max_chunks=300
            )
        for name, limit in (("CMB-500", 5), ("CMB-Clin", 1)):
            file = self.data / "tcrag_benchmarks" / f"{name}.json"
            self.run(name, [file], read_benchmark(file).questions[:limit], ("base", "tcrag"), kb)

    def calibrate(self) -> None:
        dev, report = (
            read_traces(sorted(self.work.glob(f"{s}-*")), "tcrag") for s in ("dev", "report")
        )
        for risk in (0.3, 0.5, 0.7):
            threshold, figures = calibrate(dev, risk)
            print(json.dumps(figures | {"report": threshold and replay(report, threshold)}))

    def run(
        self,
        name: str,
        files: Sequence[Path],
        questions: Sequence[Question],
        methods: Sequence[str],
        kb: Path | None,
        noise: str | None = None,
    ) -> Path:
        benchmarks = [read_benchmark(file) for file in files]
        job = Job(benchmarks, questions, methods, RECIPE, self.work / name, RECIPE.model, kb, noise)
        show(name, evaluate(job, self._engine))
        return job.out

    def _pool(self, files: Sequence[Path]) -> Path | None:
        """As `tcrag eval` does without --kb, but once for all the runs."""
        every = [question for file in files for question in read_benchmark(file).questions]
        return pool_passages(every, self.work / f"pool-{files[0].stem}", RECIPE.knowledge)


def show(name: str, report: dict[str, object]) -> None:
    print(
        f"# {name}", *(table.markdown() for table in report_tables(report)), sep="\n\n", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--work", type=Path, default=Path("runs/evaluation"))
    args = parser.parse_args()
    runs = Runs(args.data, args.work)
    for part in args.parts:
        match part:
            case "dev":
                runs.both_sets(part, "dev", HEADLINE[:2])
            case "report":
                runs.both_sets(part, "report", HEADLINE)
            case "noise":
                runs.both_sets(part, "report", ["tcrag"], limit=15)
            case _:
                getattr(runs, part)()


if __name__ == "__main__":
    main()
