import json
import re
from importlib import import_module
from pathlib import Path

import pytest

from configs import load_recipe
from tcrag import cli
from tests.released import agent_runs, outputs, surface, training_runs
from tests.support.manual import tcrag_commands

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/commands.txt"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def recorded(request):
    return lambda name: (request.param / name).read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("part", [*surface.PARTS, outputs.service_keys])
def test_all_that_was_offered_still_is(recorded, part):
    assert set(recorded(f"{part.__name__}.txt")) - set(part()) == set()


def test_commands_print_and_store_every_key_that_they_did(recorded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert set(recorded("command_keys.txt")) - set(outputs.command_keys()) == set()


def test_the_commands_that_the_manual_showed_are_still_taken(recorded):
    commands = [words for line in recorded("manual_commands.txt") for words in tcrag_commands(line)]
    assert len(commands) > 30
    for words in commands:
        args = cli._parse(words)
        load_recipe(getattr(args, "recipe", None) or "qwen32b", args.overrides)


def test_the_modules_that_the_manual_named_still_import(recorded):
    for name in recorded("manual_modules.txt"):
        assert import_module(name).__doc__


def test_the_agent_does_just_what_it_did(recorded, tmp_path):
    """A run may differ only where it met a wrong result that has since been corrected."""
    unchanged = 0
    for seed, line in enumerate(recorded("agent_runs.jsonl")):
        corrections = []
        now = agent_runs.record(seed, tmp_path, corrections)
        assert corrections or now == json.loads(line), f"the run with seed {seed}"
        unchanged += now == json.loads(line)
    assert unchanged > 400


def test_the_recorded_runs_pass_through_every_action_aid_and_limit(recorded):
    runs = "\n".join(recorded("agent_runs.jsonl"))
    expected = [
        *(f"model {name}: push" for name in ("THOUGHT", "PLAN", "OBSERVATION", "SUMMARY")),
        *("CONCLUSION: push CONCLUSION", "CONCLUSION: push THOUGHT", "model BACKTRACK: pop"),
        *("not relevant", "nothing new", "partly relevant", "discarded before"),
        *("adds nothing", "joined with its lead", "it only repeats the question"),
        *('"steps"', '"tokens"', '"context"', '"no_progress"', "server is gone", "disk is gone"),
    ]
    assert [each for each in expected if not re.search(each, runs)] == []


@pytest.mark.heavy
def test_training_follows_the_curves_that_it_did(recorded, tmp_path):
    released = json.loads("".join(recorded("training_runs.json")))
    now = training_runs.record(tmp_path)
    for name, curve in released["curves"].items():
        assert now["curves"][name] == pytest.approx(curve, rel=2e-4), name
    assert set(released["keys"]) - set(now["keys"]) == set()
