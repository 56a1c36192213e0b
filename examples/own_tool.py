"""Give the agent a tool of your own.

python examples/own_tool.py http://127.0.0.1:8000    # the URL that `make serve` printed
"""

import sys

from tcrag import Agent, Passage, open_engine

STOCK = {"amoxicillin": "500 mg capsules, shelf B2", "insulin": "100 units/mL pens, fridge 1"}


class Pharmacy:
    name = "pharmacy"
    description = "name a drug, to see where the ward keeps it."

    async def search(self, query: str, k: int) -> list[Passage]:
        named = [drug for drug in STOCK if drug in query.lower()][:k]
        return [Passage(drug, f"{drug}: {STOCK[drug]}", "ward stock list") for drug in named]


if __name__ == "__main__":
    result = Agent(open_engine(url=sys.argv[1]), [Pharmacy()]).ask("Where is the insulin kept?")
    print(result.status, result.answer, [citation.source for citation in result.citations])
