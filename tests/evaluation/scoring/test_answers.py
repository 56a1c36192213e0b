import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.scoring.answers import read_label, read_options

DRUGS = {
    "A": "Vitamin D",
    "B": "ACE inhibitors",
    "C": "C. difficile",
    "D": "B超",
    "E": "None of the above",
}


@pytest.mark.parametrize(
    ("answer", "letters"),
    [
        ("答案：ＡＣ", "AC"),
        ("不选A，选B", "B"),
        ("A错误，B正确", "B"),
        ("排除A和B，故选C。", "C"),
        ("正确答案是A、C、D", "ACD"),
        ("答案：A。B项错误。", "A"),
        ("答案为B而非C", "B"),
        ("None of the above", "E"),
        ("The answer is none of the above.", "E"),
        ("b", "B"),
        ("(C)", "C"),
        ("**Answer: D**", "D"),
        ("A, C and D", "ACD"),
        ("CA", "AC"),
        ("B because it lowers pressure", "B"),
        ("Not A, but B.", "B"),
        ("A is wrong. The answer is (C).", "C"),
        ("I would choose option D.", "D"),
        ("A. Vitamin D", "A"),
        ("A. Vitamin D\nB. ACE inhibitors", "AB"),
        ("Vitamin D", "A"),
        ("ACE inhibitors", "B"),
        ("C. difficile", "C"),
        ("应做B超", "D"),
        ("A patient like this needs ACE inhibitors", "B"),
        ("A patient like this needs rest", ""),
        ("A, C 都错，选B", "B"),
        ("A and C are both wrong. B.", "B"),
        ("A is unlikely; C fits best", "C"),
        ("A\nC", "AC"),
        ("答案：A Vitamin D", "A"),
        ("A不对，应该是B", "B"),
        ("The answer is not A, it is B", "B"),
        (r"$\boxed{D}$", "D"),
        (r"A不对。答案：\boxed{\text{B}}", "B"),
        ("A seems likely at first. <answer>E</answer>", "E"),
        ("answer: d", "D"),
        ("The answer is a drug", ""),
        ("A or B", ""),
        ("Not ACE inhibitors", ""),
        ("不选A", ""),
        ("F", ""),
        ("I do not know", ""),
        ("", ""),
    ],
)
def test_the_options_of_an_answer(answer, letters):
    assert read_options(answer, DRUGS) == set(letters)


def test_none_of_the_above_is_no_letter_where_it_is_no_option():
    assert read_options("None of the above", dict(zip("ABCD", "wxyz", strict=True))) == set()


@given(
    st.sets(st.sampled_from("ABCDE"), min_size=1),
    st.sampled_from(["", ", ", "、", " ", "和"]),
    st.sampled_from(["{}", "答案：{}", "The answer is {}.", "故选{}。", "{}\nThat is all."]),
)
def test_any_set_of_letters_is_read_back(letters, separator, frame):
    assert read_options(frame.format(separator.join(sorted(letters))), DRUGS) == letters


@given(st.text("ABCF答案选不：、.() or not\n", max_size=60))
def test_any_text_gives_only_letters_on_offer(text):
    assert read_options(text, DRUGS) <= DRUGS.keys()


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("Yes, it does.", "yes"),
        ("Yes it does", "yes"),
        ("no", "no"),
        ("No it does not", "no"),
        ("no (p=0.3)", "no"),
        ("不能。", "no"),
        ("False.", "no"),
        ("Maybe", "maybe"),
        ("It is safe, so the answer is yes.", "yes"),
        ("是的。", "yes"),
        ("不是", "no"),
        ("答案：否", "no"),
        ("不确定", "maybe"),
        ("No study has looked at it", ""),
        ("That is not true.", ""),
        ("Yes or no", ""),
        ("Nothing", ""),
    ],
)
def test_the_label_of_an_answer(answer, label):
    assert read_label(answer) == label
