"""Have the agent render its prompts, and hand them to distillation as a file."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from agent import Result
from agent.api import requests_of
from agent.result import read_trace, stored_trace
from agent.trace.audit_log import is_audit_log, read_audit_log
from configs import Recipe
from data_prep.readers.files import file_type, find_files, read_lines
from draft_model.stage import distill
from evaluation.store import ANSWERS
from inference.hosting import Host
from inference.speculation.draft import require_same_tokens
from inference.speculation.requests import Request, write_requests
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from inference.vllm.deployment import Deployment
from pretrain.planning.shapes import config_of
from pretrain.stage import exported_model
from pretrain.trainer.launching.launch import require_trainable
from tcrag.workflows.rehearsal import rehearse
from tcrag_core.errors import TcragError
from tcrag_core.models import model_folder
from tcrag_core.output.progress import warn
from tcrag_core.storage.manifest import Manifest, sole_writer
from tcrag_core.text.given import user_path


def run_distillation(recipe: Recipe, model: str | None = None, url: str | None = None) -> Manifest:
    """Distil a draft for `model`, or else for the run's export."""
    settings = recipe.draft
    require_trainable(recipe, settings, f"Distilling {settings.model}")
    remedy = "Run `make pretrain DATA=PATH`, or distil for any model: make distill MODEL=NAME."
    folder = model_folder(model) if model else exported_model(recipe, remedy)
    # These two refuse an unfit draft before hours go into its data.
    config_of(settings.model)
    require_same_tokens(model_folder(settings.model, weights=False), folder)
    requests_file = recipe.run_dir / "requests.jsonl"
    with sole_writer(requests_file), Host(folder, recipe, url) as target:
        traces = settings.traces or rehearse(recipe, target.fingerprint, target.engine)
        write_requests(requests_file, traced_requests(traces, folder, recipe))
        return distill(recipe, target, requests_file)


def traced_requests(paths: Sequence[str | Path], model: Path, recipe: Recipe) -> Iterator[Request]:
    """The requests behind the traces in `paths`, with each prompt only once."""
    tokenizer = ChatTokenizer(TokenizerFiles.read(model))
    context_length = Deployment(model, None, 0, recipe.serve).context_length
    seen: set[int] = set()
    for result in _traces(paths):
        for request in requests_of(result, tokenizer, context_length, recipe.agent):
            prompt_hash = hash(tuple(request.prompt))
            if prompt_hash not in seen:
                seen.add(prompt_hash)
                yield request


def _traces(paths: Sequence[str | Path]) -> Iterator[Result]:
    """Read files from `tcrag ask --json`, JSON Lines of such, audit logs and evaluations."""
    named = []
    for given in paths:
        path = user_path(given)
        is_evaluation = (path / ANSWERS).is_file()
        named.append(path / ANSWERS if is_evaluation else path)
    for file in find_files(named):
        if is_audit_log(file):
            yield from _audited_traces(file)
        elif file.is_file() and file.stat().st_size == 0:  # logrotate has just begun a new log.
            warn(f"{file} is empty, and was passed over.")
        elif file_type(file) == ".jsonl":
            yield from _line_traces(file)
        elif file_type(file) == ".json" or file in named:  # A named file may have any extension.
            yield read_trace(file)


def _audited_traces(file: Path) -> Iterator[Result]:
    """A question that was refused, or whose client left, has no trace."""
    for line in read_audit_log(file):
        result = line.result(file)
        if result:
            yield result


def _line_traces(file: Path) -> Iterator[Result]:
    """A line is a trace, or an evaluation's answer with its trace under `result`."""
    for number, line in enumerate(read_lines(file), 1):
        if not line.strip():
            continue
        try:
            stored = json.loads(line)
            trace = stored.get("result", stored)
        except (ValueError, AttributeError, RecursionError):
            raise TcragError(f"{file}, line {number} is not a trace in JSON.") from None
        if trace is not None:  # A baseline's answer has none.
            yield stored_trace(trace, f"{file}, line {number}")
