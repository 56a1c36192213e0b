"""An example of each command and its page of the manual, for `--help` and docs/commands.md."""

import argparse
import textwrap
from typing import NamedTuple

_WIDTH = 78
_MODEL = "--url http://127.0.0.1:8000"


class Example(NamedTuple):
    arguments: str
    page: str  # This is a file in docs/.


EXAMPLES = {
    "demo": Example("--data my_files/", "tutorials/training.md"),
    "doctor": Example("--recipe laptop", "runbook.md"),
    "read": Example("guideline.pdf", "data.md"),
    "prepare": Example("corpus/ --exclude test_sets/", "corpus.md"),
    "rewrite": Example(f"guidelines {_MODEL}", "rewriting.md"),
    "plan": Example("--recipe qwen32b-full --gpus 8 --gpu-memory 80", "runbook.md"),
    "tune": Example("pretrain.zero_stage=3", "training.md"),
    "pretrain": Example("--data corpus/ pretrain.learning_rate=5e-5", "training.md"),
    "export": Example("--step 300 --out trial", "training.md"),
    "distill": Example("--questions questions.csv --kb kb", "distillation.md"),
    "serve": Example("--model Qwen/Qwen2.5-7B-Instruct", "serving.md"),
    "bench": Example("--mode distilled --concurrency 1 16", "bench.md"),
    "index": Example("guidelines/ --kb kb", "knowledge.md"),
    "kb": Example("remove guidelines/old.pdf --kb kb", "knowledge.md"),
    "search": Example('"metformin and the kidneys" --kb kb -k 3', "search.md"),
    "ner": Example("ncbi_disease/ --out ner", "knowledge.md"),
    "ask": Example(f'"When is metformin stopped?" --kb kb {_MODEL}', "agent.md"),
    "verify": Example("answers.jsonl --json", "checking.md"),
    "score": Example(f'"What causes scurvy?" "A lack of vitamin C." {_MODEL}', "checking.md"),
    "trace": Example("audit.jsonl --request 3f9a", "service.md"),
    "api": Example(f"--kb kb {_MODEL}", "service.md"),
    "mcp": Example(f"--kb /srv/kb {_MODEL}", "clients.md"),
    "eval": Example(f"questions.csv --kb kb {_MODEL} --out eval", "evaluation.md"),
    "calibrate": Example("eval --risk 0.1", "evaluation.md"),
}


def add_example(parser: argparse.ArgumentParser, command: str) -> None:
    """End the command's help with its example, on one line so that it can be copied."""
    example = EXAMPLES[command]
    paragraphs = [
        textwrap.fill(parser.epilog or "", _WIDTH),
        f"example:\n  tcrag {command} {example.arguments}",
        f"See docs/{example.page} in the manual.",
    ]
    parser.epilog = "\n\n".join(paragraphs).strip()
    # This formatter keeps the line breaks of the description too, so that is wrapped here.
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.description = textwrap.fill(parser.description or "", _WIDTH)
