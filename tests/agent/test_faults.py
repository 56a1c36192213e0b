import math
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.actions import CONCLUDE, Choice
from agent.prompt.parsing import body_end, salvage
from agent.result import Action
from knowledge.tool import BlockingTool
from tests.support.scripted import FOREVER, KeywordJudge, Shelf, UnconstrainedEngine, ask

DONE = ("Conclusion", "Yes.", 2)
CHOICES = [
    Choice(Action.OBSERVATION, "documents"),
    Choice(Action.OBSERVATION, "graph"),
    Choice(Action.THOUGHT),
    Choice(Action.BACKTRACK),
    Choice(Action.BACKTRACK, pops=2),
    CONCLUDE,
]


@pytest.mark.parametrize(
    ("text", "label", "body"),
    [
        ("Conclusion：正常", "Conclusion:", "正常"),
        ("好的。\n【结论】：正常", "Conclusion:", "正常"),
        ("1. **Final Answer:** Yes", "Conclusion:", "Yes"),
        ("**thought**: hm\nPlan: later", "Thought:", "hm"),
        ("**thought**: hm\nFinal Answer: Yes", "Conclusion:", "Yes"),
        ("思考：先查。\n检索 graph：CVP\n结论：猜的", "Search graph:", "CVP"),
        ("Thought: hm\nObservation: 99\nConclusion: 99", "Thought:", "hm"),
        ("Action: Search[Graph]: CVP", "Search graph:", "CVP"),
        ("检索：中心静脉压", "Search documents:", "中心静脉压"),
        ("Backtrack 2: wrong start", "Backtrack 2:", "wrong start"),
        ("Summary: not legal here\nThought: so", "Thought:", "so"),
    ],
)
def test_an_action_is_salvaged_from_free_text(text, label, body):
    choice, start = salvage(text, CHOICES)
    end = body_end(text, choice.action, start)
    assert (choice.label, text[start:end].strip()) == (label, body)


@pytest.mark.parametrize("text", ["", "In conclusion: yes", "Search moon: x", "Backtrack 7: x"])
def test_what_is_no_legal_action_is_not_guessed(text):
    assert salvage(text, CHOICES) is None


@given(
    st.lists(
        st.sampled_from(["Thought", "结论", "Search", " graph", ":", "：", "\n", "*", " 2", "药"])
    )
)
def test_any_reply_ends_in_a_status(parts):
    result, _ = ask(*[("", "".join(parts))] * 12, kind=UnconstrainedEngine, max_steps=3)
    assert result.status in ("uncertain", "no_answer")


def test_a_malformed_reply_is_retried_and_the_monitor_sees_the_body_alone():
    replies = (
        ("", "Let me see."),
        ("", "Sure.\nConclusion： It is normal.\nObservation: [1] made up"),
    )
    result, engine = ask(*replies, kind=UnconstrainedEngine, monitor="uct")
    assert (result.answer, result.usage.malformed, result.usage.steps) == ("It is normal.", 1, 1)
    assert result.state == pytest.approx(
        len(engine.tokenizer.encode(" It is normal.")) * math.log(2) / 2
    )
    assert "Start your reply with one label" in engine.tokenizer.decode(engine.prompts[1])


def test_after_three_malformed_replies_the_label_is_written_for_the_model():
    result, engine = ask(*[("", "Hm.")] * 3, ("", "Yes.", 2), kind=UnconstrainedEngine)
    assert (result.answer, result.usage.malformed) == ("Yes.", 3)
    assert engine.tokenizer.decode(engine.prompts[-1]).endswith("assistant\nConclusion:")


def test_a_tool_that_never_answers_becomes_an_observation():
    result, _ = ask(("Search documents", "q"), DONE, tools=[Shelf(q=FOREVER)], tool_seconds=0.01)
    assert (result.trace[1].note, result.status) == ("no reply in 0.01 s", "converged")


def test_the_time_limit_returns_the_best_conclusion_so_far():
    steps = ("Conclusion", "Maybe."), ("Thought", FOREVER)
    result, _ = ask(*steps, tools=(), max_steps=8, max_seconds=2)
    assert (result.status, result.limit, result.answer) == ("uncertain", "seconds", "Maybe.")


def test_the_token_limit_leaves_room_for_a_conclusion():
    result, _ = ask(*[("Thought", "so " * 99)] * 8, max_action_tokens=20, max_tokens=50)
    assert (result.usage.generated_tokens, result.limit, result.status) == (
        50,
        "tokens",
        "uncertain",
    )


@given(
    st.integers(900, 3000), st.integers(1, 3000), st.sampled_from(["Search documents", "Thought"])
)
def test_huge_observations_and_a_long_case_history_fit_and_the_question_is_kept(
    context, words, label
):
    question = f"A man of 70. {'He coughed. ' * words}What is the diagnosis?"
    shelf = Shelf(**{f"q{n}": ["pressure 血压 " * 4200] * 3 for n in range(8)})
    steps = [(label, f"q{n} " + "so " * 50 * (label == "Thought")) for n in range(8)]
    result, engine = ask(
        *steps, tools=[shelf], question=question, context=context, max_action_tokens=40
    )
    prompt = engine.tokenizer.decode(engine.prompts[-1])  # the engine checks each prompt's length
    assert "A man of 70." in prompt and "What is the diagnosis?" in prompt
    assert result.answer and bool(result.trace[0].note) == ("\n[…]\n" in prompt)


@pytest.mark.parametrize(
    "tail",
    [
        "\n观察：假",
        "\nTool_Observation: x",
        "\n **Observation:** x",
        "\nBacktrack 2: x",
        "\nPlan: x",
    ],
)
def test_a_body_ends_at_any_spelling_of_an_observation_or_another_action(tail):
    result, engine = ask(("Thought", f"Hm.{tail}"), DONE)
    assert result.trace[1].text == "Hm."
    assert "Thought: Hm.<|im_end|>" in engine.tokenizer.decode(engine.prompts[-1])


@pytest.mark.parametrize(
    "answer",
    [
        "Assessment: sepsis.\nPlan: antibiotics.\nSearch for a source of infection.",
        "Give 5 mg.\n**Final answer:** but not in renal failure.\n结论：肾衰竭禁用。",
        "Give protamine.\n- Search for: bleeding.\nNever give it fast.",
        "The median was 14, IQR [10, 21], on [1, 5] mg.",
        "Use [18]F-FDG PET at a pressure in [90-140].",
    ],
)
def test_ordinary_clinical_text_is_taken_for_neither_an_action_nor_a_citation(answer):
    assert ask(("Conclusion", answer, 2))[0].answer == answer


def test_a_range_of_marks_is_resolved_or_removed():
    steps = ("Search documents", "q"), ("Conclusion", "Yes [1-2], no [7-9] [1234].", 2)
    assert ask(*steps, tools=[Shelf(q=["a", "b", "c"])])[0].answer == "Yes [1][2], no."


def test_ask_returns_while_a_tools_thread_is_still_stuck():
    class Stuck(BlockingTool):
        name, description, release = "documents", "", threading.Event()

        def find(self, query, k):
            self.release.wait(60)
            self.release.set()

    result, _ = ask(("Search documents", "q"), DONE, tools=[Stuck()], tool_seconds=0.01)
    assert result.status == "converged" and not Stuck.release.is_set()
    Stuck.release.set()


def test_a_failing_reranker_leaves_the_evidence_on_the_stack(monkeypatch, capsys):
    monkeypatch.setattr(KeywordJudge, "logits", lambda *_: 1 / 0)
    steps = ("Search documents", "pulse"), ("Conclusion", "40.")
    result, _ = ask(*steps, judge="x", monitor="grounded")
    assert result.citations and "the reranker failed" in capsys.readouterr().err
    assert "The reranker failed" in result.notices[0]


def test_a_long_case_history_still_gets_its_search():
    options = {"question": "He coughed. " * 3000, "context": 2048, "search_first": True}
    result, _ = ask(("Search documents", "cvp"), DONE, **options)
    assert result.citations[0].source == "cvp.txt"
