"""Fixed-sentence RAG (IRCoT, Trivedi et al. 2023): search for each sentence of the reasoning.

As there, the passages add up. The answer follows the reasoning, not a separate reader's prompt.
"""

from evaluation.baselines.toolkit import Attempt, Baseline, first_sentence


async def solve(attempt: Attempt) -> str:
    found = await attempt.search(attempt.question)
    passages = {passage.id: passage for passage in found}
    reasoning = ""
    for _ in attempt.rounds:
        reply = await attempt.think(list(passages.values()), reasoning)
        sentence = first_sentence(attempt.tokenizer, reply)
        if not sentence.text.strip():
            break
        reasoning += sentence.text
        for passage in await attempt.search(sentence.text):
            passages[passage.id] = passage
        if not sentence.truncated:
            break
    return await attempt.answer(list(passages.values()), reasoning)


BASELINE = Baseline(solve, needs_continuing=True)
