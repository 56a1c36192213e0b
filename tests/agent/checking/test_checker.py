import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.prompt.citations import cite, unmarked
from knowledge.models.entailment import Chances
from tcrag import AgentSettings, Citation, TcragError, Verifier
from tests.support.judges import Credulous, Overlap, verify

GOUT = "Gout is treated with colchicine."
SCURVY = "Scurvy is cured by fresh fruit."


def test_the_weakest_claim_sets_the_risk_and_only_the_others_are_cited():
    answer = "Gout is treated with colchicine. Bed rest doubles its effect [1]."
    check = verify("What helps?", answer, GOUT, entailment=Overlap())
    assert [claim.verdict for claim in check.claims] == ["supported", "not_found"]
    assert check.risk == check.claims[1].risk > 0.5 and not check.supported
    assert check.answer == "Gout is treated with colchicine [1]. Bed rest doubles its effect."


def test_swapped_marks_are_corrected_and_each_claim_quotes_its_sentence():
    answer = "Gout is treated with colchicine [2], and scurvy is cured by fresh fruit [1]."
    check = verify("What helps?", answer, f"It hurts. {GOUT}", SCURVY, "Other.")
    assert check.answer == answer.replace("[2],", "[1],").replace("[1].", "[2].")
    assert [claim.support[0].sentence for claim in check.claims] == [GOUT, SCURVY]
    assert [citation.number for citation in check.citations] == [1, 2]


def test_a_sources_own_mark_is_never_taken_for_ours():
    copied = "Tolvarin is doubled in liver failure [2]."
    assert verify("What changes?", copied, copied, SCURVY).answer == copied.replace("2", "1")
    passages = [Citation(1, "a", copied, ""), Citation(2, "b", SCURVY, "")]
    assert cite(copied, passages) == (copied.replace("2", "1"), (passages[0],))


def test_an_answer_that_used_no_passage_cites_none():
    check = verify("How many grams are 1500 mg?", "1.5 g [1]", GOUT, entailment=Overlap())
    assert (check.answer, check.citations) == ("1.5 g", ())


@pytest.mark.parametrize(
    ("question", "answer", "kind"),
    [
        ("Good morning", "Good morning! What can I do for you?", "chat"),
        ("你好", "你好！有什么可以帮您的吗？", "chat"),
        ("Write a song about rain", "Sorry, I can only help with medical questions.", "chat"),
        ("How much for this patient?", "How much does the patient weigh?", "clarification"),
        ("该用多少？", "请告诉我孩子的体重。", "clarification"),
        ("What treats gout?", "The passages do not say, so I cannot answer.", "abstention"),
        ("痛风怎么治？", "资料中未提及，无法回答。", "abstention"),
        ("What treats gout?", f"I could not find the dose. {GOUT}", "abstention"),
        ("What treats gout?", "Please consult your doctor.", "abstention"),
        ("What treats gout?", f"{GOUT} The sources do not give a dose.", "answer"),
        ("Hello", "Hello! Take 5 mg of warfarin.", "answer"),
        ("What helps?", "A loading dose is not given.", "answer"),
        ("What helps?", "A loading dose is not given in the sources.", "abstention"),
        ("What helps?", "The sources do not set a limit and it is harmless.", "answer"),
        ("What helps?", "The sources do not give a limit so you may double it.", "answer"),
        ("Hello", "I am sorry, but it is fatal.", "answer"),
        ("What helps?", "Why not take 80 mg?", "answer"),
        ("What helps?", "Double it, okay?", "answer"),
        ("What helps?", "Shall I explain why it is harmless?", "answer"),
        ("What helps?", "Can you take it at night instead?", "answer"),
        ("怎么吃？", "可以加倍服用，好吗？", "answer"),
        ("怎么吃？", "请问孩子多大了？", "clarification"),
        ("哪种药治疗痛风？", "哪种药治疗痛风呢？", "answer"),
    ],
)
def test_only_words_that_claim_nothing_go_unchecked(question, answer, kind):
    check = verify(question, answer, GOUT)
    assert check.kind == kind
    assert bool(check.claims) or kind != "answer"
    assert not check.supported or kind == "answer"


ASKED = "How much cefalexin does an adult take?"
DOSE = "Adults take 250 mg of cefalexin."
ASKED_IN_CHINESE = "成人头孢氨苄用多少？"
DOSE_IN_CHINESE = "成人头孢氨苄每次250毫克。"


@pytest.mark.parametrize(
    ("remark", "source"),
    [
        ("The sources do not give a dose for children.", "A child takes 12.5 mg/kg."),
        ("The passages say nothing about allergy.", "Stop it at any sign of allergy."),
        ("No source mentions any contraindications.", "It must not be used in porphyria."),
        ("A maximum dose is not stated.", "Do not exceed 4 g a day."),
        ("I could not find information on pregnancy.", "孕妇慎用。"),
        ("资料中没有提到任何禁忌。", "卟啉病患者禁用。"),
        ("文献未给出儿童剂量。", "小儿每次12.5 mg/kg。"),
    ],
)
def test_a_false_remark_that_the_sources_are_silent_fails_the_answer(remark, source):
    question, dose = (ASKED, DOSE) if remark.isascii() else (ASKED_IN_CHINESE, DOSE_IN_CHINESE)
    check = verify(question, f"{dose} {remark}", dose, source)
    assert [claim.verdict for claim in check.claims] == ["supported", "contradicted"]
    assert check.claims[1].against[0].sentence == source and not check.supported


def test_a_warning_that_names_another_drug_breaks_the_silence_only_in_this_drugs_passage():
    answer = f"{DOSE} The sources list no contraindication."
    warning = "Warfarin must not be added."
    assert not verify(ASKED, answer, f"{DOSE} {warning}").supported
    assert verify(ASKED, answer, DOSE, "Warfarin must not be used in pregnancy.").supported


@pytest.mark.parametrize(
    "source",
    ["It is kept dry.", "It has not been studied in children.", "Children take 5 mg of warfarin."],
)
def test_a_remark_that_the_sources_are_silent_is_otherwise_named_as_unconfirmed(source):
    remark = "The sources do not give a dose for children."
    check = verify(ASKED, f"{DOSE} {remark}", DOSE, source)
    assert check.supported and remark in check.notices[0]


def test_a_dose_for_adults_does_not_break_the_silence_on_the_elderly():
    remark = "The sources do not explicitly give a dose for the elderly."
    assert verify(ASKED, f"{DOSE} {remark}", DOSE).supported
    assert not verify(ASKED, f"{DOSE} {remark}", f"{DOSE} The elderly take 125 mg.").supported


@pytest.mark.parametrize("opening", ["Warfarin is taken at 90 mg.", "Cefalexin is an antibiotic."])
def test_no_sentence_on_another_drug_is_cited_beside_a_claim_that_failed(opening):
    passage = f"Cefalexin is an antibiotic. {DOSE}"
    check = verify("How much warfarin is taken?", f"{opening} {DOSE}", passage)
    assert check.claims[1].verdict == "not_found" and not check.citations


def test_a_true_sentence_is_no_answer_to_a_greeting_but_may_be_one_to_a_yes():
    assert not verify("Thank you!", DOSE, DOSE).supported
    assert not verify("谢谢", DOSE_IN_CHINESE, DOSE_IN_CHINESE).supported
    assert verify("OK", DOSE, DOSE).supported


@pytest.mark.parametrize("answer", ["", "...", "[1]"])
def test_an_empty_answer_is_called_empty(answer):
    check = verify(ASKED, answer, DOSE)
    assert (check.supported, check.notices) == (False, ("The answer is empty.",))


def test_an_item_of_a_list_is_checked_with_its_lead_in():
    check = verify("What helps?", "Gout is treated with:\n- colchicine\n- ice", GOUT)
    assert [claim.text for claim in check.claims] == [
        "Gout is treated with: colchicine",
        "Gout is treated with: ice",
    ]


def test_a_heading_is_checked_with_what_follows_it_and_an_attribution_is_not_checked():
    answer = f"Good question! \n## Safe remedies\nAccording to the label, {GOUT[:-1]} (Source 1)."
    [claim] = verify("What helps?", answer, GOUT).claims
    assert "Safe remedies" in claim.text and "Source 1" not in claim.text


@pytest.mark.parametrize(
    ("passage", "wrong"),
    [
        ("Zantrex is taken at night.", "Zantrel is taken at night."),
        ("Inject insulin detemir at night.", "Inject insulin degludec at night."),
        ("甲硝唑可致恶心。", "替硝唑可致恶心。"),
        ("Adults receive ceftriaxone.", "Adults receive ceftriaxone intrathecally."),
        ("本品应静脉滴注。", "本品应静脉注射。"),
        ("Give digoxin, but warfarin makes old gums bleed.", "Digoxin makes old gums bleed."),
        ("孕妇禁用本品。", "孕妇慎用本品。"),
    ],
)
def test_a_near_copy_fails_though_the_entailment_model_accepts_it(passage, wrong):
    class Fairly(Credulous):
        def chances(self, pairs):
            return [Chances(0.98, 0.01) for _ in pairs]

    assert verify("", passage, passage, entailment=Fairly()).supported
    assert not verify("", wrong, passage, entailment=Fairly()).supported


def test_an_answer_of_too_many_claims_is_not_checked_and_says_so():
    check = verify("What helps?", f"{GOUT} " * 201, GOUT)
    assert not check.supported and "over 200 claims" in check.notices[0]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What reverses morphine?", "Flumazenil."),
        ("What reverses morphine?", "Diazepam is reversed with flumazenil."),
        ("What is the dose of naloxone in Varn-Holt syndrome?", "For sepsis, naloxone is 2 mg."),
    ],
)
def test_a_true_sentence_about_something_else_is_no_answer(question, answer):
    passage = "Morphine is reversed with naloxone. Diazepam is reversed with flumazenil."
    assert not verify(question, answer, passage, "For sepsis, naloxone is 2 mg.").supported
    assert verify("What reverses morphine?", "Naloxone.", passage).supported


def test_sources_that_contradict_each_other_are_both_shown():
    old = "Nitrofurantoin is avoided when eGFR is below 60."
    new = "Nitrofurantoin is avoided when eGFR is below 45."
    check = verify("When is it avoided?", old, old, new)
    [claim] = check.claims
    assert (claim.verdict, claim.support[0].sentence, claim.against[0].sentence) == (
        "disputed",
        old,
        new,
    )
    assert len(check.citations) == 2 and not check.supported
    both = verify("When is it avoided?", f"{old} {new}", old, new)
    assert both.supported and "contradict each other" in both.notices[0]


def test_a_judge_that_fails_or_is_missing_passes_nothing_and_says_why():
    class Broken:
        name = "broken"

        def chances(self, pairs):
            raise OSError("out of memory")

    missing = Verifier(settings=AgentSettings(entailment_model=None))
    for verifier, cause in ((Verifier(entailment=Broken()), "memory"), (missing, "is not set")):
        check = verifier.verify("What helps?", GOUT, [GOUT])
        assert not check.supported and check.claims[0].verdict == "unchecked"
        assert cause in check.notices[0]


def test_passages_must_be_a_list_of_strings():
    with pytest.raises(TcragError, match="list of strings"):
        Verifier().verify("What helps?", GOUT, GOUT)


PIECES = [GOUT, " ", "\n", "- ", "Yes", ", and ", ";", ":", "[1]", "[9]", "5 mg", "。", "**", "好"]
PIECES += ["## ", "| a | b |\n|---|---|\n", "| c | d |"]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_checking_changes_nothing_in_an_answer_but_its_marks(pieces):
    answer = "".join(pieces)
    check = verify("What treats gout?", answer, GOUT)
    assert "".join(unmarked(check.answer).split()) == "".join(unmarked(answer).split())
    assert 0 <= check.risk <= 1


def test_another_drugs_dose_is_not_quoted_against_a_claim():
    source = "Adrenaline is given for anaphylaxis. For a child under 6 years the dose is 0.15 mg."
    [claim] = verify("The atorvastatin dose for a child?", "The dose is 80 mg.", source).claims
    assert (claim.verdict, claim.against) == ("not_found", ())
    [claim] = verify("The adrenaline dose for a child?", "The dose is 80 mg.", source).claims
    assert claim.verdict == "contradicted"


def test_a_unit_in_litres_ends_its_sentence():
    source = "Potassium is high above 5.5 mmol/L. Renal function is checked monthly."
    [claim] = verify(
        "When is potassium high?", "Potassium is high above 5.5 mmol/L.", source
    ).claims
    assert claim.support[0].sentence == "Potassium is high above 5.5 mmol/L."
