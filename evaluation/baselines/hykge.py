"""HyKGE (Jiang et al. 2024): guess an answer, search the graph for what it names, rerank, answer.

The graph tool links the entities and finds the chains between them. Each is reranked against the
fragments of the question and the guess, for which we take sentences. With no graph in the
knowledge base, the other tools stand in.
"""

from collections.abc import Sequence
from dataclasses import replace

from agent.monitors.grounded import sentences
from evaluation.baselines.toolkit import Attempt, Baseline, PromptText
from inference.engine import Engine
from knowledge.tool import Tool

_FRAGMENTS = 6
_CANDIDATES_PER_PASSAGE = 3
_HYPOTHESIS = PromptText(
    en="""
{{ question }}
Write a short passage that answers this. Name the diseases, drugs and tests that it may involve.
""",
    zh="""
{{ question }}
写一小段话回答，并列出可能涉及的疾病、药物和检查。
""",
)


async def solve(attempt: Attempt) -> str:
    request = attempt.render(_HYPOTHESIS, question=attempt.question)
    sampling = replace(attempt.line_sampling(), stop=())
    guess = await attempt.write(attempt.prompt([("user", request)]), "Hypothesis:", sampling)
    chains = await attempt.search(
        f"{attempt.question} {guess.text}",
        tools=_graphs(attempt.tools),
        count=_CANDIDATES_PER_PASSAGE * attempt.settings.passages,
    )
    fragments = [attempt.question, *sentences(guess.text)][:_FRAGMENTS]
    passages = await attempt.best_for(fragments, chains)
    return await attempt.answer(passages)


def _graphs(tools: Sequence[Tool]) -> list[Tool]:
    return [tool for tool in tools if tool.name == "graph"]


def _remark(engine: Engine, tools: Sequence[Tool]) -> str:
    return "" if _graphs(tools) else "no graph"


BASELINE = Baseline(solve, remark=_remark)
