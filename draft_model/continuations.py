"""What follows each prompt, with the target's top-k log-probabilities, stored once.

The target writes them, or scores what the draft wrote. Training then needs no target in memory.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import pyarrow as pa
import pyarrow.parquet

from configs import Recipe
from inference.concurrency import choose_concurrency
from inference.engine import Engine, Token, conversation
from inference.hosting import Host
from inference.speculation.requests import Request
from tcrag_core.output.progress import Progress
from tcrag_core.storage.atomic import new_file
from tcrag_core.storage.manifest import digest
from tcrag_core.system.tasks import for_each

T = TypeVar("T")
Continuation = dict[str, Any]  # a row of _SCHEMA
Question = Sequence[Request]
# Eight times that on GPUs. A shard is named after its questions, so another size would orphan
# those that are stored.
_SHARD_QUESTIONS = 64
_SCHEMA = pa.schema(
    [
        ("question", pa.string()),
        ("prompt", pa.list_(pa.int32())),
        ("ids", pa.list_(pa.int32())),  # with the end token or the stop string
        ("top_ids", pa.list_(pa.int32())),  # k for each of `ids`; likewise the next
        ("top_logprobs", pa.list_(pa.float32())),
    ]
)


@dataclass
class _OpenShard(Generic[T]):
    path: Path
    items: Sequence[T]
    done: dict[int, list[Continuation]] = field(default_factory=dict)  # by the item's index


def written_by(host: Host, questions: Sequence[Question], recipe: Recipe) -> list[Path]:
    """Shards of `host`'s own samples, at the temperature that it will be served at."""
    draft = recipe.draft
    settings = [host.fingerprint, recipe.agent.temperature, draft.samples, draft.top_k, draft.seed]
    size = _SHARD_QUESTIONS * (8 if recipe.hardware.gpus else 1)
    shards = []
    missing: dict[Path, Sequence[Question]] = {}
    for start in range(0, len(questions), size):
        part = questions[start : start + size]
        shard = _shard(recipe, [settings, [list(map(vars, each)) for each in part]])
        shards.append(shard)
        if not shard.exists():
            missing[shard] = part
    if missing:
        engine = host.engine()
        concurrency = choose_concurrency(recipe, engine, draft.samples)
        progress = Progress("questions continued", sum(map(len, missing.values())))
        opened = (_OpenShard(shard, part) for shard, part in missing.items())
        asyncio.run(_store(engine, partial(_write, engine, recipe), opened, concurrency, progress))
    return shards


def scored_by(host: Host, written: Sequence[Path], recipe: Recipe) -> list[Path]:
    """Shards of the same text, with `host`'s distributions in place of its author's."""
    shards = [_shard(recipe, [host.fingerprint, path.name]) for path in written]
    sources = dict(zip(shards, written, strict=True))
    missing = [shard for shard in sources if not shard.exists()]
    if missing:
        engine = host.engine()
        concurrency = choose_concurrency(recipe, engine)
        work = partial(_score, engine, recipe.draft.top_k)
        opened = (_OpenShard(shard, read_shard(sources[shard])) for shard in missing)
        asyncio.run(_store(engine, work, opened, concurrency, Progress("continuations scored")))
    return shards


def read_shard(path: Path) -> list[Continuation]:
    return list(pyarrow.parquet.read_table(path).to_pylist())


def _shard(recipe: Recipe, inputs: object) -> Path:
    """Beside the run and not in it: another loss or learning rate needs no new shards."""
    return recipe.run_dir / "teacher" / f"{digest(inputs)}.parquet"


async def _store(
    engine: Engine,
    work: Callable[[T], Awaitable[list[Continuation]]],
    shards: Iterable[_OpenShard[T]],
    concurrency: int,
    progress: Progress,
) -> None:
    """The next shard begins while the last items of one finish, so the server never drains."""

    def places() -> Iterator[tuple[_OpenShard[T], int]]:
        for shard in shards:
            for index in range(len(shard.items)):
                yield shard, index

    async def one(place: tuple[_OpenShard[T], int]) -> None:
        shard, index = place
        with conversation():
            shard.done[index] = await work(shard.items[index])
        progress.advance()
        if len(shard.done) == len(shard.items):
            await asyncio.to_thread(_save, shard)

    try:
        await for_each(one, places(), concurrency)
    finally:
        await engine.aclose()


def _save(shard: _OpenShard[T]) -> None:
    rows = [row for index in sorted(shard.done) for row in shard.done[index]]
    with new_file(shard.path) as partial_shard:
        pyarrow.parquet.write_table(pa.Table.from_pylist(rows, _SCHEMA), partial_shard)


async def _write(engine: Engine, recipe: Recipe, question: Question) -> list[Continuation]:
    draft, rows = recipe.draft, []
    for request in question:
        seeds = (int(digest([draft.seed, request.prompt, n])[:7], 16) for n in range(draft.samples))
        samplings = (request.sampling(recipe.agent.temperature, s, draft.top_k) for s in seeds)
        for reply in await asyncio.gather(*(engine.generate(request.prompt, s) for s in samplings)):
            head = {"question": request.question, "prompt": request.prompt}
            rows.append(head | _columns([*reply.tokens, *reply.ending]))
    return rows


async def _score(engine: Engine, top_k: int, row: Continuation) -> list[Continuation]:
    return [row | _columns(await engine.score(row["prompt"], row["ids"], top_k))]


def _columns(tokens: Sequence[Token]) -> Continuation:
    return {
        "ids": [token.id for token in tokens],
        "top_ids": [id_ for token in tokens for id_, _ in token.top],
        "top_logprobs": [logprob for token in tokens for _, logprob in token.top],
    }
