"""How the verdicts of `verified` steer the loop."""

import json

import pytest

from agent.api import requests_of
from agent.result import result_of
from knowledge.models.reranking import Reranker
from service.showing.history import without_caveats
from service.showing.text import answer_text
from tcrag import Agent, AgentSettings
from tcrag.display import print_answer
from tests.support.judges import Everything, JudgingEngine, checked_agent
from tests.support.scripted import KeywordJudge, ScriptedEngine, Shelf

QUESTION = "What is the dose of colchicine?"
NOTE = "The dose of colchicine is 0.5 mg."
SEARCH = ("Search documents", "colchicine")
RIGHT, WRONG = ("Conclusion", NOTE), ("Conclusion", "The dose of colchicine is 5 mg.")


def ask(*steps, question=QUESTION, form="sentence", tools=None, **settings):
    agent = checked_agent(*steps, tools=tools or [Everything(NOTE)], **settings)
    return agent.ask(question, form=form), agent


def test_a_contradicted_conclusion_is_backtracked_and_the_model_is_told_what_the_source_says():
    result, agent = ask(SEARCH, WRONG, RIGHT)
    assert (result.status, result.answer) == ("converged", "The dose of colchicine is 0.5 mg [1].")
    [pop] = [event for event in result.trace if event.kind == "pop"]
    assert (pop.cause, pop.by, pop.text) == ("Backtrack", "gate", WRONG[1])
    prompt = agent.engine.tokenizer.decode(agent.engine.prompts[-1])
    assert f'failed the check: "{WRONG[1]}"' in prompt and f"[1] says: {NOTE}" in prompt


def test_a_stored_trace_replays_to_the_prompts_that_named_the_claim():
    result, agent = ask(SEARCH, WRONG, RIGHT)
    stored = result_of(json.loads(json.dumps(result.to_dict())))
    assert stored == result
    requests = requests_of(stored, agent.engine.tokenizer, 8192, agent.settings)
    assert [request.prompt for request in requests] == agent.engine.prompts


def test_a_model_that_insists_is_uncertain_and_every_view_names_the_claim(capsys):
    result, _ = ask(SEARCH, WRONG, WRONG, max_steps=8)
    assert (result.status, result.limit, result.citations) == ("uncertain", "no_progress", ())
    print_answer(result)
    views = {"✗ contradicted:": capsys.readouterr().out, "✗": answer_text(result)}
    for mark, shown in views.items():
        assert f"{mark} “{WRONG[1]}” The sources give another figure" in shown and NOTE in shown
    assert without_caveats(answer_text(result)) == WRONG[1]


def test_the_terminal_shows_each_claim_with_its_supporting_sentence(capsys):
    result, _ = ask(SEARCH, RIGHT)
    print_answer(result)
    shown = capsys.readouterr().out
    assert f"✓ supported: “{result.claims[0].text}”\n    [1] {NOTE}" in shown
    assert f"Sources:\n  [1] {result.citations[0].source}\n" in shown


def test_a_claim_that_is_not_found_becomes_the_next_search():
    added = "Grapefruit juice makes it far more toxic to the bone marrow."
    tool = Shelf(**{"colchicine": NOTE, added: added})
    both = ("Conclusion", f"{NOTE} {added}")
    result, _ = ask(SEARCH, both, both, tools=[tool], max_steps=5)
    searches = [(event.text, event.by) for event in result.trace if event.tool]
    assert searches == [("colchicine", "model"), (added, "gate")]
    assert result.status == "converged" and len(result.citations) == 2


def test_samples_that_disagree_fail_a_phrase_and_are_searched_for():
    tool = Everything("Gout is treated with colchicine.")
    samples = [("Conclusion", text) for text in ("rest", "ice", "ice", "Colchicine.")]
    agreeing = [("Conclusion", "colchicine")] * 5
    steps = [SEARCH, ("Conclusion", "colchicine"), *samples, *agreeing]
    result, _ = ask(*steps, question="Gout is treated with?", form="phrase", tools=[tool])
    first, second = result.conclusions
    assert (first.figures["agreement"], second.figures["agreement"]) == (0.25, 1.0)
    assert "rest; ice" in first.claims[0].reason
    assert tool.searches[1] == "Gout is treated with? colchicine rest ice"
    assert (result.status, result.usage.check_requests) == ("converged", 8)


@pytest.mark.parametrize("monitor", ["verified", "none"])
def test_an_abstention_never_converges_and_cites_nothing(monitor):
    declining = ("Conclusion", "The sources do not give a dose for this age [1].")
    result, _ = ask(SEARCH, declining, monitor=monitor, max_steps=8)
    assert (result.status, result.kind, result.citations) == ("no_answer", "abstention", ())


@pytest.mark.parametrize("profile", ["strong", "small"])
@pytest.mark.parametrize(
    ("question", "reply", "kind"),
    [
        ("Hi there!", "Hello! How can I help?", "chat"),
        ("Write a story about a horse", "I cannot help with that.", "chat"),
        ("The dose for this patient?", "Which drug do you mean?", "clarification"),
    ],
)
def test_chat_needs_no_search_and_gets_no_warning(question, reply, kind, profile, capsys):
    result, _ = ask(("Conclusion", reply), question=question, profile=profile, max_steps=8)
    assert (result.kind, result.usage.retrievals, answer_text(result)) == (kind, 0, reply)
    print_answer(result)
    assert "Status" not in capsys.readouterr().out


def test_a_small_model_may_not_search_for_a_greeting_nor_for_its_own_reply_to_one():
    class Eager(ScriptedEngine):
        async def choose(self, prompt, options, sampling):
            raise AssertionError("the model was offered more than the conclusion")

    settings = AgentSettings(profile="small", judge="entailment")
    result = Agent(Eager(RIGHT), [Everything(NOTE)], settings).ask("Thanks!")
    assert (result.status, result.usage.steps, result.usage.retrievals) == ("uncertain", 1, 0)


def test_a_polite_request_is_no_greeting():
    question = "Let me know the dose of colchicine"
    result, _ = ask(RIGHT, question=question, profile="small", max_steps=4)
    assert (result.status, result.trace[1].text) == ("converged", question)


def test_with_no_judge_the_run_stops_uncertain_and_says_why():
    settings = AgentSettings(profile="strong", judge="entailment", entailment_model=None)
    result = Agent(ScriptedEngine(SEARCH, RIGHT), [Everything(NOTE)], settings).ask(QUESTION)
    assert (result.status, result.usage.steps) == ("uncertain", 2)
    assert "could not be checked" in result.notices[0]


def test_the_served_judge_costs_one_request_a_claim_and_one_more():
    engine = JudgingEngine(SEARCH, RIGHT, verdicts={NOTE: "A 1"})
    result = Agent(engine, [Everything(NOTE)], AgentSettings(profile="strong")).ask(QUESTION)
    assert (result.status, result.usage.check_requests) == ("converged", 2)


@pytest.mark.parametrize(
    ("found", "question", "history", "notice"),
    [
        (OSError("the disk is gone"), QUESTION, [], "documents failed: the disk is gone"),
        (f"{NOTE} " * 300, QUESTION, [], "only a part of what a search found"),
        (NOTE, "He has pain. " * 3000, [], "did not read its middle"),
        (NOTE, QUESTION, [("Why? " * 3000, "So.")], "did not read the 1 oldest"),
    ],
    ids=["tool", "passage", "question", "history"],
)
def test_what_was_cut_or_failed_is_a_notice(found, question, history, notice):
    agent = checked_agent(SEARCH, RIGHT, tools=[Shelf(colchicine=found)])
    [said] = agent.ask(question, history=history).notices
    assert notice in said


def test_an_answer_that_is_cut_off_does_not_converge_and_says_so():
    engine = ScriptedEngine()
    limit = len(engine.tokenizer.encode(f" {NOTE}"))
    result, _ = ask(SEARCH, ("Conclusion", f"{NOTE} But never"), max_action_tokens=limit)
    assert result.status == "uncertain" and "cut off" in result.notices[0]


@pytest.mark.parametrize(
    "labels", [("Treatment", "Observation", "Warning"), ("目标", "观察", "禁忌")]
)
def test_an_answer_keeps_its_line_of_observation(labels):
    lines = "\n".join(f"{label}: rest" for label in labels)
    assert ask(("Conclusion", lines), monitor="none")[0].answer == lines


def test_the_model_reads_a_sources_own_mark_set_apart():
    _, agent = ask(SEARCH, RIGHT, tools=[Everything("It works [2]. IQR [10, 21].")])
    prompt = agent.engine.tokenizer.decode(agent.engine.prompts[-1])
    assert "[1] It works (ref. 2). IQR [10, 21]." in prompt


@pytest.mark.parametrize("profile", ["strong", "small"])
@pytest.mark.parametrize("given", [True, False])
def test_the_gate_never_pops_what_a_users_tool_says_of_the_patient(profile, given):
    documents = Everything(NOTE)
    reranker = Reranker(KeywordJudge("colchicine"))
    if not given:
        documents.reranker = reranker
    ward = Shelf("allergies" if given else "ward", bed="Penicillin: anaphylaxis")
    engine = ScriptedEngine((f"Search {ward.name}", "bed"), RIGHT)
    settings = AgentSettings(profile=profile, monitor="none", search_first=False)
    result = Agent(engine, [documents, ward], settings, reranker=reranker).ask(QUESTION)
    assert "Penicillin: anaphylaxis" in engine.tokenizer.decode(engine.prompts[-1])
    assert [event.kind for event in result.trace] == ["push"] * 3
