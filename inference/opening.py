"""Choose between the two engines."""

from pathlib import Path

from inference.engine import Engine
from inference.speculation.draft import lookahead
from tcrag_core.errors import TcragError, require_extra
from tcrag_core.models import model_folder


def open_engine(
    *,
    url: str | None = None,
    model: str | Path | None = None,
    draft: str | Path | None = None,
    speculative_tokens: int | None = None,
    api_key: str | None = None,
    retry_seconds: float = 300,
) -> Engine:
    """Connect to the vLLM server at `url`, or load `model` (and its `draft`) in this process.

    `api_key` defaults to VLLM_API_KEY. A request waits `retry_seconds` for a server that went away.
    """
    if url and not (model or draft):
        from inference.vllm.client import VllmEngine

        return VllmEngine(url, api_key, retry_seconds)
    if url or not model:
        raise TcragError("Give either a server's url, or a model (and a draft) to run in process.")
    require_extra("local", "Running a model in process", "torch", "transformers")
    target_folder = model_folder(str(model))
    draft_folder = model_folder(str(draft)) if draft else None
    from inference.local.engine import LocalEngine

    return LocalEngine(target_folder, draft_folder, lookahead(draft_folder, speculative_tokens))
