import json
import re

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


def test_a_second_run_skips_the_finished_stages(demo_run, tiny_recipe):
    run, first = demo_run
    second = run_tcrag("demo", "--recipe", tiny_recipe, "--out", run)
    assert second.stderr.count("skipped:") == 4 and "training on" not in second.stderr
    assert second.stdout.partition("Engine")[0] == first.stdout.partition("Engine")[0]
