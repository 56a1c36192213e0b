"""The README and the tutorials are followed step by step, with the real small models."""

import time

import pytest

from tests.support.commands import ROOT
from tests.support.walkthrough import (
    Terminal,
    copy_project,
    lines_not_printed,
    preview_of,
    steps_of,
)

FOLLOWED = ("README.md", "docs/tutorials/training.md", "docs/tutorials/agent.md")


@pytest.mark.slow
@pytest.mark.parametrize("name", FOLLOWED)
def test_each_step_runs_and_prints_what_the_page_shows(name, tmp_path, request, monkeypatch):
    # The README's `make test` runs one folder here, since all of the tests would take 15 minutes.
    monkeypatch.setenv("PYTEST_ADDOPTS", f"tests/configs --basetemp {tmp_path / '.tests'}")
    page = ROOT / name
    needs_vllm = "/path/to/vllm" in "".join(step.text for step in steps_of(page))
    copy_project(tmp_path)
    terminal = Terminal(tmp_path, request.getfixturevalue("vllm") if needs_vllm else None)
    all_printed = ""
    not_printed = []
    try:
        for step in steps_of(page):
            started = time.monotonic()
            printed = terminal.follow(step)
            print(f"$ {step.text}{printed}({time.monotonic() - started:.0f} s)\n")
            all_printed += printed
            not_printed += lines_not_printed(step.shown, printed)
    finally:
        terminal.stop_servers()
    not_printed += lines_not_printed(preview_of(page), all_printed)
    assert not_printed == []


@pytest.mark.parametrize("name", FOLLOWED)
def test_the_chinese_page_has_the_same_steps_and_output(name):
    english = ROOT / name
    chinese = english.with_suffix(".zh.md")
    assert len(steps_of(english)) > 3
    assert steps_of(chinese) == steps_of(english)
    assert preview_of(chinese) == preview_of(english)


def test_a_shown_line_may_differ_only_in_its_figures_and_where_it_is_cut():
    printed = "Loss: 3.7 before, 3.6 after\npretrain took 2.5 min\nStatus: uncertain"
    shown = "Loss: 2.91 before…\n…\npretrain took 80 s\nStatus: converged"
    assert lines_not_printed(shown, printed) == ["Status: converged"]
