import asyncio
import threading

import pytest

from inference.engine import EngineError, Sampling, Unreachable
from tcrag import Agent, AgentSettings, open_engine
from tests.support.mock_vllm import MockVllm
from tests.support.scripted import SHELF


def generate(engine, times=1):
    async def run():
        try:
            return [(await engine.generate([5], Sampling())).text for _ in range(times)][-1]
        finally:
            await engine.aclose()

    return asyncio.run(run())


def test_one_questions_steps_stay_on_one_replica_and_questions_are_spread():
    with MockVllm(replicas=2) as server:
        settings = AgentSettings(max_steps=4, profile="small", monitor="grounded")
        agent = Agent(open_engine(url=server.url), [SHELF], settings)

        async def ask_all():
            await asyncio.gather(*(agent.ask_async(f"Is patient {n}{n}{n} ill?") for n in range(4)))
            await agent.engine.aclose()

        asyncio.run(ask_all())
    replicas = {n: [] for n in range(4)}
    for body, headers in server.requests:
        text = agent.engine.tokenizer.decode(body["prompt"])
        replicas[next(n for n in replicas if f"{n}{n}{n}" in text)].append(
            headers["X-data-parallel-rank"]
        )
    assert all(len(ranks) > 1 for ranks in replicas.values())
    assert sorted("".join(set(ranks)) for ranks in replicas.values()) == ["0", "0", "1", "1"]


def test_requests_share_a_connection_and_carry_the_key():
    with MockVllm() as server:
        engine = open_engine(url=server.url, api_key="another")
        before = len(server.connections)
        generate(engine, times=5)
    assert len(server.connections) == before + 1
    assert {headers["Authorization"] for _, headers in server.requests} == {"Bearer another"}


def test_an_overloaded_server_is_tried_again_and_a_refusal_is_not():
    with MockVllm(faults=[503, 429]) as server:
        engine = open_engine(url=server.url)
        assert generate(engine) == " It is normal."
        server.faults = [400, 401]
        with pytest.raises(EngineError, match=r"answered 400: a planned fault$"):
            generate(engine)
        with pytest.raises(EngineError, match="Set VLLM_API_KEY"):
            generate(engine)
    assert len(server.requests) == 5


def test_a_request_outlasts_a_restart_and_learns_of_the_new_weights():
    with MockVllm() as first:
        engine, back = open_engine(url=first.url), []
    threading.Timer(
        0.5, lambda: back.append(MockVllm(first.server_port, fingerprint="second"))
    ).start()
    assert generate(engine) == " It is normal." and engine.fingerprint == "second"
    back[0].kill()


def test_patience_ends_and_another_tokenizer_is_refused():
    with MockVllm() as first:
        engine = open_engine(url=first.url, retry_seconds=0.3)
    with pytest.raises(Unreachable, match="make serve"):
        generate(engine)
    with (
        MockVllm(first.server_port, tokens=500),
        pytest.raises(EngineError, match="another tokenizer"),
    ):
        generate(engine)
