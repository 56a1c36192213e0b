import sys

import pytest

from agent import monitors


@pytest.fixture
def found_with(tmp_path, monkeypatch):
    """The monitors, when their folder also has a file with this MONITORS."""

    def find(listed):
        text = f"from agent.monitors.monitor import Measure\nMONITORS = {listed}\n"
        (tmp_path / "newcomer.py").write_text(text)
        monkeypatch.setattr(monitors, "__path__", [*monitors.__path__, str(tmp_path)])
        return monitors._monitors_in_this_folder()

    yield find
    del sys.modules["agent.monitors.newcomer"]


def test_a_new_file_adds_its_monitor(found_with):
    found = found_with("(Measure('hedges', 1, print),)")
    assert set(found) - set(monitors.MONITORS) == {"hedges"}


def test_a_new_monitor_cannot_take_the_place_of_another(found_with):
    with pytest.raises(ValueError, match=r"Two monitors are named cppl, one in .*newcomer\.py"):
        found_with("(Measure('cppl', 1, print),)")


def test_a_missing_comma_names_its_file(found_with):
    with pytest.raises(TypeError, match=r"newcomer\.py must be a tuple"):
        found_with("(Measure('hedges', 1, print))")
