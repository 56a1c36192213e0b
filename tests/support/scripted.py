"""A model and a tool that do as they are told, for the agent's logic."""

import asyncio
import math

from inference.engine import CannotChoose, Selection, Token, finish
from knowledge.models.reranking import Reranker
from knowledge.tool import Passage
from tcrag import Agent, AgentSettings
from tests.support.tiny import chat_tokenizer

FOREVER = object()  # as a body or a passage: the reply never comes


class ScriptedEngine:
    """Each step is (label, body) or (label, body, cppl). An illegal label yields to the first."""

    fingerprint = "scripted"
    logprob = math.log(0.5)

    def __init__(self, *steps, context_length=8192):
        self.tokenizer = chat_tokenizer()
        self.context_length = context_length
        self.steps, self.step = list(steps), None
        self.offered, self.prompts, self.scored = [], [], []

    async def choose(self, prompt, options, sampling):
        labels = [self.tokenizer.decode(option) for option in options]
        self.offered.append(labels)
        wanted = f"{self.steps[0][0]}:"
        return Selection(labels.index(wanted) if wanted in labels else 0, 0)

    async def generate(self, prompt, sampling):
        assert len(prompt) + sampling.max_tokens <= self.context_length
        label = self._own_label(sampling)
        if label and sampling.until(label):  # It is illegal, so the step is kept for the repair.
            return finish(self.tokenizer, label, sampling, 0)
        self.prompts.append(list(prompt))
        self.step = self.steps.pop(0)
        if isinstance(self.step[1], Exception):
            raise self.step[1]
        if self.step[1] is FOREVER:
            await asyncio.Event().wait()
        tokens = label + self._tokens(f" {self.step[1]}")
        return finish(self.tokenizer, tokens[: sampling.max_tokens], sampling, 0)

    def _own_label(self, sampling):
        """A strong model's step is one request, and only that one has an `until`."""
        name = self.steps[0][0]
        return self._tokens(f"{name}:") if sampling.until and name else []

    def _tokens(self, text):
        return [Token(i, self.logprob) for i in self.tokenizer.encode(text)]

    async def score(self, context, text, top_k=0):
        self.scored.append((self.tokenizer.decode(context), self.tokenizer.decode(text)))
        perplexity = self.step[2] if len(self.step) > 2 else 50
        return tuple(Token(i, -math.log(perplexity)) for i in text)

    async def aclose(self):
        pass


class UnconstrainedEngine(ScriptedEngine):
    """Cannot choose, so each step's body is a whole reply."""

    async def choose(self, prompt, options, sampling):
        raise CannotChoose("no constraints here")


class Shelf:
    """A tool that answers each known query with a passage, or a list of them."""

    description = "look things up."

    def __init__(self, name="documents", **texts):
        self.name, self.texts = name, texts

    async def search(self, query, k):
        if isinstance(text := self.texts.get(query), Exception):
            raise text
        if text is FOREVER:
            await asyncio.Event().wait()
        if isinstance(text, list):
            return [Passage(f"{query}/{n}", each, f"{query}.txt") for n, each in enumerate(text)]
        return [Passage(f"{self.name}/{query}", text, f"{query}.txt")] if text else []


class KeywordJudge:
    """A cross-encoder for which just the texts with one word are relevant."""

    def __init__(self, word):
        self.word = word

    def logits(self, query, texts):
        return [8.0 if self.word in text else -11.0 for text in texts]


SHELF = Shelf(cvp="The normal CVP is 5 to 12 cmH2O.", pulse="Pulse pressure is about 40 mmHg.")
QUESTION = "Is a CVP of 9 normal?"


def scripted_agent(
    *steps, tools=(SHELF,), context=8192, kind=ScriptedEngine, judge=None, **settings
):
    settings = {"search_first": False, "monitor": "cppl", "max_steps": len(steps)} | settings
    reranker = judge and Reranker(KeywordJudge(judge))
    return Agent(
        kind(*steps, context_length=context), tools, AgentSettings(**settings), reranker=reranker
    )


def ask(*steps, question=QUESTION, history=(), **options):
    agent = scripted_agent(*steps, **options)
    return agent.ask(question, history=history), agent.engine


def stacks(result):
    """(the actions on the stack above the query, the state value) after each step."""
    stack, after = [], {}
    for event in result.trace[1:]:
        stack.append(event.action.value) if event.kind == "push" else stack.pop()
        after[event.step] = (" ".join(stack), round(event.state, 6))
    return list(after.values())
