import asyncio

import pytest

from inference.engine import EngineError, Sampling
from tcrag import open_engine
from tests.support.mock_vllm import MockVllm


def generate(server, until):
    engine = open_engine(url=server.url)
    return asyncio.run(engine.generate([5], Sampling(until=until)))


@pytest.mark.parametrize("streams", [True, False])
def test_a_reply_is_the_same_whether_or_not_the_server_streams_it(streams):
    with MockVllm() as server:
        server.streams = streams
        assert generate(server, until=lambda tokens: False) == generate(server, until=None)
    assert [body.get("stream") for body, _ in server.requests] == [True, None]


def test_the_client_hangs_up_once_the_caller_has_enough():
    with MockVllm() as server:
        reply = generate(server, until=lambda tokens: len(tokens) == 2)
    assert (len(reply.tokens), reply.truncated) == (2, True)


@pytest.mark.parametrize("last", ["[DONE]", '{"error": {"message": "EngineCore has died"}}'])
def test_a_stream_that_breaks_off_is_asked_for_again_from_its_start(last):
    with MockVllm() as server:
        server.stream_faults = [last]
        assert generate(server, until=lambda tokens: False).text == " It is normal."
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("last", "message"),
    [('{"error": {"message": "a planned fault"}}', "a planned fault"), ("<html>", "in JSON")],
)
def test_a_fault_inside_a_stream_is_an_error(last, message):
    with MockVllm() as server:
        server.stream_faults = [last]
        with pytest.raises(EngineError, match=message):
            generate(server, until=lambda tokens: False)
