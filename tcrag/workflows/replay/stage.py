"""Make the replay: gather verified answers, have the base model write the rest, and pack it all."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from configs import Recipe
from configs.schema import DataSettings, ExecutorSettings, SourceSettings
from data_prep.corpus.exclusions import add_exclusions, check_present, earlier_exclusions
from data_prep.corpus.packing.splits import TooLittle
from data_prep.corpus.stage import CORPUS, prepare
from data_prep.readers.files import find_files
from data_prep.readers.reading import content_digests
from inference.hosting import Host, without_quantisation
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from pretrain.mixing import replay_tokens_wanted
from pretrain.replay import REPLAY, has_own_chats, replay_corpus, replay_digest
from pretrain.stage import require_corpus
from tcrag.workflows.rehearsal import agent_inputs, forget_agent_models
from tcrag.workflows.replay.base_chats import BaseChats
from tcrag.workflows.replay.chats import TOO_LONG, Outcome, Tally, write_chat_file
from tcrag.workflows.replay.prompting import parts_in
from tcrag.workflows.replay.trace_chats import outcome_of_real_use
from tcrag.workflows.trace_files import read_traces
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, track, warn
from tcrag_core.storage.manifest import digest

_REAL_USE = "real_use"
_WITHOUT = "so the run goes on without replay"


def make_replay(recipe: Recipe) -> bool:
    """Bring `recipe.replay_dir` up to date. It returns whether there is a replay to mix in."""
    # 1. See whether there is anything to do.
    folder = recipe.replay_dir
    if has_own_chats(recipe) and not recipe.pretrain.replay.traces:
        say("the corpus has chats of its own, so the base model writes no replay")
        return False
    files = TokenizerFiles.read(models.model_folder(recipe.model, weights=False))
    if not files.chat_template:
        warn(f"{recipe.model} has no chat template, {_WITHOUT}.")
        return False
    inputs = _inputs(recipe)
    earlier = REPLAY.claim(folder)
    is_current = earlier and earlier.complete and earlier.inputs == inputs
    if earlier and is_current and earlier.results["corpus"] == replay_digest(recipe):
        say(f"skipped: {folder} already holds the replay for this run")
        return True
    exclusions = _exclusions(recipe)
    REPLAY.manifest(inputs, {}, complete=False).write(folder)

    # 2. Write the chats.
    tallies = _write_chats(recipe, ChatTokenizer(files), inputs)

    # 3. Pack them as any corpus is packed: masked, and without the benchmarks' questions.
    sources = {}
    for name, tally in tallies.items():
        if tally.kept:
            paths = (str(_chat_file(recipe, name)),)
            # The base model saw only masked text. Its Shakespeare must not become [NAME].
            source = SourceSettings(kind="chat", paths=paths, about_patients=name == _REAL_USE)
            sources[f"replay_{name}"] = source
    is_packed = bool(sources) and _pack(recipe, sources, exclusions)
    if not is_packed:
        warn(f"fewer than two chats were kept, {_WITHOUT}.")

    results: dict[str, Any] = {name: _figures(tally) for name, tally in tallies.items()}
    results["corpus"] = replay_digest(recipe) if is_packed else ""
    REPLAY.manifest(inputs, results).write(folder)
    return is_packed


def require_traces(recipe: Recipe) -> list[Path]:
    """The files that `pretrain.replay.traces` names."""
    named = recipe.pretrain.replay.traces
    remedy = "Correct pretrain.replay.traces, or leave it out."
    try:
        files = find_files(named)
    except TcragError as error:
        raise TcragError(f"{error} {remedy}") from error
    if named and not files:
        raise TcragError(f"There is no file in {', '.join(named)}. {remedy}")
    return files


def _inputs(recipe: Recipe) -> dict[str, Any]:
    settings = recipe.pretrain
    corpus = require_corpus(recipe)
    corpus_tokens = corpus.results["train_tokens"]
    writer = {
        "corpus": digest(corpus.inputs),
        "model": models.weights_fingerprint(models.model_folder(recipe.model)),
        "seed": settings.seed,
        "agent": digest(agent_inputs(recipe)),
        "prompts": digest([parts_in("en"), parts_in("zh")]),
    }
    return {
        "writer": writer,
        "tokens": replay_tokens_wanted(corpus_tokens, settings.replay.share, settings.max_tokens),
        "max_chats": settings.replay.max_chats,
        "traces": digest(sorted(content_digests(require_traces(recipe)).values())),
    }


def _exclusions(recipe: Recipe) -> tuple[str, ...]:
    """Those of the corpus and of the recipe. One that is gone is refused before any writing."""
    corpus = recipe.corpus_dir
    earlier = earlier_exclusions(corpus, corpus, require_corpus(recipe))
    exclusions, benchmarks = add_exclusions(earlier, recipe.data.exclude)
    check_present(exclusions, benchmarks, packing=True)
    return exclusions.paths


def _write_chats(
    recipe: Recipe, tokenizer: ChatTokenizer, inputs: dict[str, Any]
) -> dict[str, Tally]:
    tallies = {}

    def write(name: str, outcomes: Iterator[Outcome]) -> None:
        tallies[name] = write_chat_file(_chat_file(recipe, name), outcomes)
        _say_tally(name, tallies[name], recipe)

    shutil.rmtree(recipe.replay_dir / "chats", ignore_errors=True)
    tokens: int = inputs["tokens"]
    if recipe.pretrain.replay.traces:
        traces = track(read_traces(recipe.pretrain.replay.traces), "traces of real use")
        write(_REAL_USE, (outcome_of_real_use(trace, tokenizer, recipe) for trace in traces))
        real_use = tallies[_REAL_USE]
        tokens = max(tokens - real_use.kept_tokens, 0)
        fills_the_share = tokens == 0 and real_use.kept >= 2
        if fills_the_share or has_own_chats(recipe):
            return tallies

    say(f"{recipe.model} writes {tokens:,} tokens of replay (for none: pretrain.replay.share=0)")
    work = recipe.replay_dir / "work" / digest(inputs["writer"])
    # These chats keep the base model as it is, so they must be its own, whatever `serve` rounds.
    unrounded = without_quantisation(recipe)
    with Host(models.model_folder(recipe.model), unrounded, for_agent=True) as host:
        base = BaseChats(recipe, host, tokenizer, work, tokens)
        try:
            journal = base.traces()
        finally:
            forget_agent_models()
        write("traces", journal.outcomes())
        write("replies", base.replies(journal).outcomes())
    return tallies


def _pack(recipe: Recipe, sources: dict[str, SourceSettings], exclusions: tuple[str, ...]) -> bool:
    data = DataSettings(
        sources=sources,
        exclude=exclusions,
        sequence_length=recipe.data.sequence_length,
        # This process packs alone, since it is not safe to fork once Lance and torch have run.
        executor=ExecutorSettings(workers=1),
    )
    for_replay = recipe.model_copy(update={"data": data})
    try:
        prepare([], replay_corpus(recipe), for_replay, clear_exclusions=True)
    except TooLittle:
        return False
    dropped = CORPUS.require(replay_corpus(recipe), "").results["dropped"]
    if dropped:
        say(f"packing the replay dropped: {_counted(dropped)}")
    _say_masked(replay_corpus(recipe))
    return True


def _say_masked(corpus: Path) -> None:
    """The rules cannot tell a patient from a person that the base model has made up."""
    report = json.loads((corpus / "report.json").read_bytes())
    for name, source in report["sources"].items():
        if source["masked"]:
            say(f"packing masked in {name}: {_counted(source['masked'])}")


def _chat_file(recipe: Recipe, name: str) -> Path:
    return recipe.replay_dir / "chats" / f"{name}.jsonl"


def _say_tally(name: str, tally: Tally, recipe: Recipe) -> None:
    if not tally.tried and name != _REAL_USE:
        return
    line = f"{name}: kept {tally.kept:,} of {tally.tried:,}, with {tally.kept_tokens:,} tokens"
    if tally.left_out:
        line += f". Left out: {_counted(tally.left_out)}"
    if tally.kept:
        say(line)
    else:
        warn(line)
    if tally.left_out[TOO_LONG] > tally.kept:
        warn(f"most do not fit data.sequence_length={recipe.data.sequence_length}. Raise it.")


def _counted(by_reason: dict[str, int]) -> str:
    return "; ".join(f"{count:,} {reason}" for reason, count in sorted(by_reason.items()))


def _figures(tally: Tally) -> dict[str, Any]:
    return {"kept": tally.kept, "tokens": tally.kept_tokens, "left_out": dict(tally.left_out)}
