"""Text and paths as they come from outside."""

import os
from pathlib import Path


def well_formed(text: str) -> str:
    """Replace half of a surrogate pair with `?`. JSON can hold one, but no encoder accepts it."""
    return text.encode(errors="replace").decode()


def user_path(given: str | Path) -> Path:
    """Expand a leading ~, which make does not. Path.expanduser fails on Office's ~$lock.docx."""
    return Path(os.path.expanduser(given))  # noqa: PTH111
