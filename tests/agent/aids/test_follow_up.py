import pytest

from agent.carrying_over import left_behind, with_its_subject
from tests.support.judges import Everything, checked_agent

ADULT = "What is the adrenaline dose for anaphylaxis in an adult of 70 kg?"
HISTORY = [(ADULT, "0.5 mg [1].")]
DOSES = "For anaphylaxis an adult is given adrenaline 0.5 mg. A child is given adrenaline 0.15 mg."
WHOLE = "What is the adrenaline dose for anaphylaxis in a child?"


@pytest.mark.parametrize(
    ("earlier", "follow_up", "subject"),
    [
        ([ADULT], "And for a child?", "adrenaline dose anaphylaxis"),
        ([ADULT], "And for a 4-year-old?", "adrenaline dose anaphylaxis"),
        (["How often is methotrexate taken?"], "And its starting dose?", "methotrexate taken"),
        (["What reverses heparin?"], "What about warfarin?", "reverses"),
        (["The dose of ibuprofen?"], "Can it be taken with warfarin?", "dose ibuprofen"),
        (["What is the starting dose of metformin?"], "The maximum dose?", "metformin"),
        (["Paracetamol for a child of 18 kg?"], "What about 25 kg?", "paracetamol child"),
        (["Paracetamol for an adult?", "Thanks", "And a child?"], "Why?", "child paracetamol"),
        (["成人过敏性休克，肾上腺素的剂量是多少？"], "那儿童呢？", "过敏性休克 肾上腺素的剂量"),
        (["二甲双胍的起始剂量是多少？"], "最大剂量是多少？", "二甲双胍的"),
    ],
)
def test_a_follow_up_gets_the_subject_that_it_has_not_replaced(earlier, follow_up, subject):
    assert with_its_subject(follow_up, earlier) == f"{follow_up[:-1]} ({subject}){follow_up[-1]}"


@pytest.mark.parametrize(
    "question",
    [
        "When is metformin stopped?",
        "What is metformin, and what is its dose?",
        "Is it safe to give lithium in pregnancy?",
        "This patient has gout. Which drug?",
        "Which drugs that lower glucose cause weight gain?",
        "阿托伐他汀的剂量是多少？",
        "他克莫司的谷浓度是多少？",
    ],
)
def test_a_new_question_stays_as_it_is(question):
    assert with_its_subject(question, ["What reverses heparin?"]) == question


def follow_up(rewritten, answer="A child is given adrenaline 0.15 mg.", **options):
    steps = [("", rewritten), ("Search documents", "adrenaline child"), ("Conclusion", answer)]
    agent = checked_agent(*steps, tools=[Everything(DOSES)], max_steps=2)
    return agent.ask("and for a child?", history=HISTORY, **options), agent.engine


def test_a_strong_model_writes_the_whole_question():
    result, engine = follow_up(WHOLE)
    assert (result.question, result.whole_question) == ("and for a child?", WHOLE)
    assert result.status == "converged"
    assert ADULT in engine.tokenizer.decode(engine.prompts[0])
    assert f"Question: {WHOLE}" in engine.tokenizer.decode(engine.prompts[-1])


def test_a_version_that_loses_the_users_words_gets_them_back():
    lost = "What is the adrenaline dose for anaphylaxis?"
    result, _ = follow_up(lost, answer="Adrenaline 0.5 mg is given for anaphylaxis.")
    assert result.whole_question == f"{lost[:-1]} (and for a child)?"
    assert result.status == "uncertain"


@pytest.mark.parametrize(
    "rewritten",
    ["", "What is the adrenaline dose for a child of 12 kg?", "Search documents: and for a child?"],
)
def test_a_version_that_is_empty_or_an_action_or_invents_a_figure_is_not_used(rewritten):
    result, _ = follow_up(rewritten)
    assert result.whole_question == "and for a child (adrenaline dose anaphylaxis)?"


@pytest.mark.parametrize(
    ("earlier", "now", "facts"),
    [
        ("Metformin at an eGFR of 20?", "The maximum dose of metformin?", ["egfr of 20"]),
        ("Penicillin allergy. What for pain?", "What for cellulitis?", ["penicillin allergy"]),
        ("4岁患者过敏性休克，用什么药？", "肾上腺素的剂量是多少？", ["4岁"]),
        ("Adrenaline for a child of 4?", "Adrenaline for an adult?", []),
        ("What reverses heparin?", "What reverses warfarin?", []),
    ],
)
def test_the_patients_details_that_a_question_has_lost_are_found(earlier, now, facts):
    assert left_behind([earlier, "Thanks"], now) == facts


@pytest.mark.parametrize(("context", "is_told"), [("", True), ("Weight 20 kg", False)])
def test_the_reader_is_told_of_a_detail_that_the_check_did_not_get(context, is_told):
    result, _ = follow_up(WHOLE, context=context)
    assert any("70 kg" in notice for notice in result.notices) == is_told


def test_a_small_model_is_spared_the_rewriting_and_the_search():
    search = Everything(DOSES)
    answer = ("Conclusion", "A child is given adrenaline 0.15 mg.")
    agent = checked_agent(answer, tools=[search], profile="small", max_steps=3)
    assert agent.ask("And for a child?", history=HISTORY).status == "converged"
    assert search.searches == ["And for a child (adrenaline dose anaphylaxis)?"]


@pytest.mark.parametrize(
    ("asked_back", "reply", "status"),
    [
        ("How old is the child?", "4 years", "uncertain"),
        ("How old is the child?", "4", "uncertain"),
        ("What is the child's age?", "8 years.", "converged"),
    ],
)
def test_a_bare_reply_to_how_old_is_an_age(asked_back, reply, status):
    doses = "For a child under 6 years the dose is 0.15 mg. At 6 to 12 years of age it is 0.3 mg."
    answer = ("Conclusion", "It is 0.3 mg.")
    agent = checked_agent(answer, tools=[Everything(doses)], profile="small", max_steps=2)
    result = agent.ask(reply, history=[("Adrenaline dose for this child?", asked_back)])
    assert result.status == status and "years old" in result.whole_question
