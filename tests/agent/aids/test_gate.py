import asyncio
import math

import pytest

from agent.aids.gate import screen
from agent.monitors.relevance import Judge
from configs import load_recipe
from knowledge.documents.later_editions import with_later_editions
from knowledge.models.reranking import Reranker, open_cross_encoder
from knowledge.models.scale import MS_MARCO
from knowledge.tool import Passage
from knowledge.words import terms
from tcrag import Agent, AgentSettings, Citation, TcragError
from tests.support.scripted import QUESTION, ScriptedEngine, Shelf, ask

GOOD, NOISE = "The normal CVP is 5 to 12 cmH2O.", "Tulips flower in spring."
DONE = ("Conclusion", "Yes.", 2)


def moves(result):
    return [(event.kind, event.cause, event.by) for event in result.trace[1:-1]]


def test_an_irrelevant_observation_is_backtracked_by_the_gate_and_never_shown_to_the_model():
    result, engine = ask(("Search documents", "pulse"), DONE, judge="CVP")
    assert moves(result) == [("push", "Tool_Observation", "model"), ("pop", "Backtrack", "gate")]
    prompt = engine.tokenizer.decode(engine.prompts[-1])
    assert "40 mmHg" not in prompt and "did not help: pulse" in prompt and not result.citations


def test_a_partly_relevant_observation_is_cut_down():
    result, _ = ask(("Search documents", "q"), DONE, tools=[Shelf(q=[NOISE, GOOD])], judge="CVP")
    assert moves(result)[1:] == [("pop", "Summary", "gate"), ("push", "Summary", "gate")]
    assert [(citation.number, citation.text) for citation in result.citations] == [(2, GOOD)]


def test_a_pop_by_the_model_is_marked_as_its_own():
    steps = [("Search documents", "cvp"), ("Backtrack", "no"), DONE]
    result, _ = ask(*steps, judge="CVP", follow_leads=False)
    assert moves(result)[1] == ("pop", "Backtrack", "model")


def test_the_relevant_part_of_a_50_000_character_observation_is_found():
    huge = Shelf(q=f"{NOISE} " * 1500 + GOOD + f" {NOISE}" * 500)
    result, _ = ask(("Search documents", "q"), DONE, tools=[huge], judge="CVP", context=2048)
    assert GOOD in result.citations[0].text and len(result.citations[0].text) < 2000


def test_asking_for_the_gate_without_a_model_to_judge_is_refused():
    with pytest.raises(TcragError, match="needs a reranker"):
        ask(DONE, gate=True)


@pytest.mark.heavy
def test_with_the_real_reranker_only_a_supported_conclusion_on_relevant_evidence_converges():
    reranker = Reranker(open_cross_encoder(load_recipe("laptop").knowledge))

    def conclude(passage, conclusion, **settings):
        engine, tools = ScriptedEngine(("Conclusion", conclusion)), [Shelf(**{QUESTION: passage})]
        engine.logprob = math.log(0.8)
        agent = Agent(
            engine,
            tools,
            AgentSettings(max_steps=2, monitor="grounded", **settings),
            reranker=reranker,
        )
        result = agent.ask(QUESTION)
        assert engine.scored == []
        return result

    supported = conclude(GOOD, "Normal is 5 to 12 cmH2O [1].")
    invented = conclude(GOOD, "Normal is 70 to 80 kPa [1].")
    unrelated = conclude(NOISE, "Tulips flower in spring [1].", gate=False)
    assert [r.status for r in (supported, invented, unrelated)] == ["converged", *["uncertain"] * 2]
    assert conclude(NOISE, "Tulips [1].").trace[2].by == "gate"


def test_a_passage_far_below_the_best_is_cut_unless_it_answers_the_search():
    class Graded:
        def logits(self, query, texts):
            return [9.0 if text == query else float(text[0]) for text in texts]

    passages = [Citation(n, text, text, "") for n, text in enumerate(["8 a", "3 b", "1 c", "0 d"])]
    kept = asyncio.run(
        screen(Judge(Reranker(Graded(), scale=MS_MARCO), "question"), "0 d", passages)
    )
    assert [passage.text for passage in kept] == ["8 a", "3 b", "0 d"]
    judge = Judge(Reranker(Graded(), scale=MS_MARCO), "question")
    assert asyncio.run(screen(judge, "question", passages[2:], held=passages[:1])) == ()


@pytest.mark.parametrize(("meaningless", "perfect"), [(-5.65, 6.0), (-11.0, 9.0), (0.02, 0.98)])
def test_the_threshold_is_measured_on_the_rerankers_own_scale(meaningless, perfect):
    class Shifted:
        def logits(self, query, texts):
            return [perfect if terms(query) & terms(text) else meaningless for text in texts]

    judge = Judge(Reranker(Shifted()), QUESTION)
    passages = [Citation(n, text, text, "") for n, text in enumerate([NOISE, GOOD])]
    assert asyncio.run(screen(judge, QUESTION, passages[:1])) == ()
    assert asyncio.run(screen(judge, QUESTION, passages)) == (passages[1],)


def test_the_later_edition_of_a_relevant_passage_is_kept_beside_it():
    dated = {"title": "Diabetes", "date": "2012"}
    found = [
        Passage("1", "Metformin is stopped below 60.", "diabetes_2012.md, § 1", metadata=dated),
        Passage("2", "Bread is baked.", "bread.md"),
        Passage(
            "3", "Avoid it below 30.", "diabetes_2025.md, § 1", metadata=dated | {"date": "2025"}
        ),
    ]

    class Editions(Shelf):
        async def search(self, query, k):
            return with_later_editions(found, found)

    steps = [("Search documents", "metformin"), ("Conclusion", "Below 30.", 2)]
    result, _ = ask(*steps, tools=[Editions()], judge="stopped")
    assert [citation.id for citation in result.citations] == ["1", "3"]
