"""Score the masking on labelled notes, list what it masks in public texts, and time it.

python -m benchmarks.masking notes NOTES.jsonl
python -m benchmarks.masking public DATA [--half development] [--list masked.tsv]
python -m benchmarks.masking speed DATA
"""

import argparse
import csv
import hashlib
import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from configs.schema import SourceSettings
from data_prep.corpus.text.cleaning import clean
from data_prep.corpus.text.documents import source_texts
from data_prep.corpus.text.identifiers import KINDS_ABOUT_PATIENTS, find, mask
from data_prep.readers.notices import not_printing
from data_prep.readers.reading import Reader
from tcrag_core.intervals import wilson

# Each source has its files and its real kind.
REFERENCE_WORKS = {
    "medquad": ("medquad/*/*.xml", "encyclopedia"),
    "anatomy": ("en_textbook_anatomy/**/m*.md", "textbook"),
    "psychiatry_zh": ("zh_guidelines/*.txt", "guideline"),
}
CONSULTATIONS = {
    "dialogues_zh": ("zh_medical_dialogue/*.csv", "dialogue"),
    "dialogues_en": ("mts_dialog/*.csv", "dialogue"),
}
HALVES = ("development", "test")
_CONTEXT = 40


def rate(events: int, trials: int) -> str:
    if trials == 0:
        return "none"
    low, high = wilson(events, trials)
    return f"{events} of {trials}, {events / trials:.1%} (95% interval {low:.1%} to {high:.1%})"


def score_notes(path: Path) -> None:
    """A note is right if none of its `gone` is left, and all of its `kept` is."""
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    notes = [json.loads(line) for line in lines if line.strip()]
    totals: Counter[str] = Counter()
    for number, note in enumerate(notes, 1):
        masked = mask(note["text"], Counter())
        leaked = [part for part in note["gone"] if part in masked]
        lost = [part for part in note["kept"] if part not in masked]
        totals.update(gone=len(note["gone"]), kept=len(note["kept"]))
        totals.update(leaked=len(leaked), lost=len(lost))
        if leaked or lost:
            totals["wrong"] += 1
            print(f"note {number}: leaked {leaked}, lost {lost}: {masked!r}")
    print("notes wholly right:", rate(len(notes) - totals["wrong"], len(notes)))
    print("identifiers masked:", rate(totals["gone"] - totals["leaked"], totals["gone"]))
    print("other words kept:", rate(totals["kept"] - totals["lost"], totals["kept"]))


def cleaned_texts(data: Path, pattern: str, kind: str, half: str | None) -> Iterator[str]:
    """The texts as the masking gets them. A source of a few files is halved by its paragraphs."""
    files = sorted(data.glob(pattern))
    if not files:
        raise SystemExit(f"No file matches {data / pattern}. Name the folder of the public data.")
    is_halved_by_file = len(files) >= 10
    if half and is_halved_by_file:
        files = [file for file in files if half_of(file.relative_to(data).as_posix()) == half]
    with not_printing():
        for document in source_texts(
            files, SourceSettings.model_validate({"kind": kind}), Reader()
        ):
            text = clean(document.text, document.is_laid_out)
            if not half or is_halved_by_file:
                yield text
            else:
                yield "\n".join(line for line in text.split("\n") if half_of(line) == half)


def half_of(key: str) -> str:
    return HALVES[hashlib.sha256(key.encode()).digest()[0] % 2]


def list_masked(data: Path, half: str, listing: Path) -> None:
    """These works are about no patient, so a reader has to judge each thing that is masked."""
    rows = []
    print("| Source | Read as | Characters | Masked |\n|---|---|---|---|")
    for source, (pattern, real_kind) in REFERENCE_WORKS.items():
        texts = list(cleaned_texts(data, pattern, real_kind, half))
        for kind in (real_kind, "text"):
            counts: Counter[str] = Counter()
            for text in texts:
                for start, end, mark in find(text, about_patients=kind in KINDS_ABOUT_PATIENTS):
                    counts[mark] += 1
                    context = text[max(0, start - _CONTEXT) : end + _CONTEXT]
                    words = [" ".join(part.split()) for part in (text[start:end], context)]
                    rows.append([source, kind, mark, *words])
            print(f"| {source} | {kind} | {sum(map(len, texts)):,} | {dict(counts)} |")
    listing.parent.mkdir(parents=True, exist_ok=True)
    with listing.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(sorted(rows))
    print(f"Each is listed with its context in {listing}.")


def time_masking(data: Path) -> None:
    started = time.process_time()
    mask("Mr John Smith, 患者王建国", Counter())
    print(f"The word lists load in {time.process_time() - started:.1f} s of CPU.")
    print("| Source | Read as | MB | MB/s a core |\n|---|---|---|---|")
    for source, (pattern, real_kind) in (CONSULTATIONS | REFERENCE_WORKS).items():
        texts = list(cleaned_texts(data, pattern, real_kind, half=None))
        megabytes = sum(len(text.encode()) for text in texts) / 1e6
        for kind in [real_kind] if real_kind in KINDS_ABOUT_PATIENTS else [real_kind, "text"]:
            started = time.process_time()
            for text in texts:
                mask(text, Counter(), titles=kind in KINDS_ABOUT_PATIENTS)
            seconds = time.process_time() - started
            print(f"| {source} | {kind} | {megabytes:.1f} | {megabytes / seconds:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("notes", "public", "speed"))
    parser.add_argument("path", type=Path, help="the notes, or the folder of public data sets")
    parser.add_argument("--half", choices=HALVES, default="test")
    parser.add_argument("--list", type=Path, default=Path("runs/masking/masked.tsv"))
    args = parser.parse_args()
    if args.what == "notes":
        score_notes(args.path)
    elif args.what == "public":
        list_masked(args.path, args.half, args.list)
    else:
        time_masking(args.path)


if __name__ == "__main__":
    main()
