"""The error that a user can mend."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec


class TcragError(Exception):
    """Raised for bad input or a missing prerequisite. Its message names the cause and remedy."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Fail with the install command when a module of an optional extra is missing."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise TcragError(f"{purpose} needs {', '.join(missing)}. {how_to_install(extra)}")


def how_to_install(extra: str) -> str:
    return f"To install it, run: {install_command(extra)} (in a checkout, add -c constraints.txt)"


def install_command(extra: str) -> str:
    """It names this very Python, since another's pip would look for tcrag on PyPI."""
    requirement = f"tcrag[{extra}]" if extra else "tcrag"
    return shlex.join([sys.executable, "-m", "pip", "install", requirement])


def first_line(error: BaseException) -> str:
    """A library's complaint, short enough to quote in a message of ours."""
    lines = str(error).strip().splitlines()
    if not lines:
        return type(error).__name__
    line = lines[0]
    if len(lines) > 2 and "validation error" in line:
        # pydantic's first line only counts the errors. The next two give a field and its fault.
        field = lines[1]
        fault = lines[2][1:].partition(" [type=")[0]
        line = f"{field}:{fault}"
    return line[:300]


@contextmanager
def explained(what: str, remedy: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn an error of one of these kinds into a TcragError: `what (its cause). remedy`."""
    try:
        yield
    except TcragError:
        raise
    except kinds as error:
        raise TcragError(f"{what} ({first_line(error)}). {remedy}") from error
