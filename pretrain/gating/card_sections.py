"""The part of a model card that tells what changed: the gate's figures, and replies."""

import re

from pretrain.gate import summary
from pretrain.gating.tables import gate_table
from pretrain.trainer.runs import Record, is_check
from tcrag_core.output.progress import printable

_SOURCE_LOSS = "validation_loss/"
_LOSSES = {
    "medical_loss": "Medical held-out loss",
    "general_loss": "Loss on a small model-written general set",
}
_SAMPLE_HEADINGS = {"chat": "A question", "agent": "After the agent's instructions"}
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def as_text(name: str) -> str:
    """A user's name for something, on one line and with no Markdown or HTML in effect."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(name).split()))


def figures_section(
    base: Record, exported: Record, regressions: list[str], base_label: str
) -> list[str]:
    if not is_check(exported):
        return [
            "The gate did not measure this step, which was saved between two checks. Compare the "
            "model with its base by `tcrag eval` before you use it.",
            "",
        ]
    verdict = f"failed, and was overridden: {'; '.join(regressions)}" if regressions else "passed"
    lines = [f"The gate {verdict}.", ""]
    if not regressions:
        lines[0] += " That means only that no harm was shown beyond its tolerances and the noise."
    compared = summary(base, exported)
    if compared["figures"]:
        lines += [gate_table(compared["figures"], base_label).markdown(), ""]
    lines += [f"- {note}" for note in _notes(base, exported, compared)]
    return [*lines, "", *_loss_table(base, exported, base_label)]


def replies_section(base: Record, exported: Record, base_label: str) -> list[str]:
    """The prompts are the gate's own, and so show nothing of the user's exam or corpus."""
    earlier = {sample["prompt"]: sample for sample in base.get("samples", ())}
    samples = [sample for sample in exported.get("samples", ()) if sample["prompt"] in earlier]
    if not samples:
        return []
    lines = [
        "## The same prompts, before and after",
        "",
        "The prompts are model-written, and the drugs in the agent's are invented. The replies are "
        "greedy, and nobody has checked them.",
        "",
    ]
    for number, sample in enumerate(samples, 1):
        lines += [f"### {number}. {_SAMPLE_HEADINGS[sample['kind']]}", ""]
        lines += _fenced(sample["prompt"])
        for label, each in ((base_label, earlier[sample["prompt"]]), ("This model", sample)):
            cut = ", cut at the limit of tokens" if each["was_cut"] else ""
            lines += [f"{label}{cut}:", "", *_fenced(each["reply"])]
    return lines


def _notes(base: Record, exported: Record, compared: Record) -> list[str]:
    notes = [f"{note[0].upper()}{note[1:]}." for note in compared["not_compared"]]
    if "exam_accuracy" in compared["figures"]:
        notes.append("The exam is the user's, and is answered by the likelihood of each option.")
        if not exported.get("exam_is_excluded"):
            notes.append("The corpus was packed without excluding the exam, and may hold it.")
    elif "exam_accuracy" not in base and "exam_accuracy" not in exported:
        notes.append("No exam was given, so accuracy on questions was not measured.")
    if "protocol" in compared["figures"]:
        notes.append(
            "The protocol is the agent's. Its cases are model-written, its decoding is greedy and "
            "unconstrained, and its overall score is the mean of its four parts."
        )
    elif "protocol" not in base and "protocol" not in exported:
        notes.append("The agent's protocol was not measured.")
    return notes


def _loss_table(base: Record, exported: Record, base_label: str) -> list[str]:
    labels = dict(_LOSSES)
    for key in base:
        if key.startswith(_SOURCE_LOSS):
            labels[key] = f"Held-out loss, {as_text(key.removeprefix(_SOURCE_LOSS))}"
    if "outcomes" not in base and "outcomes" not in exported:  # Both checks are of version 1.
        labels["replies_ended"] = "Share of chat replies that end"
    lines = [
        f"Lower is better for a loss. The held-out ones are on {exported['validation_tokens']:,} "
        "tokens of the corpus.",
        "",
        f"| | {base_label} | This model |",
        "|---|---|---|",
    ]
    for key, label in labels.items():
        if key in base and key in exported:
            lines.append(f"| {label} | {base[key]:.3f} | {exported[key]:.3f} |")
    return [*lines, ""]


def _fenced(text: str) -> list[str]:
    """The fence is longer than any run of backticks in the text, which so cannot close it."""
    shown = printable(text)
    longest = max(map(len, re.findall("`+", shown)), default=0)
    fence = "`" * max(3, longest + 1)
    return [f"{fence}text", shown, fence, ""]
