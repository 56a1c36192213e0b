"""The laptop recipe's real model, in both engines."""

import asyncio

import pytest

from agent.monitors import MONITORS, Moment
from agent.stack import Stack
from configs import load_recipe
from inference.engine import Sampling
from tcrag import open_engine
from tests.support.commands import Server

pytestmark = pytest.mark.slow
QUESTIONS = ["What is metformin used for?", "高血压患者应该注意什么？"]


async def state_values(engine):
    values = []
    for question in QUESTIONS:
        prompt = engine.tokenizer.chat([("user", question)])
        body = await engine.generate(prompt, Sampling(max_tokens=32, temperature=0))
        moment = Moment(engine, Stack(question, 10), body, None)
        values += [await MONITORS[name].value(moment) for name in ("cppl", "uct")]
    await engine.aclose()
    return values


def test_any_model_is_served_by_name_and_its_state_values_agree_within_a_thousandth(vllm, tmp_path):
    model = load_recipe("laptop").model
    server = Server("--model", model, f"serve.vllm={vllm}", f"run_dir={tmp_path}")
    try:
        served = asyncio.run(state_values(open_engine(url=server.url)))
    finally:
        server.stop()
    local = asyncio.run(state_values(open_engine(model=model)))
    print(served, local)
    assert served == pytest.approx(local, abs=1e-3)
