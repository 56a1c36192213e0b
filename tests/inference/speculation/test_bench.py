import asyncio
from dataclasses import replace

import pytest

from inference.engine import Generation, Token
from inference.speculation.bench import Answer, Reply, replay, seconds_at_lengths_of
from inference.speculation.requests import Request
from tests.support.loads import load


class Counting:
    """It notes which requests are open together, and counts as two replicas of vLLM do."""

    tokenizer = None

    def __init__(self):
        self.open = set()
        self.seen_together = []
        self.requests = 0

    async def generate(self, prompt, sampling):
        self.open.add(prompt[0])
        await asyncio.sleep(0)
        self.seen_together.append(sorted(self.open))
        await asyncio.sleep(0)
        self.open.remove(prompt[0])
        self.requests += 1
        return Generation("", (Token(5, 0),) * 11, False, 0)

    def metrics(self):
        for_each_request = {
            'spec_decode_num_drafts_total{engine="0"}': 3,
            'spec_decode_num_drafts_total{engine="1"}': 2,
            'spec_decode_num_draft_tokens_total{engine="0"}': 10,
            'spec_decode_num_accepted_tokens_total{engine="0"}': 5,
            'spec_decode_num_accepted_tokens_per_pos_total{engine="0",position="0"}': 4,
            'spec_decode_num_accepted_tokens_per_pos_total{engine="0",position="1"}': 1,
            'request_decode_time_seconds_sum{engine="0"}': 0.5,
            'request_generation_tokens_sum{engine="0"}': 11,
            'request_generation_tokens_count{engine="0"}': 1,
            'prefix_cache_queries_total{engine="0"}': 8,
            'prefix_cache_hits_total{engine="0"}': 6,
        }
        lines = [f"vllm:{name} {7 + n * self.requests}" for name, n in for_each_request.items()]
        return "\n".join(lines)


def request(question, number, **more):
    return Request(question, [number], 20, [], **more)


def test_requests_wait_for_each_other_unless_they_are_marked_alongside():
    engine = Counting()
    first = [request("a", 1), request("a", 2), request("a", 3, is_alongside=True), request("a", 4)]
    second = [request("b", 5, is_alongside=True)]
    found = asyncio.run(replay(engine, "stock", [first, second], 1, 0.6))
    assert engine.seen_together == [[1], [2, 3], [2, 3], [4], [5]]
    assert found.seconds_per_token == pytest.approx(0.5 / 10)
    assert found.prefix_cache_hits == 0.75
    expected = {"drafts": 5, "draft_tokens": 10, "accepted_tokens": 5, "rejections": 4}
    assert found.answers[1].counters == expected
    assert found.answers[0].counters == {name: 4 * count for name, count in expected.items()}


def test_an_answer_takes_as_long_as_the_slowest_request_of_each_round():
    answer = Answer("a", [[Reply(1, 10)], [Reply(2, 10), Reply(3, 10)]], None)
    assert answer.seconds == 4
    longer = Answer("a", [[Reply(1, 20)], [Reply(2, 40), Reply(3, 10)]], None)
    own = replace(load("ngram", [1], seconds_per_token=0.1), answers=[answer])
    assert seconds_at_lengths_of(own, replace(own, answers=[longer])) == [pytest.approx(2 + 5)]
