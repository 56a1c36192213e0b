"""SuRe (Kim et al. 2024): summarise the passages for each of two answers, and take the better.

A summary scores 1 if the model finds it valid, plus its share of the pairwise rankings in both
orders. We ask for the candidates one by one, after the examples that every method gets, and a tie
goes to the first.
"""

from evaluation.baselines.attempt import ANSWER, Attempt
from evaluation.scoring.metrics import answer_tokens


async def solve(attempt: Attempt) -> str:
    passages = await attempt.search(attempt.question)
    first = await attempt.answer(passages)
    answered = [*attempt.messages(passages), ("assistant", f"{ANSWER} {first}")]
    another = attempt.prompt(
        [*answered, ("user", attempt.text("sure_candidates", first=first))], ANSWER
    )
    second = (await attempt.write(another, ANSWER, attempt.whole_answer())).text.strip()
    if answer_tokens(second) in ([], answer_tokens(first)):
        return first
    summaries, scores = [], []
    for candidate in (first, second):
        request = f"{attempt.turn(passages)}\n{attempt.text('sure_summary', candidate=candidate)}"
        asked = [("user", request)]
        summary = (await attempt.write(attempt.prompt(asked), "Summary:", attempt.line())).text
        asked += [("assistant", summary), ("user", attempt.text("sure_valid", candidate=candidate))]
        valid, _ = await attempt.odds(attempt.prompt(asked), ("yes", "no"), "Valid")
        summaries.append(summary)
        scores.append(float(valid > 0.5))
    for one, two in ((0, 1), (1, 0)):
        ranking = attempt.text("sure_rank", first=summaries[one], second=summaries[two])
        prompt = attempt.prompt([("user", f"{attempt.turn()}\n{ranking}")])
        better, _ = await attempt.odds(prompt, ("1", "2"), "Better")
        scores[one if better > 0.5 else two] += 0.5
    return second if scores[1] > scores[0] else first
