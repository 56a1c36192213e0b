"""Count the near duplicates of the public data, and what is lost of planted copies and facts.

The planted pairs are stored in the work folder, so that another version can be run on the same.
"""

import json
import random
import re
import tempfile
import textwrap
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.corpus.public import (
    SOURCES,
    arguments,
    dropped_documents,
    kept_documents,
    qwen_recipe,
)
from data_prep.corpus import build
from data_prep.corpus.matching.verdicts import decide
from data_prep.corpus.stage import prepare
from tcrag_core.intervals import wilson
from tcrag_core.storage.atomic import write_text
from tcrag_core.text.language import is_chinese

Edit = Callable[[str], str]  # It returns a text as it is if it does not apply to it.
EACH = 40  # pairs for each edit, in each language
TEMPLATE_SIZES = (5_000, 20_000)
_AMOUNT = r"\d+(?= ?(?:mg|g|ml|%|毫克|克|片|次|天|岁|days|weeks|years))"


def replacing(*pairs: tuple[str, str]) -> Edit:
    """Replace the first match of the first pattern that has one."""

    def edit(text: str) -> str:
        edited = (re.sub(pattern, new, text, count=1) for pattern, new in pairs)
        return next((each for each in edited if each != text), text)

    return edit


COPIES: dict[str, Edit] = {
    "upper case": str.upper,
    "full width": lambda text: re.sub("[!-~]", lambda found: chr(ord(found[0]) + 0xFEE0), text),
    "other punctuation": lambda text: text.replace(", ", "; ").replace("，", ", "),
    "no commas": lambda text: re.sub(r"[,，](?!\d)", " ", text),
    "wrapped": lambda text: "\n".join(textwrap.fill(line, 60) for line in text.split("\n")),
    "header and footer": lambda text: f"Health Library\n{text}\nAsk your pharmacist for advice.",
    "address and date": lambda text: f"{text}\nRetrieved 3 May 2024 from https://example.org/a",
    "last fifth cut off": lambda text: text[: len(text) * 4 // 5],
}
FACT_CHANGES: dict[str, Edit] = {
    "drug": replacing(
        (r"\b[a-z]{3,}(?:cin|llin|pril|olol|azole|statin|mab|sone)\b", "zorvatan"),
        ("..(?:霉素|西林|地平|普利|沙坦|胶囊)", "佐伐坦"),
    ),
    "disease": replacing(
        (r"\b(?:[a-z]+(?:itis|emia|oma)|cancer|diabetes)\b", "gout"),
        ("高血压|糖尿病|癫痫|[肺肝胃肾]炎", "痛风"),
    ),
    "dose": replacing((rf"(?<![\d.]){_AMOUNT}", r"0.\g<0>")),
    "decimal point": replacing((r"(?<=\d)\.(?=\d)", "")),
    "unit": replacing((r"(?<=[\d ])mg\b", "mcg"), ("毫克", "微克")),
    "frequency": replacing((r"\b(?:daily|a day)\b", "weekly"), ("每[天日]", "每周")),
    "negation added": replacing((r" (is|are) (?!not)", r" \1 not "), ("(?<!不)可以", "不可以")),
    "negation removed": replacing((" not ", " "), ("[不无]", "")),
    "opposite": replacing(("hyper", "hypo"), ("≥", "≤"), ("升高|增高", "降低")),
    "numbers swapped": replacing((rf"(?s)({_AMOUNT})(.+?\D)({_AMOUNT})", r"\3\2\1")),
}


def packed(data: Path, sources: dict[str, list[str]], out: Path) -> float:
    """Pack a corpus, and return the CPU seconds that it took to decide what stays."""
    seconds = []

    def timed(*given: Any) -> None:
        start = time.process_time()
        decide(*given)
        seconds.append(time.process_time() - start)

    with patch.object(build, "decide", timed):
        prepare([], out, qwen_recipe(data, sources, "data.exclude=[]", "data.executor.workers=1"))
    return sum(seconds)


def lost_rows(data: Path, texts: list[str], out: Path) -> tuple[set[int], float]:
    """The places of the texts that are dropped as duplicates, and the CPU seconds."""
    file = out.with_suffix(".jsonl")
    write_text(file, "".join(json.dumps({"text": text}) + "\n" for text in texts))
    seconds = packed(data, {"plants": [str(file)]}, out)
    duplicates = (row for row in dropped_documents(out) if "duplicate" in row["reason"])
    return {int(row["origin"].rpartition(" ")[2]) - 1 for row in duplicates}, seconds


def planted_pairs(corpus: Path) -> list[tuple[str, str, str]]:
    """Each is the name of an edit, a real document that no other pair has, and its edited form."""
    rows = (row for row in kept_documents(corpus) if row["source"] != "knowledge_graphs")
    pool = sorted(row["text"] for row in rows if 300 <= len(row["text"].encode()) <= 20_000)
    random.Random(2).shuffle(pool)
    unused = {text: is_chinese(text) for text in pool}
    pairs = []
    for name, edit in (FACT_CHANGES | COPIES).items():
        counts: Counter[bool] = Counter()
        for text, language in list(unused.items()):
            if counts[language] < EACH and edit(text) != text:
                pairs.append((name, text, edit(text)))
                counts[language] += 1
                del unused[text]
    return pairs


def rate(events: int, trials: int) -> str:
    low, high = wilson(events, trials)
    return f"{events} of {trials} ({low:.1%} to {high:.1%})"


def count_public(data: Path, out: Path) -> None:
    seconds = packed(data, SOURCES, out)
    near = [row for row in dropped_documents(out) if row["reason"] == "near_duplicate"]
    of_medquad = sum(".xml" in row["origin"] and row["source"] == "encyclopedia" for row in near)
    print(f"public data: {len(near)} near duplicates, {of_medquad} of MedQuAD; {seconds:.1f} CPU s")
    print(f"  {dict(Counter(row['source'] for row in near))}")


def count_planted(data: Path, pairs: list[list[str]], out: Path) -> None:
    lost, _ = lost_rows(data, [text for _, *texts in pairs for text in texts], out)
    planted = Counter(name for name, _, _ in pairs)
    merged = Counter(name for n, (name, _, _) in enumerate(pairs) if {2 * n, 2 * n + 1} & lost)
    for title, edits in (("true copies found", COPIES), ("fact changes lost", FACT_CHANGES)):
        total = rate(sum(merged[name] for name in edits), sum(planted[name] for name in edits))
        print(f"{title}: {total}")
        for name in edits:
            print(f"  {name}: {rate(merged[name], planted[name])}")


def count_template(data: Path, body: str, size: int, out: Path) -> None:
    """Documents that differ in one dose, and a copy with a footer of every hundredth."""
    texts = [f"The dose is {dose} mg. {body}" for dose in range(size)]
    copied = range(0, size, 100)
    footed = [f"{texts[dose]}\nAsk your pharmacist." for dose in copied]
    lost, seconds = lost_rows(data, texts + footed, out)
    doses = [*range(size), *copied]
    left = Counter(dose for row, dose in enumerate(doses) if row not in lost)
    repeated = left.total() - len(left)
    print(
        f"{size:,} of one template: {size - len(left):,} doses lost, "
        f"{repeated} of {len(copied)} copies left; {seconds:.1f} CPU s"
    )


def main() -> None:
    args = arguments(__doc__)
    data = args.data.resolve()
    args.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.work.resolve()) as name:
        folder = Path(name)
        count_public(data, folder / "public")

        stored = args.work / "duplicate_pairs.json"
        if not stored.exists():
            write_text(stored, json.dumps(planted_pairs(folder / "public")))
        pairs = json.loads(stored.read_bytes())
        count_planted(data, pairs, folder / "planted")

        body = next(text for _, text, _ in pairs if text.isascii() and 400 <= len(text) <= 500)
        for size in TEMPLATE_SIZES:
            count_template(data, body, size, folder / f"template{size}")


if __name__ == "__main__":
    main()
