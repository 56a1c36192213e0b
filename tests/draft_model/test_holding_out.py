import pytest
from hypothesis import given
from hypothesis import strategies as st

from draft_model.holding_out import document_of, hold_out, warn_of_few
from inference.speculation.requests import Request


def questions_on(documents):
    return [
        [Request(f"q{number:03}", [1], 8, [], document=document)]
        for number, document in enumerate(documents)
    ]


@given(
    st.lists(st.sampled_from(["", "a", "b", "c", "d"]), min_size=2, max_size=40),
    st.floats(0.001, 0.5),
)
def test_no_question_is_lost_and_no_document_is_on_both_sides(documents, fraction):
    questions = questions_on(documents)
    trained, held = hold_out(questions, fraction)
    assert trained and held
    assert sorted(trained + held, key=lambda question: question[0].question) == questions
    if len(set(map(document_of, questions))) > 1:
        assert not set(map(document_of, trained)) & set(map(document_of, held))


def test_questions_with_no_document_are_held_out_as_the_first_release_did():
    questions = questions_on([""] * 10)
    assert hold_out(questions, 0.25) == (questions[3:], questions[:3])


def test_a_document_with_most_of_the_questions_stays_in_training():
    _, held = hold_out(questions_on(["a"] * 16 + ["b", "b", "c", "d"]), 0.15)
    assert list(map(document_of, held)) == ["b", "b", "c"]


@pytest.mark.parametrize(("documents", "warned"), [("aaaa", True), ("aaab", False)])
def test_one_document_cannot_be_held_out_and_the_user_is_told(capsys, documents, warned):
    _, held = hold_out(questions_on(documents), 0.25)
    assert len(held) == 1
    assert ("one document" in capsys.readouterr().err) == warned


def test_too_few_held_out_questions_get_the_fraction_that_is_enough(capsys):
    questions = questions_on([""] * 200)
    warn_of_few(hold_out(questions, 0.02))
    assert "draft.validation_fraction=0.08" in capsys.readouterr().err
    warn_of_few(hold_out(questions, 0.08))
    assert not capsys.readouterr().err
