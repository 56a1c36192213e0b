"""Recall@5 of document search, beside plain BM25 and beside vectors alone."""

import argparse
import html
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import bm25s
import numpy as np
import rjieba
import Stemmer

from benchmarks.intervals import mean_with_interval
from configs import load_recipe
from data_prep.readers.reading import read_records
from knowledge.documents.chunk_table import ChunkTable
from knowledge.documents.indexing import index_documents
from knowledge.documents.search import DocumentSearch
from knowledge.models.embedding import open_embedder
from knowledge.models.reranking import open_reranker
from knowledge.store.catalog import writing
from knowledge.tool import Passage
from tcrag_core.output.progress import track
from tcrag_core.text.language import is_chinese

K = 5
Query = tuple[str, set[int]]  # its text, and the documents that answer it


@dataclass(frozen=True)
class Task:
    name: str
    documents: list[tuple[str, str]]  # title, text
    queries: dict[str, list[Query]]  # "dev" and "report"


def tasks(data: Path) -> Iterator[Task]:
    papers = json.loads((data / "pubmedqa/ori_pqal.json").read_bytes())
    key = json.loads((data / "pubmedqa/test_ground_truth.json").read_bytes())
    asked = {pmid: (paper["QUESTION"], {n}) for n, (pmid, paper) in enumerate(papers.items())}
    yield Task(
        "PubMedQA",
        [("", "\n".join(paper["CONTEXTS"])) for paper in papers.values()],
        {
            "dev": [query for pmid, query in asked.items() if pmid not in key][:150],
            "report": [query for pmid, query in asked.items() if pmid in key],
        },
    )

    items = json.loads((data / "hotpotqa/hotpot_dev_distractor_v1_100.json").read_bytes())
    pool = {title: "".join(lines) for item in items for title, lines in item["context"]}
    number = {title: n for n, title in enumerate(pool)}
    hops = [(i["question"], {number[title] for title, _ in i["supporting_facts"]}) for i in items]
    paragraphs = [(html.unescape(title), text) for title, text in pool.items()]
    yield Task("HotpotQA", paragraphs, {"dev": hops[:43], "report": hops[43:]})

    rows = [r.fields for r in read_records(next((data / "zh_medical_dialogue").glob("*.csv")))]
    chosen = np.random.default_rng(0).permutation(len(rows))[:2500]
    answers = {text: n for n, text in enumerate(dict.fromkeys(rows[i]["answer"] for i in chosen))}
    titles: dict[str, set[int]] = {}
    for i in chosen:
        titles.setdefault(rows[i]["title"], set()).add(answers[rows[i]["answer"]])
    single = [(title, found) for title, found in titles.items() if len(found) == 1]
    splits = {"dev": single[:500], "report": single[500:1500]}
    yield Task("Consultations", [("", text) for text in answers], splits)


def bm25_rankings(task: Task, queries: list[str]) -> list[list[int]]:
    """bm25s over whole documents: stemmed English words, or jieba's search-mode words."""

    def tokens(texts: list[str]) -> list[list[str]]:
        if is_chinese(task.documents[0][1]):
            return [[w for w in rjieba.cut_for_search(t.lower()) if w.isalnum()] for t in texts]
        stemmer = Stemmer.Stemmer("english")
        return list(bm25s.tokenize(texts, stemmer=stemmer, return_ids=False, show_progress=False))

    index = bm25s.BM25()
    index.index(tokens(["\n".join(document) for document in task.documents]), show_progress=False)
    return list(index.retrieve(tokens(queries), k=K, show_progress=False).documents.tolist())


def document_of(passage: Passage) -> int:
    return int(passage.source.rpartition(" ")[2])


def build(task: Task, work: Path) -> ChunkTable:
    corpus = work / f"{task.name}.jsonl"
    lines = (
        {"id": n, "title": title, "text": text} for n, (title, text) in enumerate(task.documents)
    )
    corpus.write_text("".join(json.dumps(line) + "\n" for line in lines))
    with writing(work / task.name, load_recipe("laptop").knowledge) as catalog:
        index_documents(catalog, [corpus])
    return ChunkTable(catalog.folder / "documents", catalog.published("documents")["version"])


def measure(task: Task, split: str, work: Path) -> dict[str, list[float]]:
    """Ours gets five passages. Each baseline gets five different documents."""
    settings = load_recipe("laptop").knowledge
    table = build(task, work)
    embedder = open_embedder(settings)
    assert embedder
    reranker = open_reranker(settings, embedder)
    search = DocumentSearch(table, embedder, reranker)
    texts = [q for q, _ in task.queries[split]]
    nearest = (table.by_vector(vector, 50) for vector in embedder.embed(texts, query=True))
    rankings = {
        "tcrag": [
            [*map(document_of, search.find(t, K))] for t in track(texts, task.name, len(texts))
        ],
        "BM25": bm25_rankings(task, texts),
        "vectors": [[*dict.fromkeys(document_of(h.passage) for h in hits)][:K] for hits in nearest],
    }
    gold = [found for _, found in task.queries[split]]
    return {
        name: [
            len(wanted & set(got)) / len(wanted) for wanted, got in zip(gold, ranking, strict=True)
        ]
        for name, ranking in rankings.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--split", choices=("dev", "report"), default="report")
    parser.add_argument("--work", type=Path, default=Path("runs/recall"), help="indexes are reused")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    print("| Set | Queries | tcrag | BM25 | Vectors | Ahead of BM25 | Ahead of vectors |")
    results = {}
    for task in tasks(args.data):
        results[task.name] = measure(task, args.split, args.work)
        print_row(f"{task.name}, {len(task.documents):,} documents", [results[task.name]])
    print_row("Mean of the sets", list(results.values()))


def print_row(name: str, sets: list[dict[str, list[float]]]) -> None:
    cells = [name, f"{sum(len(scores['tcrag']) for scores in sets):,}"]
    cells += (mean_with_interval(*(scores[method] for scores in sets)) for method in sets[0])
    for other in ("BM25", "vectors"):
        paired = (np.subtract(scores["tcrag"], scores[other]) for scores in sets)
        cells.append(mean_with_interval(*paired, sign="+"))
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
