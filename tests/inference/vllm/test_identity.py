import asyncio

import pytest

from configs import load_recipe
from inference.engine import EngineError, Sampling
from inference.hosting import Host
from inference.vllm.client import NotOurVllm, VllmEngine
from tcrag_core.errors import TcragError
from tests.support.mock_chat import MockChat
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


def test_a_schema_is_left_out_once_the_model_writes_only_white_space_under_it():
    with MockVllm() as server:
        server.text = '{"unit"' + "\n" * 500
        server.obeys_limit = True
        sampling = Sampling(max_tokens=60, json_schema={"type": "object"})
        assert "structured_outputs" not in last_request(server, VllmEngine(server.url), sampling)


def test_distillation_refuses_a_chat_server(tiny_target):
    with MockChat() as server, pytest.raises(TcragError, match="needs the model's token ids"):
        Host(tiny_target, load_recipe("laptop"), f"http://127.0.0.1:{server.server_port}").engine()
