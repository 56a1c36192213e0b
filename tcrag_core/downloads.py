"""Download a model from the Hugging Face hub, and say how large it is and how long it will take."""

from contextlib import suppress
from pathlib import Path

from tcrag_core.errors import TcragError
from tcrag_core.model_files import require_whole_weights
from tcrag_core.output.progress import Estimate, say, waiting

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
_ALL_FILES = [*_SMALL_FILES, "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


def download(name: str, *, weights: bool) -> Path:
    """The model's folder in the hub's cache. Errors are those of the hub's client."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    disable_progress_bars()  # They appear even when all is cached.
    size = missing_bytes(name) if weights else 0
    if size:
        say(f"downloading {name} ({size_text(size)})", "dim")
    patterns = _ALL_FILES if weights else _SMALL_FILES
    with waiting(f"downloading {name}", _estimate(name, size) if size else None):
        found = snapshot_download(name, allow_patterns=patterns, ignore_patterns=_OTHER_RUNTIMES)
    return Path(found)


def missing_bytes(name: str) -> int | None:
    """How much of a model and its weights is left to download. None if the hub does not say."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    if _is_cached(name):
        return 0
    disable_progress_bars()
    try:
        files = snapshot_download(
            name, allow_patterns=_ALL_FILES, ignore_patterns=_OTHER_RUNTIMES, dry_run=True
        )
        return sum(file.file_size or 0 for file in files if file.will_download)
    except Exception:  # The download meets the same fault, and explains it.
        return None


def size_text(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _is_cached(name: str) -> bool:
    """This needs no network."""
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
        if not isinstance(config, str):
            return False
        folder = Path(config).parent
        require_whole_weights(folder)
    except (TcragError, ValueError):  # A shard is missing, or the hub has no such name.
        return False
    return any(folder.glob("*.safetensors"))


def _estimate(name: str, size: int) -> Estimate:
    """The time left follows from how fast the model's folder in the cache grows."""
    before = _cached_bytes(name)

    def seconds_left(seconds: float) -> float | None:
        arrived = _cached_bytes(name) - before
        return seconds * (size - arrived) / arrived if arrived > 0 else None

    return seconds_left


def _cached_bytes(name: str) -> int:
    from huggingface_hub import constants
    from huggingface_hub.file_download import repo_folder_name

    folder = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"))
    size = 0
    for file in folder.glob("blobs/*"):
        with suppress(FileNotFoundError):  # A file is renamed once it is whole.
            size += file.stat().st_size
    return size
