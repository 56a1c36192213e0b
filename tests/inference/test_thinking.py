import asyncio
import json
import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer

from inference.drawing import Drawn, reply_past_thinking
from inference.engine import Generation, Sampling, Token, finish
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from tcrag import Agent, AgentSettings, open_engine
from tcrag_core.chat.thinking import MARKS, without_thinking
from tests.support import templates, tiny
from tests.support.mock_vllm import MockVllm
from tests.support.scripted import ScriptedEngine, UnconstrainedEngine
from tests.support.thinker import thinking_model

THOUGHT = "<think>\nConclusion: it is 20. No, that is wrong.\n</think>\n\n"
ANSWER = "It is 5 to 12."
REPLY = f"{THOUGHT}Conclusion: {ANSWER}"
UNLIKELY = -9.0
LIKELY = -0.125


@pytest.mark.parametrize(
    ("reply", "spoken"),
    [
        ("<think>Conclusion: it is 20.</think>\nConclusion: 5", "Conclusion: 5"),
        ("\n <think>\n\n</think>\n\nA 3", "A 3"),
        ("Conclusion: it is 20. No.\n</think>\n\n5", "5"),  # The prompt opened it.
        ("是20吗？不对。</think>是5。", "是5。"),
        ("Conclusion: <think> 20? </think> 5", "Conclusion: 5"),
        ("It is 5.\n<think>Or 20?</think>\nNot more.", "It is 5.\nNot more."),
        ("It is 5.<think>Or 20?</think> Not more.", "It is 5. Not more."),
        ("<think>20?</think><think>30?</think>5", "5"),
        ("<think>It ends at </think> they say. 20?\n</think>\n5", "5"),
        ("<think>\nConclusion: it is 20.", ""),
        ("It is 5.\n<think>Or 20", "It is 5.\n"),
        ("[THINK]20?[/THINK]5", "5"),
    ],
)
def test_thinking_is_taken_out(reply, spoken):
    assert without_thinking(reply) == spoken


@pytest.mark.parametrize(
    "reply",
    [" I think so.\n", "Give 5 mg. The tags <think> and </think> mark it.", '{"a": "</think>"}'],
)
def test_a_reply_that_only_mentions_a_mark_is_whole(reply):
    assert without_thinking(reply) == reply


def merging_tokenizer():
    """Its tokens lie across the edges of thoughts, as `>A` and `.<` do, and inside characters."""
    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator([".<think>.", ">.", " 二", " 药"], 268, 1, show_progress=False)
    spec = json.loads(trained.to_str())
    spec["pre_tokenizer"]["use_regex"] = False
    return ChatTokenizer(TokenizerFiles(json.dumps(spec), "", "", "", []))


MERGING = merging_tokenizer()
PIECES = ["<think>", "</think>", ".", " ", "\n", "二", "药", "A", *MARKS.values()]


@given(st.lists(st.sampled_from(PIECES[:8]) | st.sampled_from(PIECES)))
def test_the_tokens_that_are_left_spell_just_the_text_that_is_left(pieces):
    text = "".join(pieces)
    tokens = [Token(id_, LIKELY) for id_ in MERGING.encode(text)]
    reply = finish(MERGING, tokens, Sampling(), 0)
    assert reply.text == without_thinking(text)
    assert MERGING.decode([token.id for token in reply.tokens]) == reply.text


def test_a_token_across_the_edge_of_a_thought_leaves_its_part():
    text = "A.<think>药</think>.A"
    ids = MERGING.encode(text)
    assert {".<", ">."} <= {MERGING.decode([id_]) for id_ in ids}
    assert finish(MERGING, [Token(id_, LIKELY) for id_ in ids], Sampling(), 0).text == "A..A"


class Thinker:
    """It obeys stop strings and the limit, as an engine does. Its thoughts are unlikely tokens."""

    def __init__(self, thought, answer, template=templates.QWEN3):
        self.tokenizer = ChatTokenizer(TokenizerFiles(tiny.tokenizer_json(), template, "", "", [2]))
        self.tokens = [Token(id_, UNLIKELY) for id_ in self.tokenizer.encode(thought)]
        self.tokens += [Token(id_, LIKELY) for id_ in [*self.tokenizer.encode(answer), 2]]
        self.draws = []

    async def draw(self, sampling):
        self.draws.append(sampling)
        drawn = []
        for token in self.tokens[: sampling.max_tokens]:
            drawn.append(token)
            text = self.tokenizer.decode([each.id for each in drawn])
            if any(stop in text for stop in sampling.stop):
                break
        return Drawn(drawn, 0)

    def reply(self, sampling, *, room=1000, thinking_tokens=200):
        limits = {"room": room, "thinking_tokens": thinking_tokens}
        return asyncio.run(reply_past_thinking(self.draw, self.tokenizer, sampling, **limits))


def test_a_stop_string_and_the_limit_apply_only_after_the_thought():
    reply = Thinker(THOUGHT, "A 3\nBecause.").reply(Sampling(max_tokens=16, stop=("\n",)))
    assert (reply.text, reply.truncated) == ("A 3", False)
    assert {token.logprob for token in reply.tokens} == {LIKELY}
    cut = Thinker(THOUGHT, "word " * 50).reply(Sampling(max_tokens=16))
    assert (len(cut.tokens), cut.truncated) == (16, True)


def test_a_reply_with_no_thought_takes_one_request():
    thinker = Thinker("", "word " * 50)
    assert thinker.reply(Sampling(max_tokens=16)).truncated
    assert len(thinker.draws) == 1


def test_a_model_that_thinks_on_after_its_thought_was_closed_is_heard_out():
    thinker = Thinker("Hm.\nConclusion: 20? No.\n</think>\n\n", ANSWER, templates.ALWAYS_THINKING)
    assert thinker.reply(Sampling(stop=("\nConclusion:",))).text == ANSWER


@pytest.mark.parametrize("limit", [{"room": 30}, {"thinking_tokens": 14}])
def test_a_thought_that_outlasts_its_limit_is_no_answer(limit, capsys):
    thinker = Thinker(THOUGHT, ANSWER)
    reply = thinker.reply(Sampling(max_tokens=16), **limit)
    assert (reply.text, reply.tokens, reply.truncated) == ("", (), True)
    assert "still thinking after 30 tokens" in capsys.readouterr().err


def agent_on(engine, **settings):
    return Agent(engine, [], AgentSettings(search_first=False, max_steps=2, **settings))


@pytest.mark.parametrize("kind", [ScriptedEngine, UnconstrainedEngine])
def test_a_thought_is_neither_an_action_nor_scored(kind):
    engine = kind(*[("Conclusion", REPLY, 2)] * 2)
    assert agent_on(engine, monitor="cppl").ask("What is the normal CVP?").answer == ANSWER
    assert {text for _, text in engine.scored} == {ANSWER}


def test_nor_is_it_when_a_users_own_engine_leaves_it_in():
    class Own(UnconstrainedEngine):
        async def generate(self, prompt, sampling):
            tokens = tuple(Thinker(THOUGHT, f"Conclusion: {ANSWER}").tokens[:-1])
            return Generation(REPLY, tokens, truncated=False, cached_tokens=0)

    result = agent_on(Own(), monitor="uct").ask("What is the normal CVP?")
    assert result.answer == ANSWER
    count = len(tiny.chat_tokenizer().encode(f" {ANSWER}"))
    assert result.trace[-1].state == pytest.approx(-count * LIKELY * math.exp(LIKELY))


def test_an_unclosed_thought_gives_the_agent_no_answer():
    engine = UnconstrainedEngine(*[("", "<think>\nConclusion: it is 20.")] * 20)
    result = agent_on(engine, monitor="none").ask("What is the normal CVP?")
    assert result.status == "no_answer"
    assert "20" not in result.answer


def generated(engine, sampling):
    async def once():
        try:
            return await engine.generate(engine.tokenizer.chat([("user", "CVP?")]), sampling)
        finally:
            await engine.aclose()

    return asyncio.run(once())


def test_vllm_is_asked_again_with_no_stop_strings():
    with MockVllm() as server:
        server.text = REPLY
        server.obeys_limit = True
        sampling = Sampling(max_tokens=20, stop=("\nConclusion:",))
        assert generated(open_engine(url=server.url), sampling).text == f"Conclusion: {ANSWER}"
    asked = [(body["max_tokens"], body["stop"]) for body, _ in server.requests if "stop" in body]
    assert asked == [(20, ["\nConclusion:"]), (20 + 4096, [])]


@pytest.mark.heavy
def test_a_qwen3_that_thinks_is_answered_in_process(tmp_path):
    folder = thinking_model(tmp_path, templates.QWEN3, [("user", "CVP?")], REPLY)
    sampling = Sampling(max_tokens=20, temperature=0, stop=("\n",))
    engine = open_engine(model=folder)
    assert generated(engine, sampling).text == f"Conclusion: {ANSWER}"
    # The first token, from which a judge's verdict is read, is the one after the thought.
    [first] = generated(engine, replace(sampling, max_tokens=1, top_k=1)).tokens
    assert first.top[0][0] == first.id == engine.tokenizer.encode("Conclusion")[0]
