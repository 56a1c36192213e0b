"""A model that is loaded when it is first needed, and gives its memory back when told to.

The target of distillation is quantised as the recipe says, since the draft should learn what is
served. So is the writer of rewrites, since a large one may not fit otherwise. What they write is
stored under the quantised fingerprint, and is never mixed with the plain model's text.

The draft of an on-policy round is not quantised, since it is not when it is served. Nor is the base
model in replay, whose chats must be its own, or any model that runs in process.
"""

import gc
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Self

from configs import Recipe
from inference.engine import Engine, can_score
from inference.opening import open_engine
from inference.vllm.client import VllmEngine
from inference.vllm.deployment import INSTALL_VLLM, Deployment, find_vllm
from inference.vllm.gpu_budget import search_models_gib
from inference.vllm.quantisation import (
    Quantisation,
    change_of_quantisation,
    served_fingerprint,
    unquantised,
)
from inference.vllm.server import serve
from tcrag_core.errors import TcragError
from tcrag_core.models import read_config, short_name, weights_fingerprint
from tcrag_core.output.progress import detail, say, warn
from tcrag_core.system.hardware import free_port, smallest_gpu_gib


def private_deployment(
    recipe: Recipe, model: Path, draft: Path | None, **changes: object
) -> Deployment:
    """The deployment of a server that this command alone uses. `changes` are to `recipe.serve`."""
    settings = recipe.serve.model_copy(update={"host": "127.0.0.1", "port": free_port(), **changes})
    gpus = recipe.hardware.gpus
    gpu_gib = smallest_gpu_gib(gpus, recipe.hardware.gpu_memory_gib)
    return Deployment(model=model, draft=draft, gpus=gpus, settings=settings, gpu_gib=gpu_gib)


def teacher_deployment(recipe: Recipe, model: Path, *, for_agent: bool = False) -> Deployment:
    """A server that writes training data. An agent's embedder and reranker run beside it.

    Distillation runs an agent unless it is given traces. `for_agent` says that one runs anyway.
    """
    plain = private_deployment(
        recipe, model, None, speculation="none", speculative_config=None, tensor_parallel=None
    )
    if recipe.draft.traces and not for_agent:
        return plain
    return replace(plain, beside_gib=search_models_gib(recipe.knowledge))


def without_quantisation(recipe: Recipe) -> Recipe:
    """For a `Host` of a model that is not the served one, or whose text trains that model."""
    return recipe.model_copy(update={"serve": unquantised(recipe.serve)})


class Host:
    """Uses the server at `url`, or else starts a vLLM, or without vLLM runs in this process.

    A server quantises as the recipe says. `fingerprint` includes that, so what the model writes is
    stored under it. `weights` is the fingerprint of the checkpoint alone.
    """

    def __init__(
        self, model: Path, recipe: Recipe, url: str | None = None, *, for_agent: bool = False
    ) -> None:
        self.model = model
        self.weights = weights_fingerprint(model)
        self.quantisation = _quantisation_of(model, recipe, url)
        self.fingerprint = served_fingerprint(self.weights, self.quantisation)
        self._recipe = recipe
        self._url = url
        self._for_agent = for_agent
        self._engine: Engine | None = None
        self._running = ExitStack()

    def engine(self) -> Engine:
        if self._engine is None:
            self._engine = self._open()
        return self._engine

    def close(self) -> None:
        """Free the model's memory. The next call of `engine` loads it again."""
        self._engine = None
        self._running.close()
        _release_gpu_memory()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            # If the server has died, this replaces the error with the reason from its log.
            self._running.__exit__(kind, error, traceback)
        finally:
            self.close()

    def _open(self) -> Engine:
        if self._url:
            return self._connect(self._url)
        name = short_name(self.model)
        if _starts_vllm(self._recipe):
            return self._start_server()
        if not self._recipe.serve.for_training:
            detail(f"running {name} in process, as serve.for_training=false says", "dim")
        elif self._recipe.hardware.gpus:
            warn(
                f"vLLM IS NOT INSTALLED, so {self.model} runs in this process, on one GPU at a "
                "time. For a large model that takes days in place of hours. Stop with Ctrl-C, "
                f"install vLLM, and run this again: it goes on from here. {INSTALL_VLLM}"
            )
        else:
            say(f"running {name} in process, since vLLM is not installed", "dim")
        return open_engine(model=self.model, thinking_tokens=self._recipe.serve.thinking_tokens)

    def _connect(self, url: str) -> Engine:
        settings = self._recipe.serve
        engine = open_engine(
            url=url,
            retry_seconds=settings.retry_seconds,
            served_model=settings.served_model,
            thinking_tokens=settings.thinking_tokens,
        )
        if not can_score(engine):
            raise TcragError(
                f"{url} is a chat server, and distillation needs the model's token ids. "
                f"Serve the model with `make serve MODEL={self.model}`, or leave out the URL."
            )
        quantisation = change_of_quantisation(self.fingerprint, engine.fingerprint)
        if quantisation:
            raise TcragError(
                f"This command expects {url} to serve {quantisation}. Give it the same "
                "serve.quantization and serve.kv_cache_dtype as `make serve`."
            )
        if engine.fingerprint != self.fingerprint:
            raise TcragError(
                f"{url} does not serve {self.model}. Start it with `make serve MODEL={self.model}`."
            )
        return engine

    def _start_server(self) -> Engine:
        recipe = self._recipe
        deployment = teacher_deployment(recipe, self.model, for_agent=self._for_agent)
        if self.quantisation:
            say(f"{self.model} runs with {self.quantisation}, as the recipe serves it")
        _release_gpu_memory()  # the embedder may just have indexed the corpus
        process = self._running.enter_context(serve(deployment, recipe.run_dir / "serve.log"))
        return VllmEngine(
            deployment.url,
            retry_seconds=recipe.serve.retry_seconds,
            has_died=lambda: process.poll() is not None,
            thinking_tokens=recipe.serve.thinking_tokens,
        )


def _starts_vllm(recipe: Recipe) -> bool:
    return recipe.serve.for_training and find_vllm(recipe.serve) is not None


def _quantisation_of(model: Path, recipe: Recipe, url: str | None) -> str:
    label = Quantisation.of(recipe.serve, read_config(model)).label
    if not label or url or _starts_vllm(recipe):
        return label
    warn(f"only vLLM quantises, so in this process {model} runs without {label}")
    return ""


def _release_gpu_memory() -> None:
    torch = sys.modules.get("torch")
    if torch:
        gc.collect()
        torch.cuda.empty_cache()
