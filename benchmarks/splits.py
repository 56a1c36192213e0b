"""Which questions the agent is developed on, and which it is reported on."""

from pathlib import Path

from evaluation.questions import Question, read_questions


def question_sets(data: Path, split: str) -> dict[str, list[Question]]:
    """BioASQ batch 1 and the first 43 HotpotQA questions are `dev`, and the rest `report`."""
    batches = (1,) if split == "dev" else (2, 3)
    bioasq = [q for n in batches for q in read_questions(data / f"bioasq/11B{n}_golden.json")]
    hotpot = read_questions(data / "hotpotqa/hotpot_dev_distractor_v1_100.json")
    return {
        "BioASQ": [question for question in bioasq if question.type == "factoid"],
        "HotpotQA": hotpot[:43] if split == "dev" else hotpot[43:],
    }
