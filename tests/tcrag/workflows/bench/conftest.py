import pytest

from inference.speculation.draft import HELD_OUT
from inference.speculation.requests import Request, write_requests
from tcrag.cli import main


@pytest.fixture
def run_dir(tmp_path):
    """A run with 15 held-out questions."""
    folder = tmp_path / "run"
    (folder / "draft").mkdir(parents=True)
    requests = [Request(f"q{number:02}", [10 + number] * 8, 20, []) for number in range(15)]
    write_requests(folder / "draft" / HELD_OUT, requests)
    return folder


@pytest.fixture
def tcrag(run_dir, capsys):
    """Runs a command on that run. Returns its output, and what it said as one line."""

    def run(*arguments, code=0):
        returned = main([*map(str, arguments), f"run_dir={run_dir}"])
        printed = capsys.readouterr()
        assert returned == code, printed.err
        return printed.out, " ".join(printed.err.split())

    return run
