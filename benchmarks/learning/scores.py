"""A model's marks on the exam, with intervals that resample facts and not their wordings."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import torch
from transformers import AutoTokenizer

from evaluation.datasets.selection import read_benchmarks
from evaluation.exam import exam_of
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from inference.weights import load_model
from pretrain.gating.changes import outcomes_of
from pretrain.trainer.runs import Record

_REPLY_TOKENS = 32
_QUESTIONS_AT_ONCE = 32


def choices_by_fact(exam: Path, check: Record, model: Path) -> list[float]:
    """For each fact, the share of its questions that the gate marked right."""
    tokenizer = ChatTokenizer(TokenizerFiles.read(model))
    outcomes = outcomes_of(check, "exam_accuracy")
    [benchmark] = read_benchmarks([str(exam)])
    marks = []
    for question in benchmark.questions:
        [asked] = exam_of([question], tokenizer, most=1).questions
        marks.append(outcomes[asked.name])
    return _by_fact(_records(exam), marks)


def recall_by_fact(exam: Path, model: Path) -> list[float]:
    """The same for greedy replies. A right one names the right option, and none of the wrong."""
    records = _records(exam)
    replies = _greedy_replies(model, [record["question"] for record in records])
    marks = []
    for record, reply in zip(records, replies, strict=True):
        named = [letter for letter, text in record["options"].items() if _names(reply, text)]
        marks.append(float(named == [record["answer"]]))
    return _by_fact(records, marks)


def _names(reply: str, value: str) -> bool:
    pattern = re.escape(value).replace(r"\ mg", r"\ ?(?:mg|milligrams)")
    return bool(re.search(rf"(?<![\w.]){pattern}\b", reply, re.IGNORECASE))


@torch.no_grad()
def _greedy_replies(folder: Path, questions: Sequence[str]) -> list[str]:
    tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="left")
    model = load_model(folder, half=True)
    replies = []
    for start in range(0, len(questions), _QUESTIONS_AT_ONCE):
        batch = questions[start : start + _QUESTIONS_AT_ONCE]
        chats = [[{"role": "user", "content": question}] for question in batch]
        inputs = tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        ids = model.generate(**inputs, max_new_tokens=_REPLY_TOKENS, do_sample=False)
        written = ids[:, inputs["input_ids"].shape[1] :]
        replies += tokenizer.batch_decode(written, skip_special_tokens=True)
    return replies


def _records(exam: Path) -> list[Record]:
    return [json.loads(line) for line in exam.read_text(encoding="utf-8").splitlines()]


def _by_fact(records: Sequence[Record], marks: Sequence[float]) -> list[float]:
    of_each_fact = defaultdict(list)
    for record, mark in zip(records, marks, strict=True):
        of_each_fact[record["fact"]].append(mark)
    return [fmean(own) for own in of_each_fact.values()]
