"""From stored traces to the requests behind them.

A trace holds text, and only what the agent kept. So a reply that could not be read or had to be
mended is missing, and the model's earlier steps are encoded afresh, after one space.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from agent.rebuilding.requests import requests_of
from configs import Recipe
from inference.speculation.requests import Request
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from inference.vllm.deployment import Deployment
from tcrag.workflows.distillation.documents import documents_of
from tcrag.workflows.distillation.question import LeftOut
from tcrag.workflows.trace_files import StoredTrace, read_traces
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import detail, track, warn, warn_of_small_run
from tcrag_core.storage.manifest import digest

_QUOTED_CHARACTERS = 60


def traced_requests(paths: Sequence[str | Path], model: Path, recipe: Recipe) -> Iterator[Request]:
    """The requests of the answers in `paths`. A question that was asked again counts once."""
    return requests_behind(read_traces(paths), model, recipe)


def requests_behind(
    stored: Iterable[StoredTrace], model: Path, recipe: Recipe
) -> Iterator[Request]:
    tokenizer = ChatTokenizer(TokenizerFiles.read(model))
    context_length = Deployment(model, None, 0, recipe.serve).context_length

    # 1. Keep the first answer to each question.
    left_out = LeftOut()
    traces: dict[str, StoredTrace] = {}
    for trace in stored:
        if traces.setdefault(_name_of(trace), trace) is not trace:
            left_out.repeats += 1

    # 2. Rebuild its requests. A model with a shorter context may have no room for them.
    used = []
    documents = documents_of(list(traces.values()))
    named = track(traces.items(), "traces turned into requests", len(traces))
    for (name, trace), document in zip(named, documents, strict=True):
        result = trace.result
        quoted = repr(result.question[:_QUOTED_CHARACTERS])
        try:
            requests = requests_of(result, tokenizer, context_length, recipe.agent, trace.untraced)
        except TcragError as error:
            left_out.add(error, quoted)
            continue
        if not requests:
            left_out.add("its trace has no step that the model wrote, or none that fits", quoted)
            continue
        used.append(trace)
        for request in requests:
            yield replace(request, question=name, document=document)
    left_out.report()
    if used:
        _describe(used)
        _warn_of_unlike_prompts(used)


def _name_of(trace: StoredTrace) -> str:
    result = trace.result
    given = [passage.text for event in result.trace[:1] for passage in event.passages]
    manner = [result.form, result.language, result.filters]
    asked = result.question if trace.has_history else result.whole_question or result.question
    return digest([asked, given, manner, asdict(trace.untraced)])


def _describe(traces: Sequence[StoredTrace]) -> None:
    languages = Counter(trace.result.language for trace in traces)
    forms = Counter(trace.result.form for trace in traces)
    extras: Counter[str] = Counter()
    for trace in traces:
        query = trace.result.trace[0]
        extras.update({passage.origin for passage in query.passages})
        extras["history"] += trace.has_history
        extras["schema"] += trace.untraced.schema is not None
        extras["filters"] += bool(trace.result.filters)
        extras["its middle cut to fit the context"] += bool(query.note)
    line = f"{len(traces):,} questions: {_counted(languages.items())}."
    line += f" Forms: {_counted(forms.items())}."
    if extras.total():
        line += f" With: {_counted(extras.items())}."
    detail(line)


def _counted(counts: Iterable[tuple[str, int]]) -> str:
    commonest_first = sorted(counts, key=lambda pair: (-pair[1], pair[0]))
    return ", ".join(f"{name} {count:,}" for name, count in commonest_first if count)


def _warn_of_unlike_prompts(traces: Sequence[StoredTrace]) -> None:
    incomplete = 0
    searched = 0
    fruitless = 0
    for trace in traces:
        result = trace.result
        lacks_history = result.whole_question and not trace.has_history
        lacks_schema = result.data is not None and trace.untraced.schema is None
        incomplete += bool(lacks_history or lacks_schema)
        if result.usage.retrievals:
            searched += 1
            fruitless += not any(passage.origin == "search" for passage in result.citations)
    if incomplete:
        warn(
            f"{incomplete:,} traces lack the history or the schema of their question, so their "
            "prompts are rebuilt without it. The audit log holds both."
        )
    if 2 * fruitless > searched:
        warn_of_small_run(
            f"{fruitless:,} of {searched:,} answers cite nothing that their searches found. If "
            "yours will, these prompts are unlike them: search the knowledge base that you serve."
        )
