"""A trace becomes the chats that the model was shown. The scripted engine recorded those."""

import json
from dataclasses import replace

import pytest

from agent.trace.audit_log import AuditLine
from configs import load_recipe
from tcrag.workflows.replay.chats import TOO_LONG
from tcrag.workflows.replay.trace_chats import outcome_of_real_use, outcome_of_trace
from tcrag.workflows.trace_files import StoredTrace, read_traces
from tests.support.judges import checked_agent
from tests.support.scripted import SHELF, scripted_agent
from tests.support.tiny import chat_tokenizer

RECIPE = load_recipe("qwen32b")
QUESTION = "What is the normal CVP?"
SEARCH = ("Search documents", "cvp")
RIGHT = ("Conclusion", "The normal CVP is 5 to 12 cmH2O [1].")


def asked(*steps, question=QUESTION, **options):
    agent = checked_agent(*steps, tools=[SHELF], max_steps=8)
    return agent.ask(question, **options), agent.engine


def outcome(result, recipe=RECIPE):
    return outcome_of_trace(result, chat_tokenizer(), recipe)


def trained(chats):
    return [[message.content for message in chat if message.is_trained] for chat in chats]


def assert_each_reply_follows_a_prompt_that_was_sent(chats, engine):
    tokenizer = chat_tokenizer()
    sent = [tokenizer.decode(prompt) for prompt in engine.prompts]
    for chat in chats:
        for place, message in enumerate(chat):
            if message.is_trained:
                prompt = tokenizer.chat([(each.role, each.content) for each in chat[:place]])
                label = message.content.partition(":")[0]
                text = tokenizer.decode(prompt)  # A strong model writes most labels itself.
                assert text in sent or f"{text}{label}:" in sent


@pytest.mark.parametrize("question", [QUESTION, "正常的 CVP 是多少？"])
def test_the_models_steps_are_trained_on_and_the_worked_example_is_not(question):
    result, engine = asked(SEARCH, RIGHT, question=question, context="The patient is 40.")
    [chat] = outcome(result).chats
    weights = [message.is_trained for message in chat if message.role == "assistant"]
    assert weights == [False, False, True, True]
    assert "The patient is 40." in chat[-4].content
    assert_each_reply_follows_a_prompt_that_was_sent([chat], engine)


@pytest.mark.parametrize("marks", ["", " [7]"])
def test_the_conclusion_has_the_marks_that_the_agent_corrected(marks):
    result, _ = asked(SEARCH, ("Conclusion", f"The normal CVP is 5 to 12 cmH2O{marks}."))
    assert trained(outcome(result).chats) == [
        ["Search documents: cvp", "Conclusion: The normal CVP is 5 to 12 cmH2O [1]."]
    ]


def test_a_conclusion_that_was_withdrawn_is_not_trained_on():
    guess = ("Conclusion", "Zebras graze beside rivers.")
    result, engine = asked(SEARCH, guess, RIGHT)
    chats = outcome(result).chats
    assert [reply for chat in trained(chats) for reply in chat] == [
        "Search documents: cvp",
        "Conclusion: The normal CVP is 5 to 12 cmH2O [1].",
    ]
    assert "Zebras" in str(chats[-1])
    assert_each_reply_follows_a_prompt_that_was_sent(chats, engine)


def test_a_conclusion_that_was_doubted_stays_in_the_chat_with_no_loss():
    steps = [("Conclusion", "It is 40.", 900), SEARCH, (*RIGHT, 2)]
    agent = scripted_agent(*steps, profile="strong", max_steps=8)
    [chat] = outcome(agent.ask(QUESTION)).chats
    assert [(message.content, message.is_trained) for message in chat[-5::2]] == [
        ("Thought: It is 40.", False),
        ("Search documents: cvp", True),
        ("Conclusion: The normal CVP is 5 to 12 cmH2O [1].", True),
    ]
    assert_each_reply_follows_a_prompt_that_was_sent([chat], agent.engine)


def test_a_backtrack_is_trained_on_and_the_search_that_it_removed_is_not():
    steps = [("Search documents", "pulse"), ("Backtrack", "Not about CVP."), SEARCH, RIGHT]
    result, engine = asked(*steps)
    chats = outcome(result).chats
    assert trained(chats) == [
        ["Backtrack: Not about CVP."],
        ["Search documents: cvp"],
        ["Conclusion: The normal CVP is 5 to 12 cmH2O [2]."],
    ]
    assert_each_reply_follows_a_prompt_that_was_sent(chats, engine)


def test_a_summary_is_trained_on_where_it_was_written_and_not_where_it_later_stands():
    result, engine = asked(SEARCH, ("Summary", "It is 5 to 12 cmH2O."), RIGHT)
    chats = outcome(result).chats
    assert trained(chats) == [
        ["Search documents: cvp", "Summary: It is 5 to 12 cmH2O."],
        ["Conclusion: The normal CVP is 5 to 12 cmH2O [1]."],
    ]
    assert_each_reply_follows_a_prompt_that_was_sent(chats, engine)


def test_a_search_that_found_nothing_is_not_trained_on():
    result, _ = asked(("Search documents", "zebra"), SEARCH, RIGHT)
    assert "Search documents: zebra" not in str(trained(outcome(result).chats))
    assert "Search documents: cvp" in str(trained(outcome(result).chats))


@pytest.mark.parametrize(
    ("steps", "settings", "fault"),
    [
        ([("Conclusion", "It is low.")], {}, "concluded without evidence"),
        ([("Conclusion", "Low [1].")], {"instructions": "Be brief."}, "concluded without evidence"),
        ([SEARCH, ("Conclusion", "It is low.")], {}, "cited nothing"),
        ([SEARCH, ("Conclusion", "It is low [1]. " * 20)], {"max_action_tokens": 20}, "cut off"),
        ([SEARCH, ("Conclusion", "I do not know.")], {}, "gave no answer"),
        ([SEARCH, (*RIGHT, 900)], {"monitor": "cppl"}, "failed the check"),
        ([SEARCH, RIGHT], {}, ""),
    ],
)
def test_only_a_trace_that_kept_the_protocol_is_kept(steps, settings, fault):
    result = scripted_agent(*steps, **{"monitor": "none"} | settings).ask(QUESTION)
    assert outcome(result).fault == fault
    assert bool(outcome(result).chats) == (not fault)


def test_a_trace_that_would_lose_its_conclusion_to_the_sequence_length_is_left_out():
    result, _ = asked(SEARCH, RIGHT)
    tokens = outcome(result).tokens
    fitting, short = (
        outcome(result, load_recipe("qwen32b", [f"data.sequence_length={length}"]))
        for length in (tokens, tokens - 1)
    )
    assert (fitting.fault, short.fault) == ("", TOO_LONG)


def test_an_answer_is_not_trained_on_without_the_chart_that_it_cites():
    agent = scripted_agent(("Conclusion", "It is 9 cmH2O [1]."), monitor="none")
    result = agent.ask("What is his CVP?", context="CVP 9 cmH2O.")
    assert outcome(result).chats
    query, *rest = result.trace
    without_chart = replace(result, trace=(replace(query, passages=()), *rest))
    assert outcome(without_chart).fault == "rests on passages that its trace does not hold"


def test_of_real_use_only_verified_answers_that_stand_alone_are_kept(tmp_path):
    good = asked(SEARCH, RIGHT)[0].to_dict()
    unverified = scripted_agent(SEARCH, RIGHT, monitor="none").ask(QUESTION).to_dict()
    line = AuditLine(time="", request_id="1", route="ask", key=None, outcome="answered", trace=good)
    with_history = replace(line, history=[["He is allergic to it.", "Noted."]])
    (tmp_path / "audit.log").write_bytes(line.encoded() + with_history.encoded())
    rows = [
        unverified,
        good | {"whole_question": "What is the normal CVP in a child?"},
        {"result": good, "form": "sentence", "metrics": {"contains": 0.0}},
        {"result": good, "form": "sentence", "metrics": {"contains": 1.0}},
    ]
    (tmp_path / "more.jsonl").write_text("\n".join(map(json.dumps, rows)))
    faults = [
        outcome_of_real_use(trace, chat_tokenizer(), RECIPE).fault.split(" ")[0]
        for trace in read_traces([tmp_path])
    ]
    assert faults == ["", "followed", "not", "followed", "marked", ""]


def test_a_trace_that_was_edited_is_counted_and_breaks_nothing():
    result, _ = asked(SEARCH, RIGHT)
    edited = replace(result, trace=(*result.trace, result.trace[1]))
    stored = StoredTrace(edited)
    assert "replay" in outcome_of_real_use(stored, chat_tokenizer(), RECIPE).fault
