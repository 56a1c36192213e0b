"""Text and paths as they come from outside."""

import os
from pathlib import Path


def well_formed(text: str) -> str:
    """JSON and file names can hold half of a surrogate pair, which no encoder accepts."""
    return text.encode(errors="replace").decode()


def user_path(given: str | Path) -> Path:
    """make passes ~ on unexpanded. Path.expanduser would fail on Office's ~$lock.docx."""
    return Path(os.path.expanduser(given))  # noqa: PTH111
