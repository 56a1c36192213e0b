import json
import shutil

import numpy as np
import pytest

from draft_model.acceptance import acceptance_report, fewer_rejected
from draft_model.replies import Reply, action_of
from draft_model.report import acceptance_text
from inference.speculation.draft import distilled_draft, draft_for, draft_helped, lookahead
from tcrag import TcragError


def reply(document, chances, action="Conclusion", language="en"):
    return Reply(f"about {document}", document, action, language, np.array(chances, float))


NONE = [0] * 7  # With two drafted at a time, six drafts have 12 tokens rejected.
ALL = [1] * 7  # Two drafts have none rejected.
SOME = [0, 1, 0, 1, 0, 1, 0]  # Three drafts have one rejected each.


def test_the_saving_is_in_drafted_tokens_that_were_not_accepted():
    before = [reply("a", NONE), reply("b", NONE)]
    saving = fewer_rejected(before, [reply("a", ALL), reply("b", SOME)], lookahead=2)
    assert saving["share"] == pytest.approx(21 / 24)
    assert saving["interval"] == pytest.approx((9 / 12, 1))


def test_each_action_and_language_is_compared_on_its_own_replies():
    before = [reply("a", NONE, "Search"), reply("a", ALL), reply("b", SOME, language="zh")]
    after = [reply("a", SOME, "Search"), reply("a", ALL), reply("b", NONE, language="zh")]
    report = acceptance_report(before, after, step_cost=0.1, lookahead=2)
    assert report["by_action"]["Search"]["fewer_rejected"]["share"] == pytest.approx(9 / 12)
    assert report["by_action"]["Conclusion"]["acceptance_before"] == pytest.approx(9 / 12)
    assert report["by_language"]["zh"]["fewer_rejected"]["share"] == pytest.approx(-3)
    assert report["by_language"]["en"]["questions"] == 1
    rows = [line.split("|")[1:-1] for line in acceptance_text(report).splitlines()]
    chinese = ["Language: Chinese", "1", "6", "50.0%", "0.0%", "-300.0%"]
    assert chinese in [[cell.strip() for cell in row] for row in rows]


@pytest.mark.parametrize(
    ("first", "second", "helped"),
    [(ALL, ALL, True), (SOME, SOME, False), (NONE, NONE, False), (ALL, [0, 1, 0, 0], False)],
)
def test_only_a_gain_that_holds_across_documents_passes_the_gate(first, second, helped):
    before = [reply("a", SOME), reply("b", SOME)]
    after = [reply("a", first), reply("b", second)]
    assert draft_helped(acceptance_report(before, after, step_cost=0.1, lookahead=2)) == helped


@pytest.mark.parametrize(
    ("documents", "gain", "helped"), [("ab", 0.1, True), ("aa", 0.1, False), ("ab", 1e-7, False)]
)
def test_neither_one_document_nor_rounding_passes_the_gate(documents, gain, helped):
    before = [reply(document, [0.5] * 7) for document in documents]
    after = [reply(document, [0.5 + gain] * 7) for document in documents]
    assert draft_helped(acceptance_report(before, after, step_cost=0.1, lookahead=2)) == helped


@pytest.mark.parametrize(
    ("opening", "actions", "action"),
    [
        (" Yes, it", ["Conclusion"], "Conclusion"),
        ("\nSearch documents: dose", ["Thought", "Search"], "Search"),
        ("I think", ["Thought", "Search"], "other"),
        ("Thought:", [], "other"),
    ],
)
def test_a_reply_belongs_to_the_action_that_it_opens_with(opening, actions, action):
    assert action_of(opening, actions) == action


@pytest.mark.heavy
def test_a_draft_that_did_not_help_gives_way_to_the_stock_one(demo_run, tmp_path, capsys):
    target = demo_run[0] / "pretrain" / "model"
    run = shutil.copytree(demo_run[0] / "draft", tmp_path / "draft")
    assert draft_for(target, run) == run / "model"
    manifest = json.loads((run / "manifest.json").read_text())
    manifest["results"]["fewer_rejected"]["interval"] = [-0.01, 0.02]
    (run / "manifest.json").write_text(json.dumps(manifest))

    assert draft_for(target, run) == run / "stock"
    assert "no better than the stock one" in capsys.readouterr().err
    assert lookahead(run / "stock", None) == 1  # A random draft is not worth a second token.
    assert distilled_draft(target, run) == run / "model"
    shutil.rmtree(run / "stock")
    with pytest.raises(TcragError, match="stock is gone"):
        draft_for(target, run)
