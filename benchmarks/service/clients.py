"""Clients that ask without a pause, and check what comes back."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from benchmarks.service import formulary


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)  # There is one for each request.
    lost: int = 0  # These replies lacked the answer, or it had not passed the check.
    mixed_up: int = 0  # These named the drug of another question.


def request_of(ticket: int) -> tuple[str, dict[str, Any]]:
    """By turns /v1/ask and a chat completion, each streamed and not."""
    question = formulary.question(formulary.drug_of(ticket))
    is_streamed = ticket % 4 >= 2
    if ticket % 2:
        messages = [{"role": "user", "content": question}]
        return "/v1/chat/completions", {"messages": messages, "stream": is_streamed}
    return "/v1/ask", {"question": question, "stream": is_streamed}


async def ask_all(url: str, tickets: Iterator[int], clients: int, spread_seconds: float) -> Tally:
    """The clients share the tickets, and start one after another within `spread_seconds`."""
    tally = Tally()

    async def client(session: aiohttp.ClientSession, number: int) -> None:
        await asyncio.sleep(spread_seconds * number / clients)
        for ticket in tickets:
            route, body = request_of(ticket)
            started = time.monotonic()
            async with session.post(url + route, json=body) as reply:
                text = await reply.text()
            tally.seconds.append(time.monotonic() - started)
            drug = formulary.drug_of(ticket)
            if f"Stop {drug} if" not in text or '"converged"' not in text:
                tally.lost += 1
            if {named.lower() for named in formulary.DRUG.findall(text)} - {drug}:
                tally.mixed_up += 1

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(client(session, number) for number in range(clients)))
    return tally
