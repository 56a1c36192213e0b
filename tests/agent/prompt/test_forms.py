from dataclasses import replace
from typing import get_args

import pytest

from agent.prompt.forms import echoes, guide
from agent.result import Form
from evaluation.scoring.answers import read_label, read_options
from tcrag import TcragError
from tcrag.commands import ask as command
from tests.support.scripted import ScriptedEngine, Shelf, scripted_agent

QUESTION = "What causes scurvy?"


@pytest.mark.parametrize("question", [QUESTION, "坏血病的病因是什么？"])
@pytest.mark.parametrize("form", get_args(Form))
def test_each_form_shows_its_instruction_and_examples_in_the_questions_language(form, question):
    agent = scripted_agent(("Conclusion", "x", 2))
    agent.ask(question, form=form)
    prompt, shown = (
        agent.engine.tokenizer.decode(agent.engine.prompts[0]),
        guide(form, "en" if question == QUESTION else "zh"),
    )
    assert shown.instruction in prompt
    assert all(f"Conclusion: {example.answer}" in prompt for example in shown.examples)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_examples_answers_are_ones_that_the_scorer_can_read(language):
    assert {read_label(e.answer) for e in guide("yes_no_maybe", language).examples} == {
        "yes",
        "no",
        "maybe",
    }
    assert read_options(
        guide("options", language).examples[0].answer, dict.fromkeys("ABCD", "x")
    ) == set("ACD")


def test_the_command_line_offers_every_form_and_the_agent_refuses_another():
    assert get_args(Form) == command._FORMS
    with pytest.raises(TcragError, match="form must be one of sentence, phrase"):
        scripted_agent(("Conclusion", "x")).ask(QUESTION, form="poem")


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        (QUESTION, "Scurvy [1].", True),
        (QUESTION, "lack of vitamin C", False),
        ("Which vitamin aids night vision?", "vitamin A", False),
        ("Which is safer, aspirin or ibuprofen?", "aspirin", False),
        ("Is there no cure?", "no", False),
    ],
)
def test_an_echo_is_a_phrase_that_only_repeats_its_question(question, answer, expected):
    assert echoes("phrase", question, answer) is expected


class Hesitant(ScriptedEngine):
    """Could also have opened each reply with `s`, as the question's `scurvy` does, or with `v`."""

    async def generate(self, prompt, sampling):
        reply = await super().generate(prompt, sampling)
        top = tuple((self.tokenizer.encode(start)[0], -2.0) for start in "sv")
        return replace(reply, tokens=tuple(replace(token, top=top) for token in reply.tokens))


def test_an_echo_is_backtracked_and_written_again_from_another_first_token():
    steps = [("Conclusion", "scurvy", 2), ("Conclusion", "C", 2)]
    agent = scripted_agent(*steps, tools=[Shelf()], kind=Hesitant, max_steps=3)
    result = agent.ask(QUESTION, form="phrase")
    assert [(e.kind, e.text, e.by) for e in result.trace[1:]] == [
        ("push", "scurvy", "model"),
        ("pop", "scurvy", "gate"),
        ("push", "v C", "model"),
    ]
    assert agent.engine.tokenizer.decode(agent.engine.prompts[1]).endswith("Conclusion:v")
    assert (result.status, result.usage.steps) == ("converged", 2)


@pytest.mark.parametrize(
    ("answer", "status"),
    [("B", "converged"), ("答案是B。", "converged"), ("The normal range is 5 to 12", "uncertain")],
)
def test_a_copied_passage_does_not_pass_for_an_option(answer, status):
    steps = [("Search documents", "cvp"), ("Conclusion", answer)]
    agent = scripted_agent(*steps, judge="CVP", monitor="grounded", follow_leads=False)
    agent.engine.logprob = -0.1
    assert agent.ask("Normal CVP?\nA. 2\nB. 9", form="option").status == status
