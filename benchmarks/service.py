"""Load the service with a scripted model that has latency: what is lost, mixed up, or added?"""

import argparse
import asyncio
import json
import multiprocessing
import random
import re
import time
from collections.abc import Sequence
from itertools import count
from typing import Any

import aiohttp
import numpy as np
import psutil

from configs import load_recipe
from configs.schema import AgentSettings, ServiceSettings
from inference.engine import Generation, Sampling, Selection, Token, finish
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from knowledge.models.reranking import Reranker
from knowledge.tool import Passage
from service.app import create_app
from service.backend import Backend
from service.running import KEY, http_server
from tcrag_core.models import model_folder
from tcrag_core.system.network import listen, local_url

_TICKET = re.compile(r"ticket (\d+)")
_PASSAGE = "The normal central venous pressure of ticket {} is 5 to 12 cmH2O. " + "It is so. " * 25


class Scripted:
    """The model, the tool and the reranker. A question is a search and a conclusion."""

    fingerprint = "scripted"
    context_length = 8192
    name = "documents"
    description = "find passages."

    def __init__(self, seconds: float) -> None:
        files = TokenizerFiles.read(model_folder(load_recipe("laptop").model, weights=False))
        self.tokenizer = ChatTokenizer(files)
        self.reranker = Reranker(self)
        self._seconds = seconds
        self._conclusion = self.tokenizer.encode("Conclusion:")

    async def choose(
        self, prompt: Sequence[int], options: Sequence[Sequence[int]], sampling: Sampling
    ) -> Selection:
        return Selection(list(options).index(self._conclusion), 0)

    async def generate(self, prompt: Sequence[int], sampling: Sampling) -> Generation:
        ticket = _TICKET.findall(self.tokenizer.decode(prompt[-40:]))[-1]
        await asyncio.sleep(latency(int(ticket), self._seconds))
        ids = self.tokenizer.encode(f" For ticket {ticket} it is 5 to 12 cmH2O [1].")
        return finish(self.tokenizer, [Token(id_, -0.05) for id_ in ids], sampling, 0)

    async def score(
        self, context: Sequence[int], text: Sequence[int], top_k: int = 0
    ) -> tuple[Token, ...]:
        return tuple(Token(id_, -0.05) for id_ in text)

    async def aclose(self) -> None:
        """It holds nothing."""

    async def search(self, query: str, k: int) -> list[Passage]:
        text = _PASSAGE.format("".join(_TICKET.findall(query)))
        return [Passage(f"{n}", text, "notes.txt") for n in range(k)]

    def logits(self, query: str, texts: Sequence[str]) -> list[float]:
        return [8.0] * len(texts)


def latency(ticket: int, mean: float) -> float:
    return mean * random.Random(ticket).uniform(0.5, 1.5)


async def ask(session: aiohttp.ClientSession, url: str, ticket: int) -> str:
    """By turns a completion, a streamed one and /v1/ask. Returns all that came back."""
    question = f"What is the normal central venous pressure of ticket {ticket}?"
    body: dict[str, Any] = {"messages": [{"role": "user", "content": question}]}
    route, body = [
        ("chat/completions", body),
        ("chat/completions", body | {"stream": True}),
        ("ask", {"question": question}),
    ][ticket % 3]
    async with session.post(f"{url}/v1/{route}", json=body) as reply:
        return await reply.text()


async def load(url: str, server: psutil.Process, args: argparse.Namespace) -> dict[str, object]:
    tickets = count(1)
    deadline = time.monotonic() + args.seconds
    added: list[float] = []
    faults = {"lost": 0, "mixed_up": 0}

    async def client(number: int) -> None:
        await asyncio.sleep(args.latency * number / args.clients)
        while (started := time.monotonic()) < deadline:
            text = await ask(session, url, ticket := next(tickets))
            added.append(time.monotonic() - started - latency(ticket, args.latency))
            faults["lost"] += f"For ticket {ticket} it is 5 to 12" not in text
            faults["mixed_up"] += set(re.findall(r"ticket (\d+)[ ?]", text)) != {str(ticket)}

    memory = []
    cpu = sum(server.cpu_times()[:2])
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        clients = asyncio.gather(*map(client, range(args.clients)))
        for _ in range(6):
            await asyncio.sleep(args.seconds / 6)
            memory.append(round(server.memory_info().rss / 1e6, 1))
        await clients
    return {
        "answers": len(added),
        **faults,
        "added_ms": {f"p{p}": round(1e3 * np.percentile(added, p), 1) for p in (50, 95, 99)},
        "cpu_ms_an_answer": round(1e3 * (sum(server.cpu_times()[:2]) - cpu) / len(added), 1),
        "memory_mb": memory,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--latency", type=float, default=2, help="the model's mean, in seconds")
    args = parser.parse_args()
    model = Scripted(args.latency)
    settings = ServiceSettings(concurrency=args.clients)
    of_agent = AgentSettings(monitor="grounded", profile="small")  # No judge's time is counted.
    app = create_app(Backend(lambda: model, lambda: [model], of_agent), settings)
    with listen("127.0.0.1", 0, "service", KEY) as listening:
        serve = http_server(app, settings).run
        server = multiprocessing.get_context("fork").Process(target=serve, args=[[listening]])
        server.start()
        try:
            url = local_url(*listening.getsockname())
            print(json.dumps(asyncio.run(load(url, psutil.Process(server.pid), args)), indent=2))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
