import json
import shutil
import signal
import subprocess

import lxml.html
import pytest

from evaluation.methods import METHODS
from tcrag.cli import main
from tests.support import tiny
from tests.support.commands import command, wait_for

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def questions(tmp_path):
    items = [
        {
            "question": f"What is dose {n}? {MARKUP}",
            "answer": f"secret{n}",
            "context": f"Dose {n} is high.",
        }
        for n in range(6)
    ]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, [*items, {"question": "Broken?"}])))
    return tmp_path / "q.jsonl"


@pytest.fixture
def arguments(questions, tiny_recipe, tiny_target):
    return [
        "eval",
        questions,
        "--recipe",
        tiny_recipe,
        "--model",
        tiny_target,
        "agent.max_action_tokens=6",
    ]


def evaluate(arguments, out, *more, code=0):
    assert main([*map(str, [*arguments, "--out", out, *more])]) == code
    return json.loads((out / "report.json").read_text()) if (out / "report.json").exists() else None


def lines(out):
    return [json.loads(line) for line in (out / "answers.jsonl").read_text().splitlines()]


def test_the_papers_twelve_baselines_and_five_agents_are_on_offer():
    baselines = "base cot sr-rag fl-rag fs-rag cok sure hykge react self-rag flare dragin"
    agents = "tcrag tcrag-paper tcrag-no-backtrack tcrag-no-summary tcrag-no-monitor"
    assert set(METHODS) >= {*baselines.split(), *agents.split()}


def test_every_method_runs_on_a_real_model_and_pooled_passages(arguments, tmp_path, capsys):
    out = tmp_path / "out"
    report = evaluate(arguments, out, "--method", "all", "--limit", 2)
    assert list(report["methods"]) == list(METHODS) and len(lines(out)) == 2 * len(METHODS)
    assert not any(entry["failed"] for entry in report["methods"].values())
    assert report["methods"]["base"]["cost"]["retrievals"] == 0
    assert report["methods"]["sr-rag"]["cost"]["retrievals"] == 1
    assert report["files"][0]["broken"] == {"line 7": "it has no answer"}
    assert "self-rag (prompted)" in capsys.readouterr().out
    pool = (out / "passages.jsonl").read_text()
    assert "Dose 5 is high" in pool and "secret" not in pool
    page = lxml.html.parse(out / "report.html").getroot()
    assert not page.xpath("//script | //*[@src or @href]") and MARKUP in page.text_content()
    assert len(page.xpath("//svg")) == 2 and len(page.xpath("//details/details")) == 2 * len(
        METHODS
    )


def test_a_killed_run_resumes_to_the_same_report(arguments, tmp_path):
    arguments += ["--method", "base", "cot", "react", "tcrag", "eval.concurrency=2"]
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    process = subprocess.Popen(command(*arguments, "--out", killed))
    answers = killed / "answers.jsonl"
    wait_for(lambda: answers.exists() and answers.read_text().count("\n") >= 3)
    process.send_signal(signal.SIGKILL)
    process.wait()
    before = answers.read_text().rpartition("\n")[0]
    assert not (killed / "report.json").exists()
    answers.write_text(f'{before}\n{{"method": "ba')  # as a kill inside a write leaves it
    reports = [evaluate(arguments, killed), evaluate(arguments, whole)]
    assert answers.read_text().startswith(before) and len(lines(killed)) == 24
    for entry in (entry for report in reports for entry in report["methods"].values()):
        del entry["cost"]["seconds"]
        for point in entry.get("selective", {}).get("curve", ()):
            point["value"] = round(point["value"], 3)  # sums depend on what shared a batch
    assert reports[0] == reports[1]
    said = [
        {(row["method"], row["id"]): row["answer"] for row in lines(out)} for out in (killed, whole)
    ]
    assert said[0] == said[1] and len(set(said[0].values())) > 6


def test_a_question_that_fails_is_counted_and_tried_again_while_the_rest_go_on(
    arguments, questions, tmp_path
):
    questions.write_text(
        json.dumps([{"question": q, "answer": "x"} for q in ("Why? " * 3000, "How?")])
    )
    for attempts in (1, 2):
        report = evaluate(arguments, tmp_path / "out", "--method", "base")
        assert report["methods"]["base"]["failed"] == 1
        errors = [row["error"] for row in lines(tmp_path / "out")]
        assert errors.count(None) == 1 and len(errors) == 1 + attempts


def test_a_folder_keeps_to_one_model_and_two_can_be_compared(arguments, tmp_path, capsys):
    first = tmp_path / "first"
    evaluate(arguments, first, "--method", "base")
    assert list(evaluate(arguments, first, "--method", "cot")["methods"]) == ["base", "cot"]
    other = tiny.model(tmp_path / "other", seed=5, rows=1024, layers=1, tied=True)
    shutil.copy(first / "answers.jsonl", tmp_path)
    evaluate(arguments, first, "--method", "base", "--model", other, "agent.passages=5", code=2)
    assert "holds answers from another agent.passages, model" in capsys.readouterr().err
    assert lines(first) == lines(tmp_path)
    report = evaluate(
        arguments, tmp_path / "second", "--method", "base", "--model", other, "--against", first
    )
    assert [(d["method"], d["minus"], d["questions"]) for d in report["differences"]] == [
        ("base", "--against", 6)
    ]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--method", "rag"], "no method 'rag'"),
        (["--method", "?"], "Choose among base, cot, sr-rag,"),
        (["--type", "factoid"], "No question is of type 'factoid'"),
        (["--skip", "6"], "leave none of the 6 questions"),
        (["--against", "nowhere"], "no finished evaluation in nowhere"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(arguments, tmp_path, capsys, more, message):
    evaluate(arguments, tmp_path / "out", *more, code=2)
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_through_real_vllm_every_method_runs_but_dragin(
    server, questions, tiny_recipe, tmp_path, capsys
):
    arguments = [
        "eval",
        questions,
        "--recipe",
        tiny_recipe,
        "--url",
        server.url,
        "agent.max_action_tokens=6",
    ]
    report = evaluate(arguments, tmp_path / "out", "--method", "all", "--limit", 1)
    assert set(METHODS) - set(report["methods"]) == {"dragin"}
    assert not any(entry["failed"] for entry in report["methods"].values())
    evaluate(arguments, tmp_path / "out", "--method", "dragin", code=2)
    assert "only in process" in capsys.readouterr().err
