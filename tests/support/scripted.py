"""A model and a tool that do as they are told, for the agent's logic."""

import math

from inference.engine import Selection, Token, finish
from knowledge.tool import Passage
from tests.support.tiny import chat_tokenizer


class ScriptedEngine:
    """Each step is (label, body) or (label, body, cppl). An illegal label yields to the first."""

    fingerprint = "scripted"

    def __init__(self, *steps, context_length=8192):
        self.tokenizer = chat_tokenizer()
        self.context_length = context_length
        self.steps = list(steps)
        self.offered, self.prompts, self.scored = [], [], []

    async def choose(self, prompt, options, sampling):
        labels = [self.tokenizer.decode(option) for option in options]
        self.offered.append(labels)
        self.step = self.steps.pop(0)
        if isinstance(self.step, Exception):
            raise self.step
        wanted = f"{self.step[0]}:"
        return Selection(labels.index(wanted) if wanted in labels else 0, 0)

    async def generate(self, prompt, sampling):
        assert len(prompt) + sampling.max_tokens <= self.context_length
        self.prompts.append(list(prompt))
        ids = self.tokenizer.encode(f" {self.step[1]}")[: sampling.max_tokens]
        return finish(self.tokenizer, [Token(i, math.log(0.5)) for i in ids], sampling, 0)

    async def score(self, context, text, top_k=0):
        self.scored.append((self.tokenizer.decode(context), self.tokenizer.decode(text)))
        perplexity = self.step[2] if len(self.step) > 2 else 50
        return tuple(Token(i, -math.log(perplexity)) for i in text)

    async def aclose(self):
        pass


class Shelf:
    """A tool that answers each known query with one passage."""

    description = "look things up."

    def __init__(self, name="documents", **texts):
        self.name, self.texts = name, texts

    async def search(self, query, k):
        if isinstance(text := self.texts.get(query), Exception):
            raise text
        return [Passage(f"{self.name}/{query}", text, f"{query}.txt")] if text else []
