"""The public data as Table 3's sources, through the pipeline with Qwen's tokenizer."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow.parquet
from datasets import load_from_disk

from configs import Recipe, load_recipe
from data_prep.corpus.stage import prepare
from tcrag_core import models

SOURCES = {
    "hospital_dialogues": ["zh_medical_dialogue/*.csv", "mts_dialog/*.csv"],
    "web_qa": ["zh_web_qa/*.jsonl"],
    "knowledge_graphs": [
        "hetionet/*.tsv",
        "hetionet/*.gz",
        "zh_disease_kg",
        "disease_ontology/description.tsv",
        "cmekg_sample/train_example.json",
    ],
    "exams": ["medmcqa/*.json", "mmlu_medical/*.csv", "tcrag_benchmarks/MMCU_test.json"],
    "english_textbooks": ["en_textbook_anatomy/**/m*.md"],
    "guidelines": ["en_guidelines/*.pdf", "zh_guidelines", "drug_labels_spl/*.xml"],
    "encyclopedia": ["medquad/*/*.xml", "pubmedqa/ori_pqal.json"],
    "general": ["2wikimultihopqa/*corpus.json"],
}
EXCLUDED = ("tcrag_benchmarks/CMB-4000.json", "medqa_usmle/phrases_no_exclude_test.jsonl")


def qwen_recipe(data: Path, sources: Mapping[str, list[str]], *overrides: str) -> Recipe:
    settings = [
        f"model={data / 'qwen/Qwen2.5-7B-Instruct'}",
        f"data.exclude={json.dumps([str(data / name) for name in EXCLUDED])}",
        *(
            f"data.sources.{name}.paths={json.dumps([str(data / p) for p in paths])}"
            for name, paths in sources.items()
        ),
    ]
    return load_recipe("qwen32b", [*settings, *overrides])


def kept_documents(corpus: Path) -> Iterator[dict[str, Any]]:
    for path in sorted((corpus / "kept").iterdir()):
        yield from pyarrow.parquet.read_table(path).to_pylist()


def dropped_documents(corpus: Path) -> list[dict[str, Any]]:
    with (corpus / "dropped.jsonl").open(encoding="utf-8") as file:
        return list(map(json.loads, file))


def unpacked(corpus: Path, model: Path) -> dict[str, str]:
    """Each document's text by its id, from the packed tokens alone."""
    pieces: dict[int, dict[int, list[int]]] = defaultdict(dict)
    for split in load_from_disk(str(corpus)).values():
        for row in split:
            ends = accumulate(row["lengths"])
            for id_, offset, length, end in zip(
                row["document_ids"], row["offsets"], row["lengths"], ends, strict=True
            ):
                pieces[id_][offset] = row["input_ids"][end - length : end]
    tokenizer = models.plain_tokenizer(models.tokenizer_json(model))
    whole = [
        [token for _, piece in sorted(parts.items()) for token in piece][:-1]
        for parts in pieces.values()
    ]
    texts = tokenizer.decode_batch(whole, skip_special_tokens=False)
    return {f"{id_:016x}": text for id_, text in zip(pieces, texts, strict=True)}


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--work", type=Path, default=Path("runs/corpus"))
    return parser.parse_args()


def main() -> None:
    args = arguments(__doc__)
    recipe = qwen_recipe(args.data, SOURCES)
    out = args.work / "public"
    totals = prepare([], out, recipe).results
    decoded = unpacked(out, Path(recipe.model))
    same = sum(decoded.get(document["id"]) == document["text"] for document in kept_documents(out))
    print(json.dumps(totals | {"decoded_exactly": same}))
    for name, row in json.loads((out / "report.json").read_bytes())["sources"].items():
        sizes = f"{row['bytes_in'] / 1e6:.1f} | {row['tokens']:,} | {row['documents_in']:,}"
        print(f"| {name} | {sizes} | {row['dropped']} | {row['masked']} |")


if __name__ == "__main__":
    main()
