"""The `grounded` monitor: the model's confidence, and how relevant and telling the evidence is.

It is a logistic regression over three figures:

- `relevance` is the reranker's logit for the cited passage that the answer draws on. With no
  reranker, shared terms stand in for it.
- `support` is the share of the answer's new terms that stand in the cited passages, times the
  relevance of the sentence that holds most of them. For yes, no, an option or a choice between
  things that the question names, the question's own terms are used.
- `mean_logprob` is the model's mean log-probability of the answer's tokens.

With no evidence on the stack an answer does not converge, and a sentence with no new term rarely
does. Nor does an answer that should name an option and names none.
"""

import math
import re
from collections.abc import Mapping, Sequence

from agent.monitors.monitor import Measure, Moment, logprobs_of
from agent.monitors.paper import LARGEST_EXPONENT
from agent.monitors.relevance import NO_EVIDENCE, Judge
from agent.prompt.citations import cite, unmarked
from agent.prompt.forms import echoes, picks, strays
from agent.result import Citation, Form
from inference.engine import Generation
from knowledge.words import terms

# `python -m benchmarks.monitors` fits this logistic regression for "the answer is right", and σ.
WEIGHTS = {"bias": -0.224, "relevance": 0.101, "support": 0.062, "mean_logprob": 2.498}
_SIGMA = 0.64
_SENTENCE = re.compile(r"(?<=[。！？])|(?<=[.!?])\s+")


async def grounding(
    body: Generation, passages: Sequence[Citation], judge: Judge, form: Form = "sentence"
) -> dict[str, float]:
    """The figures that `risk` weighs, for a body and the passages on the stack."""
    # 1. The evidence is what the answer cites. An answer in the wrong form has none.
    if strays(form, body.text):
        passages = ()
    _, cited = cite(body.text, passages)
    texts = [passage.text for passage in cited]

    # 2. An answer repeats much of its question. What needs support is the rest, its claim.
    claim = terms(unmarked(body.text)) - terms(judge.question)
    if picks(form, judge.question, body.text):  # "Yes" and "B" stand in no passage.
        claim = terms(judge.question)
    supported = claim & terms(" ".join(texts))

    # 3. The witness is the sentence that holds most of the claim.
    every_sentence = [sentence for text in texts for sentence in sentences(text)]
    witness = max(every_sentence, key=lambda sentence: len(claim & terms(sentence)), default="")
    if supported:  # A good passage does not vouch for a claim that comes from a bad one.
        texts = [text for text in texts if witness in text]
    elif echoes(form, judge.question, body.text):  # No passage vouches for an echo.
        texts = []

    # 4. Judge the evidence and the witness against the question.
    relevance = NO_EVIDENCE
    support = 0.0
    if texts:
        *of_texts, of_witness = await judge.relevance([*texts, witness])
        # Once evidence is on the topic, being more so says nothing about the answer.
        relevance = min(max(of_texts), 0)
        if supported:
            support = len(supported) / len(claim) * max(of_witness - NO_EVIDENCE, 0)
    mean_logprob = math.fsum(logprobs_of(body)) / len(body.tokens)
    return {"relevance": relevance, "support": support, "mean_logprob": mean_logprob}


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE.split(text) if sentence]


def risk(figures: Mapping[str, float], weights: Mapping[str, float] = WEIGHTS) -> float:
    """The fitted chance that the answer is wrong. The bias has no figure, and is weighed by 1."""
    logit = math.fsum(weight * figures.get(name, 1.0) for name, weight in weights.items())
    return 1 / (1 + math.exp(min(logit, LARGEST_EXPONENT)))


async def _grounded(moment: Moment) -> float:
    figures = await grounding(moment.body, moment.stack.passages, moment.judge, moment.form)
    moment.figures.update(figures)
    return risk(moment.figures)


MONITORS = (Measure("grounded", sigma=_SIGMA, measure=_grounded, needs_logprobs=True),)
