"""The command, against a chat server that rewrites the labels of made-up drugs."""

import json
import re
import shutil
import subprocess
import threading

import pytest

from configs import load_recipe
from data_prep.corpus.stage import prepare
from tcrag import cli
from tcrag.workflows.rewriting import checkers, filling, writers
from tests.support import tiny
from tests.support.commands import command, wait_for
from tests.support.corpora import WORDS, notes, write_texts
from tests.support.mock_chat import MockChat

DRUGS = [word.title() + "ib" for word in WORDS[::15]]
LABELS = [
    f"{drug} is given as 0.5 g for {note}."
    for drug, note in zip(DRUGS, notes(range(len(DRUGS)), words=6), strict=True)
]
FEW = ("rewrite.paraphrases=1", "rewrite.questions=1")


def faithful(request, _label):
    found = re.search(r'Passage: "(\w+) is given as 0.5 g for (\w+ \w+)', request)
    if not found:
        return "Hello."
    drug, use = found.groups()
    if "Write one question" in request:
        return f"Question: How much {drug} is given for {use}?\nAnswer: {drug} is given as 500 mg."
    if "for a patient" in request:
        return f"You get 500 mg of {drug} for {use}."
    return f"For {use}, 500 mg of {drug} is given."


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rewriting")
    (folder / "model").mkdir()
    (folder / "model/tokenizer.json").write_text(tiny.tokenizer_json(), encoding="utf-8")
    (folder / "model/tokenizer_config.json").write_text('{"eos_token": "<|im_end|>"}')
    (folder / "model/config.json").write_text("{}")
    write_texts(folder / "data/labels/all.jsonl", LABELS)
    write_texts(folder / "data/notes/all.jsonl", notes(range(20, 24)))
    pack(folder, folder / "run")
    return folder


def pack(folder, run):
    settings = [f"run_dir={run}", f"model={folder / 'model'}", "data.executor.workers=1"]
    recipe = load_recipe("laptop", [*settings, "data.validation_fraction=0.001"])
    return prepare([folder / "data"], recipe.corpus_dir, recipe)


@pytest.fixture
def run(packed, tmp_path):
    return shutil.copytree(packed / "run", tmp_path / "run")


def arguments(run, server, *more):
    where = ["--url", server.url, "--recipe", "laptop", f"run_dir={run}"]
    return ["rewrite", "labels", *where, *FEW, "serve.retry_seconds=0.01", *more]


def rewrite(run, server, *more):
    """The exit code, and the prompts for rewrites that the server got."""
    server.requests.clear()
    code = cli.main(arguments(run, server, *more))
    return code, prompts(server)


def prompts(server):
    asked = [request["messages"][-1]["content"] for request in list(server.requests)]
    return [prompt for prompt in asked if prompt.startswith(("Passage", "原文"))]


def lines(run, name="labels/rewrites.jsonl"):
    text = (run / "rewrites" / name).read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()]


def test_trained_documents_are_rewritten_marked_and_packed(packed, run, capsys):
    with MockChat(faithful) as server:
        code, asked = rewrite(run, server)
    said = capsys.readouterr()
    report = json.loads(said.out)["labels"]
    trained = len(DRUGS) - 1
    assert code == 0
    assert (report["documents"], report["held_out"]) == (trained, 1)
    assert report["kept"] == {"paraphrase": trained, "question": trained}
    assert len(asked) == 2 * trained
    assert "another machine" not in said.err
    assert {(line["source"], line["model"]) for line in lines(run)} == {("labels", "chat")}

    # The corpus drops a rewrite whose original is held out or unknown, and here it drops none.
    pack(packed, run)
    sources = json.loads((run / "corpus/report.json").read_bytes())["sources"]
    assert sources["labels_rewrites"]["kind"] == "rewrite"
    assert sources["labels_rewrites"]["documents_in"] == 2 * trained
    assert not sources["labels_rewrites"]["dropped"]
    with MockChat(faithful) as server:
        assert rewrite(run, server) == (0, [])
        assert rewrite(run, server, "labels_rewrites") == (2, [])
    assert "holds rewrites already" in capsys.readouterr().err


def test_each_drop_is_counted_and_can_be_read(run, capsys):
    def careless(request, label):
        reply = faithful(request, label)
        if "Write one question" in request:
            return "No idea."
        if "for a patient" in request:
            return reply.replace("500 mg", "5 g")
        return reply * 99 if "short sentences" in request else reply

    with MockChat(careless) as server:
        rewrite(run, server, "rewrite.paraphrases=4", "rewrite.max_documents=2")
    report = json.loads(capsys.readouterr().out)["labels"]
    assert report["dropped"] == {"quantity": 2, "cut_off": 2, "repeat": 2, "no_question": 2}
    assert report["beyond_max_documents"] == len(DRUGS) - 3
    assert json.loads((run / "rewrites/labels.report.json").read_bytes()) == report
    assert all("500 mg" in line["text"] for line in lines(run))
    wrong = lines(run, "labels.dropped.jsonl")[0]
    assert "5 g" in wrong["detail"] and "5 g" in wrong["reply"] and wrong["passage"] in LABELS


def test_other_settings_and_models_ask_only_for_what_is_new_and_lose_nothing(run, capsys):
    with MockChat(faithful) as server:
        assert len(rewrite(run, server, "rewrite.max_documents=2")[1]) == 4
        first = lines(run)
        assert len(rewrite(run, server, "rewrite.max_documents=3")[1]) == 2
        _, asked = rewrite(run, server, "rewrite.max_documents=3", "rewrite.questions=2")
        assert len(asked) == 3
        assert all('- "How much' in prompt for prompt in asked)
    with MockChat(faithful, cards=({"id": "larger"},)) as server:
        assert len(rewrite(run, server, "rewrite.max_documents=2")[1]) == 4
        assert {line["model"] for line in lines(run)} == {"larger"}
    with MockChat(faithful) as server:
        assert rewrite(run, server, "rewrite.max_documents=2") == (0, [])
    assert lines(run) == first
    assert "had 6 rewrites, and now has 4" in capsys.readouterr().err


def test_new_rules_judge_the_stored_replies_again(run, monkeypatch):
    def tenfold(request, label):
        reply = faithful(request, label)
        return reply if "Question" in reply else reply.replace("500 mg", "5 g")

    with MockChat(tenfold) as server:
        with monkeypatch.context() as older:
            older.setattr(filling, "RULES", 0)
            older.setattr(checkers, "fault_of", lambda *_: None)
            rewrite(run, server, "rewrite.max_documents=1")
        assert len(lines(run)) == 2
        assert rewrite(run, server, "rewrite.max_documents=1") == (0, [])
    assert [line["form"] for line in lines(run)] == ["question"]


@pytest.mark.slow
def test_worker_processes_give_the_same_verdicts(run, monkeypatch):
    def careless(request, label):
        reply = faithful(request, label)
        return reply if "Question" in reply else reply.replace("500 mg", "5 g")

    monkeypatch.setattr(checkers, "cpu_cores", lambda: 4)
    monkeypatch.setattr(checkers, "_PASSAGES_FOR_EACH_WORKER", 1)
    monkeypatch.setattr(checkers, "_check_here", None)
    with MockChat(careless) as server:
        assert rewrite(run, server)[0] == 0
    assert [line["form"] for line in lines(run)] == ["question"] * (len(DRUGS) - 1)
    assert {line["reason"] for line in lines(run, "labels.dropped.jsonl")} == {"quantity"}


@pytest.mark.slow
def test_a_killed_run_leaves_nothing_to_pack_and_goes_on_where_it_was(run):
    released = threading.Event()

    def stalling(request, label):
        if len(prompts(server)) > 5:
            released.wait()
        return faithful(request, label)

    with MockChat(stalling) as server:
        process = subprocess.Popen(command(*arguments(run, server, "rewrite.concurrency=1")))
        wait_for(lambda: len(prompts(server)) == 6 or process.poll() is not None)
        process.kill()
        process.wait()
        released.set()
        assert not list((run / "rewrites").rglob("*.jsonl"))
        code, asked = rewrite(run, server)
    assert (code, len(asked)) == (0, 2 * (len(DRUGS) - 1) - 5)
    assert len(lines(run)) == 2 * (len(DRUGS) - 1)


def test_a_filtered_passage_is_asked_again_and_a_spent_quota_stops_the_run(run, capsys):
    def with_faults(*faults):
        def reply(request, label):
            if len(prompts(server)) == 1 and request.startswith("Passage"):
                server.faults += faults
            return faithful(request, label)

        return reply

    spent = 429, {"error": {"message": "No credit.", "code": "insufficient_quota"}}
    filtered = 400, {"error": {"message": "Filtered."}}
    one_by_one = ("rewrite.concurrency=1", "rewrite.max_documents=3")
    with MockChat(with_faults(spent, spent)) as server:
        assert rewrite(run, server, *one_by_one)[0] == 2
        assert "No credit" in capsys.readouterr().err
        assert not (run / "rewrites/labels").exists()
        server.reply = with_faults(filtered)
        assert rewrite(run, server, *one_by_one)[0] == 0
        assert [line["reason"] for line in lines(run, "labels.dropped.jsonl")] == ["server_error"]
        server.reply = faithful
        assert len(rewrite(run, server, *one_by_one)[1]) == 1
    assert len(lines(run)) == 6


def test_a_run_that_keeps_nothing_fails_and_leaves_the_earlier_rewrites(run, capsys):
    with MockChat(faithful) as server:
        rewrite(run, server, "rewrite.max_documents=1")
    with MockChat(faithful, cards=({"id": "small", "context_length": 128},)) as server:
        assert rewrite(run, server, "rewrite.max_documents=1") == (2, [])
    assert "No rewrite of labels passed" in capsys.readouterr().err
    assert {line["reason"] for line in lines(run, "labels.dropped.jsonl")} == {"too_long"}
    assert len(lines(run)) == 2


def test_the_user_is_told_when_text_goes_to_another_machine(run, capsys, monkeypatch):
    monkeypatch.setattr(writers, "is_this_machine", lambda _host: False)
    with MockChat(faithful) as server:
        rewrite(run, server, "rewrite.max_documents=1")
    assert "is sent to 127.0.0.1, another machine" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ([], "Name the sources to rewrite"),
        (["label"], "no source named label. Choose among these: labels, notes."),
        (["labels", "rewrite.paraphrases=0", "rewrite.questions=0"], "are both 0"),
        (["labels", "--served-model", "chat"], "give its --url too"),
        (["labels", "--url", "localhost"], "is not a URL"),
        (["labels", "run_dir=absent"], "Run `make data DATA=PATH` first"),
    ],
)
def test_a_mistake_is_named_before_any_model_is_started(run, given, complaint, capsys):
    assert cli.main(["rewrite", "--recipe", "laptop", f"run_dir={run}", *given]) == 2
    assert complaint in capsys.readouterr().err


def test_a_damaged_store_is_named(run, capsys):
    (run / "rewrites").mkdir()
    (run / "rewrites/replies.sqlite").write_text("no database" * 100)
    with MockChat(faithful) as server:
        assert rewrite(run, server) == (2, [])
    assert "replies.sqlite could not be used" in capsys.readouterr().err
