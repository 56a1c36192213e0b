"""The same work by datatrove's stock steps, for `speed` to time."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import rjieba
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.decont import NGramsDecontConfig, NGramsDecontFilter
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.filters import GopherRepetitionFilter
from datatrove.pipeline.formatters import FTFYFormatter, PIIFormatter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.tokens import DocumentTokenizer
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.hashing import create_hash_func
from datatrove.utils.text import ngrams, simplify_text
from datatrove.utils.word_tokenizers import WordTokenizer

from evaluation.datasets.benchmark import read_questions

WORKERS = 2


class Jieba(WordTokenizer):  # type: ignore[misc]
    """The quickest word tokenizer that it can be given for both languages."""

    def word_tokenize(self, text: str) -> list[str]:
        return [word for word in rjieba.cut(text) if not word.isspace()]

    def sent_tokenize(self, text: str) -> list[str]:
        return [text]

    def span_tokenize(self, text: str) -> list[tuple[int, int]]:
        return [(0, len(text))]


def run_stock(
    source: Path, excluded: Sequence[Path], tokenizer: Path, work: Path, workers: int
) -> None:
    """It does not pack. Its own indexer of questions needs lighteval, so we write that index."""
    words = Jieba()
    config = NGramsDecontConfig()
    hashed = create_hash_func(config.hash_config)
    texts = (
        simplify_text(q.text, config.norm_config) for file in excluded for q in read_questions(file)
    )
    grams = [
        hashed(" ".join(g))
        for text in texts
        for g in ngrams(words.word_tokenize(text), config.n_grams)
    ]
    (work / "index").mkdir(parents=True)
    np.array(grams, config.hash_config.np_descr).tofile(work / "index/questions.index.hashes")
    tasks = len(list(source.iterdir()))

    def at(name: str) -> str:
        return str(work / name)

    def run(name: str, count: int, *steps: Any) -> None:
        LocalPipelineExecutor(
            list(steps), count, min(workers, count), at(f"logs/{name}"), start_method="fork"
        ).run()

    run(
        "refine",
        tasks,
        JsonlReader(str(source)),
        FTFYFormatter(),
        PIIFormatter(),
        GopherRepetitionFilter(language=words),
        NGramsDecontFilter(at("index"), config, language=words),
        JsonlWriter(at("clean"), compression=None),
        minhash.MinhashDedupSignature(at("signatures"), language=words),
    )
    run(
        "buckets",
        minhash.MinhashConfig().num_buckets,
        minhash.MinhashDedupBuckets(at("signatures"), at("buckets")),
    )
    run("clusters", 1, minhash.MinhashDedupCluster(at("buckets"), at("clusters")))
    run(
        "tokenize",
        tasks,
        JsonlReader(at("clean")),
        minhash.MinhashDedupFilter(at("clusters")),
        DocumentTokenizer(at("tokens"), str(tokenizer), eos_token="<|endoftext|>"),
    )


if __name__ == "__main__":
    source, tokenizer, work, *excluded = map(Path, sys.argv[1:])
    run_stock(source, excluded, tokenizer, work, WORKERS)
