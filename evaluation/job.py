"""What an evaluation is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from configs import Recipe
from evaluation.datasets.benchmark import Benchmark
from evaluation.datasets.questions import Question
from tcrag_core.storage.manifest import digest


@dataclass(frozen=True)
class Job:
    benchmarks: Sequence[Benchmark]
    questions: Sequence[Question]  # those of the benchmarks that are to be asked
    methods: Sequence[str]  # `all` stands for each that can run
    recipe: Recipe
    out: Path
    model_name: str
    kb: Path | None = None
    noise: str | None = None
    against: Path | None = None  # another evaluation, to compare each method with itself

    @property
    def every_question(self) -> list[Question]:
        """Those that are not asked count too, as a source of pooled passages and of noise."""
        return [question for benchmark in self.benchmarks for question in benchmark.questions]


def default_folder(recipe: Recipe, benchmark: Benchmark) -> Path:
    """It is named after the benchmark's file, without any of its extensions."""
    name, _, _ = benchmark.path.name.partition(".")
    return recipe.run_dir / "eval" / name


def key_of(question: Question) -> str:
    """A name for the question by its content, which is the same in any file and any run."""
    return digest([question.id, question.text, question.answers, question.form])
