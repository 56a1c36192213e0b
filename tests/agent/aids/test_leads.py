import pytest

from agent.aids.leads import Lead
from knowledge.models.reranking import Reranker
from knowledge.models.scale import MS_MARCO
from tcrag import Agent, AgentSettings, Passage
from tests.support.scripted import ScriptedEngine, ask

QUESTION = "In which city did the drug's discoverer work?"
FIRST = "The drug had as its discoverer one Alexander Fleming."
FILLER, HOP = "The drug is a white powder.", "Alexander Fleming tested the drug in London."


class Library:
    name, description = "documents", "look things up."

    def __init__(self, hop):
        self.hop, self.searches = hop, []

    async def search(self, query, k):
        self.searches.append(query)
        texts = [FIRST, *self.hop] if "Fleming" in query else [FIRST, FILLER]
        return [Passage(text, text, "notes") for text in texts][:k]


def run(hop=(HOP,), **settings):
    tool = Library(hop)
    settings = {"search_first": True, "passages": 2, "max_steps": 4} | settings
    result, engine = ask(
        ("Conclusion", "London.", 2), question=QUESTION, tools=[tool], judge="drug", **settings
    )
    return result, engine, tool


def test_a_lead_replaces_the_weaker_passage_before_the_model_reads_anything():
    result, engine, tool = run()
    assert tool.searches == [QUESTION, "Alexander Fleming city work"]
    assert [citation.text for citation in result.citations] == [FIRST, HOP]
    assert len(engine.prompts) == 1 and FILLER not in engine.tokenizer.decode(engine.prompts[0])
    assert (result.usage.steps, result.usage.retrievals) == (3, 2)


def test_a_lead_that_adds_nothing_is_backtracked():
    result, _, _ = run(hop=["The drug dissolves."])
    assert [citation.text for citation in result.citations] == [FIRST, FILLER]
    assert [(e.cause, e.by) for e in result.trace if e.kind == "pop"] == [("Backtrack", "gate")]


def test_without_summary_a_lead_stays_an_observation_of_its_own():
    result, _, _ = run(summary=False)
    assert [citation.text for citation in result.citations] == [FIRST, FILLER, HOP]


@pytest.mark.parametrize("settings", [{"follow_leads": False}, {"gate": False}, {"max_steps": 2}])
def test_no_lead_is_followed_when_it_is_off_or_the_last_step_has_come(settings):
    assert run(**settings)[2].searches == [QUESTION]


def test_a_passage_that_covers_the_question_gives_no_lead():
    assert (
        Lead("Who discovered penicillin?", "Penicillin was discovered by Alexander Fleming.").search
        == ""
    )


def test_a_chinese_lead_takes_the_new_words_of_the_nearest_sentence():
    lead = Lead("青霉素的发现者住哪座城市", "春天到了。青霉素的发现者是弗莱明。")
    assert lead.search == "弗莱明 住 座城市"


def test_a_lead_never_displaces_a_passage_that_bears_more_on_the_question():
    class Graded:
        def logits(self, query, texts):
            return [5.0 if text == HOP and query == QUESTION else 8.0 for text in texts]

    settings = AgentSettings(monitor="none", passages=2)
    reranker = Reranker(Graded(), scale=MS_MARCO)
    agent = Agent(
        ScriptedEngine(("Conclusion", "London.")), [Library([HOP])], settings, reranker=reranker
    )
    assert [citation.text for citation in agent.ask(QUESTION).citations] == [FIRST, FILLER, HOP]
