import asyncio

import pytest

from inference.engine import EngineError, Sampling
from inference.vllm.client import NotOurVllm, VllmEngine
from tests.support.mock_vllm import MockVllm

BASE = {"id": "base", "root": "/models/base", "max_model_len": 4096, "owned_by": "vllm"}
ADAPTER = BASE | {"id": "tuned", "root": "/models/lora", "max_model_len": None, "parent": "base"}


def last_request(server, engine, sampling):
    async def once():
        await engine.generate([5], sampling)
        await engine.aclose()

    asyncio.run(once())
    return server.requests[-1][0]


def test_a_served_model_is_chosen_by_its_name_or_its_folder(capsys):
    with MockVllm() as server:
        server.cards = [BASE, ADAPTER]
        first = VllmEngine(server.url)
        assert "--served-model" in capsys.readouterr().err
        assert last_request(server, first, Sampling())["model"] == "base"
        for name in ("tuned", "/models/lora"):
            tuned = VllmEngine(server.url, served_model=name)
            assert last_request(server, tuned, Sampling())["model"] == "tuned"
        # A threshold that was calibrated for the base must not pass for the adapter's.
        assert (tuned.context_length, tuned.fingerprint) == (4096, "first+/models/lora")
        with pytest.raises(EngineError, match=r"does not serve other.*base, tuned") as raised:
            VllmEngine(server.url, served_model="other")
        assert not isinstance(raised.value, NotOurVllm)


@pytest.mark.parametrize(
    "cards", [[BASE | {"owned_by": "sglang"}], [{"id": "llama3:latest"}], [], None, ["base"]]
)
def test_another_server_is_told_apart(cards):
    with MockVllm() as server:
        server.cards = cards
        with pytest.raises(NotOurVllm, match="is not a vLLM server"):
            VllmEngine(server.url)


def test_a_vllm_that_was_started_otherwise_needs_its_tokenizer_here(tiny_target):
    with MockVllm() as server:
        server.described = "A gateway's page"
        server.cards = [BASE]
        with pytest.raises(NotOurVllm, match="tokenizer is not to be had"):
            VllmEngine(server.url)
        server.cards = [BASE | {"root": str(tiny_target)}]
        assert VllmEngine(server.url).tokenizer.end_ids == {0, 2}


def test_a_schema_is_sent_and_left_out_once_it_is_refused():
    sampling = Sampling(json_schema={"type": "integer"})
    with MockVllm() as server:
        engine = VllmEngine(server.url)
        sent = last_request(server, engine, sampling)
        assert sent["structured_outputs"] == {"json": {"type": "integer"}}
        server.faults = [400]
        assert "structured_outputs" not in last_request(server, engine, sampling)
