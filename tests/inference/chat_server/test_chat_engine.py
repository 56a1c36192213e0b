"""The chat engine over HTTP, against the habits of the servers that it will meet."""

import asyncio
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.chat_server.stand_in import StandInTokenizer
from inference.engine import Abilities, EngineError, Sampling, Served, Unreachable
from tcrag import open_engine
from tests.support import tiny
from tests.support.mock_chat import LOGPROB, MockChat
from tests.support.mock_vllm import MockVllm

ASKED = [("system", "You are careful."), ("user", "What is a normal PEEP?")]
THOUGHT = "Conclusion: it is 20.\nNo, that is wrong. " * 10
STYLES = ("reasoning_content", "reasoning", "tags", "open tag", "secret")
UNTOLD = ({"id": "qwen3:latest", "owned_by": "library"},)


def write(engine, start="", messages=ASKED, **sampling):
    async def once():
        try:
            prompt = engine.tokenizer.chat(messages) + engine.tokenizer.encode(start)
            return await engine.generate(prompt, Sampling(**sampling))
        finally:
            await engine.aclose()

    return asyncio.run(once())


def spelled(engine, reply):
    return [engine.tokenizer.decode([token.id]) for token in reply.tokens]


@given(st.lists(st.tuples(st.sampled_from(["system", "user", "assistant"]), st.text())), st.text())
def test_any_conversation_comes_back_whole_from_its_ids(messages, begun):
    tokenizer = StandInTokenizer()
    prompt = tokenizer.chat(messages) + tokenizer.encode(begun)
    assert tokenizer.conversation(prompt) == (messages, begun)


@pytest.mark.parametrize(
    ("base", "given_path"), [("/v1", ""), ("/v1", "/v1/"), ("/a/v1", "/a"), ("/api/v4", "/api/v4")]
)
def test_the_url_may_be_given_with_or_without_its_version(base, given_path):
    with MockChat("Hello.", base=base) as server:
        engine = open_engine(url=server.url + given_path)
        assert write(engine).text == "Hello."
        sent = [(each["role"], each["content"]) for each in server.requests[-1]["messages"]]
        assert sent == ASKED


def test_one_of_several_models_has_to_be_named():
    cards = ({"id": "b:latest", "context_window": 5000}, {"id": "a", "max_model_len": 3000})
    with MockChat(cards=cards) as server:
        with pytest.raises(EngineError, match=r"several models.*--served-model: a, b:latest\."):
            open_engine(url=server.url)
        with pytest.raises(EngineError, match="does not list c"):
            open_engine(url=server.url, served_model="c")
        engine = open_engine(url=server.url, served_model="b")
        assert (server.requests[-1]["model"], engine.context_length) == ("b:latest", 5000)
        assert engine.fingerprint == f"b:latest at 127.0.0.1:{server.server_port}"


@pytest.mark.parametrize("cards", [None, 5, ["a"], [{"name": "a"}], [{"id": "a", "meta": 3}]])
def test_a_list_of_models_that_is_empty_or_is_none_is_refused(cards):
    with MockChat(cards=cards) as server, pytest.raises(EngineError, match=r"no (list of )?model"):
        open_engine(url=server.url)


def test_the_context_is_the_servers_or_the_setting_or_a_stated_default(capsys):
    with MockChat(cards=UNTOLD) as server:
        assert open_engine(url=server.url, context_length=32000).context_length == 32000
        assert not capsys.readouterr().err
        assert open_engine(url=server.url).context_length == 8192
        assert "serve.context_length" in capsys.readouterr().err
    with MockChat(cards=[{"id": "a", "meta": {"n_ctx": 4096, "n_ctx_train": 32768}}]) as server:
        assert open_engine(url=server.url, context_length=3000).context_length == 3000
        assert open_engine(url=server.url, context_length=9000).context_length == 4096
        assert "holds 4,096 tokens" in capsys.readouterr().err


def test_a_vllm_behind_a_gateway_with_two_routes_is_a_chat_server(tmp_path):
    (tmp_path / "tokenizer.json").write_text(tiny.tokenizer_json(), encoding="utf-8")
    (tmp_path / "chat_template.jinja").write_text(tiny.TEMPLATE)
    (tmp_path / "config.json").write_text("{}")
    card = {"id": "tcrag", "owned_by": "vllm", "root": str(tmp_path), "max_model_len": 2048}
    with MockChat("Hello.", cards=[card]) as server:
        assert write(open_engine(url=server.url)).text == "Hello."


@pytest.mark.parametrize(
    "said",
    ["Conclusion: It is 5.", "**Conclusion:** It is 5.", "Sure!\nconclusion：It is 5.", "It is 5."],
)
@pytest.mark.parametrize("logprobs", [False, True])
def test_a_label_is_asked_for_and_is_no_part_of_the_body(said, logprobs):
    with MockChat(f"{said}\nQuestion: more\nConclusion: 20", logprobs=logprobs) as server:
        engine = open_engine(url=server.url)
        reply = write(engine, "Conclusion:", stop=("a1", "b1", "c1", "d1", "\nQuestion:"))
        assert server.requests[-1]["messages"][-1]["content"].endswith('with "Conclusion:".')
    assert (reply.text, reply.truncated) == (" It is 5.", False)
    assert spelled(engine, reply) == [" It", " is", " ", "5", "."]
    assert all(math.isnan(token.logprob) != logprobs for token in reply.tokens)


def test_a_chinese_prompt_is_asked_for_its_label_in_chinese():
    with MockChat("Conclusion: 正常。") as server:
        messages = [("system", "你是严谨的医学助手。"), ("user", "What is PEEP?")]
        assert write(open_engine(url=server.url), "Conclusion:", messages).text == " 正常。"
        assert server.requests[-1]["messages"][-1]["content"].endswith("回复以“Conclusion:”开头。")


def test_a_character_that_is_split_over_tokens_keeps_both_probabilities():
    parts = [(b"\xe8\xa1", -1.0), (b"\x80", -2.0)]
    content = [{"token": "\ufffd", "bytes": list(part), "logprob": value} for part, value in parts]
    choice = {"message": {"content": "血"}, "logprobs": {"content": content}}
    with MockChat(logprobs=True) as server:
        engine = open_engine(url=server.url)
        server.faults = [(200, {"choices": [choice]})]
        assert [token.logprob for token in write(engine).tokens] == [-1.0, -2.0]


# A template that opens the thought does so for a greeting too.
@pytest.mark.parametrize(
    ("style", "thinks_when_greeted"),
    [(style, True) for style in STYLES] + [(each, False) for each in STYLES if each != "open tag"],
)
def test_thinking_is_not_read_scored_stopped_or_counted(style, thinks_when_greeted):
    thought = THOUGHT if thinks_when_greeted else ""
    with MockChat(
        "Conclusion: It is 5.", logprobs=True, thought=thought, thinks_in=style
    ) as server:
        engine = open_engine(url=server.url)
        server.habits.thought = THOUGHT
        reply = write(engine, "Conclusion:", max_tokens=8, stop=("\n",))
    assert (reply.text, reply.truncated) == (" It is 5.", False)
    assert [token.logprob for token in reply.tokens] == [LOGPROB] * 5


@pytest.mark.parametrize("style", STYLES)
def test_a_thought_that_never_ends_is_an_error_with_its_remedy(style):
    with MockChat("Conclusion: It is 5.", thought=THOUGHT, thinks_in=style) as server:
        engine = open_engine(url=server.url, thinking_tokens=20)
        with pytest.raises(EngineError, match=r"thought for all.*serve\.thinking_tokens"):
            write(engine, max_tokens=8)


@pytest.mark.parametrize(
    "habits", [{}, {"thought": "Hm."}, {"refuses": ("max_tokens", "max_completion_tokens")}]
)
def test_a_reply_keeps_to_its_limit_and_says_that_it_was_cut(habits):
    with MockChat("one two red cat sat", **habits) as server:
        reply = write(open_engine(url=server.url), max_tokens=3)
    assert (reply.text, reply.truncated) == ("one two red", True)


FIELDS = {"logprobs", "top_logprobs", "seed", "temperature", "max_tokens", "chat_template_kwargs"}


@pytest.mark.parametrize("refused", [*sorted(FIELDS), "system", "stop", "response_format"])
def test_what_a_server_refuses_is_left_out_and_nothing_else(refused, capsys):
    with MockChat("Hello.", logprobs=True, refuses=(refused,)) as server:
        engine = open_engine(url=server.url)
        reply = write(engine, seed=2**40, stop=("\n",), json_schema={"type": "string"})
    assert reply.text == "Hello."
    request = server.requests[-1]
    missing = {"logprobs", "top_logprobs"} if refused == "logprobs" else FIELDS & {refused}
    assert FIELDS - request.keys() == missing
    assert ("max_completion_tokens" in request) == (refused == "max_tokens")
    assert ("response_format" in request) == (refused != "response_format")
    assert request["messages"][0]["content"].startswith("You are careful.")
    assert (f"takes no {refused}" in capsys.readouterr().err) == (
        refused in ("seed", "temperature")
    )


def test_a_server_that_ignores_the_request_for_logprobs_is_known_to_have_none():
    with MockChat() as server:
        engine = open_engine(url=server.url)
        assert len(server.requests) == 1
    assert engine.abilities == Abilities(False, 0, scores=False, continues=False)


@pytest.mark.parametrize(
    ("status", "body", "complaint"),
    [
        (400, {"error": {"message": "over the context length"}}, r"lower serve\.context_length"),
        (429, {"error": {"message": "No credit.", "code": "insufficient_quota"}}, "No credit"),
        (404, {"error": "model is gone"}, "404: model is gone"),
        (200, {"error": {"message": "Upstream failed."}}, "Upstream failed"),
        (200, {"choices": []}, "did not answer with a chat completion"),
        (200, {"choices": [{"message": {}, "finish_reason": "content_filter"}]}, "content filter"),
        (200, {"choices": [{"message": {"refusal": "I will not."}}]}, "I will not"),
    ],
)
def test_a_failure_is_told_in_the_servers_words(status, body, complaint):
    with MockChat() as server:
        engine = open_engine(url=server.url)
        server.faults = [(status, body)]
        with pytest.raises(EngineError, match=complaint):
            write(engine)


def test_a_busy_server_is_asked_again_and_a_reply_that_it_cannot_read_is_empty(capsys):
    with MockChat("Hello.") as server:
        engine = open_engine(url=server.url)
        server.faults = [
            (429, {}),
            (500, {"error": {"message": "Context size has been exceeded."}}),
        ]
        assert write(engine).text == "Hello."
        server.faults = [(500, {"error": {"message": "Failed to parse input at pos 22: \ufffd"}})]
        assert write(engine).text == ""
    assert "counts as empty" in capsys.readouterr().err


def test_a_server_that_comes_back_with_another_model_gets_another_fingerprint():
    with MockChat() as first:
        engine = open_engine(url=first.url, retry_seconds=0)
    assert isinstance(engine, Served)
    for ask in (engine.require_healthy, lambda: write(engine)):
        with pytest.raises(Unreachable, match="No model server answers"):
            ask()
    with MockChat(port=first.server_port, cards=[{"id": "new", "context_length": 999}]):
        engine.require_healthy()
        write(engine)
    assert (engine.fingerprint.split()[0], engine.context_length) == ("new", 999)


@pytest.mark.parametrize(("reads", "words"), [(4096, 4200), (4096, 7000), (300, 1000)])
def test_a_prompt_that_is_cut_in_silence_is_an_error(reads, words):
    with MockChat(cards=UNTOLD, reads=reads) as server:
        engine = open_engine(url=server.url)
        assert write(engine, messages=[("user", " dose" * (reads - 100))]).text == "Hello."
        with pytest.raises(EngineError, match=rf"cuts long.*serve\.context_length={reads}\."):
            write(engine, messages=[("user", " dose" * words)])


def test_a_low_count_alone_is_no_cut_and_is_looked_into_once():
    with MockChat() as server:
        engine = open_engine(url=server.url)
        for _ in range(3):  # The mock counts one token for each of these words, and we count five.
            write(engine, messages=[("user", " hydrochlorothiazide" * 500)])
        assert len(server.requests) == 1 + 3 + 2


def test_a_server_that_counts_nothing_cannot_be_watched_and_the_user_is_told(capsys):
    with MockChat(cards=UNTOLD, counts=False) as server:
        write(open_engine(url=server.url), messages=[("user", " dose" * 3000)])
    assert "a cut would go unnoticed" in capsys.readouterr().err


@pytest.fixture
def other_keys(monkeypatch):
    for name in ("VLLM_API_KEY", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "secret-of-another")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: secret-of-another")
    monkeypatch.delenv("TCRAG_CHAT_KEY", raising=False)


def test_an_open_server_gets_no_key_and_openais_address_is_not_used(other_keys, monkeypatch):
    with MockChat() as server, MockChat() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{other.url}/v1")
        write(open_engine(url=server.url))
    assert not other.headers
    assert not any("Authorization" in headers for headers in server.headers)
    assert "secret" not in str(server.headers)


def test_a_hosted_api_gets_its_own_key_and_no_other(other_keys, monkeypatch):
    with MockChat(key="its-own") as server:
        with pytest.raises(EngineError, match="TCRAG_CHAT_KEY"):
            open_engine(url=server.url, served_model="chat")
        write(open_engine(url=server.url, api_key="its-own"))
        monkeypatch.setenv("TCRAG_CHAT_KEY", "its-own")
        write(open_engine(url=server.url))
    assert "secret" not in str(server.headers)


def test_our_vllm_and_a_providers_each_get_their_own_key(other_keys, monkeypatch):
    monkeypatch.setenv("TCRAG_CHAT_KEY", "the-providers")
    card = {"id": "a", "owned_by": "vllm", "root": "a", "max_model_len": 2048}
    with MockVllm() as ours, MockChat(cards=[card]) as providers:
        write(open_engine(url=ours.url))
        write(open_engine(url=providers.url))
    assert {headers["Authorization"] for _, headers in ours.requests} == {
        "Bearer secret-of-another"
    }
    assert providers.headers[-1]["Authorization"] == "Bearer the-providers"
    assert "secret" not in str(providers.headers)


def test_a_gateway_in_front_of_vllm_still_gets_vllms_key(other_keys):
    with MockChat(key="secret-of-another") as server:
        assert write(open_engine(url=server.url)).text == "Hello."


def test_the_user_is_told_once_that_questions_leave_this_machine(monkeypatch, capsys):
    with MockChat() as server, MockChat() as elsewhere:
        open_engine(url=server.url)
        assert not capsys.readouterr().err
        monkeypatch.setattr("inference.opening.is_this_machine", lambda host: False)
        for _ in range(2):
            engine = open_engine(url=elsewhere.url.replace("//", "//me:password@"))
    said = " ".join(capsys.readouterr().err.split())
    assert said.count(f"are sent to {elsewhere.url}.") == 1
    assert "password" not in said + engine.fingerprint


def test_a_refusal_says_which_key_was_sent(other_keys, monkeypatch):
    with MockChat(key="its-own") as server:
        with pytest.raises(EngineError, match="No key was sent"):
            open_engine(url=server.url, served_model="chat")
        with pytest.raises(EngineError, match="refused the one in VLLM_API_KEY"):
            open_engine(url=server.url)
        monkeypatch.setenv("TCRAG_CHAT_KEY", "an-old-one")
        with pytest.raises(EngineError, match="refused the one in TCRAG_CHAT_KEY"):
            open_engine(url=server.url)


def test_a_url_with_a_route_is_told_to_leave_it_out():
    with MockChat() as server, pytest.raises(EngineError, match="base URL"):
        open_engine(url=f"{server.url}/v1/chat/completions")
