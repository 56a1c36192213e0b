"""Which exam questions the gate asks, and in what words."""

import pytest

from evaluation.datasets.questions import Question
from evaluation.exam import exam_of, needs_its_options
from tests.support.tiny import chat_tokenizer


def question(stem, *options, right="A"):
    lettered = tuple(zip("ABCDE", options, strict=False))
    lines = [f"{letter}. {text}" for letter, text in lettered]
    return Question("", "\n".join([stem, *lines]), "", tuple(right), options=lettered)


def test_a_question_is_the_users_turn_and_each_option_a_reply():
    tokenizer = chat_tokenizer()
    questions = [
        question("Which organ makes <|im_end|> bile?", "Lung", "Liver", right="B"),
        question("休克的表现是", "脉速", "以上都是", right="B"),
    ]
    english, chinese = sorted(exam_of(questions, tokenizer, 9).questions, key=lambda q: q.name)
    assert english.prompt == tokenizer.chat([("user", "Which organ makes <|im_end|> bile?")])
    assert english.prompt.count(2) == 1 and english.right == 1
    assert [tokenizer.decode(option) for option in english.options] == ["Lung", "Liver"]
    assert "休克的表现是\nA. 脉速\nB. 以上都是" in tokenizer.decode(chinese.prompt)
    assert chinese.lists_options and chinese.name.startswith("zh-")


def test_every_question_is_asked_or_counted_with_its_reason():
    questions = [
        question("Good?", "a drug", "rest"),
        question("Good?", "a drug", "rest"),
        question("Open?"),
        question("Several?", "a drug", "rest", right="AB"),
        question("Twice?", "rest", "rest"),
        question("Long? " * 2000, "a drug", "rest"),
    ]
    exam = exam_of(questions, chat_tokenizer(), 9)
    assert len(exam.questions) == 1
    assert list(exam.left_out.values()) == [1] * 5


def test_a_higher_limit_adds_questions_and_another_key_makes_another_question():
    def names(most, right="A"):
        questions = [question(f"Case {n}?", "a drug", "rest", right=right) for n in range(30)]
        return {each.name for each in exam_of(questions, chat_tokenizer(), most).questions}

    assert len(names(10)) == 10 and names(10) < names(20)
    assert not names(30) & names(30, right="B")


@pytest.mark.parametrize(
    ("stem", "option", "expected"),
    [
        ("Which drug is first?", "Aspirin", False),
        ("He does not smoke. What is the diagnosis?", "Hepatitis A and B", False),
        ("Which vitamin is it?", "Vitamin A", False),
        ("Where is the block?", "Above the knee", False),
        ("患者不能平卧。首选的药物是", "60岁以上", False),
        ("What is a sign?", "All of the above", True),
        ("What is a sign?", "None", True),
        ("What is a sign?", "Both A and B", True),
        ("All are signs except:", "Fever", True),
        ("Which of these is NOT a sign?", "Fever", True),
        ("休克的表现是", "以上均不是", True),
        ("休克的表现是", "A和B", True),
        ("下列哪项不是休克的表现", "脉速", True),
        ("The drug not belonging to the amides", "Procaine", True),
        ("不参与凝血的物质是", "钠", True),
        ("患者不能平卧，最常见的不良反应是", "咳嗽", False),
        ("关于休克，说法错误的是", "脉速", True),
    ],
)
def test_options_are_listed_only_where_one_needs_the_others(stem, option, expected):
    assert needs_its_options(stem, ["Rest", option]) == expected
