"""Official clients, the real commands and real vLLM."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest
from mcp import Client, StdioServerParameters

from tcrag import open_engine
from tests.support.commands import Server, command, still_running, wait_for

QUESTION = "What is the first treatment for anaphylaxis?"
MESSAGES = [{"role": "user", "content": QUESTION}]


def test_the_openai_and_mcp_clients_get_the_answer_that_the_agent_gives(
    server, demo_run, tiny_recipe
):
    arguments = ["--url", server.url, "--kb", demo_run[0] / "kb", "--recipe", tiny_recipe]
    # A random model earns no citation from `verified`, and `grounded` lists what it has read.
    arguments += ["agent.temperature=0", "agent.monitor=grounded"]
    with Server(*arguments, name="api", env=os.environ | {"TCRAG_API_KEY": "k"}) as service:
        chat = openai.OpenAI(base_url=f"{service.url}/v1", api_key="k").chat.completions
        whole = chat.create(model="tcrag", messages=MESSAGES)
        chunks = list(chat.create(model="tcrag", messages=MESSAGES, stream=True))
    text = whole.choices[0].message.content
    assert whole.usage.completion_tokens > 10 and "Adrenaline" in str(whole.citations)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text

    async def over_mcp():
        program, *words = command("mcp", *arguments)
        async with Client(
            StdioServerParameters(command=program, args=words, env=dict(os.environ))
        ) as client:
            return (await client.call_tool("ask", {"question": QUESTION})).structured_content

    answer = asyncio.run(over_mcp())
    assert (answer["answer"], answer["citations"]) == (text, whole.citations)


@pytest.mark.slow
def test_vllm_is_killed_in_an_answer_and_comes_back(vllm, demo_run, tiny_recipe):
    serving = ["--recipe", tiny_recipe, f"serve.vllm={vllm}"]
    long = ["--recipe", tiny_recipe, "agent.max_action_tokens=900", "agent.temperature=0"]
    with Server(*serving) as first, Server("--url", first.url, *long, name="api") as service:
        chat = openai.OpenAI(
            base_url=f"{service.url}/v1", api_key="k", max_retries=0
        ).chat.completions
        engine = open_engine(url=first.url)
        with ThreadPoolExecutor() as client:
            cut = client.submit(chat.create, model="tcrag", messages=MESSAGES)
            wait_for(lambda: engine.speculation_counters()["drafts"] > 0)
            next(worker for worker in first.workers if "EngineCor" in worker.name()).kill()
            with pytest.raises(openai.InternalServerError, match=f"503.*{first.url}"):
                cut.result()
        assert first.process.wait(60) == 2 and not still_running(first.workers)
        assert httpx.get(f"{service.url}/ready").status_code == 503
        with Server(*serving, port=first.port):
            assert chat.create(model="tcrag", messages=MESSAGES).usage.completion_tokens > 0
