"""The model that writes the rewrites: one behind a URL, or one that is started for the purpose.

A rewrite's `model` is the name that the user gave, or else the one that a chat server gives. For a
vLLM that was not asked by name, it is the fingerprint of the weights. Another version behind a
hosted model's name counts as another model.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

from configs import Recipe
from inference.engine import Engine, can_score
from inference.hosting import Host
from inference.opening import open_engine
from tcrag_core.models import model_folder
from tcrag_core.output.progress import say
from tcrag_core.system.hardware import require_gpus
from tcrag_core.system.network import checked_url
from tcrag_core.system.proxies import is_this_machine
from tcrag_core.text.given import user_path


class Writer(NamedTuple):
    key: str  # Its replies are stored under this.
    name: str  # Each of its rewrites is marked with this.
    engine: Callable[[], Engine]  # A model is not started unless something is left to write.


@contextmanager
def open_writer(recipe: Recipe, model: str | None, url: str | None) -> Iterator[Writer]:
    if url:
        yield _served(recipe, url)
        return
    name = model or recipe.model
    require_gpus(min(recipe.hardware.gpus, 1), 0, f"Rewriting with {name} and no --url")
    with Host(model_folder(name), recipe) as host:
        is_a_folder = user_path(name).is_dir()
        yield Writer(
            host.fingerprint, host.model.resolve().name if is_a_folder else name, host.engine
        )


def _served(recipe: Recipe, url: str) -> Writer:
    host = urlsplit(checked_url(url)).hostname or ""
    if not is_this_machine(host):
        say(
            f"The text of these sources is sent to {host}, another machine, because you gave its "
            "URL. It was masked, but may still identify patients.",
            "yellow",
        )
    settings = recipe.serve
    engine = open_engine(
        url=url,
        retry_seconds=settings.retry_seconds,
        served_model=settings.served_model,
        context_length=settings.context_length,
        thinking_tokens=settings.thinking_tokens,
    )
    # A chat server's fingerprint ends in its address, but its model is the same on another port.
    key = engine.fingerprint if can_score(engine) else engine.fingerprint.rpartition(" at ")[0]
    return Writer(key, settings.served_model or key, lambda: engine)
