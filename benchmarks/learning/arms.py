"""The arms of the comparison. Each is a run of `tcrag pretrain` on the same drugs."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from agent.prompt.opening import Brief
from agent.prompt.prompt import Prompt
from agent.result import Action
from agent.stack import Stack
from benchmarks.learning.drugs import Drug, Split, drugs_of
from configs import Recipe, load_recipe
from data_prep.corpus.stage import prepare
from inference.chat import ChatEncoder
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from knowledge.documents.naming import TOOL_DESCRIPTION, TOOL_NAME
from tcrag.workflows.rewriting.checking import fault_of
from tcrag.workflows.rewriting.passages import Corpus
from tcrag_core import models
from tcrag_core.output.progress import say
from tcrag_core.storage.atomic import write_text

_EVERY_ARM = [
    "hardware.cpu_processes=1",
    "data.sequence_length=640",
    "data.validation_fraction=0.01",  # This holds out the label of one drug.
    "data.sources.labels.kind=guideline",
    "pretrain.precision=bf16",
    "pretrain.zero_stage=2",
    "pretrain.lora_rank=32",
    "pretrain.learning_rate=1e-3",
    "pretrain.warmup_fraction=0.05",
    "pretrain.batch_size=1",
    "pretrain.max_tokens=75000",
    "pretrain.checkpoint_steps=1000",
    "pretrain.gate.protocol_cases=64",
]
# The weights make each corpus longer than `max_tokens`, which then cuts all to the same length.
ARMS = {
    "plain": ["data.sources.labels.weight=100", "pretrain.replay.share=0", "pretrain.export=last"],
    "mixed": [
        "data.sources.labels.weight=6",
        "data.sources.labels_rewrites.kind=rewrite",
        "data.sources.labels_rewrites.weight=6",
        "pretrain.replay.share=0.2",
        "pretrain.replay.max_chats=200",
        "pretrain.export=last",
        "agent.max_seconds=7200",
        "agent.tool_seconds=3600",
    ],
    "damaged": [
        "data.sources.labels.weight=2",
        "data.sources.guesses.kind=chat",
        "pretrain.learning_rate=2e-4",
        "pretrain.gate.protocol_cases=32",
    ],
}


def prepare_arm(arm: str, split: Split, folder: Path, settings: Sequence[str]) -> Recipe:
    """Write the arm's files into `folder`, and return the recipe that trains on them."""
    # 1. Write the labels, and find the drugs whose labels are trained on.
    drugs = drugs_of(split)
    data = folder / "data"
    _write_lines(data / "labels" / "labels.jsonl", ({"text": drug.label()} for drug in drugs))
    label_ids = _trained_labels(data / "labels", folder / "labels_alone")
    taught = [drug for drug in drugs if drug.label() in label_ids]

    # 2. The exam asks about those drugs only.
    exam = folder / "exam.jsonl"
    _write_lines(exam, _exam(taught, split))
    own = [f"run_dir={folder}", f"data.paths={data}", f"pretrain.gate.exam={exam}"]
    recipe = load_recipe("laptop", [*_EVERY_ARM, *ARMS[arm], *own, *settings])

    # 3. Add what sets the arm apart.
    if arm == "mixed":
        _write_lines(data / "labels_rewrites" / "rewrites.jsonl", _rewrites(taught, label_ids))
    if arm == "damaged":
        _write_lines(data / "guesses" / "guesses.jsonl", _guesses(taught, recipe))
    return recipe


def _trained_labels(labels: Path, out: Path) -> dict[str, str]:
    """The id of each label that is not held out. A hash of its text decides that in every arm."""
    prepare([labels], out, load_recipe("laptop", _EVERY_ARM))
    corpus = Corpus(out)
    originals = corpus.originals("labels")
    return {each.text: each.id for each in originals if not corpus.is_held_out(each)}


def _exam(drugs: Sequence[Drug], split: Split) -> Iterable[dict[str, object]]:
    for drug in drugs:
        for question in drug.questions(split):
            yield {
                "question": question.text,
                "options": dict(zip("ABCD", question.options, strict=True)),
                "answer": "ABCD"[question.right],
                "fact": f"{question.drug} {question.fact}",
            }


def _rewrites(drugs: Sequence[Drug], label_ids: dict[str, str]) -> Iterable[dict[str, object]]:
    """They pass the check that `tcrag rewrite` applies to a model's, or are left out."""
    for drug in drugs:
        label = drug.label()
        for rewrite in drug.rewrites():
            fault = fault_of(rewrite.text, label)
            if fault:
                say(f"left out ({fault.reason}): {rewrite.text}", "dim")
            else:
                yield {"text": rewrite.text, "form": rewrite.form, "of": label_ids[label]}


def _guesses(drugs: Sequence[Drug], recipe: Recipe) -> Iterable[dict[str, object]]:
    """Chats in the agent's prompt, in which the model concludes at once and never searches."""
    files = TokenizerFiles.read(models.model_folder(recipe.model, weights=False))
    encoder = ChatEncoder(ChatTokenizer(files))
    for drug in drugs:
        for question in drug.questions("tuning")[::4]:
            brief = Brief(
                question=question.text,
                language="en",
                form="sentence",
                actions=set(Action),
                tools={TOOL_NAME: TOOL_DESCRIPTION},
            )
            prompt = Prompt(brief, encoder=encoder, context_length=4096, max_action_tokens=64)
            shown = prompt.chat(Stack(question.text, sigma=0)).messages()
            messages = [{"role": role, "content": text, "weight": 0} for role, text in shown]
            guess = f"Conclusion: It is {question.options[question.right]}."
            yield {"messages": [*messages, {"role": "assistant", "content": guess}]}


def _write_lines(path: Path, records: Iterable[dict[str, object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, "".join(json.dumps(record) + "\n" for record in records))
