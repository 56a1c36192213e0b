import asyncio
import math

import pytest

from agent import Agent, Measure
from agent.monitors import cppl, entropy, uct
from agent.monitors.grounded import grounding
from agent.monitors.relevance import Judge
from agent.result import Action, Citation
from inference.engine import Generation, Token
from knowledge.models.reranking import Reranker
from tcrag import AgentSettings
from tests.support.scripted import KeywordJudge, ScriptedEngine, ask

LOGPROBS = [math.log(p) for p in (1 / 2, 1 / 4, 1 / 8)]


def test_cppl_is_the_inverse_geometric_mean():
    assert cppl(LOGPROBS) == pytest.approx(4)  # (2 * 4 * 8) ** (1 / 3)


def test_uct_sums_over_the_chosen_tokens():
    assert uct(LOGPROBS) == pytest.approx(0.953077, abs=1e-6)  # (1/2 + 2/4 + 3/8) * ln 2


def test_an_impossible_token_gives_a_large_finite_cppl():
    assert 1e100 < cppl([-9999.0]) < math.inf


def test_a_conclusion_exactly_at_sigma_becomes_a_thought():
    async def ten(moment):
        return 10

    engine = ScriptedEngine(("Conclusion", "a"))
    result = Agent(engine, [], AgentSettings(max_steps=1), monitor=Measure("ten", 10, ten)).ask("q")
    assert (result.trace[-1].action, result.status) == (Action.THOUGHT, "uncertain")


def test_entropy_counts_the_remainder_as_one_more_token():
    top = ((0, math.log(1 / 2)), (1, math.log(1 / 4)))  # a quarter remains: 1.5 bits
    assert entropy([Token(0, -1, top)] * 2) == pytest.approx(3 * math.log(2))


def test_perplexity_given_the_stack_makes_no_request():
    result, engine = ask(("Conclusion", "It is."), monitor="stack_ppl")
    assert (result.state, engine.scored) == (pytest.approx(2), [])


def test_grounding_counts_the_claim_and_the_cited_passages_only():
    passages = [Citation(1, "a", "Gout needs colchicine.", ""), Citation(2, "b", "Rest helps.", "")]
    judge = Judge(Reranker(KeywordJudge("Gout")), "What treats gout?")

    def figures(text):
        body = Generation(text, (Token(0, -1.0), Token(0, -3.0)), False, 0)
        return asyncio.run(grounding(body, passages, judge))

    cited = figures("Colchicine and rest treat gout [1].")
    assert (cited["support"], cited["relevance"], cited["mean_logprob"]) == (0.5 * 19, 0, -2)
    assert figures("Rest treats gout [2].")["relevance"] == -11
    assert figures("It treats gout [1].")["support"] == 0
    assert figures("Rest treats gout.")["relevance"] == -11
