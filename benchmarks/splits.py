"""Which questions the agent is developed on, and which it is reported on."""

from pathlib import Path

from evaluation.datasets.benchmark import read_questions
from evaluation.datasets.questions import Question


def question_files(data: Path, split: str) -> dict[str, list[Path]]:
    return {
        "BioASQ": [
            data / f"bioasq/11B{n}_golden.json" for n in ((1,) if split == "dev" else (2, 3))
        ],
        "HotpotQA": [data / "hotpotqa/hotpot_dev_distractor_v1_100.json"],
    }


def question_sets(data: Path, split: str) -> dict[str, list[Question]]:
    """BioASQ batch 1 and the first 43 HotpotQA questions are `dev`, and the rest `report`."""
    bioasq, hotpot = (
        [question for file in files for question in read_questions(file)]
        for files in question_files(data, split).values()
    )
    return {
        "BioASQ": [question for question in bioasq if question.type == "factoid"],
        "HotpotQA": hotpot[:43] if split == "dev" else hotpot[43:],
    }
