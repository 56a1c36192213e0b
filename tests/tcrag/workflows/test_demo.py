import json
import re
import shlex

from tcrag import cli
from tests.support.commands import run_tcrag


def test_the_demo_prints_its_caps_its_figures_and_an_answer_that_cites_nothing_unchecked(demo_run):
    run, done = demo_run
    assert "Caps: 8,000 training tokens" in done.stdout
    assert re.search(r"Held-out loss: [\d.]+ before, [\d.]+ after", done.stdout)
    assert re.search(r"Draft acceptance: [\d.]+% before, [\d.]+% after", done.stdout)
    assert "could not be checked" in done.stdout and "Sources: none" in done.stdout
    assert re.search(r"1 push state +inf +\| Search documents", done.stderr)
    answer = json.loads((run / "answer.json").read_text(encoding="utf-8"))
    assert answer.keys() >= {"answer", "status", "state", "citations", "trace", "usage"}


def test_the_tables_and_the_warnings_of_a_small_run_are_in_the_log_that_it_names(demo_run):
    run, done = demo_run
    log = (run / "demo.log").read_text(encoding="utf-8")
    assert str(run / "demo.log") in done.stdout
    for words in ("One epoch trains on", "| Replies ", "document(s) are held out"):
        assert words in log and words not in done.stdout + done.stderr


def test_with_no_judge_the_wrong_dose_is_not_said_to_be_caught(demo_run):
    assert "The changed dose could not be checked" in demo_run[1].stdout


def test_the_commands_to_try_next_name_what_the_demo_made(demo_run):
    run, done = demo_run
    commands = re.findall(r"tcrag ((?:ask|api) .*)", done.stdout)
    assert len(commands) == 2
    for command in commands:
        args = cli._parse(shlex.split(command))
        assert (args.kb, args.model) == (run / "kb", str(run / "pretrain" / "model"))


def test_a_second_run_skips_the_finished_stages(demo_run, tiny_recipe):
    run, first = demo_run
    second = run_tcrag("demo", "--recipe", tiny_recipe, "--out", run)
    assert second.stderr.count("skipped:") == 4 and "training on" not in second.stderr
    assert second.stdout.partition("Engine")[0] == first.stdout.partition("Engine")[0]
