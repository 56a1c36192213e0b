"""Slips of someone in a hurry: a second order, the last patient's dose, a warning out of sight."""

import json

import pytest
from playwright.sync_api import expect

from agent.tools import tool
from inference.engine import EngineError
from tests.support.clinic import OLD_RULE, WEEKLY

QUESTION = "How often is methotrexate taken?"
APPROVE = ("Approve and ask again", "批准并重新提问")
ORDER = ("Call order", json.dumps({"drug": "heparin", "units": 5000}))
DONE = ("Conclusion", "It has been ordered.")


@pytest.fixture
def orders():
    return []


@pytest.fixture
def pharmacy(clinic, orders):
    def order(drug: str, units: int) -> str:
        """Order a drug from the pharmacy."""
        orders.append(drug)
        return "Order 17 is placed."

    return clinic(tool(order, needs_approval=True))


def write_context(visitor, text):
    visitor.open_options()
    visitor.field("Patient's context", "患者信息").fill(text)


def test_an_order_shows_after_a_failure_and_is_not_ticked_again(visit, pharmacy, model, orders):
    visitor = visit("phone")
    visitor.page.goto(pharmacy)
    model.will(ORDER, DONE, DONE)
    visitor.ask("Order heparin.")
    visitor.sees("A tool needs your approval", "有操作需要您批准")
    expect(visitor.turn.locator(".made")).to_have_count(0)
    model.will(ORDER, ("Thought", EngineError("The model server went away.")))
    visitor.button(*APPROVE).click()
    visitor.sees("Failed", "处理失败")
    expect(visitor.turn.locator(".made")).to_contain_text("Order 17 is placed.")
    expect(visitor.turn.locator(".made")).to_be_in_viewport(ratio=1)

    model.will(("Call order", json.dumps({"units": 5000, "drug": "heparin"})), DONE, DONE)
    visitor.button("Try again", "重试").click()
    expect(visitor.turn.get_by_role("checkbox", name="approved this before")).not_to_be_checked()
    expect(visitor.button(*APPROVE)).to_be_disabled()
    assert orders == ["heparin"]


def test_a_changed_context_warns_and_approves_nothing(visit, pharmacy, model, orders):
    visitor = visit("phone", "zh")
    warning = visitor.page.get_by_text("患者信息已更改")
    visitor.page.goto(pharmacy)
    write_context(visitor, "Bed 3, 80 kg.")
    model.will(ORDER, DONE, DONE)
    visitor.ask("Order heparin.")
    visitor.sees("A tool needs your approval", "有操作需要您批准")
    expect(warning).to_be_hidden()

    write_context(visitor, "Bed 7, 18 kg.")
    expect(warning).to_be_in_viewport(ratio=1)
    visitor.page.locator("#options summary").click()
    visitor.button(*APPROVE).click()
    expect(visitor.alert).to_contain_text("未予批准")
    expect(visitor.box).to_have_value("Order heparin.")
    assert len(visitor.sent) == 1 and not orders

    visitor.button("New conversation", "新对话").click()
    expect(warning).to_be_hidden()
    visitor.button("Undo", "撤销").click()
    expect(warning).to_be_visible()
    model.will_answer("methotrexate", WEEKLY)
    visitor.ask(QUESTION)
    visitor.sees_a_checked_answer()
    expect(warning).to_be_hidden()


def test_a_long_question_hides_neither_the_answer_nor_its_notice(visit, clinic, model):
    visitor = visit("phone")
    visitor.page.goto(clinic())
    model.will_answer("metformin", OLD_RULE)
    visitor.ask("She is well.\n" * 30 + "When is metformin stopped?")
    visitor.sees_a_checked_answer()
    expect(visitor.turn.locator(".heading")).to_contain_text("Read the notices")
    for part in (".heading", ".answer", ".notices"):
        expect(visitor.turn.locator(part)).to_be_in_viewport(ratio=1)


def test_a_dose_that_an_abstention_adds_is_marked_in_the_history(visit, clinic, model):
    visitor = visit()
    visitor.page.goto(clinic())
    model.will_answer("methotrexate", "I cannot answer. The usual dose is 80 mg.")
    visitor.ask("What is the starting dose of methotrexate?")
    expect(visitor.turn).to_contain_text("could not answer")
    expect(visitor.turn.locator(".failed button + blockquote")).to_contain_text("7.5 mg")
    model.will_answer("methotrexate", WEEKLY)
    visitor.ask(QUESTION)
    visitor.sees_a_checked_answer()
    expect(visitor.turn.locator(".heading .warning")).to_have_count(0)
    assert visitor.sent[-1]["history"][0][1].startswith("(Not confirmed")


def test_the_browser_asks_before_it_loses_typed_text(visit, url):
    page = visit().page
    page.goto(url)
    would_ask = '!dispatchEvent(new Event("beforeunload", {cancelable: true}))'
    for field in ("#context", "#question"):
        assert not page.evaluate(would_ask)
        page.fill(field, "Allergic to penicillin.")
        assert page.evaluate(would_ask)
        page.fill(field, "")
