"""Answer questions through the meter, several at a time, and keep a row for each."""

import asyncio
import json
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.round_trips.meter import Meter, Trip, longest_chain, server_totals
from evaluation.datasets.questions import Question
from evaluation.scoring.metrics import token_f1
from tcrag import Agent, AgentSettings, Result, TcragError, Tool, open_engine
from tcrag_core.output.progress import say
from tcrag_core.storage.atomic import write_json


@dataclass(frozen=True)
class Row:
    id: str
    answer: str
    status: str
    f1: float
    steps: int
    malformed: int  # So many replies had no legal label.
    generations: int
    kinds: dict[str, int]  # The requests are counted by their kind.
    requests: int
    round_trips: int
    prefilled_tokens: float
    generated_tokens: float
    seconds: float


def read_rows(path: Path) -> list[Row]:
    if not path.exists():
        return []
    return [Row(**row) for row in json.loads(path.read_bytes())]


@dataclass(frozen=True)
class Asker:
    url: str  # Nobody else may use this server meanwhile, since its counters are read.
    tools: Sequence[Tool]
    settings: AgentSettings

    def answer_all(
        self, questions: Sequence[Question], warm_up: Question, path: Path, at_once: int
    ) -> None:
        """The questions that `path` has already are passed over."""
        rows = read_rows(path)
        done = {row.id for row in rows}
        left = [question for question in questions if question.id not in done]
        if not left:
            return
        meter = Meter(self.url, salt=secrets.token_hex())
        with meter.running():
            # This loads the judge, sits the exam and caches the instructions.
            asyncio.run(self._batch(meter, [warm_up]))
            for start in range(0, len(left), at_once):
                rows += asyncio.run(self._batch(meter, left[start : start + at_once]))
                write_json(path, [asdict(row) for row in rows])
                say(f"{len(rows)} of {len(questions)} questions")

    async def _batch(self, meter: Meter, questions: Sequence[Question]) -> list[Row]:
        names = [secrets.token_hex(4) for _ in questions]
        asked = []
        for name, question in zip(names, questions, strict=True):
            agent = Agent(open_engine(url=meter.url_for(name)), self.tools, self.settings)
            asked.append(agent.ask_async(question.text, form=question.form))
        before = server_totals(self.url)
        results = await asyncio.gather(*asked)
        after = server_totals(self.url)

        # A request that was hung up on tells no counts. It gets an even share of what the server
        # has counted beyond the others, so that the sums are exact.
        trips = [trip for name in names for trip in meter.trips[name]]
        hung_up = max(sum(trip.prefilled_tokens is None for trip in trips), 1)
        prefilled = after.prefilled_tokens - before.prefilled_tokens
        generated = after.generated_tokens - before.generated_tokens
        prefilled -= sum(trip.prefilled_tokens or 0 for trip in trips)
        generated -= sum(trip.generated_tokens or 0 for trip in trips)
        rows = []
        for name, question, result in zip(names, questions, results, strict=True):
            row = _row(
                question, result, meter.trips[name], prefilled / hung_up, generated / hung_up
            )
            rows.append(row)
        return rows


def _row(
    question: Question,
    result: Result,
    trips: Sequence[Trip],
    prefilled_share: float,
    generated_share: float,
) -> Row:
    if result.error or result.limit == "seconds":
        raise TcragError(f"Question {question.id} failed: {result.error or 'it took too long'}")
    hung_up = sum(trip.prefilled_tokens is None for trip in trips)
    prefilled = sum(trip.prefilled_tokens or 0 for trip in trips)
    generated = sum(trip.generated_tokens or 0 for trip in trips)
    return Row(
        id=question.id,
        answer=result.answer,
        status=result.status,
        f1=token_f1(result.answer, question.answers),
        steps=result.usage.steps,
        malformed=result.usage.malformed,
        generations=result.usage.generations,
        kinds=dict(Counter(trip.kind for trip in trips)),
        requests=len(trips),
        round_trips=longest_chain(trips),
        prefilled_tokens=prefilled + hung_up * prefilled_share,
        generated_tokens=generated + hung_up * generated_share,
        seconds=result.usage.seconds,
    )
