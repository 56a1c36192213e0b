"""No part of a reply is lost in silence when a step is one streamed request."""

import json
import pickle
from dataclasses import asdict

import pytest

from inference.engine import Generation, Token, finish
from tcrag import open_engine
from tests.agent.test_one_request import ANSWER, RAMBLING, Writer, ask
from tests.support import mock_vllm, tiny
from tests.support.scripted import QUESTION

DOSE = "Give 5 mg per kg."


def ask_a_server(first_stream_ends_with):
    with mock_vllm.MockVllm() as server:
        server.text = f"Conclusion: {DOSE}"
        server.stream_faults = [json.dumps(first_stream_ends_with)]
        result, _, _ = ask(engine=open_engine(url=server.url))
    return result


def half_a_dose(finish_reason):
    _, *ids = tiny.chat_tokenizer().encode("Conclusion: Give 5 mg")  # The first is sent already.
    return {"choices": [mock_vllm._choice(ids) | {"finish_reason": finish_reason}]}


@pytest.mark.parametrize(
    "last", [half_a_dose("abort"), {"error": {"message": "Busy.", "code": 503}}]
)
def test_a_reply_that_the_server_gives_up_is_asked_for_again(last):
    assert ask_a_server(last).answer == DOSE


def test_a_conclusion_that_meets_the_servers_own_limit_counts_as_cut():
    result = ask_a_server(half_a_dose("length"))
    assert (result.answer, result.truncated) == ("Give 5 mg", True)


@pytest.mark.parametrize("last", [{}, None, {"object": "error", "message": "No."}])
def test_an_event_of_another_shape_ends_the_answer_with_an_error(last):
    assert ask_a_server(last).status == "error"


def test_a_reply_that_was_broken_off_is_not_read_past_its_thought():
    class Busy(Writer):
        """Its first event has many tokens."""

        async def generate(self, prompt, sampling):
            if not sampling.until:
                return await super().generate(prompt, sampling)
            ids = self.tokenizer.encode("<think></think>Conclusion: Give 5 mg")
            tokens = [Token(id_, -1.0) for id_ in ids]
            assert sampling.until(tokens)
            return finish(self.tokenizer, tokens, sampling, 0)

    result, _, _ = ask(engine=Busy(f"Conclusion: {DOSE}"))
    assert (result.answer, result.usage.malformed) == (DOSE, 1)


def test_a_conclusion_whose_room_went_to_a_thought_counts_as_cut():
    class Own(Writer):
        """It knows nothing of thoughts, nor of `until`."""

        async def generate(self, prompt, sampling):
            ids = self.tokenizer.encode(f"<think>{'hm ' * 20}</think>Conclusion: {RAMBLING}")
            tokens = tuple(Token(id_, -1.0) for id_ in ids[: sampling.max_tokens])
            return Generation(self.tokenizer.decode(ids[: len(tokens)]), tokens, True, 0)

    result, _, [body] = ask(engine=Own(), max_action_tokens=100)
    assert len(body.tokens) < 90
    assert result.truncated


def test_an_own_engine_may_send_its_sampling_elsewhere():
    class Own(Writer):
        async def generate(self, prompt, sampling):
            json.dumps(asdict(sampling))
            return await super().generate(prompt, pickle.loads(pickle.dumps(sampling)))

    result, _, _ = ask(engine=Own(ANSWER))
    assert result.status == "converged"


@pytest.mark.parametrize("label", ["Answer (adults):", "Answer B:", "结论 儿童："])
def test_a_label_that_holds_part_of_the_answer_is_repaired(label):
    result, _, _ = ask(f"{label} 5 mg.", "Conclusion: Adults take 5 mg.")
    assert result.answer == "Adults take 5 mg."


@pytest.mark.parametrize("label", ["结论：", "**结论**：", "**结论：**"])
def test_a_body_keeps_the_stars_that_open_it(label):
    result, _, _ = ask(f"{label}**5 mg**每日")
    assert result.answer == "**5 mg**每日"


@pytest.mark.parametrize(
    ("line", "query"),
    [("cvp", "cvp"), ("```", QUESTION), ("Observation: 9", QUESTION), ("Thought: Hm.", QUESTION)],
)
def test_the_line_after_an_empty_search_is_its_query_only_if_it_can_be_one(line, query):
    result, _, _ = ask(f"Search documents:\n{line}\nmore", ANSWER)
    assert result.trace[1].text == query


@pytest.mark.parametrize("end", ["\n", " ", "\n\nPlan: Go.", "\n\nConclusion: No.", "\n\n结论：无"])
def test_a_monitor_sees_the_same_white_space_in_either_profile(end):
    _, _, strong = ask(f"Thought: Hm.{end}", ANSWER)
    _, _, small = ask(f"Thought: Hm.{end}", ANSWER, profile="small")
    assert strong[0].tokens == small[0].tokens


def test_following_a_reply_takes_no_more_work_for_each_token_as_it_grows(monkeypatch):
    def tokens_decoded(lines):
        engine = Writer(f"Thought: {'and so on: and on' * lines}\n结论：{RAMBLING}", ANSWER)
        decode = engine.tokenizer.decode
        counts = []
        with monkeypatch.context() as patch:
            patch.setattr(engine.tokenizer, "decode", lambda i: counts.append(len(i)) or decode(i))
            ask(engine=engine, max_action_tokens=2000)
        assert engine.tokenizer.decode(engine.written[0].ids).endswith("结论：")
        return sum(counts)

    assert tokens_decoded(160) < 5 * tokens_decoded(40)
