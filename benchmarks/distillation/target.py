"""The target: SmolLM2-360M-Instruct after `tcrag pretrain` on medical text in both languages."""

from collections.abc import Sequence
from pathlib import Path

from configs import load_recipe
from tcrag.workflows.pretraining import run_pretraining

# Each source has its path in the folder of public data, its kind and its share of the tokens.
# None of them holds a document that the questions are taken from.
_SOURCES = {
    "encyclopedia": ("medquad/5_NIDDK_QA", "encyclopedia", 0.35),
    "textbook": ("en_textbook_anatomy", "textbook", 0.25),
    "chinese_qa": ("zh_web_qa", "qa", 0.4),
}
_SETTINGS = [
    "data.sequence_length=640",
    "data.validation_fraction=0.01",
    "pretrain.precision=bf16",
    "pretrain.zero_stage=2",
    "pretrain.lora_rank=32",
    "pretrain.learning_rate=1e-3",
    "pretrain.warmup_fraction=0.05",
    "pretrain.max_tokens=120000",
    "pretrain.checkpoint_steps=1000",
    # Nothing here is about the gate, so its checks are as short as they can be.
    "pretrain.replay.share=0",
    "pretrain.gate.protocol_cases=0",
    "pretrain.gate.reply_tokens=1",
    "pretrain.export=last",
]


def trained_target(data: Path, work: Path, overrides: Sequence[str] = ()) -> Path:
    settings = [f"run_dir={work / 'target'}", *_SETTINGS, *overrides]
    for name, (path, kind, share) in _SOURCES.items():
        settings.append(f"data.sources.{name}.paths={data / path}")
        settings.append(f"data.sources.{name}.kind={kind}")
        settings.append(f"data.sources.{name}.share={share}")
    pretrained = run_pretraining(load_recipe("laptop", settings), data=(), given=set())
    assert pretrained
    return pretrained.model
