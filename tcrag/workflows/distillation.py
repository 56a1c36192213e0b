"""Have the agent render its prompts, and hand them to distillation as a file."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from agent import Result
from agent.api import requests_of
from agent.result import read_trace, stored_trace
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
from tcrag_core.storage.manifest import Manifest, sole_writer
from tcrag_core.text.given import user_path


def run_distillation(recipe: Recipe, model: str | None = None, url: str | None = None) -> Manifest:
    """For `model`, or else for the run's export."""
    settings, requests = recipe.draft, recipe.run_dir / "requests.jsonl"
    require_trainable(recipe, settings, f"Distilling {settings.model}")
    remedy = "Run `make pretrain DATA=PATH`, or distil for any model: make distill MODEL=NAME."
    folder = model_folder(model) if model else exported_model(recipe, remedy)
    config_of(settings.model)  # these refuse a draft before hours go into its data
    require_same_tokens(model_folder(settings.model, weights=False), folder)
    with sole_writer(requests), Host(folder, recipe, url) as target:
        traces = settings.traces or rehearse(recipe, target.fingerprint, target.engine)
        write_requests(requests, traced_requests(traces, folder, recipe))
        return distill(recipe, target, requests)


def traced_requests(paths: Sequence[str | Path], model: Path, recipe: Recipe) -> Iterator[Request]:
    """Each once, however often its question was asked."""
    tokenizer = ChatTokenizer(TokenizerFiles.read(model))
    length, seen = Deployment(model, None, 0, recipe.serve).context_length, set[int]()
    for result in _traces(paths):
        for request in requests_of(result, tokenizer, length, recipe.agent):
            if (key := hash(tuple(request.prompt))) not in seen:
                seen.add(key)
                yield request


def _traces(paths: Sequence[str | Path]) -> Iterator[Result]:
    """From files of `tcrag ask --json`, JSON Lines of such, and the folders of evaluations."""
    named = (user_path(path) for path in paths)
    answers = [path / ANSWERS if (path / ANSWERS).is_file() else path for path in named]
    for file in find_files(answers):
        if file_type(file) == ".jsonl":
            yield from _line_traces(file, read_lines(file))
        elif file_type(file) == ".json" or file in answers:
            yield read_trace(file)


def _line_traces(file: Path, lines: Iterable[str]) -> Iterator[Result]:
    for number, line in enumerate(lines, 1):
        try:
            stored = json.loads(line) if line.strip() else {"result": None}
            stored = stored.get("result", stored)  # a baseline's answer has none
        except (ValueError, AttributeError, RecursionError):
            raise TcragError(f"{file}, line {number} is not a trace in JSON.") from None
        if stored is not None:
            yield stored_trace(stored, f"{file}, line {number}")
