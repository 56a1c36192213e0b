import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from configs.schema import Columns
from data_prep.readers.chats import read_chats

ASKED = ("user", "Dose?", False)
ANSWERED = ("assistant", "5 mg", True)


def message(role, content, **more):
    return {"role": role, "content": content, **more}


EXCHANGE = [message("user", "Dose?"), message("assistant", "5 mg")]


def read(folder, record, columns=None):
    (folder / "a.jsonl").write_text(json.dumps(record) + "\n")
    [chat] = read_chats(folder / "a.jsonl", columns)
    return chat


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (
            {
                "messages": [
                    message("user", " Why?\n"),
                    message("assistant", "    code\xa0[详细]", weight=0),
                    message("user", [{"type": "text", "text": "Dose?"}]),
                    message("assistant", "5 mg", weight=1),
                ]
            },
            [
                ("user", " Why?\n", False),
                ("assistant", "    code\xa0[详细]", False),
                ASKED,
                ANSWERED,
            ],
        ),
        (
            {
                "system": "Be brief.",
                "conversations": [
                    {"from": "human", "value": "Dose?"},
                    {"from": "gpt", "value": "5 mg"},
                ],
            },
            [("system", "Be brief.", False), ASKED, ANSWERED],
        ),
        (
            {
                "instruction": "Why?",
                "input": "Gout",
                "output": "5 mg",
                "history": [["Dose?", "5 mg"]],
            },
            [ASKED, ANSWERED, ("user", "Why?\nGout", False), ANSWERED],
        ),
        ({"问题": "Dose?", "回答": "5 mg"}, [ASKED, ANSWERED]),
        (
            {"instruction": "Dose?", "context": "Give 5 mg.", "response": "5 mg"},
            [("user", "Give 5 mg.\nDose?", False), ANSWERED],
        ),
        (
            {"context": "She weighs 12 kg.", "messages": EXCHANGE},
            [("user", "She weighs 12 kg.\nDose?", False), ANSWERED],
        ),
        (
            {"messages": [EXCHANGE[0], message("assistant", "50 mg", train=False), *EXCHANGE]},
            [ASKED, ("assistant", "50 mg", False), ASKED, ANSWERED],
        ),
        ({"prompt": "Dose?", "chosen": "5 mg", "rejected": "50 mg"}, [ASKED, ANSWERED]),
        (
            {"instruction": "Dose?\nA) 5 mg\nB) 50 mg", "output": "A"},
            [("user", "Dose?\nA) 5 mg\nB) 50 mg", False), ("assistant", "A", True)],
        ),
        (
            {"question": "Dose?", "A": "5 mg", "B": "50 mg", "answer": "A"},
            [("user", "Dose?\nA. 5 mg\nB. 50 mg", False), ("assistant", "A. 5 mg", True)],
        ),
    ],
)
def test_each_layout_gives_its_turns(tmp_path, record, expected):
    assert read(tmp_path, record).messages == expected


def test_an_article_in_a_file_of_records_is_not_passed_over(tmp_path):
    (tmp_path / "a.xml").write_text("<article><body><p>Gout is an arthritis.</p></body></article>")
    [chat] = read_chats(tmp_path / "a.xml")
    assert chat.fault and "Gout is an arthritis." in chat.record


def test_what_a_chat_is_read_without_is_named(tmp_path, capsys):
    reply = message("assistant", "5 mg", reasoning_content="She is a child.")
    chat = read(tmp_path, {"messages": [EXCHANGE[0], reply], "allergy": "penicillin"})
    assert chat.messages == [ASKED, ANSWERED]
    said = capsys.readouterr().err
    assert "without the field 'allergy'" in said and "without their replies' reasoning" in said


def test_each_line_may_be_a_bare_list_of_messages(tmp_path):
    (tmp_path / "a.jsonl").write_text(f"{json.dumps(EXCHANGE)}\n" * 2)
    assert [chat.messages for chat in read_chats(tmp_path / "a.jsonl")] == [[ASKED, ANSWERED]] * 2


def test_the_last_named_column_is_the_reply(tmp_path):
    chat = read(tmp_path, {"y": "5 mg", "x": "Dose?", "z": "No."}, Columns(text=("x", "y")))
    assert chat.messages == [ASKED, ANSWERED]


@pytest.mark.parametrize(
    ("last", "fault"),
    [
        (message("assistant", "5 mg", weight=0), "no reply to train on"),
        (message("assistant", "5 mg", weight=0.5), "neither 0 nor 1"),
        (message("assistant", None, tool_calls=[{"id": "1"}]), "calls a tool"),
        (message("user", [{"type": "image_url", "image_url": "rash.png"}]), "a picture"),
        (message("assistant", " "), "is empty"),
        (message("nurse", "5 mg"), "none of system, user and assistant"),
        (message("system", "Be brief."), "after the first turn"),
    ],
)
def test_a_record_that_cannot_be_trained_on_says_why(tmp_path, last, fault):
    assert fault in read(tmp_path, {"messages": [message("user", "Dose?"), last]}).fault


@given(st.lists(st.sampled_from(["system", "user", "assistant"]), min_size=1, max_size=7))
def test_the_user_begins_and_the_speakers_take_turns_in_any_chat(tmp_path_factory, roles):
    record = {"messages": [message(role, f"<{n}>") for n, role in enumerate(roles)]}
    chat = read(tmp_path_factory.mktemp("chat"), record)
    if chat.fault:
        spoken = " ".join(roles).partition("user")[2]
        assert "assistant" not in spoken or "system" in spoken
        return
    turns = [each.role for each in chat.messages if each.role != "system"]
    assert turns == [("user", "assistant")[n % 2] for n in range(len(turns))]
    for number in range(roles.index("user"), len(roles)):
        assert any(
            f"<{number}>" in each.content and each.role == roles[number] for each in chat.messages
        )
