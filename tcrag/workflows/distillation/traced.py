"""From stored traces to the requests behind them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from agent.trace.requests import requests_of
from configs import Recipe
from inference.speculation.requests import Request
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from inference.vllm.deployment import Deployment
from tcrag.workflows.distillation.documents import documents_of
from tcrag.workflows.trace_files import read_traces


def traced_requests(paths: Sequence[str | Path], model: Path, recipe: Recipe) -> Iterator[Request]:
    """The requests behind the traces in `paths`, with each prompt only once."""
    tokenizer = ChatTokenizer(TokenizerFiles.read(model))
    context_length = Deployment(model, None, 0, recipe.serve).context_length
    first_traces = {}
    for stored in read_traces(paths):
        first_traces.setdefault(stored.result.question, stored)
    traces = list(first_traces.values())
    for stored, document in zip(traces, documents_of(traces), strict=True):
        for request in requests_of(stored.result, tokenizer, context_length, recipe.agent):
            yield replace(request, document=document)
