"""Plant benchmark questions in the public data, and count what is found."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.corpus.public import (
    EXCLUDED,
    SOURCES,
    arguments,
    dropped_documents,
    kept_documents,
    qwen_recipe,
)
from data_prep.corpus.stage import prepare
from evaluation.datasets.benchmark import read_questions
from tcrag_core.storage.atomic import write_text
from tcrag_core.text.language import HAN

EACH = 100  # questions in each language
MANNERS = ("with its answer", "without its answer", "options shuffled", "bare, inside another text")
_UNIT = re.compile(f"[{HAN}]|[^\\W{HAN}]+")


def questions(data: Path, hosts: list[str], draw: random.Random) -> Iterator[tuple[str, str]]:
    for name in EXCLUDED:
        for n, question in enumerate(draw.sample(read_questions(data / name), EACH)):
            letters, options = (list(each) for each in zip(*question.options, strict=True))
            stem = question.text.rpartition(f"\n{letters[0]}. ")[0]
            manner = MANNERS[n % 4]
            if manner == "options shuffled":
                draw.shuffle(options)
            lines = [
                stem,
                *(f"{letter}、{text}" for letter, text in zip(letters, options, strict=True)),
            ]
            if manner == "with its answer":
                lines.append("".join(question.answers))
            if manner.startswith("bare"):
                lines = [draw.choice(hosts), stem, draw.choice(hosts)]
            yield manner, "\n".join(lines)


def main() -> None:
    args = arguments(__doc__)
    prepare([], args.work / "public", qwen_recipe(args.data, SOURCES))
    texts = (document["text"] for document in kept_documents(args.work / "public"))
    hosts = [text[:500] for text in texts if len(_UNIT.findall(text[:2000])) >= 30]
    asked = list(questions(args.data, hosts, random.Random(1)))

    plants = args.work.resolve() / "plants.jsonl"
    out = args.work / "planted"
    write_text(plants, "".join(json.dumps({"text": text}) + "\n" for _, text in asked))
    prepare([], out, qwen_recipe(args.data, SOURCES | {"plants": [str(plants)]}))

    found: Counter[str] = Counter()
    for document in dropped_documents(out):
        if document["source"] == "plants" and document["reason"] == "contaminated":
            line = int(document["origin"].rpartition(" ")[2])
            manner, _ = asked[line - 1]
            found[manner] += 1
    print(f"questions found: {found.total()} of {len(asked)}, {dict(found)}")


if __name__ == "__main__":
    main()
