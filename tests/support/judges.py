"""Judges that need no model, for the logic around them."""

import json
import math
import re

from agent.checking.judges.exam import exam_parts
from inference.engine import Token, finish
from knowledge.models.entailment import Chances
from knowledge.words import terms
from tcrag import Agent, AgentSettings, Verifier
from tests.support.scripted import ScriptedEngine, Shelf


class Credulous:
    """An entailment model that accepts every claim. What it lets through, only rules can stop."""

    name = "credulous"

    def chances(self, pairs):
        return [Chances(0.999, 0.001) for _ in pairs]


class Overlap:
    """An entailment model that accepts a claim if the premise has most of its words."""

    name = "overlap"

    def chances(self, pairs):
        shares = [len(terms(p) & terms(h)) / max(len(terms(h)), 1) for p, h in pairs]
        return [Chances(0.999, 0.001) if share > 0.6 else Chances(0.001, 0.2) for share in shares]


class JudgingEngine(ScriptedEngine):
    """It knows the exam's key, and rules on other claims by `verdicts`. The rest is scripted."""

    def __init__(self, *steps, verdicts=(), pertinent="A", knows_the_key=True, **options):
        super().__init__(*steps, **options)
        self.fingerprint = f"judge {id(self)}"
        self.verdicts, self.pertinent, self.judged = dict(verdicts), pertinent, []
        KEPT_ALIVE.append(self)  # No later engine may get its id, and so its marks.
        for right, wrong in (pair for part in exam_parts() for pair in part):
            self.verdicts[right.claims[0].text] = "A 1"
            self.verdicts[wrong.claims[0].text] = "B 1" if knows_the_key else "A 1"

    async def generate(self, prompt, sampling):
        text = self.tokenizer.decode(prompt)
        if not re.search("You check a medical answer|你负责对照资料|Reference answer", text):
            return await super().generate(prompt, sampling)
        assert len(prompt) + sampling.max_tokens <= self.context_length
        self.judged.append(text)
        claim = re.search(r'(?:reply to the question: |这一部分：)(".*")', text)
        reply = self.verdicts.get(json.loads(claim[1]), "C") if claim else self.pertinent
        reply = reply(text) if callable(reply) else reply
        likely = math.log(0.9)
        tokens = [Token(i, likely, ((i, likely),)) for i in self.tokenizer.encode(reply)]
        return finish(self.tokenizer, tokens, sampling, 0)


KEPT_ALIVE = []


def verify(question, answer, *passages, entailment=None, form="sentence"):
    verifier = Verifier(entailment=entailment or Credulous())
    return verifier.verify(question, answer, passages, form=form)


def checked_agent(*steps, tools, entailment=None, **settings):
    """A strong model's agent, whose conclusions the entailment model judges."""
    settings = AgentSettings(**{"profile": "strong", "max_steps": len(steps)} | settings)
    verifier = Verifier(entailment=entailment or Overlap())
    return Agent(ScriptedEngine(*steps), tools, settings, verifier=verifier)


class Everything(Shelf):
    """A search that finds the same passages whatever it is asked."""

    def __init__(self, *passages):
        super().__init__(all=list(passages))
        self.searches = []

    async def search(self, query, k):
        self.searches.append(query)
        return await super().search("all", k)
