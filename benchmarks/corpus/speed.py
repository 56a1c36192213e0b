"""Time and memory of `tcrag prepare` as the corpus grows, and of datatrove's stock steps."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import psutil

from agent.monitors.grounded import sentences
from benchmarks.corpus.public import EXCLUDED, SOURCES, kept_documents, qwen_recipe
from benchmarks.corpus.stock import WORKERS
from data_prep.corpus.stage import prepare
from tcrag_core import models
from tcrag_core.text.language import is_chinese

FILE_BYTES = 5_000_000


def write_corpus(public: Path, folder: Path, megabytes: int) -> None:
    """Documents of 3 to 12 real sentences drawn at random, so that few are duplicates."""
    pools: dict[bool, set[str]] = defaultdict(set)
    draw = random.Random(0)
    for document in kept_documents(public):
        if document["source"] != "knowledge_graphs":
            pools[is_chinese(document["text"][:500])].update(
                s for s in sentences(document["text"]) if len(s) < 500
            )
    chinese = sorted(pools[True])
    english = sorted(pools[False])
    folder.mkdir(parents=True)
    for number in range(megabytes * 1_000_000 // FILE_BYTES):
        with (folder / f"{number:04}.jsonl").open("wb") as file:
            while file.tell() < FILE_BYTES:
                pool, joint = (chinese, "") if draw.random() < 0.6 else (english, " ")
                text = joint.join(draw.choices(pool, k=draw.randint(3, 12)))
                file.write(json.dumps({"text": text}, ensure_ascii=False).encode() + b"\n")


def measure(name: str, megabytes: int, *arguments: object) -> None:
    """The peak is that of the largest single process, the driver included."""
    started = time.monotonic()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        env=os.environ | {"TOKENIZERS_PARALLELISM": "false"},
    )
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    serial = sum(psutil.Process(process.pid).cpu_times()[:2])  # its own, without its workers
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, f"{name} failed"
    seconds = time.monotonic() - started
    cpu = used.ru_utime + used.ru_stime
    times = f"{seconds:.0f} s | {cpu:.0f} CPU s | {serial:.0f} CPU s in the driver"
    print(f"| {name} | {megabytes} MB | {times} | {used.ru_maxrss / 2**20:.2f} GiB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--work", type=Path, default=Path("runs/corpus"))
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 500], metavar="MB")
    args = parser.parse_args()
    recipe = qwen_recipe(args.data, SOURCES)
    scratch = args.work / "speed"
    prepare([], args.work / "public", recipe)
    shutil.rmtree(scratch, ignore_errors=True)
    (tokenizer := scratch / "tokenizer").mkdir(parents=True)
    models.copy_tokenizer(Path(recipe.model), tokenizer)  # with tokenizer.json, as on the hub
    excluded = [args.data / name for name in EXCLUDED]
    for size in args.sizes:
        source = scratch / f"{size}"
        out = scratch / f"{size}-out"
        write_corpus(args.work / "public", source, size)
        measure(
            "tcrag",
            size,
            "-m",
            "tcrag",
            "prepare",
            source,
            "--out",
            out,
            f"model={tokenizer}",
            f"data.executor.workers={WORKERS}",
            "--exclude",
            *excluded,
        )
        if size == args.sizes[0]:
            measure(
                "stock",
                size,
                "-m",
                "benchmarks.corpus.stock",
                source,
                tokenizer / "tokenizer.json",
                scratch / "stock",
                *excluded,
            )


if __name__ == "__main__":
    main()
