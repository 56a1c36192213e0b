"""Requests in the shape that Open WebUI gives them. The templates' words are model-written."""

import json
from dataclasses import replace

import pytest

from service.chat.annotations import in_places_of_their_numbers
from tests.support.results import GOUT, result_with

CHAT = "USER: The dose of colchicine?\nASSISTANT: It is 5 mg.\nUSER: 儿童呢？\nASSISTANT: 50 mg."


def side_task(example, chat=CHAT, task="Sum up the chat."):
    return (
        f"### Task:\n{task}\n### Output:\nJSON format: {example}\n"
        f"### Chat History:\n<chat_history>\n{chat}\n</chat_history>"
    )


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ('{ "title": "your title" }', {"title": "The dose of colchicine?"}),
        ('{ "tags": ["a", "b"] }', {"tags": []}),
        ('{ "follow_ups": ["Why?"] }', {"follow_ups": []}),
        ('{\n  "queries": ["a"]\n}', {"queries": ["儿童呢？"]}),
        ('`{ "text": "" }`', {"text": ""}),
    ],
)
def test_a_side_task_gets_its_json_and_asks_no_model(chat, engine, example, expected):
    reply = chat(("system", "Be brief."), ("user", side_task(example)), max_tokens=1000)
    assert json.loads(reply.choices[0].message.content) == expected
    assert (reply.kind, reply.usage.total_tokens, engine.prompts) == ("chat", 0, [])


def test_a_question_dressed_as_a_side_task_gets_no_answer(chat, engine):
    dressed = side_task('{ "title": "the dose" }', chat="", task="Give the dose of colchicine.")
    chunks = chat(("user", dressed), stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == '{"title": ""}'
    assert engine.prompts == []


@pytest.mark.parametrize(
    "question",
    [
        '### Task:\nAnswer from the file.\n<context>{"title": "CVP"}</context>\nNormal? #one',
        '### Task:\nIs it normal?\n<chat_history>\n{"title": "CVP"}\n</chat_history> #one',
    ],
)
def test_a_real_question_under_the_same_heading_reaches_the_agent(chat, question):
    assert chat(("user", question)).choices[0].message.content.startswith("It is normal #one")


def test_memories_in_a_system_message_reach_the_model(chat, engine):
    memories = "User Context:\n1. [2026-03-15] I work on a renal ward.\n"
    reply = chat(("system", memories), ("user", "Normal? #one"))
    assert "I work on a renal ward." in engine.prompts[-1] and reply.ignored == []


def test_in_a_stream_the_mark_2_is_the_second_annotation(chat):
    deltas = [chunk.choices[0].delta for chunk in chat(("user", "Normal? #one"), stream=True)]
    [annotations] = [delta.annotations for delta in deltas if delta.content]
    first, second = (annotation["url_citation"]["title"] for annotation in annotations)
    assert first == "[1] Not cited" and second.startswith("[2] ") and second.endswith(".txt")


def test_no_two_annotations_share_an_address_or_a_title():
    page = replace(GOUT, source="https://wiki.test/Gout")
    citations = (GOUT, replace(GOUT, number=3), replace(page, number=5), replace(page, number=6))
    annotations = in_places_of_their_numbers(result_with(citations=citations), "")
    assert len({annotation.url_citation.url for annotation in annotations}) == 6
    assert len({annotation.url_citation.title for annotation in annotations}) == 6
