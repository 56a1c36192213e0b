"""Chain-of-Knowledge (Li et al. 2023): reason first, then correct each claim from the sources.

As there, an answer on which most sampled chains agree stands without retrieval. We sample three
chains, and every tool is searched for the claim itself, in place of their choice of domain and
their fine-tuned query writer. (TC-RAG's text calls this method Chain-of-Note, but cites Li.)
"""

from collections import Counter
from dataclasses import replace

from evaluation.baselines.attempt import Attempt
from evaluation.baselines.spans import first_sentence
from evaluation.scoring.metrics import answer_tokens

_CHAINS, _TEMPERATURE = 3, 0.7


async def solve(attempt: Attempt) -> str:
    sampling = replace(attempt.line(), temperature=_TEMPERATURE)
    chains = [await attempt.think([], "", sampling) for _ in range(_CHAINS)]
    answers = [await attempt.answer(reasoning=chain.text) for chain in chains]
    keys = [tuple(answer_tokens(answer)) for answer in answers]
    [(likeliest, votes)] = Counter(keys).most_common(1)
    if likeliest and votes > _CHAINS / 2:
        return answers[keys.index(likeliest)]
    reasoning, chain = "", chains[0]
    for step in attempt.rounds:
        if step:  # each claim follows from the corrected ones before it
            chain = await attempt.think([], reasoning)
        if not (claim := first_sentence(attempt.tokenizer, chain)).text.strip():
            break
        passages = [passage.text for passage in await attempt.search(claim.text)]
        request = attempt.text("cok_correct", passages=passages, claim=claim.text.strip())
        mended = await attempt.write(
            attempt.prompt([("user", request)]), "Corrected:", attempt.line()
        )
        reasoning += f" {mended.text.strip()}"
        if not claim.truncated:
            break
    return await attempt.answer(reasoning=reasoning)
