"""OpenAI's own client, against the real HTTP server."""

import json

import httpx
import openai
import pytest

from configs.schema import AgentSettings
from knowledge.tool import Passage
from service.backend import Backend
from tests.support.cabinet import Cabinet
from tests.support.serving import echo_backend, serving, wards_backend

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
CALL = {"id": "1", "type": "function", "function": {"name": "clock", "arguments": "{}"}}


def content(reply):
    return reply.choices[0].message.content


def test_the_one_model_is_listed(client):
    assert [model.id for model in client.models.list()] == [client.models.retrieve("tcrag").id]


def test_a_completion_has_the_answer_its_sources_and_its_verdict(chat):
    reply = chat(("user", "Is a CVP of 9 normal? #one"))
    assert content(reply).startswith("It is normal #one [2].\n\n---\n\n**Sources**\n\n- [2] ")
    assert (reply.status, reply.state, reply.sigma) == ("converged", pytest.approx(1.105, 1e-3), 2)
    [citation] = reply.citations
    assert (citation["number"], citation["text"][:14]) == (2, "The normal CVP")
    assert reply.usage.total_tokens > reply.usage.completion_tokens > 0 and reply.ignored == []
    assert reply.choices[0].finish_reason == "stop"


@pytest.mark.parametrize(
    ("question", "caveat"), [("Normal? #doubt", "uncertain"), ("这正常吗？ #doubt", "不确定")]
)
def test_an_uncertain_answer_says_so_in_its_first_line_streamed_or_not(chat, question, caveat):
    whole = chat(("user", question))
    *chunks, usage = chat(("user", question), stream=True, stream_options={"include_usage": True})
    deltas = [chunk.choices[0].delta for chunk in chunks]
    assert "".join(delta.content or "" for delta in deltas) == content(whole)
    assert caveat in content(whole).splitlines()[0]
    steps = "".join(getattr(delta, "reasoning_content", "") for delta in deltas)
    assert "Backtrack by the gate" in steps
    assert "img src" in steps and "<img" not in steps + content(whole)
    assert (chunks[-1].choices[0].finish_reason, chunks[-1].status) == ("stop", "uncertain")
    assert chunks[-1].citations == whole.citations and usage.usage == whole.usage


def test_history_comes_back_bare_but_not_looking_checked(chat, engine):
    first = content(chat(("user", "Normal? #doubt")))
    turns = [("user", "Normal? #doubt"), ("assistant", " ".join(first.split()))]
    chat(*turns, ("user", [{"type": "text", "text": "And 10?"}]))
    prompt = engine.prompts[-1]
    assert "Question: Normal? #doubt" in prompt and "Question: And 10?" in prompt
    assert "do not rely on it.) It is normal #doubt.<" in prompt
    assert "uncertain" not in prompt and "**Sources**" not in prompt


def test_system_messages_and_context_reach_the_model_and_the_rest_is_listed(chat, engine):
    turns = [("system", "eGFR 20."), ("developer", "Penicillin allergy."), ("user", "Dose? #one")]
    extra = {"context": ["Weighs 61 kg."], "language": "zh"}
    reply = chat(*turns, temperature=0.1, top_p=0.5, extra_body=extra)
    for fact in ("eGFR 20.", "Penicillin allergy.", "Weighs 61 kg."):
        assert fact in engine.prompts[-1]
    assert "**来源**" in content(reply)
    assert reply.ignored == ["top_p"] and engine.samplings[-1].temperature == 0.1


@pytest.mark.parametrize(
    ("options", "ignored"),
    [
        ({"max_tokens": -1}, ["max_tokens"]),
        ({"max_tokens": 50, "max_completion_tokens": 60}, ["max_tokens"]),
        ({"max_tokens": 10**9, "response_format": {"type": "text"}}, []),
        ({"response_format": {"type": "grammar"}}, ["response_format"]),
        ({"tools": [{"type": "function", "function": {"name": "clock"}}]}, ["tools"]),
    ],
)
def test_what_has_no_effect_is_accepted_and_listed(chat, options, ignored):
    assert chat(("user", "Normal? #one"), **options).ignored == ignored


@pytest.mark.parametrize(
    ("turns", "options", "message"),
    [
        ([("user", "Why?"), ("assistant", "So.")], {}, "must end with a question"),
        ([("system", "Why?")], {}, "must end with a question"),
        ([("user", " ")], {"stream": True}, "must end with a question"),
        ([("user", "Why?")], {"n": 2}, "n: Input should be 1"),
        ([("user", "Why?")], {"extra_body": {"language": "fr"}}, "language: Input should be"),
        ([("user", [IMAGE])], {}, "messages.0.content: tcrag reads only text"),
        ([("user", [{"type": "text", "text": "This ECG?"}, IMAGE])], {}, "type image_url"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_in_openais_way(chat, turns, options, message):
    with pytest.raises(openai.BadRequestError, match=message):
        chat(*turns, **options)


@pytest.mark.parametrize("between", [[("assistant", "I cannot see it.")], []])
def test_an_earlier_image_blocks_no_later_turn_and_the_reader_is_told(chat, engine, between):
    with_image = ("user", [{"type": "text", "text": "This ECG?"}, IMAGE])
    reply = chat(with_image, *between, ("user", "Normal? #one"))
    assert "This ECG?" in engine.prompts[-1]
    assert "An image, sound or file in an earlier message was not read" in content(reply)
    assert reply.ignored == ["image_url parts"] and "was not read" in reply.notices[-1]


@pytest.mark.parametrize("aside", [None, "Let me look."])
def test_an_earlier_tool_call_does_not_displace_that_turns_answer(chat, engine, aside):
    calling = [
        ("user", "The time?"),
        {"role": "assistant", "content": aside, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "1", "content": "12:00"},
    ]
    reply = chat(*calling, ("assistant", "It is noon."), ("user", "Normal? #one"))
    assert "Conclusion: It is noon." in engine.prompts[-1] and "Let me" not in engine.prompts[-1]
    assert reply.ignored == ["tool messages"] and "own tools were not read" in content(reply)
    chat(*calling)
    assert "Question: The time?" in engine.prompts[-1] and "noon" not in engine.prompts[-1]


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
def test_a_token_limit_cuts_the_answer_and_never_the_warnings(chat, name):
    reply = chat(("user", "Normal? #doubt"), **{name: 3})
    assert reply.choices[0].finish_reason == "length"
    warning, answer, *appendix = content(reply).split("\n\n")
    assert "NOT CHECKED" in warning and "cut off" in appendix[-1]
    assert answer and answer != "It is normal #doubt [2]." and "It is normal".startswith(answer)
    *_, last = chat(("user", "Normal? #doubt"), stream=True, **{name: 3})
    assert last.choices[0].finish_reason == "length"


def test_the_responses_api_is_told_which_route_to_use(client):
    with pytest.raises(openai.NotFoundError, match="Use POST /v1/chat/completions"):
        client.responses.create(model="tcrag", input="Why?")


def test_an_annotation_spans_its_sources_line_and_has_its_address(engine):
    text = "The normal CVP is 5 to 12 cmH2O."
    page = "https://wiki.test/CVP"
    passages = [Passage(name, f"{text} {name}", f"{page}, {name}") for name in ("Range", "Use")]
    with serving(echo_backend(engine, Cabinet(*passages))) as url:
        completions = openai.OpenAI(base_url=f"{url}/v1", api_key="unused").chat.completions
        messages = [{"role": "user", "content": "Normal? #one"}]
        message = completions.create(model="tcrag", messages=messages).choices[0].message
    [annotation] = message.annotations
    cited = annotation.url_citation
    assert (cited.url, cited.title) == (page, "[2] Use")
    assert message.content[cited.start_index : cited.end_index] == f"- [2] Use <{page}>"


def test_the_stream_helper_keeps_the_verdict_and_half_an_emoji_in_the_history_is_harmless(client):
    turns = [("user", "Why? \ud83d"), ("assistant", "So. \ud83d"), ("user", "Normal? #one")]
    messages = [{"role": role, "content": content} for role, content in turns]
    sent = httpx.post(
        f"{client.base_url}chat/completions",
        content=json.dumps({"messages": messages}),
        headers={"Content-Type": "application/json"},
    )
    assert sent.is_success
    with client.chat.completions.stream(model="tcrag", messages=messages[2:]) as stream:
        verdict = stream.get_final_completion().choices[0].message.verdict
    assert verdict["status"] == "converged" and verdict["citations"][0]["number"] == 2


def test_a_wrong_key_gets_nothing_and_a_bound_key_only_its_own_sources(engine, monkeypatch):
    monkeypatch.setenv("ICU_KEY", "of-the-ward")
    keys = {"icu": {"variable": "ICU_KEY", "filter": {"ward": "icu"}}}
    with serving(wards_backend(engine), key="right", keys=keys) as url:

        def ask(key):
            completions = openai.OpenAI(base_url=f"{url}/v1", api_key=key).chat.completions
            return completions.create(model="tcrag", messages=[{"role": "user", "content": "Ok?"}])

        with pytest.raises(openai.AuthenticationError):
            ask("wrong")
        assert ask("of-the-ward").filters == ["ward=icu"] and "2012" not in "".join(engine.prompts)
        assert ask("right").filters == [] and "2012" in engine.prompts[-1]


@pytest.mark.parametrize("name", ["contxt", "Context", "patient_context", "filter", "extra_body"])
def test_a_field_that_was_meant_to_shape_the_answer_is_named_in_its_text(chat, name):
    others = {"context_length": 8192, "metadata": {"a": "b"}, "top_k": 5, "history": []}
    reply = chat(("user", "Normal? #one"), extra_body={name: "eGFR 20", **others})
    assert reply.notices[-1].endswith(f"were not read: {name}.")
    assert "were not read" in content(reply)


def test_a_model_that_hangs_is_a_time_out(engine):
    settings = AgentSettings(monitor="none", max_seconds=0.2)
    backend = Backend(lambda: engine, list, settings)
    with serving(backend) as url, openai.OpenAI(base_url=f"{url}/v1", api_key="unused") as client:
        messages = [{"role": "user", "content": "Normal? #hold"}]
        reply = client.chat.completions.create(model="tcrag", messages=messages)
    assert reply.limit == "seconds" and "The time ran out" in content(reply)


def test_a_base_url_without_v1_is_told_what_it_lacks(client, url):
    with pytest.raises(openai.NotFoundError, match="ends in /v1"):
        client.with_options(base_url=url).models.list()
