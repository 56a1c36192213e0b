"""The audit log, as `tcrag trace` and distillation read it."""

import gzip
import json
import random
from dataclasses import replace

import pytest

from agent.result import plain
from agent.trace.audit_log import AuditLine, read_audit_log
from configs import load_recipe
from tcrag.cli import main
from tcrag.workflows.distillation import traced_requests
from tcrag_core.errors import TcragError
from tests.support import tiny
from tests.support.scripted import ask


@pytest.fixture(scope="module")
def entries():
    result, _ = ask(("Search documents", "cvp"), ("Conclusion", "It is normal [1].", 1))
    answered = AuditLine(
        time="2030-01-01T08:00:00.000+00:00",
        request_id="ab12",
        route="/v1/ask",
        key="icu",
        outcome="answered",
        model="weights",
        question=result.question,
        trace=result.to_dict(),
    )
    left = replace(
        answered,
        request_id="ab34",
        outcome="left",
        question="正常吗？\n\x1b[2J\ud800",
        trace=None,
        events=plain(result.trace[:2]),
    )
    return answered, left


@pytest.fixture
def log(tmp_path, entries):
    path = tmp_path / "audit.log"
    path.write_bytes(b"".join(entry.encoded() for entry in entries))
    return path


def trace(capsys, *arguments, code=0):
    assert main(["trace", *map(str, arguments)]) == code
    out, err = capsys.readouterr()
    return err if code else out


def test_trace_lists_each_request_on_one_line(log, capsys):
    answered, left = trace(capsys, log).splitlines()
    assert answered.split("  ") == [
        "2030-01-01T08:00:00.000+00:00",
        "ab12",
        "icu",
        "converged",
        "Is a CVP of 9 normal?",
    ]
    assert "ab34  icu  left" in left and "正常吗？" in left and "\x1b" not in left


def test_a_log_that_another_program_has_rewritten_reads_the_same(log, capsys):
    listed = trace(capsys, log)
    stored = map(json.loads, log.read_bytes().splitlines())
    rewritten = [json.dumps(line, sort_keys=True) for line in stored]
    log.write_text("\r\n".join(rewritten), "utf-8-sig")
    assert trace(capsys, log) == listed


def test_trace_replays_a_request_as_it_would_its_saved_trace(log, entries, capsys):
    saved = log.with_name("saved.json")
    saved.write_text(json.dumps(entries[0].trace))
    replayed = trace(capsys, log, "--request", "AB1")
    assert "Key: icu\nModel: weights\n" in replayed and replayed.endswith(trace(capsys, saved))
    unfinished = trace(capsys, log, "--request", "ab34")
    assert "Outcome: left" in unfinished and "cvp" in unfinished
    assert "Several requests" in trace(capsys, log, "--request", "ab", code=2)
    assert "has no request 'ff'" in trace(capsys, log, "--request", "ff", code=2)
    assert "needs an audit log" in trace(capsys, saved, "--request", "ab", code=2)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"version": 2}, "line 3 is of version 2. Upgrade"),
        ({"outcome": "fine"}, "line 3 is damaged: outcome"),
        ({"format": "other"}, "line 3 is not a line of an audit log"),
    ],
)
def test_a_whole_line_that_is_not_understood_is_an_error(log, entries, changes, complaint):
    with log.open("a") as file:
        print(json.dumps(json.loads(entries[0].encoded()) | changes), file=file)
    with pytest.raises(TcragError, match=complaint):
        list(read_audit_log(log))


def test_a_line_torn_anywhere_is_reported_and_costs_no_other(log, entries, capsys):
    answered, left = (entry.encoded() for entry in entries)
    inside_a_character = left.index("正".encode()) + 1
    for cut in [inside_a_character, *random.Random(0).sample(range(1, len(left) - 1), 30)]:
        log.write_bytes(left[:cut] + b"\n" + answered + left[:cut])
        assert main(["trace", str(log)]) == 0
        out, err = capsys.readouterr()
        assert len(out.splitlines()) == 1 and "ab12" in out
        assert "line 1 is torn" in err and "line 3 is torn" in err


def test_distillation_reads_a_folder_of_rotated_logs(log, entries, tmp_path, capsys):
    model = tiny.model(tmp_path / "model", seed=0, rows=1024, layers=1, tied=True)
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps(entries[0].trace))
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/audit.log").touch()
    (tmp_path / "logs/audit.log.2.gz").write_bytes(gzip.compress(log.read_bytes()))

    def requests(path):
        return list(traced_requests([path], model, load_recipe("laptop", [])))

    assert requests(saved) and requests(saved) == requests(log) == requests(tmp_path / "logs")
    assert "audit.log is empty" in capsys.readouterr().err
