"""A served model's marks in the whole exam, and what one check by that model would cost."""

import argparse
import asyncio
import time

from agent import Citation
from agent.checking.checker import check
from agent.checking.judges.exam import sit
from agent.checking.judges.judge import ClaimJudge, Cost
from agent.checking.judges.served import ServedJudge
from inference.engine import Engine
from inference.opening import open_engine

# Model-written: three passages of about a chunk's length, and an answer of three claims.
_QUESTION = "How is orvastane given to an adult, and what has to be watched?"
_PASSAGES = [
    "Orvastane is taken by mouth with food. Adults start at 20 mg once daily. After four weeks the "
    "dose may be raised to 40 mg once daily. Children under 12 years take 5 mg once daily. The "
    "tablets are swallowed whole, and a missed dose is not made up. It is kept below 25 degrees.",
    "Liver enzymes are measured before treatment and again after three months. Treatment stops if "
    "they rise above three times the upper limit of normal. Muscle pain is reported by one patient "
    "in twenty, and calls for a creatine kinase test. Headache and nausea pass within a week.",
    "Orvastane is contraindicated in pregnancy and while breastfeeding. With clarithromycin the "
    "dose is limited to 10 mg a day. Grapefruit juice raises its level in the blood. No change of "
    "dose is needed in kidney disease. There is no antidote, and overdose is treated by symptom.",
]
_ANSWER = (
    "Adults start at 20 mg by mouth once a day [1]. Check liver enzymes first and after three "
    "months [2]. It must not be used in pregnancy [3]."
)


async def measure(engine: Engine) -> None:
    started = time.monotonic()
    marks = await sit(engine, to_the_end=True)
    outcome = "passed" if marks.passed else "failed"
    print(f"The model {outcome} in {time.monotonic() - started:.0f} s: {marks}.")

    async def judge() -> ClaimJudge:
        return ServedJudge(engine)

    cost = Cost()
    passages = [Citation(number, "", text, "") for number, text in enumerate(_PASSAGES, 1)]
    started = time.monotonic()
    await check(_QUESTION, _ANSWER, passages, judge, cost=cost)
    seconds = time.monotonic() - started
    print(f"One check: {cost.requests} requests, {cost.tokens} uncached tokens, {seconds:.1f} s.")
    await engine.aclose()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="of the served model")
    asyncio.run(measure(open_engine(url=parser.parse_args().url)))


if __name__ == "__main__":
    main()
