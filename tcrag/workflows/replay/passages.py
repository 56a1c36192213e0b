"""A fair sample of the passages that are trained on, for the base model to work with."""

import heapq
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pretrain.replay import source_kinds
from tcrag.workflows.rewriting.passages import Corpus, Original, passages_of
from tcrag_core.output.progress import track
from tcrag_core.storage.manifest import digest

_NOT_SAMPLED = ("chat", "rewrite")


def sample_passages(folder: Path, size: int) -> list[str]:
    """Up to `size` passages of the corpus in `folder`. None is from a held-out document."""
    # 1. An id is a hash, so the documents with the smallest come evenly from all sources.
    documents = heapq.nsmallest(size, track(_trained_documents(folder), "documents sampled from"))

    # 2. Where the documents are few, as books are, each gives several passages.
    passages: set[str] = set()
    for document in documents:
        own = sorted(passages_of(document.text), key=digest)
        passages.update(islice(own, size // len(documents)))
    return sorted(passages, key=digest)


def _trained_documents(folder: Path) -> Iterator[Original]:
    corpus = Corpus(folder)
    for source, kind in source_kinds(folder).items():
        if kind in _NOT_SAMPLED:
            continue
        for document in corpus.originals(source):
            if not corpus.is_held_out(document):
                yield document
