import asyncio
import json
from typing import Literal

import pytest

from agent import Call, Conclusion
from agent.api import requests_of
from agent.result import result_of
from tcrag import Agent, AgentSettings, ToolCall, tool
from tests.support.judges import Credulous, Everything, checked_agent
from tests.support.scripted import SHELF, ScriptedEngine, Shelf, UnconstrainedEngine, scripted_agent

QUESTION = "The eGFR of a woman of 72 with a creatinine of 1.4?"
ARGUMENTS = '{"age": 72, "creatinine": 1.4, "sex": "female"}'
ANSWER = ("Conclusion", "The eGFR is 40 [1].", 2)
ORDER = ("Call order", '{"drug": "heparin"}')


def egfr(age: int, creatinine: float, sex: Literal["female", "male"]) -> int:
    """The eGFR by CKD-EPI 2021, for a creatinine in mg/dL above 0.9."""
    if creatinine > 30:
        raise ValueError("give the creatinine in mg/dL")
    kappa, factor = (0.7, 1.012) if sex == "female" else (0.9, 1)
    return round(142 * (creatinine / kappa) ** -1.2 * 0.9938**age * factor)


def ordering():
    orders = []

    @tool(needs_approval=True)
    def order(drug: str) -> str:
        """Order a drug."""
        orders.append(drug)
        return "ordered"

    return order, orders


def last_prompt(agent):
    return agent.engine.tokenizer.decode(agent.engine.prompts[-1])


@pytest.mark.parametrize("profile", ["strong", "small"])
def test_a_calculators_result_is_evidence(profile):
    notes = Everything("Bread is baked.")
    steps = [("Call egfr", ARGUMENTS), ANSWER]
    result = checked_agent(*steps, tools=[notes, egfr], profile=profile).ask(QUESTION)
    assert (result.status, result.answer) == ("converged", "The eGFR is 40 [1].")
    [citation] = result.citations
    assert (citation.origin, citation.text) == ("tool", f"egfr({ARGUMENTS}): 40")
    assert (result.usage.calls, result.usage.retrievals, notes.searches) == (1, 0, [])


def test_wrong_arguments_go_back_to_the_model_which_mends_them():
    agent = scripted_agent(
        ("Call egfr", '{"age": 72, "sex": "woman"}'), ("Call egfr", ARGUMENTS), ANSWER, tools=[egfr]
    )
    result = agent.ask(QUESTION)
    assert "egfr was not called" in last_prompt(agent)
    assert "creatinine" in result.trace[1].note and "female" in result.trace[1].note
    assert (result.status, result.notices, result.usage.calls) == ("converged", (), 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(ARGUMENTS.replace("1.4", "124"), "give the creatinine in mg/dL"), ("72 years", "JSON")],
)
def test_the_model_and_the_reader_learn_why_a_call_failed(arguments, cause):
    agent = scripted_agent(("Call egfr", arguments), ANSWER, tools=[egfr])
    [notice] = agent.ask(QUESTION).notices
    assert notice.startswith("A call of egfr failed") and cause in notice
    assert cause in last_prompt(agent).rpartition("Observation:")[2]


def test_a_function_that_hangs_is_timed_out():
    async def wait() -> str:
        """Wait."""
        await asyncio.Event().wait()

    agent = scripted_agent(("Call wait", "{}"), ANSWER, tools=[wait], tool_seconds=0.01)
    assert agent.ask(QUESTION).notices == ("A call of wait failed: no reply in 0.01 s",)


def test_no_gate_judges_a_result_and_no_passage_limit_cuts_it():
    def allergies(bed: int) -> str:
        """The allergies of a bed's patient."""
        return "Dust: sneezing.\n" * 200 + "Penicillin: anaphylaxis."

    steps = [("Call allergies", '{"bed": 12}'), ANSWER]
    agent = scripted_agent(*steps, tools=[SHELF, allergies], judge="cellulitis")
    result = agent.ask("Which antibiotic for bed 12's cellulitis?")
    assert "Penicillin: anaphylaxis." in last_prompt(agent)
    assert [event.kind for event in result.trace] == ["push"] * 3 and result.notices == ()


def test_a_result_that_does_not_fit_is_a_notice():
    def labs() -> str:
        """All results."""
        return "Sodium is 140.\n" * 5000

    result = scripted_agent(("Call labs", "{}"), ANSWER, tools=[labs], context=2048).ask(QUESTION)
    assert result.status == "converged" and "only a part of what labs returned" in result.notices[0]


def test_a_search_shaped_calculator_gets_the_models_words_and_its_error_is_shown():
    notes = Shelf()
    notes.reranker = scripted_agent(ANSWER, judge="eGFR").reranker
    calculator = Shelf("egfr", **{"72": ValueError("usage: AGE CREATININE"), "72 1.4": "eGFR 40"})
    steps = [("Search egfr", "72"), ("Search egfr", "72 1.4"), ANSWER]
    agent = scripted_agent(*steps, tools=[notes, calculator], search_first=True)
    result = agent.ask(QUESTION)
    assert [event.text for event in result.trace if event.tool] == ["72", "72 1.4"]
    assert "usage: AGE CREATININE" in last_prompt(agent)


@pytest.mark.parametrize("approve", [None, lambda call: False])
def test_a_call_that_is_not_approved_is_not_made(approve):
    order, orders = ordering()
    agent = scripted_agent(ORDER, ORDER, ANSWER, tools=[order])
    result = agent.ask(QUESTION, approve=approve)
    assert orders == [] and result.unapproved == (ToolCall("order", {"drug": "heparin"}),)
    assert "has not approved" in last_prompt(agent) and "needs approval" in result.notices[0]


def test_an_approved_call_is_made_once_however_often_the_model_repeats_it():
    order, orders = ordering()
    asked = []

    async def approve(call):
        asked.append(call)
        return True

    agent = scripted_agent(ORDER, ("Thought", "again"), ORDER, ANSWER, tools=[order])
    result = agent.ask(QUESTION, approve=approve)
    assert orders == ["heparin"] and asked == [ToolCall("order", {"drug": "heparin"})]
    assert result.citations[0].text.endswith("ordered")


def test_only_true_approves():
    order, orders = ordering()
    result = scripted_agent(ORDER, ANSWER, tools=[order]).ask(QUESTION, approve=lambda call: "no")
    assert orders == [] and "True or False" in result.error


def test_a_question_sees_only_the_tools_that_it_names():
    agent = scripted_agent(ANSWER, tools=[SHELF, egfr], max_steps=3)
    result = agent.ask(QUESTION, tools=["documents"])
    assert "egfr" not in last_prompt(agent) and "Call egfr:" not in agent.engine.offered[0]
    assert result.functions == {}


def test_a_call_is_read_from_free_text_and_advice_to_call_someone_is_none():
    call = 'call egfr:\n```json\n{\n "age": 72,\n "creatinine": 1.4,\n "sex": "female"\n}\n```'
    answer = "The eGFR is 40 [1].\nCall nephrology: today."
    steps = [("", f"{call}\nObservation: 99"), ("", f"Conclusion: {answer}", 2)]
    agent = scripted_agent(*steps, tools=[SHELF, egfr], kind=UnconstrainedEngine, max_steps=3)
    result = agent.ask(QUESTION)
    assert result.citations[0].text.endswith(": 40") and result.answer == answer


@pytest.mark.parametrize(
    "reply",
    [
        "Thought: I need the eGFR.\nCall egfr: ARGUMENTS",
        "Plan:\n1. Call egfr: ARGUMENTS\n2. Conclusion: report it",
        "Call `egfr`: ARGUMENTS",
        "**Call:** egfr ARGUMENTS",
        "Call egfr(ARGUMENTS)",
        "调用egfr：ARGUMENTS",
        "Thought: so\nAction: egfr\nAction Input: ARGUMENTS",
        '<tool_call>\n{"name": "egfr", "arguments": ARGUMENTS}\n</tool_call>',
    ],
)
def test_a_call_is_read_as_models_write_it(reply):
    order, _ = ordering()
    steps = [("", reply.replace("ARGUMENTS", ARGUMENTS)), ("", "The eGFR is 40 [1].", 2)]
    result = scripted_agent(*steps, tools=[order, egfr], kind=UnconstrainedEngine).ask(QUESTION)
    assert result.trace[1].passages[0].text == f"egfr({ARGUMENTS}): 40"


@pytest.mark.parametrize("reply", ['Call: stock {"drug": "heparin"}', 'Call: {"drug": "heparin"}'])
def test_a_function_that_the_model_did_not_name_is_not_run(reply):
    order, orders = ordering()
    steps = [("", reply), ("", "Conclusion: No.", 2)]
    agent = scripted_agent(*steps, tools=[order], kind=UnconstrainedEngine)
    assert agent.ask(QUESTION, approve=lambda call: True).usage.malformed == 1
    assert orders == []


def test_an_own_policy_can_call():
    class Calculates:
        async def next(self, run, choices):
            return Call("egfr", ARGUMENTS) if run.step == 1 else Conclusion("40")

    engine = ScriptedEngine()
    engine.step = ANSWER
    agent = Agent(engine, [egfr], AgentSettings(monitor="none"), policy=Calculates())
    assert agent.ask(QUESTION).citations[0].text.endswith(": 40")


def test_a_trace_with_calls_is_stored_and_replayed():
    order, _ = ordering()
    steps = [("Call egfr", "{}"), ORDER, ("Call egfr", ARGUMENTS), ANSWER]
    agent = scripted_agent(*steps, tools=[SHELF, egfr, order])
    result = agent.ask(QUESTION)
    stored = result_of(json.loads(json.dumps(result.to_dict())))
    assert stored == result
    requests = requests_of(stored, agent.engine.tokenizer, 8192, agent.settings)
    assert [request.prompt for request in requests] == agent.engine.prompts


@pytest.mark.parametrize(("approves", "status"), [(True, "converged"), (False, "uncertain")])
def test_an_answer_may_not_say_that_a_refused_call_was_made(approves, status):
    order, _ = ordering()
    steps = [("Search documents", "heparin"), ORDER, ("Conclusion", "Heparin has been ordered.")]
    agent = checked_agent(
        *steps, tools=[Everything("Heparin is an anticoagulant."), order], entailment=Credulous()
    )
    assert agent.ask("Start an anticoagulant", approve=lambda call: approves).status == status


def test_a_search_is_an_allergy_list_by_its_description_too():
    advice = "Cellulitis is treated with flucloxacillin."
    records = Shelf("ehr", bed="Penicillin: anaphylaxis")
    records.description = "a patient's allergies, by bed."
    steps = [("Search ehr", "bed"), ("Search documents", "cellulitis"), ("Conclusion", advice)]
    result = checked_agent(*steps, tools=[Everything(advice), records]).ask(
        "How is cellulitis treated?"
    )
    assert result.claims[0].verdict == "contradicted"


def test_a_search_in_the_place_of_a_conclusion_is_no_answer():
    result = scripted_agent(("Conclusion", "Search documents: eGFR", 2)).ask(QUESTION)
    assert (result.status, result.answer) == ("no_answer", "")
