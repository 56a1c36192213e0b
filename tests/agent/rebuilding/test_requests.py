"""The requests that are rebuilt from a trace, against those that a live agent has sent."""

import asyncio
import json
from itertools import accumulate

import pytest

from agent.rebuilding.requests import requests_of
from agent.result import result_of
from agent.trace.untraced import Untraced
from inference.engine import finish
from tcrag import Agent, AgentSettings, Verifier
from tests.support.judges import Everything, JudgingEngine, Overlap

DOSE = "The dose of amoxicillin for a child is 25 mg/kg."
SHELF = Everything(DOSE, "Amoxicillin is a penicillin.", "儿童的阿莫西林剂量是25 mg/kg。")
HISTORY = (("What is the dose of amoxicillin?", "It is 500 mg [1]."),)
WHOLE = "What is the dose of amoxicillin for a child?"
SCHEMA = {"type": "object", "properties": {"dose": {"type": "string"}}}
SEARCH = ("Search documents", "amoxicillin child")

# Each case has the question, what comes with it, and the model's steps after its search.
CASES = {
    "plain": (WHOLE, {}, [("Thought", "It goes by weight."), ("Conclusion", f"{DOSE} [1]")]),
    "follow-up": (
        "And for a child?",
        {"history": HISTORY, "context": ["Weight 18 kg."], "instructions": "Be brief."},
        [("Conclusion", f"{DOSE} It is a penicillin.")],
    ),
    "phrase": (WHOLE, {"form": "phrase", "max_tokens": 20}, [("Conclusion", "25 mg/kg")]),
    "chinese": (
        "儿童的阿莫西林剂量是多少？",
        {"form": "text"},
        [("Conclusion", "儿童的阿莫西林剂量是25 mg/kg。")],
    ),
    "other language": (WHOLE, {"language": "zh"}, [("Conclusion", "剂量是25 mg/kg。")]),
    "schema": (WHOLE, {"schema": SCHEMA, "max_tokens": 90}, [("Conclusion", DOSE)]),
    "second try": (
        WHOLE,
        {},
        [("Conclusion", "The dose of amoxicillin for a child is 90 mg/kg."), ("Conclusion", DOSE)],
    ),
}


class Watched(JudgingEngine):
    """It notes each request of an answer. With `rounds`, it holds each until its round is full."""

    def __init__(self, *steps, rounds=()):
        super().__init__(*steps)
        self.fingerprint = "watched"  # So the exam is sat only once.
        self.sent = []
        self.ends = list(accumulate(rounds))
        self.full = [asyncio.Event() for _ in rounds]
        self.answered = 0

    async def generate(self, prompt, sampling):
        text = self.tokenizer.decode(prompt)
        is_the_exam = sampling.top_k == 20 and "amoxicillin is a" not in text.lower()
        if is_the_exam:
            return await super().generate(prompt, sampling)
        greedy = sampling.temperature == 0
        self.sent.append((text, sampling.max_tokens, sampling.stop, greedy, sampling.json_schema))
        await self._wait_for_the_round()
        self.answered += 1
        if sampling.json_schema:
            reply = '{"dose": "25 mg/kg"}'
        elif sampling.top_k == 20:
            reply = "A 1"
        elif greedy:
            reply = WHOLE
        elif sampling.temperature == 0.7:
            reply = " 25 mg/kg"
        else:
            return await super().generate(prompt, sampling)
        return finish(self.tokenizer, self._tokens(reply), sampling, 0)

    async def _wait_for_the_round(self):
        count = len(self.sent)
        for start, end, full in zip([0, *self.ends], self.ends, self.full, strict=False):
            if start < count <= end:
                assert self.answered == start, "it did not wait for the round before"
                if count == end:
                    full.set()
                await asyncio.sleep(0)
                await full.wait()


def answered(case, profile, rounds=(), judge="auto"):
    question, options, steps = CASES[case]
    search = [SEARCH] if profile == "strong" else []  # A small model's first search is given.
    spare = [steps[-1]] * 3
    engine = Watched(*search, *steps, *spare, rounds=rounds)
    settings = AgentSettings(profile=profile, max_steps=3, max_seconds=20, judge=judge)
    verifier = Verifier(engine, settings, entailment=Overlap())
    result = Agent(engine, [SHELF], settings, verifier=verifier).ask(question, **options)
    assert not result.error and result.limit != "seconds"

    stored = result_of(json.loads(json.dumps(result.to_dict())))
    untraced = Untraced(*(options.get(name, absent) for name, absent in vars(Untraced()).items()))
    return engine, requests_of(stored, engine.tokenizer, 8192, settings, untraced)


def as_sent(request, engine):
    text = engine.tokenizer.decode(request.prompt)
    return text, request.max_tokens, tuple(request.stop), request.is_greedy, request.json_schema


@pytest.mark.parametrize("profile", ["strong", "small"])
@pytest.mark.parametrize("case", CASES)
def test_a_trace_gives_the_very_requests_of_its_answer_in_their_rounds(case, profile):
    engine, requests = answered(case, profile)
    rounds = []
    for request in requests:
        if not request.is_alongside:
            rounds.append([])
        rounds[-1].append(as_sent(request, engine))
    assert "Check" in [action for request in requests for action in request.actions]

    # An agent that waited within one of these rounds would run out of time.
    gated, _ = answered(case, profile, rounds=[len(each) for each in rounds])
    sent = iter(gated.sent)
    for expected in rounds:
        assert sorted((next(sent) for _ in expected), key=str) == sorted(expected, key=str)
    assert not list(sent)


def test_each_request_is_named_for_what_it_asks():
    def named(case, profile, **options):
        _, requests = answered(case, profile, **options)
        return [" ".join(sorted(request.actions)) for request in requests]

    assert named("phrase", "small") == ["Conclusion", *["Sample"] * 4, "Check", "Check"]
    assert named("schema", "small") == ["Conclusion", "Check", "Check", "Shape", "Check", "Check"]
    assert named("follow-up", "strong")[:2] == ["Rewrite", "Conclusion Plan Search Thought"]


def test_where_the_entailment_model_judged_the_served_model_gets_no_check():
    engine, requests = answered("phrase", "small", judge="entailment")
    assert [request.actions for request in requests] == [["Conclusion"], *[["Sample"]] * 4]
    assert [as_sent(request, engine) for request in requests] == engine.sent
