"""The user's questions, in the files that they have. All sample text is model-written."""

import json
import random

import pytest

from configs import load_recipe
from evaluation.datasets.benchmark import read_questions as evaluated_questions
from tcrag import TcragError
from tcrag.workflows.distillation.question_files import read_questions
from tests.support.corpora import write_records

QWEN = load_recipe("qwen32b")


def read(*paths, **settings):
    changes = {"question_files": tuple(map(str, paths)), **settings}
    recipe = QWEN.model_copy(update={"draft": QWEN.draft.model_copy(update=changes)})
    return {question.asking.text: question for question in read_questions(recipe)}


def said(capsys):
    return " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_a_text_file_has_one_question_a_line(tmp_path, encoding, capsys):
    lines = [
        "1. What is gout?",
        "",
        "2、二甲双胍的起始剂量是多少？",
        "1.5 mg or 3 mg?",
        "- What is gout?",
    ]
    (tmp_path / "asked.txt").write_bytes("\r\n".join(lines).encode(encoding))
    questions = read(tmp_path / "asked.txt")
    languages = {text: question.asking.answer_language for text, question in questions.items()}
    assert languages == {
        "What is gout?": "en",
        "二甲双胍的起始剂量是多少？": "zh",
        "1.5 mg or 3 mg?": "en",
    }
    assert "asked.txt: 3 question(s) left out 1 repeat(s)" in said(capsys)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("marks.txt", "(1) Why?\n一、为什么？"),
        ("marks.txt", "Q1: Why?\n①为什么？"),
        ("marks.txt", "1.Why?\nAnswer: So.\n（2）为什么？\n答案：因为。"),
        ("common.txt", "Q: Why?\nA: So.\nAnd so.\n问：为什么？\n答：因为。"),
        ("list.md", "# Asked\n- Why?\n## 为什么？"),
        ("no-header.csv", "Why?\n为什么？\n"),
        ("plural.csv", "Questions\nWhy?\n为什么？\n"),
        ("log.csv", "time,user_question\n9:00,Why?\n9:05,为什么？\n"),
        ("log.csv", "科室,用户提问\n内科,Why?\n外科,为什么？\n"),
        ("list.json", '{"questions": ["Why?", "为什么？"]}'),
    ],
)
def test_a_list_of_questions_is_read_however_it_is_laid_out(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    histories = {text: each.asking.history for text, each in read(tmp_path / name).items()}
    assert histories == {"Why?": [], "为什么？": []}


def test_options_on_lines_of_their_own_belong_to_the_question_before_them(tmp_path):
    lines = ["1. Which?", "A) Liver", "B) Kidney", "E. coli: which drug?", "Patient: 80. Why?"]
    (tmp_path / "exam.txt").write_text("\n".join([*lines, "A. baumannii: which drug?"]))
    assert {text: each.asking.form for text, each in read(tmp_path / "exam.txt").items()} == {
        "Which?\nA. Liver\nB. Kidney": "option",
        "E. coli: which drug?": "sentence",
        "Patient: 80. Why?": "sentence",
        "A. baumannii: which drug?": "sentence",
    }


WHY = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "So."}]
CHATS = [[*WHY, {"role": "user", "content": "How?"}], [{"role": "user", "content": "When?"}]]
ROWS = "session_id,role,content\n1,user,Why?\n2,user,When?\n1,assistant,So.\n1,user,How?\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("chat.txt", "User: Why?\nAssistant: So.\nUser: How?\nAssistant: Thus.\n\nUser: When?"),
        ("chat.txt", "患者：Why?\n\n医生：So.\n\n患者：How?\n---\n患者：When?"),
        ("chat.md", "# One\n**Doctor:** Why?\n**AI:** So.\n**Doctor:** How?\n# 2\nDoctor: When?"),
        ("rows.csv", ROWS),
        ("open-webui.json", json.dumps([{"chat": {"messages": each}} for each in CHATS])),
    ],
)
def test_a_chat_log_gives_the_users_turns_in_any_layout(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    histories = {text: each.asking.history for text, each in read(tmp_path / name).items()}
    assert histories == {"Why?": [], "How?": [("Why?", "So.")], "When?": []}


@pytest.mark.parametrize(
    ("name", "header", "exchange"),
    [
        ("chat.txt", "", "User: Is {} odd?\nBot: Perhaps.\n"),
        ("rows.csv", "role,content\n", "user,Is {} odd?\nassistant,Perhaps.\n"),
    ],
)
def test_a_log_that_never_ends_a_conversation_is_divided(tmp_path, capsys, name, header, exchange):
    (tmp_path / name).write_text(header + "".join(map(exchange.format, range(50))))
    lengths = [len(each.asking.history) for each in read(tmp_path / name).values()]
    assert (len(lengths), max(lengths)) == (50, 19)
    assert "does not say where a conversation ends" in said(capsys)


def test_a_record_has_what_the_service_takes_and_needs_no_answer(tmp_path):
    days = {"type": "integer", "minimum": 1, "enum": [3, 7]}
    schema = {"type": "object", "properties": {"minimum": days, "route": {"enum": ["1", "iv"]}}}
    record = {
        "question": "And for a child?",
        "history": [["What is the dose?", "500 mg."]],
        "form": "phrase",
        "context": ["Weight 18 kg.", "No allergies."],
        "instructions": "Be brief.",
        "language": "zh",
        "max_tokens": 40,
        "schema": schema,
        "filters": {"ward": "icu"},
        "source": "formulary",
    }
    [question] = read(write_records(tmp_path / "asked.jsonl", [record])).values()
    asking = question.asking
    assert asking.history == [("What is the dose?", "500 mg.")]
    for name in ("question", "form", "context", "instructions", "language", "max_tokens", "schema"):
        assert getattr(asking, name) == record[name]
    assert (question.only.conditions(), question.document) == (["ward=icu"], "formulary")


def test_a_table_shows_forms_by_its_columns(tmp_path):
    (tmp_path / "asked.csv").write_text(
        "题目,A,B,form\n首选哪种药？,肾上腺素,地塞米松,\nWhich? A. Liver B. Kidney,,,\n"
        "Is it safe?,,,Yes/No\nWhy?,,,\n"
    )
    forms = {text: each.asking.form for text, each in read(tmp_path / "asked.csv").items()}
    assert forms == {
        "首选哪种药？\nA. 肾上腺素\nB. 地塞米松": "option",
        "Which? A. Liver B. Kidney": "option",
        "Is it safe?": "yes_no",
        "Why?": "sentence",
    }


def test_beside_an_answer_the_context_is_evidence_and_no_patient(tmp_path):
    record = {"question": "What is it?", "context": "Gout is an arthritis.", "answer": "Gout"}
    [question] = read(write_records(tmp_path / "squad.jsonl", [record])).values()
    assert not question.asking.context
    assert question.passages == (question.document,) == ("Gout is an arthritis.",)


def test_each_turn_of_a_chat_is_a_question_after_those_before_it(tmp_path, capsys):
    picture = [{"type": "image_url", "image_url": {"url": "rash.png"}}]
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "What is the dose?"},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "500"},
        {"role": "assistant", "content": "500 mg."},
        {"role": "user", "content": [{"type": "text", "text": "And for a child?"}]},
        {"role": "assistant", "content": "25 mg/kg."},
        {"role": "user", "content": picture},
    ]
    shared = [{"from": "human", "value": "痛风是什么？"}, {"from": "gpt", "value": "一种关节炎。"}]
    records = [
        {"messages": messages[:2]},
        {"messages": messages},
        {"body": {"messages": [{"role": "user", "content": "Why?"}], "context": "Age 80."}},
        {"conversations": [*shared, {"from": "human", "value": "怎么治？"}]},
    ]
    questions = read(write_records(tmp_path / "chats.jsonl", records))
    assert {text: each.asking.history for text, each in questions.items()} == {
        "What is the dose?": [],
        "And for a child?": [("What is the dose?", "500 mg.")],
        "Why?": [],
        "痛风是什么？": [],
        "怎么治？": [("痛风是什么？", "一种关节炎。")],
    }
    assert questions["And for a child?"].asking.instructions == "Be brief."
    assert questions["Why?"].asking.context == ["Age 80."]
    assert "left out 1 question(s): the user's turn is empty, or has a picture" in said(capsys)


@pytest.mark.parametrize("name", ["bioasq/11B1_golden.json", "tcrag_benchmarks/CMB-500.json"])
def test_a_benchmark_is_asked_as_evaluation_asks_it_also_with_no_answers(
    shared_data, tmp_path, name
):
    def without_answers(node):
        if isinstance(node, list):
            return [without_answers(item) for item in node]
        if isinstance(node, dict):
            return {key: without_answers(node[key]) for key in node if "answer" not in key}
        return node

    expected = {each.text: each.form for each in evaluated_questions(shared_data / name)}
    bare = tmp_path / "bare.json"
    bare.write_text(json.dumps(without_answers(json.loads((shared_data / name).read_bytes()))))
    for path in (shared_data / name, bare):
        assert {text: each.asking.form for text, each in read(path).items()} == expected


def test_what_is_left_out_is_counted_with_its_cause_and_place(tmp_path, capsys):
    records = [{"question": f"Is case {number} odd?"} for number in range(9)]
    records += [{"question": "Why?", "form": "essay"}, {"title": "Gout", "year": 2020}]
    records += [{"question": "x" * 1_000_001}, {"question": "How?", "schema": "{"}]
    path = write_records(tmp_path / "asked.jsonl", records)
    few = read(path, questions=4)
    told = said(capsys)
    for words in ("not 'essay'", "no `question`", "characters long", "not JSON", "line 10)"):
        assert words in told
    assert "left out 5 of 9 questions at random" in told
    assert len(few) == 4 and few.keys() < read(path, questions=6).keys()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("notes.html", "<p>Why?</p>", "one question a line"),
        ("drugs.csv", "drug,dose\naspirin,75 mg\n", "No question was found in"),
        ("asked.jsonl", '{"question": "Why?"}\n{"question": "How?"}\n{"que', "line 3"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_by_name(tmp_path, name, content, words):
    (tmp_path / name).write_text(content)
    with pytest.raises(TcragError, match=f"(?=.*{name})(?=.*{words})"):
        read(tmp_path / name)


def test_no_record_however_odd_gives_more_than_a_warning(tmp_path):
    dice = random.Random(0)
    names = "question messages history context form schema filters max_tokens language options"
    names += " response_format body type answer instructions role content source case chosen"

    def value(depth):
        kind = dice.randrange(3 if depth else 1)
        if kind == 0:
            return dice.choice(["Why?", "", "user", "A", "list", "json_schema", "[", 7, None, True])
        if kind == 1:
            return [value(depth - 1) for _ in range(dice.randrange(3))]
        return record(depth - 1)

    def record(depth):
        return {name: value(depth) for name in dice.sample(names.split(), dice.randint(1, 4))}

    records = [{"question": f"Is {n} odd?"} | record(3) for n in range(400)]
    records += [record(3) for _ in range(400)]
    assert len(read(write_records(tmp_path / "odd.jsonl", records))) > 100
