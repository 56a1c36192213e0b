"""What follows each prompt, with the target's top-k log-probabilities, stored once.

The target writes them, or scores what the draft wrote. Training then needs no target in memory.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import pyarrow as pa
import pyarrow.parquet

from configs import Recipe
from inference.concurrency import choose_concurrency
from inference.engine import Engine, Sampling, Token, Tokenizer, conversation
from inference.hosting import Host
from inference.speculation.requests import Request
from tcrag_core.output.progress import Progress, waiting
from tcrag_core.storage.atomic import new_file
from tcrag_core.storage.manifest import digest
from tcrag_core.system.tasks import for_each

T = TypeVar("T")
Continuation = dict[str, Any]  # a row of _SCHEMA
Question = Sequence[Request]
# A shard holds this many questions, and eight times as many on GPUs. It is named after its
# questions, so with another size the stored shards would not be found.
_SHARD_QUESTIONS = 64
_DECIDING_FIELDS = ("question", "prompt", "max_tokens", "stop")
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
    size = 8 * _SHARD_QUESTIONS if recipe.hardware.gpus else _SHARD_QUESTIONS
    shards = []
    missing: dict[Path, Sequence[Question]] = {}
    for start in range(0, len(questions), size):
        part = questions[start : start + size]
        requests = [_as_dicts(question) for question in part]
        shard = _shard_path(recipe, [settings, requests])
        shards.append(shard)
        if not shard.exists():
            missing[shard] = part
    if missing:
        engine = host.engine()
        concurrency = choose_concurrency(recipe, engine, draft.samples)
        total = sum(map(len, missing.values()))
        progress = Progress("questions continued", total, concurrency)
        work = partial(_write, engine, recipe)
        opened = (_OpenShard(shard, part) for shard, part in missing.items())
        asyncio.run(_store(engine, work, opened, concurrency=concurrency, progress=progress))
    return shards


def scored_by(host: Host, written: Sequence[Path], recipe: Recipe) -> list[Path]:
    """Shards of the same text, with `host`'s distributions in place of its author's."""
    shards = [_shard_path(recipe, [host.fingerprint, path.name]) for path in written]
    sources = dict(zip(shards, written, strict=True))
    missing = [shard for shard in sources if not shard.exists()]
    if missing:
        engine = host.engine()
        concurrency = choose_concurrency(recipe, engine)
        total = sum(pyarrow.parquet.read_metadata(sources[shard]).num_rows for shard in missing)
        progress = Progress("continuations scored", total, concurrency)
        work = partial(_score, engine, recipe.draft.top_k)
        opened = (_OpenShard(shard, read_shard(sources[shard])) for shard in missing)
        asyncio.run(_store(engine, work, opened, concurrency=concurrency, progress=progress))
    return shards


def read_shard(path: Path) -> list[Continuation]:
    return list(pyarrow.parquet.read_table(path).to_pylist())


def _as_dicts(question: Question) -> list[dict[str, Any]]:
    """What decides a question's continuations. Its labels do not, and may change."""
    described = []
    for request in question:
        fields = {name: getattr(request, name) for name in _DECIDING_FIELDS}
        if request.is_greedy:
            fields["is_greedy"] = True
        described.append(fields)
    return described


def _shard_path(recipe: Recipe, inputs: object) -> Path:
    """Shards lie beside the run and not in it, so another loss or learning rate can reuse them."""
    return recipe.run_dir / "teacher" / f"{digest(inputs)}.parquet"


async def _store(
    engine: Engine,
    work: Callable[[T], Awaitable[list[Continuation]]],
    shards: Iterable[_OpenShard[T]],
    *,
    concurrency: int,
    progress: Progress,
) -> None:
    """Do the `work` on each item of each shard, and save a shard as soon as it is complete.

    The next shard begins while the last items of one finish, so the server is never idle.
    """

    def places() -> Iterator[tuple[_OpenShard[T], int]]:
        for shard in shards:
            for index in range(len(shard.items)):
                yield shard, index

    async def fill(place: tuple[_OpenShard[T], int]) -> None:
        shard, index = place
        with conversation():
            shard.done[index] = await work(shard.items[index])
        progress.advance()
        if len(shard.done) == len(shard.items):
            await asyncio.to_thread(_save, shard)

    try:
        with waiting("waiting for the model's continuations"):
            await for_each(fill, places(), concurrency)
    finally:
        await engine.aclose()


def _save(shard: _OpenShard[T]) -> None:
    rows: list[Continuation] = []
    for index in sorted(shard.done):
        rows += shard.done[index]
    with new_file(shard.path) as partial_shard:
        pyarrow.parquet.write_table(pa.Table.from_pylist(rows, _SCHEMA), partial_shard)


async def _write(engine: Engine, recipe: Recipe, question: Question) -> list[Continuation]:
    """The requests go one after another, and the samples of a request all at once."""
    rows = []
    # The agent sends one prompt several times when it compares further samples of an answer.
    by_prompt = {tuple(request.prompt): request for request in question}
    for request in by_prompt.values():
        samplings = _samplings(request, recipe, engine.tokenizer)
        calls = [engine.generate(request.prompt, sampling) for sampling in samplings]
        asked = {"question": request.question, "prompt": request.prompt}
        for reply in await asyncio.gather(*calls):
            rows.append(asked | _columns([*reply.tokens, *reply.ending]))
    return rows


def _samplings(request: Request, recipe: Recipe, tokenizer: Tokenizer) -> list[Sampling]:
    """Each sample has a seed of its own, which does not depend on the order of the requests."""
    draft = recipe.draft
    samples = 1 if request.is_greedy else draft.samples
    samplings = []
    for sample in range(samples):
        hex_digits = digest([draft.seed, request.prompt, sample])
        seed = int(hex_digits[:7], 16)
        sampling = request.sampling(recipe.agent.temperature, seed, draft.top_k)
        # Under a schema, vLLM would not give the target's raw log-probabilities.
        samplings.append(replace(sampling, json_schema=None, until=request.until(tokenizer)))
    return samplings


async def _score(engine: Engine, top_k: int, row: Continuation) -> list[Continuation]:
    tokens = await engine.score(row["prompt"], row["ids"], top_k)
    return [row | _columns(tokens)]


def _columns(tokens: Sequence[Token]) -> Continuation:
    top_ids = []
    top_logprobs = []
    for token in tokens:
        for top_id, logprob in token.top:
            top_ids.append(top_id)
            top_logprobs.append(logprob)
    return {"ids": [token.id for token in tokens], "top_ids": top_ids, "top_logprobs": top_logprobs}
