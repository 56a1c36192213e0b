"""What a check asks of the served model, and what it waits for. All texts are model-written."""

import asyncio

import pytest

from agent.checking.judges import exam
from agent.result import Action
from inference.engine import EngineError
from tcrag import Agent, AgentSettings, Verifier
from tests.support.judges import Everything, JudgingEngine

PATIENCE = 30  # Only a test that fails waits so many seconds.
RULE = "Stop metformin when the eGFR is below 30."
CHART = "eGFR 20, penicillin allergy"
ASKS_FOR_PERTINENCE = "does the answer tell what was asked"
SEARCH = ("Search documents", "metformin")


class Agreeable(dict):
    def get(self, claim, default):
        return super().get(claim, "A 1")


def examined(*steps, kind=JudgingEngine, **verdicts):
    engine = kind(*steps)
    engine.is_examined = False
    asyncio.run(exam.marks_of(engine))
    engine.is_examined = True
    engine.verdicts = Agreeable(verdicts)
    engine.judged.clear()
    return engine


def agent_of(engine):
    settings = AgentSettings(profile="strong", max_steps=len(engine.steps), samples=2)
    return Agent(engine, [Everything(RULE)], settings)


class Gated(JudgingEngine):
    """It keeps the judge's requests and the samples open, until `on_arrival` lets each go on."""

    open_requests = 0

    async def generate(self, prompt, sampling):
        is_a_sample = sampling.temperature == 0.7
        is_the_judges = sampling.top_k == 20
        if self.is_examined and (is_a_sample or is_the_judges):
            self.open_requests += 1
            try:
                await asyncio.wait_for(self.on_arrival(is_a_sample), PATIENCE)
            finally:
                self.open_requests -= 1
        if is_a_sample:
            self.steps.append(self.step)
        return await super().generate(prompt, sampling)


@pytest.mark.parametrize(
    ("question", "answer", "claims", "answering_passage"),
    [
        ("Should she continue metformin?", "Her eGFR is 20, so stop metformin.", 2, 1),
        ("What is her eGFR?", "Her eGFR is 20. Stop metformin.", 2, 2),
        ("Should she continue metformin?", "Stop metformin. Avoid penicillin.", 1, 1),
    ],
)
def test_the_judge_is_not_asked_for_a_ruling_that_would_be_set_aside(
    question, answer, claims, answering_passage
):
    engine = examined()
    check = Verifier(engine).verify(question, answer, [RULE], context=CHART)
    assert check.supported
    [on_pertinence] = [prompt for prompt in engine.judged if ASKS_FOR_PERTINENCE in prompt]
    assert f'1. (passage {answering_passage}) "' in on_pertinence
    assert len(engine.judged) == claims + 1


def test_a_conclusion_that_is_repeated_is_not_judged_again_but_one_in_the_next_answer_is():
    wrong = "Continue metformin."
    steps = [SEARCH, ("Conclusion", wrong), ("Conclusion", wrong)]
    engine = examined(*steps, **{wrong: "B 1"})
    agent = agent_of(engine)
    for _ in range(2):
        engine.steps = list(steps)
        result = agent.ask("Should metformin be continued at a low eGFR?")
        checked = [event for event in result.trace if event.cause is Action.CONCLUSION]
        assert [event.claims[0].verdict for event in checked] == ["contradicted"] * 2
        assert result.usage.check_requests == 2


def test_an_unchanged_claim_is_judged_again_in_another_answer():
    steps = [("Conclusion", "Stop it. Double it."), ("Conclusion", "Stop it. Review it.")]
    engine = examined(SEARCH, *steps, **{"Double it.": "B 1"})
    result = agent_of(engine).ask("Should metformin be continued at a low eGFR?")
    assert (result.status, result.usage.check_requests) == ("converged", 6)


def test_the_claims_the_chart_and_the_samples_take_one_round_trip():
    engine = examined(SEARCH, ("Conclusion", "No. Her eGFR is 20."), kind=Gated)
    all_are_there = asyncio.Barrier(5)  # They are two claims, the pertinence and two samples.
    engine.on_arrival = lambda is_a_sample: all_are_there.wait()
    result = agent_of(engine).ask("Should she continue metformin?", context=CHART, form="yes_no")
    assert (result.status, result.usage.check_requests) == ("converged", 5)


@pytest.mark.parametrize("failing", ["sample", "judge", "nothing"])
def test_no_request_outlives_an_answer_that_fails_or_is_cancelled(failing):
    engine = examined(SEARCH, ("Conclusion", "No."), kind=Gated)
    agent = agent_of(engine)

    async def answer():
        all_are_there = asyncio.Barrier(5)  # Four are requests, and one is this function.
        failures = [EngineError("it broke")]

        async def on_arrival(is_a_sample):
            await all_are_there.wait()
            if failures and failing == ("sample" if is_a_sample else "judge"):
                raise failures.pop()
            if not (is_a_sample and failing == "judge"):
                await asyncio.Event().wait()

        engine.on_arrival = on_arrival
        task = asyncio.create_task(agent.ask_async("Is metformin continued?", form="yes_no"))
        await asyncio.wait_for(all_are_there.wait(), PATIENCE)
        if failing == "nothing":
            task.cancel()
        [outcome] = await asyncio.gather(task, return_exceptions=True)
        assert engine.open_requests == 0
        return outcome

    outcome = asyncio.run(answer())
    if failing == "nothing":
        assert isinstance(outcome, asyncio.CancelledError)
    elif failing == "sample":
        assert (outcome.status, outcome.error) == ("error", "it broke")
    else:
        assert outcome.claims[0].verdict == "unchecked"
        assert "it broke" in outcome.notices[0]


def test_other_work_goes_on_while_the_prompts_of_a_long_answer_are_encoded():
    engine = examined()
    answer = " ".join(f"Rule {letter} holds." for letter in "BCDEFGHK")

    async def requests_seen_by_another_task():
        task = asyncio.create_task(Verifier(engine).verify_async("Which hold?", answer, [RULE]))
        seen = set()
        while not task.done():
            seen.add(len(engine.judged))
            await asyncio.sleep(0)
        return seen

    assert asyncio.run(requests_seen_by_another_task()) == set(range(10))
