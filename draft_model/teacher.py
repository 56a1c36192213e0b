"""Store the target's top-k log-probabilities once, so that training needs no target in memory."""

import asyncio
import gc
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
import torch

from configs import Recipe
from inference.client import VllmEngine
from inference.engine import Engine
from inference.local import LocalEngine
from pretrain.batches import first_tokens
from tcrag_core.errors import TcragError
from tcrag_core.models import weights_fingerprint
from tcrag_core.progress import say, track

_SHARD_TOKENS = 65_536
# top_ids and top_logprobs hold k values for each token: the target's prediction of that token.
_SCHEMA = pa.schema(
    [
        ("input_ids", pa.list_(pa.int32())),
        ("lengths", pa.list_(pa.int32())),
        ("top_ids", pa.list_(pa.int32())),
        ("top_logprobs", pa.list_(pa.float32())),
    ]
)


def store_distributions(recipe: Recipe, target: Path, folder: Path, url: str | None) -> None:
    """Score the corpus in shards. Those that an earlier run finished are kept."""
    corpus = datasets.load_from_disk(str(recipe.corpus_dir))
    limits = {"train": recipe.draft.max_tokens, "validation": recipe.draft.max_validation_tokens}
    rows = max(1, _SHARD_TOKENS // recipe.data.sequence_length)
    missing = {}
    for split, limit in limits.items():
        dataset = first_tokens(corpus[split], limit)
        for start in range(0, len(dataset), rows):
            path = folder / f"{split}-{start:09}.arrow"
            if not path.exists():
                missing[path] = dataset.select(range(start, min(start + rows, len(dataset))))
    if missing:
        say(f"the target scores {sum(map(len, missing.values())):,} sequences")
        asyncio.run(_store(_teacher(target, url), missing, recipe.draft.top_k))
        gc.collect()
        torch.cuda.empty_cache()  # the training processes need the target's memory


def load_distributions(folder: Path, split: str) -> datasets.Dataset:
    shards = sorted(folder.glob(f"{split}-*.arrow"))
    return datasets.concatenate_datasets([datasets.Dataset.from_file(str(s)) for s in shards])


def _teacher(target: Path, url: str | None) -> Engine:
    if url is None:
        return LocalEngine(target)
    engine = VllmEngine(url)
    if engine.fingerprint != weights_fingerprint(target):
        raise TcragError(
            f"{url} does not serve {target}. Start it with `make serve MODEL={target}`."
        )
    return engine


async def _store(engine: Engine, shards: dict[Path, datasets.Dataset], top_k: int) -> None:
    for number, (path, dataset) in enumerate(shards.items(), 1):
        tasks = [asyncio.create_task(_score(engine, row, top_k)) for row in dataset]
        label = f"sequences of shard {number}/{len(shards)}"
        rows = [await task for task in track(tasks, label, len(tasks))]
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}")
        with pa.ipc.new_stream(str(partial), _SCHEMA) as writer:
            writer.write_table(pa.Table.from_pylist(rows, _SCHEMA))
        partial.rename(path)
    await engine.aclose()


async def _score(engine: Engine, row: dict[str, Any], top_k: int) -> dict[str, Any]:
    ids, bounds = row["input_ids"], pairwise(accumulate(row["lengths"], initial=0))
    requests = (engine.score([ids[start]], ids[start + 1 : end], top_k) for start, end in bounds)
    top = []
    for document in await asyncio.gather(*requests):
        top += [(0, -1e4)] * top_k  # a document's first token is never trained on
        top += (pair for token in document for pair in token.top)
    return row | {"top_ids": [id_ for id_, _ in top], "top_logprobs": [p for _, p in top]}
