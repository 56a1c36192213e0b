"""Chain-of-Knowledge (Li et al. 2023): reason first, then correct each claim from the sources.

As there, an answer on which most sampled chains agree stands without retrieval. We sample three
chains, and every tool is searched for the claim itself, in place of their choice of domain and
their fine-tuned query writer. (TC-RAG's text calls this method Chain-of-Note, but cites Li.)
"""

from collections import Counter
from dataclasses import replace

from evaluation.baselines.toolkit import Attempt, Baseline, PromptText, first_sentence
from evaluation.scoring.metrics import answer_tokens
from inference.engine import Generation

_CHAINS = 3
_TEMPERATURE = 0.7
_CORRECT = PromptText(
    en="""
{% for text in passages %}
[{{ loop.index }}] {{ text }}
{% endfor %}
Claim: {{ claim }}
Write the claim again in one sentence, corrected by the passages.
""",
    zh="""
{% for text in passages %}
[{{ loop.index }}] {{ text }}
{% endfor %}
说法：{{ claim }}
根据资料改正这个说法，写成一句话。
""",
)


async def solve(attempt: Attempt) -> str:
    sampling = replace(attempt.line_sampling(), temperature=_TEMPERATURE)
    chains = []
    for _ in range(_CHAINS):
        chains.append(await attempt.think(passages=[], so_far="", sampling=sampling))
    answers = [await attempt.answer(reasoning=chain.text) for chain in chains]
    agreed = _majority(answers)
    if agreed is not None:
        return agreed
    reasoning = await _corrected_reasoning(attempt, chains[0])
    return await attempt.answer(reasoning=reasoning)


def _majority(answers: list[str]) -> str | None:
    """The answer that more than half of the chains give, if there is one."""
    votes = [tuple(answer_tokens(answer)) for answer in answers]
    [(commonest, count)] = Counter(votes).most_common(1)
    if commonest and count > len(answers) / 2:
        return answers[votes.index(commonest)]
    return None


async def _corrected_reasoning(attempt: Attempt, chain: Generation) -> str:
    """Correct one claim a round. Each later claim is written from the corrected ones."""
    reasoning = ""
    for step in attempt.rounds:
        if step > 0:
            chain = await attempt.think(passages=[], so_far=reasoning)
        claim = first_sentence(attempt.tokenizer, chain)
        if not claim.text.strip():
            break
        passages = await attempt.search(claim.text)
        texts = [passage.text for passage in passages]
        request = attempt.render(_CORRECT, passages=texts, claim=claim.text.strip())
        prompt = attempt.prompt([("user", request)])
        corrected = await attempt.write(prompt, "Corrected:", attempt.line_sampling())
        reasoning += f" {corrected.text.strip()}"
        if not claim.truncated:
            break
    return reasoning


BASELINE = Baseline(solve, needs_continuing=True)
