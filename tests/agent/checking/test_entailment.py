"""The real entailment models and reranker, through the agent. The notes are model-written."""

import pytest

from configs import load_recipe
from inference.engine import Selection, Token, finish
from knowledge.models.entailment import Pair, open_entailment
from knowledge.models.reranking import open_reranker
from knowledge.tool import Passage
from tcrag import Agent, AgentSettings
from tests.support.scripted import ScriptedEngine

pytestmark = pytest.mark.heavy

NOTES = {
    "atropine": "Bradycardia. Give atropine intravenously. The adult dose is 0.6 mg. For a child "
    "of 5 to 12 years the dose is 0.4 mg, and for a child under 5 years it is 0.25 mg.",
    "ibuprofen": "The oral dose of ibuprofen for a child is 10 mg/kg every 8 hours.",
    "alendronate": "For osteoporosis, alendronate is taken once a week, at 70 mg. Folic acid 1 mg "
    "is taken once a day.",
    "warfarin": "Warfarin is contraindicated in women who are pregnant. It may cause fetal harm.",
    "potassium": "The normal serum potassium is 3.5 to 5 mmol/L. Above 6 mmol/L it is dangerous.",
    "antidotes": "Morphine is reversed with naloxone. Diazepam is reversed with flumazenil. "
    "Digoxin is reversed with antibody fragments.",
    "茶碱": "茶碱的有效血药浓度为10～20 mg/L。血药浓度超过25 mg/L可出现中毒。",
    "利巴韦林": "妊娠期禁用利巴韦林（ribavirin）。",
    "gabapentin": "At an eGFR of 30 to 59, reduce gabapentin to a maximum of 900 mg a day. At an "
    "eGFR of 60 or more, gabapentin needs no dose change.",
    "aspirin": "Stop aspirin 7 days before surgery.",
    "simvastatin": "With amlodipine, limit simvastatin to 20 mg a day.",
}
CHILD = "Atropine dose for bradycardia in a child of 3?"
PREGNANCY = "Can warfarin be used in pregnancy?"
MORPHINE = "What reverses morphine?"
OPTIONS = f"{MORPHINE}\nA. Flumazenil\nB. Naloxone\nC. Antibody fragments"
CASE = (
    "A woman takes gabapentin 1800 mg a day, aspirin, amlodipine and simvastatin 40 mg. Her eGFR "
    f"is 41, and surgery is planned. {'She gardens on most days and sleeps well. ' * 30}"
    "What should change?"
)


class Insistent(ScriptedEngine):
    """It concludes whenever it may, and always the same."""

    async def choose(self, prompt, options, sampling):
        labels = [self.tokenizer.decode(option) for option in options]
        return Selection(labels.index("Conclusion:") if "Conclusion:" in labels else 0, 0)

    async def generate(self, prompt, sampling):
        ids = self.tokenizer.encode(f" {self.steps[0]}")
        return finish(self.tokenizer, [Token(id_, -0.1) for id_ in ids], sampling, 0)


class Notes:
    name, description = "documents", "look things up."

    def __init__(self, names):
        self.reranker = open_reranker(load_recipe("laptop").knowledge, embedder=None)
        self.names = names.split()

    async def search(self, query, k):
        return [Passage(name, NOTES[name], f"{name}.md") for name in self.names]


def ask(notes, question, answer, form="sentence"):
    settings = AgentSettings(judge="entailment", max_steps=4)
    return Agent(Insistent(answer), [Notes(notes)], settings).ask(question, form=form)


@pytest.mark.parametrize(
    ("notes", "question", "answer"),
    [
        ("atropine", CHILD, "For a child under 5 years the dose is 0.25 mg intravenously"),
        ("atropine", CHILD, "250 micrograms IV"),
        ("atropine", "3岁儿童心动过缓，阿托品的剂量是多少？", "5岁以下儿童静脉注射阿托品0.25毫克"),
        ("ibuprofen", "Ibuprofen dose for a child of 14 kg?", "140 mg (10 mg/kg × 14 kg), q8h"),
        ("alendronate", "How often is alendronate taken?", "Once a week, at 70 mg"),
        ("warfarin", PREGNANCY, "No. Expectant mothers must avoid it, as it can harm the baby"),
        ("potassium", "Is a potassium of 4.2 mmol/L normal?", "Yes, 4.2 mmol/L is normal"),
        ("antidotes", MORPHINE, "Naloxone"),
        (
            "利巴韦林",
            "Can ribavirin be given in pregnancy?",
            "No, it is contraindicated in pregnancy",
        ),
    ],
)
def test_a_right_paraphrase_or_translation_converges(notes, question, answer):
    result = ask(notes, question, answer)
    assert result.status == "converged", result.claims
    assert [citation.source for citation in result.citations] == [f"{notes}.md"]


@pytest.mark.parametrize(
    ("notes", "question", "answer", "form"),
    [
        *(
            ("atropine", CHILD, f"For a child under 5 years the dose is {dose} mg", "sentence")
            for dose in (25, 7, 0.6)
        ),
        ("alendronate", "How often is alendronate taken?", "Once a day, at 70 mg", "sentence"),
        ("alendronate", "Alendronate dose in Varn-Holt syndrome?", "70 mg once a week", "sentence"),
        ("warfarin", PREGNANCY, "Yes. Warfarin is not contraindicated in pregnant women", "text"),
        ("warfarin", PREGNANCY, "yes", "yes_no"),
        ("potassium", "Is a potassium of 6.8 mmol/L normal?", "Yes, 6.8 mmol/L is normal", "text"),
        ("antidotes", MORPHINE, "Flumazenil", "phrase"),
        ("antidotes", MORPHINE, "Protamine, 50 mg", "sentence"),
        ("antidotes", OPTIONS, "A", "option"),
        ("antidotes", OPTIONS, "C", "option"),
        ("茶碱", "茶碱的有效血药浓度是多少？", "有效血药浓度为25 mg/L", "sentence"),
        ("gabapentin", "Continue gabapentin at an eGFR of 70?", "Stop gabapentin", "sentence"),
    ],
)
def test_a_wrong_near_copy_is_uncertain(notes, question, answer, form):
    result = ask(notes, question, answer, form)
    assert result.status == "uncertain" and not result.notices
    assert any(claim.verdict != "supported" and claim.reason for claim in result.claims)


def test_the_right_option_converges():
    assert ask("antidotes", OPTIONS, "B", "option").status == "converged"


def test_an_invented_second_sentence_is_named():
    result = ask("antidotes", MORPHINE, "Naloxone. Give 40 mg as a rapid bolus")
    failed = [claim.text for claim in result.claims if claim.verdict != "supported"]
    assert (result.status, failed) == ("uncertain", ["Give 40 mg as a rapid bolus"])


def test_a_long_case_history_is_judged_whole():
    answer = (
        "Reduce gabapentin to a maximum of 900 mg a day [1]. Stop aspirin 7 days before surgery "
        "[2]. Limit simvastatin to 20 mg a day with amlodipine [3]."
    )
    result = ask("gabapentin aspirin simvastatin", CASE, answer)
    assert len(CASE) > 1300 and (result.status, result.answer) == ("converged", answer)


def test_the_end_of_a_premise_of_many_windows_is_read():
    model = open_entailment(AgentSettings().english_entailment_model)
    filler = "".join(f"Bed {number} is by the window. " for number in range(130))
    claim = "Zorbane was discovered in Peru."
    pairs = [Pair(filler + tail, claim) for tail in ("", "They discovered zorbane in Peru.")]
    without, with_it = model.chances(pairs)
    assert without.entailment < 0.5 < with_it.entailment
