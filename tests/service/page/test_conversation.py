"""Turns, the patient's context, filters and approvals."""

import json

from playwright.sync_api import expect

from agent.tools import tool
from tests.support.clinic import LITHIUM, NEW_RULE, OLD_RULE, STARTING_DOSE, WEEKLY

CHART = "The patient is allergic to penicillin."
STORED = """async () => [
    {...localStorage}, {...sessionStorage}, document.cookie, await indexedDB.databases(),
]"""


def test_a_follow_up_keeps_the_first_turn_and_is_searched_whole(visitor, clinic, model):
    visitor.page.goto(clinic())
    model.will_answer("methotrexate", WEEKLY)
    visitor.ask("How often is methotrexate taken?")
    visitor.sees_a_checked_answer()

    model.whole_question = "What is the starting dose of methotrexate?"
    model.will_answer("methotrexate", STARTING_DOSE)
    visitor.ask("And its starting dose?")
    visitor.sees_a_checked_answer()
    answers = [WEEKLY.replace("week", "week [1]"), STARTING_DOSE.replace("mg", "mg [1]")]
    expect(visitor.page.locator(".answer")).to_have_text(answers)
    assert visitor.sent[1]["history"] == [["How often is methotrexate taken?", answers[0]]]
    assert "How often is methotrexate taken?" in model.last_prompt
    searched_as = visitor.reads("Searched as: ", "实际检索的问题：")
    expect(visitor.turn).to_contain_text(f"{searched_as}{model.whole_question}")

    # Each turn has a [1], and each opens its own sentence.
    for turn, sentence in zip(visitor.turns.all(), [WEEKLY, STARTING_DOSE], strict=True):
        expect(turn.locator(".verdict")).to_contain_text(visitor.reads("Supported", "有资料支持"))
        turn.locator(".mark").click()
        expect(visitor.dialog.locator("mark")).to_have_text(sentence)
        expect(visitor.dialog).to_contain_text("Daily dosing has caused deaths.")
        visitor.button("Close", "关闭").click()


def test_context_is_cited_by_name_never_stored_and_gone_in_a_new_conversation(
    visitor, clinic, model
):
    weight = "The patient weighs 60 kg."
    page = visitor.page
    visitor.install_clock()
    page.goto(clinic(instructions=weight))
    visitor.open_options()
    visitor.field("Patient's context", "患者信息").fill(CHART)
    visitor.field("Dated from", "起始日期").fill("2020")
    model.will(("Conclusion", f"{CHART} {weight}"))
    visitor.ask("Which allergy does the patient have, and what weight?")
    visitor.sees_a_checked_answer()
    assert CHART in model.last_prompt
    names = [
        visitor.reads("Instructions", "系统指令"),
        visitor.reads("Patient's context", "患者信息"),
    ]
    assert sorted(visitor.turn.locator(".sources span").all_inner_texts()) == sorted(names)
    visitor.turn.locator(".mark").first.click()
    expect(visitor.dialog.locator("mark")).to_have_text(CHART)
    page.keyboard.press("Escape")
    assert page.evaluate(STORED) == [{}, {}, "", []]

    # A slip of the hand can be undone, but not by whoever comes to the screen later.
    visitor.button("New conversation", "新对话").click()
    expect(visitor.turns).to_have_count(0)
    visitor.button("Undo", "撤销").click()
    expect(visitor.turn.locator(".answer")).to_contain_text("penicillin")
    expect(page.locator("#context")).to_have_value(CHART)
    visitor.button("New conversation", "新对话").click()
    page.clock.fast_forward("00:16")
    expect(visitor.button("Undo", "撤销")).to_be_hidden()
    assert "penicillin" not in page.content()

    model.will_answer("methotrexate", WEEKLY)
    visitor.ask("How often is methotrexate taken?")
    visitor.sees_a_checked_answer()
    assert visitor.sent[-1] == {"question": "How often is methotrexate taken?", "history": []}
    assert "penicillin" not in model.last_prompt


def test_sources_go_by_title_section_and_year_and_filters_choose_among_them(visitor, clinic, model):
    page = visitor.page
    page.goto(clinic())
    model.will_answer("metformin", OLD_RULE)
    visitor.ask("When is metformin stopped?")
    expect(visitor.turn.locator(".sources")).to_contain_text("Diabetes protocol · Kidneys · 2012")
    expect(visitor.turn.locator(".sources .warning")).to_contain_text("diabetes_2025.md looks like")
    expect(visitor.turn.locator(".notice button")).to_contain_text("Kidneys · 2012")
    assert "/files/" not in visitor.turn.inner_text()

    visitor.button("New conversation", "新对话").click()
    visitor.open_options()
    visitor.field("Dated from", "起始日期").fill("2020")
    visitor.field("Include superseded editions", "包括已被取代的版本").check()
    visitor.button("Add a filter", "添加筛选条件").click()
    visitor.field("Filter by", "筛选字段").select_option("folder")
    visitor.ask("When is metformin stopped?")
    expect(visitor.alert).to_contain_text(
        visitor.reads("“folder” has no value", "“folder”尚未填写")
    )
    page.keyboard.insert_text("endocrine")
    model.will_answer("metformin", NEW_RULE)
    visitor.button("Ask", "提问").click()
    visitor.sees_a_checked_answer()
    wanted = {"date": {"from": "2020"}, "superseded": [True, False], "folder": ["endocrine"]}
    assert visitor.sent[-1]["filters"] == wanted
    assert OLD_RULE not in model.last_prompt
    expect(visitor.turn.locator(".sources span")).to_have_text("Diabetes protocol · Kidneys · 2025")
    expect(visitor.turn.locator(".asked")).to_contain_text("folder=endocrine")


def test_the_answer_is_in_the_chosen_language_and_composing_does_not_send(visitor, clinic, model):
    page = visitor.page
    page.goto(clinic())
    visitor.open_options()
    visitor.field("Answer in", "回答语言").select_option("zh")
    visitor.box.fill("What is the maintenance level of ")
    input_method = page.context.new_cdp_session(page)
    composing = {"text": "tansuanli", "selectionStart": 9, "selectionEnd": 9}
    input_method.send("Input.imeSetComposition", composing)
    enter = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13}
    input_method.send("Input.dispatchKeyEvent", enter)
    input_method.send("Input.insertText", {"text": "碳酸锂"})
    # Safari ends the composition first, and then sends Enter with this code.
    input_method.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 229})
    expect(visitor.box).to_have_value("What is the maintenance level of 碳酸锂")
    expect(visitor.turns).to_have_count(0)

    model.will_answer("碳酸锂", LITHIUM)
    page.keyboard.press("Enter")
    visitor.sees_a_checked_answer()
    assert [each["language"] for each in visitor.sent] == ["zh"]
    expect(visitor.turn.locator(".answer")).to_have_attribute("lang", "zh-Hans")
    visitor.turn.locator(".claim button").click()
    expect(visitor.dialog.locator("mark")).to_have_text(LITHIUM)
    page.reload()
    expect(page.locator("#answer-language")).to_have_value("zh")


def test_only_the_ticked_calls_are_made_and_with_their_exact_arguments(visitor, clinic, model):
    orders = []

    def order(record: int, drug: str) -> str:
        """Order a drug from the pharmacy."""
        orders.append((record, drug))
        return f"The pharmacy has the order for {drug}."

    record = 2**53 + 1  # A number in JavaScript would round it.
    heparin = ("Call order", json.dumps({"record": record, "drug": "heparin"}))
    protamine = ("Call order", json.dumps({"record": record, "drug": "protamine"}))
    done = ("Conclusion", "The pharmacy has the order for protamine.")
    approve = visitor.button("Approve and ask again", "批准并重新提问")
    visitor.page.goto(clinic(tool(order, needs_approval=True)))
    model.will(heparin, done, done)
    visitor.ask(f"Order the drugs for record {record}.")
    visitor.sees("A tool needs your approval", "有操作需要您批准")
    expect(visitor.turn.locator(".approval")).to_contain_text(f'"record": {record}')
    assert orders == []

    # The model now wants a second call too, which was not approved.
    model.will(heparin, protamine, done)
    approve.dblclick()
    expect(visitor.turn.locator(".approval")).to_contain_text("protamine")
    assert orders == [(record, "heparin")]

    # The first order is not placed twice.
    expect(visitor.turn.get_by_role("checkbox", name="heparin")).not_to_be_checked()
    model.will(heparin, protamine, done)
    approve.click()
    visitor.sees_a_checked_answer()
    assert orders == [(record, "heparin"), (record, "protamine")]
    assert [each["history"] for each in visitor.sent] == [[], [], []]
    named = visitor.reads("Result of the tool order", "工具 order 的结果")
    expect(visitor.turn.locator(".sources span")).to_have_text(named)
