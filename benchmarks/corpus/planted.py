"""Plant edited copies and benchmark questions in the public data, and count what is found."""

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
from tcrag_core.text.language import HAN, is_chinese

EACH = 100  # in each language, of copies and of questions
EDITED = 0.03  # of the words or Han characters
MANNERS = ("with its answer", "without its answer", "options shuffled", "bare, inside another text")
_UNIT = re.compile(f"[{HAN}]|[^\\W{HAN}]+")


def edited(text: str, draw: random.Random) -> str:
    """Replace, delete or insert at scattered places, which breaks the most shingles."""
    units = list(_UNIT.finditer(text))
    places = draw.sample(units, max(1, round(EDITED * len(units))))
    for unit in sorted(places, key=lambda unit: -unit.start()):
        other = draw.choice(units)[0]
        joined = unit[0] + ("" if is_chinese(other) else " ") + other
        text = text[: unit.start()] + draw.choice((other, "", joined)) + text[unit.end() :]
    return text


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


def jaccard(one: str, other: str) -> float:
    """Of three-unit shingles, counted exactly."""
    a, b = (
        {tuple(u[i : i + 3]) for i in range(len(u))}
        for u in (_UNIT.findall(t.casefold()) for t in (one, other))
    )
    return len(a & b) / len(a | b)


def main() -> None:
    args = arguments(__doc__)
    draw = random.Random(1)
    prepare([], args.work / "public", qwen_recipe(args.data, SOURCES))
    pool = [
        d
        for d in kept_documents(args.work / "public")
        if len(_UNIT.findall(d["text"][:2000])) >= 30
    ]
    originals = [
        d
        for chinese in (True, False)
        for d in draw.sample([d for d in pool if is_chinese(d["text"][:500]) == chinese], EACH)
    ]
    asked = list(questions(args.data, [d["text"][:500] for d in pool], draw))
    texts = [edited(d["text"], draw) for d in originals] + [text for _, text in asked]
    plants = args.work.resolve() / "plants.jsonl"
    out = args.work / "planted"
    write_text(plants, "".join(json.dumps({"text": text}) + "\n" for text in texts))
    totals = prepare([], out, qwen_recipe(args.data, SOURCES | {"plants": [str(plants)]})).results
    dropped = dropped_documents(out)
    kept = {d["id"]: d["text"] for d in kept_documents(out)}
    fate = {
        int(d["origin"].rpartition(" ")[2]) - 1: d["reason"]
        for d in dropped
        if d["source"] == "plants"
    }
    reasons = {d["id"]: d["reason"] for d in dropped}
    pairs = (fate.get(n, "") + reasons.get(d["id"], "") for n, d in enumerate(originals))
    print(f"copies found: {sum('duplicate' in pair for pair in pairs)} of {len(originals)}")
    found = Counter(
        m for n, (m, _) in enumerate(asked, len(originals)) if fate.get(n) == "contaminated"
    )
    print(f"questions found: {found.total()} of {len(asked)}, {dict(found)}")
    others = [
        d
        for d in dropped
        if d["source"] != "plants" and d["id"] not in {o["id"] for o in originals}
    ]
    unlike = sum(
        d["reason"] == "near_duplicate" and jaccard(d["text"], kept[d["detail"]]) < 0.7
        for d in others
    )
    count = totals["documents_in"] - len(texts) - len(originals)
    print(f"of {count:,} others, dropped: {dict(Counter(d['reason'] for d in others))}")
    print(f"near duplicates whose exact similarity is under 0.7: {unlike}")


if __name__ == "__main__":
    main()
