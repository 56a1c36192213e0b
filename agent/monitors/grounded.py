"""The `grounded` monitor: the model's confidence, and how relevant and telling the evidence is."""

import math
import re
from collections.abc import Mapping, Sequence

from agent.gate import NO_EVIDENCE, Judge
from agent.prompt.citations import cite, unmarked
from agent.prompt.forms import echoes, picks, strays
from agent.result import Citation, Form
from inference.engine import Generation
from knowledge.words import terms

# A logistic regression for "this answer is right", fitted by `python -m benchmarks.monitors`.
WEIGHTS = {"bias": -0.224, "relevance": 0.101, "support": 0.062, "mean_logprob": 2.498}
_SENTENCE = re.compile(r"(?<=[。！？])|(?<=[.!?])\s+")


async def grounding(
    body: Generation, passages: Sequence[Citation], judge: Judge, form: Form = "sentence"
) -> dict[str, float]:
    """The figures that `risk` weighs, for a body and the passages on the stack."""
    if strays(form, body.text):  # however good the evidence, that is no answer
        passages = ()
    texts = [passage.text for passage in cite(body.text, passages)[1]]
    # An answer repeats much of its question. What needs support is the rest, its claim.
    claim = terms(unmarked(body.text)) - terms(judge.question)
    if picks(form, judge.question, body.text):  # `yes` and `B` stand in no passage
        claim = terms(judge.question)
    supported = claim & terms(" ".join(texts))
    every = (sentence for text in texts for sentence in sentences(text))
    witness = max(every, key=lambda sentence: len(claim & terms(sentence)), default="")
    if supported:  # a good passage beside it does not vouch for a claim from a bad one
        texts = [text for text in texts if witness in text]
    elif echoes(form, judge.question, body.text):  # no passage vouches for that
        texts = []
    logits = await judge.relevance([*texts, witness] if texts else [])
    share = len(supported) / len(claim) if claim else 0.0
    return {
        # Once evidence is on the topic, being more so says nothing about the answer.
        "relevance": min(max(logits[:-1], default=NO_EVIDENCE), 0),
        # The claim should stand in the evidence, and in a sentence that answers the question.
        "support": share * max(logits[-1] - NO_EVIDENCE, 0) if supported else 0.0,
        "mean_logprob": math.fsum(token.logprob for token in body.tokens) / len(body.tokens),
    }


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE.split(text) if sentence]


def risk(figures: Mapping[str, float], weights: Mapping[str, float] = WEIGHTS) -> float:
    """The fitted chance that the answer is wrong."""
    logit = math.fsum(weight * figures.get(name, 1.0) for name, weight in weights.items())
    return 1 / (1 + math.exp(min(logit, 700)))
