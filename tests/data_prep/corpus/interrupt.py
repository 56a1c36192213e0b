"""Store the work files that release ffafd12 leaves when `prepare` is stopped in each of its steps.

With that release checked out in RELEASE: PYTHONPATH=RELEASE python interrupt.py
In the stored archive, the temporary folder's name is replaced by one of the same length.
Never make the archive again with later code to get a test to pass.
"""

import json
import os
import random
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

from data_prep.pipeline.executors import Step
from tokenizers import Tokenizer, models, pre_tokenizers

from tcrag.cli import main

ARCHIVE = Path(__file__).resolve().with_name("interrupted-ffafd12.tar.xz")
WORDS = [f"word{number}" for number in range(100)]
# The paths are relative, since the name of the work folder depends on them.
ARGUMENTS = [
    *("prepare", "data", "--out", "out", "--recipe", "laptop", "--exclude", "exam.txt"),
    *("model=model", "data.sequence_length=64", "data.executor.workers=1"),
]


def write_inputs():
    """Two sources that share two documents. The first document of each is a test question."""
    texts = [" ".join(random.Random(seed).choices(WORDS, k=30)) for seed in range(14)]
    for source, own in {"a": texts[:8], "b": texts[6:][::-1]}.items():
        Path("data", source).mkdir(parents=True)
        lines = [json.dumps({"text": text}) + "\n" for text in own]
        Path("data", source, "notes.jsonl").write_text("".join(lines))
    Path("exam.txt").write_text(f"{texts[0]}\n{texts[-1]}\n")
    Path("arguments.json").write_text(json.dumps(ARGUMENTS))

    vocabulary = {word: number for number, word in enumerate(["<|endoftext|>", "?", *WORDS])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    Path("model").mkdir()
    tokenizer.save("model/tokenizer.json")
    Path("model/tokenizer_config.json").write_text("{}")


def stop_in(step):
    """Press Ctrl-C when the first of the step's two tasks is done."""
    run = Step.run

    def interrupted(self, data=None, rank=0, world_size=1):
        if self.function.__name__ == step and rank == 1:
            raise KeyboardInterrupt
        run(self, data, rank, world_size)

    Step.run = interrupted
    with suppress(KeyboardInterrupt):
        main(ARGUMENTS)
    Step.run = run


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, tarfile.open(ARCHIVE, "w:xz") as archive:
        for step in ("read", "refine", "tokenize", "pack"):
            Path(folder, step).mkdir()
            os.chdir(Path(folder, step))
            write_inputs()
            stop_in(step)
            archive.add(".", step)
