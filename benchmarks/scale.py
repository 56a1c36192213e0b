"""Opening time, latency and memory of search on generated data of the paper's size."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

CHUNKS = 1_000_000
ENTITIES = 1_300_000
RELATIONS = 3_600_000
DIMENSIONS = 768  # GTE's
QUERIES = 300
RANDOM = np.random.default_rng(0)


def zipf(size: int, vocabulary: int, exponent: float = 1.0) -> NDArray[np.int64]:
    cumulative = (np.arange(1, vocabulary + 1) ** -exponent).cumsum()
    return np.asarray(np.searchsorted(cumulative, RANDOM.random(size) * cumulative[-1]))


def texts(count: int, length: int) -> list[str]:
    """By turns, words out of 200,000 and Han characters out of 4,000, both by Zipf's law."""
    latin = (zipf(count * length, 200_000) + 30).reshape(count, -1).tolist()
    han = (zipf(count * length, 4000) + 0x4E00).reshape(count, -1).tolist()
    return [
        "".join(map(chr, han[n])) if n % 2 else " ".join(f"w{word}" for word in latin[n])
        for n in range(count)
    ]


class RandomEmbedder:
    def embed(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        vectors = RANDOM.standard_normal((len(texts), DIMENSIONS), dtype=np.float32)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def spans(self, text: str) -> list[tuple[int, int]]:
        raise NotImplementedError("the generated texts are chunks already")


def build_documents(folder: Path, scale: float) -> None:
    from knowledge.documents.chunk_table import Chunk, ChunkTable
    from knowledge.tool import Passage

    table = ChunkTable(folder, None, writable=True)
    for start in range(0, int(CHUNKS * scale), 50_000):
        batch = texts(min(50_000, int(CHUNKS * scale) - start), 100)
        rows = [
            Chunk(Passage(str(n), t, "generated"), str(n), "0") for n, t in enumerate(batch, start)
        ]
        table.add(rows, RandomEmbedder().embed(batch))
    table.build_indexes(None)
    (folder / "version").write_text(str(table.version))


def build_graph(folder: Path, scale: float) -> None:
    """Every entity is the head of an edge. Tails follow a power law, which makes hubs."""
    entities = int(ENTITIES * scale)
    relations = int(RELATIONS * scale)
    heads = np.arange(relations) % entities
    tails = zipf(relations, entities, 0.9)
    triples = zip(heads.tolist(), zipf(relations, 24).tolist(), tails.tolist(), strict=True)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "triples.csv").open("w") as file:
        file.write("head,relation,tail\n")
        file.writelines(f"entity n{h},relation{r},entity n{t}\n" for h, r, t in triples)
    index = ["index", folder / "triples.csv", "--kb", folder / "kb", "--as", "graph"]
    no_models = ["knowledge.embedder=null", "knowledge.reranker=null"]
    subprocess.run(
        [sys.executable, "-m", "tcrag", *map(str, index), *no_models], check=True, stdout=sys.stderr
    )


def open_documents(folder: Path, scale: float) -> tuple[Callable[[str], object], list[str]]:
    from knowledge.documents.chunk_table import ChunkTable
    from knowledge.documents.search import DocumentSearch
    from knowledge.models.reranking import Reranker

    table = ChunkTable(folder, int((folder / "version").read_text()))
    search = DocumentSearch(table, RandomEmbedder(), Reranker())
    return lambda query: search.find(query, 5), texts(QUERIES, 10)


def open_graph(folder: Path, scale: float) -> tuple[Callable[[str], object], list[str]]:
    """A query names two entities: one drawn evenly, and one as edges draw them, so often a hub."""
    from knowledge.base import open_tools
    from knowledge.graph.search import GraphSearch

    [search] = open_tools(folder / "kb")
    assert isinstance(search, GraphSearch)
    entities = int(ENTITIES * scale)
    pairs = zip(RANDOM.integers(entities, size=QUERIES), zipf(QUERIES, entities, 0.9), strict=True)
    queries = [f"how is entity n{a} related to entity n{b}" for a, b in pairs]
    return lambda query: search.find(query, 5), queries


def measure(kind: str, folder: Path, scale: float) -> dict[str, float]:
    """Run in a fresh process, so that imports are timed and building does not count as memory."""
    started = time.perf_counter()
    import_module("knowledge.documents.search" if kind == "documents" else "knowledge.base")
    imported = time.perf_counter()
    find, queries = (open_documents if kind == "documents" else open_graph)(folder, scale)
    times = {"import_s": imported - started, "open_s": time.perf_counter() - imported}
    latencies = []
    for query in queries:
        started = time.perf_counter()
        assert find(query)
        latencies.append(1000 * (time.perf_counter() - started))
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return {
        **times,
        "first_ms": latencies[0],
        "p50_ms": float(np.quantile(latencies, 0.5)),
        "p95_ms": float(np.quantile(latencies, 0.95)),
        "peak_gb": int(peak) * 1024 / 1e9,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("documents", "graph"))
    parser.add_argument("--scale", type=float, default=1, help="0.1 for a tenth of the size")
    parser.add_argument("--work", type=Path, default=Path("runs/scale"), help="builds are reused")
    args = parser.parse_args()
    folder = args.work / f"{args.kind}-{args.scale:g}"
    if (folder / "build_s").exists():
        RANDOM.bit_generator.state = np.random.default_rng(1).bit_generator.state
        figures = measure(args.kind, folder, args.scale) | {
            "build_s": float((folder / "build_s").read_text())
        }
        print(json.dumps({name: round(value, 2) for name, value in figures.items()}))
        return
    started = time.perf_counter()
    (build_documents if args.kind == "documents" else build_graph)(folder, args.scale)
    (folder / "build_s").write_text(str(time.perf_counter() - started))
    subprocess.run([sys.executable, "-m", "benchmarks.scale", *sys.argv[1:]], check=True)


if __name__ == "__main__":
    main()
