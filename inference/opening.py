"""Choose among the engines: in this process, vLLM, or any other chat server."""

from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from inference.chat_server.listing import Server, find_server
from inference.drawing import THINKING_TOKENS
from inference.engine import Engine
from inference.speculation.draft import lookahead
from tcrag_core.errors import TcragError, require_extra
from tcrag_core.models import model_folder
from tcrag_core.output.progress import say, warn
from tcrag_core.system.proxies import is_this_machine


def open_engine(
    *,
    url: str | None = None,
    model: str | Path | None = None,
    draft: str | Path | None = None,
    speculative_tokens: int | None = None,
    api_key: str | None = None,
    retry_seconds: float = 300,
    served_model: str | None = None,
    context_length: int | None = None,
    thinking_tokens: int = THINKING_TOKENS,
) -> Engine:
    """Connect to a model server, or load a model in this process. Give either `url` or `model`.

    Args:
        url: The address of vLLM, or of any OpenAI-compatible chat server.
        model: A hub name or a folder to load in this process. This needs the `local` extra.
        draft: A smaller model to load beside `model`, for speculative decoding.
        speculative_tokens: How many tokens `draft` guesses at a time. By default it is the draft's
            own number, or else 4.
        api_key: The server's key. By default it is `VLLM_API_KEY` for vLLM, and `TCRAG_CHAT_KEY`
            for any other server.
        retry_seconds: How long a request keeps retrying a server that has gone away.
        served_model: Which model to ask, if the server lists several.
        context_length: The context length in tokens, for a chat server that does not report it.
        thinking_tokens: How many tokens a reasoning model may think for before each reply.
            The default is that of the setting `serve.thinking_tokens`.

    Returns:
        The engine to give to `Agent` or `Verifier`.

    Raises:
        TcragError: The server cannot be reached, the model cannot be loaded, or the arguments do
            not go together.
    """
    for name, value in (("context_length", context_length), ("thinking_tokens", thinking_tokens)):
        if value is not None and value < 1:
            raise TcragError(f"{name} must be at least 1.")
    if url and not (model or draft):
        server = find_server(url, key=api_key, is_named=bool(served_model))
        _say_where_questions_go(server.url)
        vllm = _vllm_at(server, served_model or None, retry_seconds, thinking_tokens)
        if vllm:
            if context_length:
                warn(f"serve.context_length is for a chat server, and {server.url} is vLLM")
            return vllm
        from inference.chat_server.engine import ChatServerEngine

        return ChatServerEngine(
            server,
            served_model=served_model or None,
            context_length=context_length,
            thinking_tokens=thinking_tokens,
            retry_seconds=retry_seconds,
        )
    if url or not model:
        raise TcragError("Give either a server's url, or a model (and a draft) to run in process.")
    if served_model:
        raise TcragError("A served model is one of a server's, so give that server's url too.")
    require_extra("local", "Running a model in process", "torch", "transformers")
    target_folder = model_folder(str(model))
    draft_folder = model_folder(str(draft)) if draft else None
    from inference.local.engine import LocalEngine

    return LocalEngine(
        target_folder,
        draft_folder,
        lookahead(draft_folder, speculative_tokens),
        thinking_tokens=thinking_tokens,
    )


def _vllm_at(
    server: Server, served_model: str | None, retry_seconds: float, thinking_tokens: int
) -> Engine | None:
    """None unless the server is a vLLM that can be asked in token ids."""
    if not server.may_be_vllm:
        return None
    from inference.vllm.client import NotOurVllm, VllmEngine

    if not server.has_completions():
        say(f"{server.url} has no /v1/completions, so it is asked as a chat server")
        return None
    try:
        return VllmEngine(
            server.route.url,
            server.key,
            retry_seconds,
            served_model=served_model,
            thinking_tokens=thinking_tokens,
        )
    except NotOurVllm as reason:
        say(f"{reason} For now it is asked as a chat server.")
        return None


@cache
def _say_where_questions_go(url: str) -> None:
    if not is_this_machine(urlsplit(url).hostname or ""):
        say(f"Questions, their context and the passages found are sent to {url}.", "yellow")
