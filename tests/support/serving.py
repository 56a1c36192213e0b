"""The real HTTP server, in a thread, around a model that answers from its prompt alone."""

import asyncio
import math
import re
import threading
from contextlib import contextmanager

from configs.schema import ServiceSettings
from inference.engine import Selection, Token, finish
from knowledge.models.reranking import Reranker
from knowledge.tool import Passage
from service.app import create_app
from service.backend import Backend
from service.running import KEY, http_server
from tcrag import AgentSettings
from tcrag_core.system.network import listen, local_url
from tests.support.cabinet import Cabinet
from tests.support.commands import wait_for
from tests.support.judges import Everything, JudgingEngine
from tests.support.scripted import KeywordJudge
from tests.support.tiny import chat_tokenizer

MARKUP = "<img src=x onerror=\"document.title='ran'\"><b>bold</b>"


class EchoEngine:
    """Names the question's ticket, #like-this. `doubt` in it gives doubt, and `hold` waits."""

    fingerprint, context_length = "echo", 8192

    def __init__(self):
        self.tokenizer, self.released = chat_tokenizer(), threading.Event()
        self.prompts, self.samplings, self.holding, self.cancelled = [], [], 0, 0

    async def choose(self, prompt, options, sampling):
        labels = [self.tokenizer.decode(option) for option in options]
        searched = "cmH2O" in self.tokenizer.decode(prompt)
        return Selection(
            labels.index("Conclusion:") if searched and "Conclusion:" in labels else 0, 0
        )

    async def generate(self, prompt, sampling):
        self.prompts.append(text := self.tokenizer.decode(prompt))
        self.samplings.append(sampling)
        ticket = (re.findall(r"#[\w-]+", text) or ["#none"])[-1]
        if "crash" in ticket:
            raise ValueError(text)
        self.holding += 1
        try:
            while "hold" in ticket and not self.released.is_set():
                await asyncio.sleep(0.01)
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        finally:
            self.holding -= 1
        body = " cvp" if "\n" in sampling.stop else f" It is normal {ticket} [2]."
        logprob = -3 if "doubt" in ticket else -0.1
        ids = [*self.tokenizer.encode(body), min(self.tokenizer.end_ids)]
        return finish(self.tokenizer, [Token(i, logprob) for i in ids], sampling, 0)

    async def score(self, context, text, top_k=0):
        return tuple(Token(id_, math.log(0.25)) for id_ in text)

    async def aclose(self):
        pass


class Ward:
    """Only the search `cvp` finds what the gate keeps, so each question starts with a pop."""

    name, description = "documents", "look things up."
    reranker = Reranker(KeywordJudge("CVP"))

    async def search(self, query, k):
        if query == "fail":
            raise OSError("the disk is gone")
        if query == "cvp":
            return [
                Passage("a", f"The normal CVP is 5 to 12 cmH2O. {MARKUP}", f"{MARKUP}.txt", 1.0)
            ]
        return [Passage("b", "Visiting hours end at eight.", "hours.txt", 0.5)]


def echo_backend(engine, tool=None):
    settings = AgentSettings(
        monitor="stack_ppl", sigma=2, follow_leads=False, max_steps=4, entailment_model=None
    )
    return Backend(lambda: engine, lambda: [tool or Ward()], settings)


def wards_backend(engine):
    """Two wards have the same passage, in editions of their own."""
    editions = [{"ward": "ed", "date": "2012"}, {"ward": "icu", "date": "2025", "edition": MARKUP}]
    text = "The normal CVP is 5 to 12 cmH2O."
    passages = [Passage("a", text, "cvp.md", metadata=metadata) for metadata in editions]
    return echo_backend(engine, Cabinet(*passages))


def checking_backend(*steps, verdicts, passage):
    """A scripted model that has passed the exam, and so judges its own conclusions."""
    engine = JudgingEngine(*steps, verdicts=verdicts)
    settings = AgentSettings(profile="strong", max_steps=len(steps) or 1)
    return Backend(lambda: engine, lambda: [Everything(passage)], settings)


@contextmanager
def serving(backend, key=None, **settings):
    settings = ServiceSettings(**settings)
    server = http_server(create_app(backend, settings, key), settings)
    with listen("127.0.0.1", 0, "service", KEY) as listening:
        thread = threading.Thread(target=server.run, args=[[listening]], daemon=True)
        thread.start()
        wait_for(lambda: server.started)
        try:
            yield local_url(*listening.getsockname())
        finally:
            server.should_exit = True
            thread.join(30)
