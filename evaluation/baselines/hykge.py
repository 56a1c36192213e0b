"""HyKGE (Jiang et al. 2024): guess an answer, search the graph for what it names, rerank, answer.

The graph tool links the entities and finds the chains between them. Each is reranked against the
fragments of the question and the guess, for which we take sentences. With no graph in the
knowledge base, the other tools stand in.
"""

from dataclasses import replace

from agent.monitors.grounded import sentences
from evaluation.baselines.attempt import Attempt

_FRAGMENTS = 6
_CANDIDATES_A_PLACE = 3


async def solve(attempt: Attempt) -> str:
    request = attempt.prompt(
        [("user", attempt.text("hykge_hypothesis", question=attempt.question))]
    )
    guess = (await attempt.write(request, "Hypothesis:", replace(attempt.line(), stop=()))).text
    graphs = [tool for tool in attempt.tools if tool.name == "graph"]
    count = _CANDIDATES_A_PLACE * attempt.settings.passages
    chains = await attempt.search(f"{attempt.question} {guess}", graphs, count)
    fragments = [attempt.question, *sentences(guess)][:_FRAGMENTS]
    return await attempt.answer(await attempt.best_for(fragments, chains))
