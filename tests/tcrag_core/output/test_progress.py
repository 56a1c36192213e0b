import time
from types import SimpleNamespace

import pytest

from tcrag_core.output import progress
from tcrag_core.output.progress import Progress, details_to, waiting, warn, warn_of_small_run


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(progress, "_output", progress._Output(last_line_at=0.0))
    monkeypatch.setattr(progress, "_LOOK_EVERY_SECONDS", 0.001)
    return clock


def said(capsys, patience):
    """The first lines that come within `patience` seconds."""
    deadline = time.monotonic() + patience
    text = ""
    while not text and time.monotonic() < deadline:
        time.sleep(0.005)
        text = capsys.readouterr().err
    return text


@pytest.mark.parametrize(("total", "line"), [(4, "1 of 4, 60 s left"), (None, "1 in 20 s")])
def test_a_count_gives_the_time_left_or_else_the_time_so_far(clock, capsys, total, line):
    files = Progress("files", total)
    clock.now = 20
    files.advance()
    assert capsys.readouterr().err == f"files: {line}\n"


def test_items_that_are_under_way_together_do_not_inflate_the_time_left(clock, capsys):
    questions = Progress("questions", 9, at_once=8)
    clock.now = 60
    questions.advance()
    assert capsys.readouterr().err == "questions: 1 of 9, 60 s left\n"


def test_only_the_innermost_wait_breaks_a_long_silence(clock, capsys):
    with waiting("training"), waiting("loading", estimate=lambda seconds: 50 - seconds):
        clock.now = 14
        assert said(capsys, patience=0.05) == ""
        clock.now = 20
        assert said(capsys, patience=5) == "loading: 20 s so far, about 30 s left\n"
        clock.now = 60
        assert said(capsys, patience=5) == "loading: 60 s so far\n"
    clock.now = 200
    assert said(capsys, patience=0.05) == ""


def test_only_the_warnings_of_a_small_run_go_to_the_file_of_details(tmp_path, capsys):
    with details_to(tmp_path / "demo.log"):
        warn_of_small_run("few questions")
        warn("a file is unreadable")
    warn_of_small_run("few documents")
    assert (tmp_path / "demo.log").read_text() == "warning: few questions\n"
    assert capsys.readouterr().err == "warning: a file is unreadable\nwarning: few documents\n"
