"""A question for the agent to answer, and the count of those that could not be used."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from agent.asking import Asking
from agent.trace.untraced import Untraced
from knowledge.filters import LIVE, Filter
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.manifest import digest

MOST_EXCHANGES = 20  # in one conversation of a log that does not say where they end
_CAUSES_NAMED = 8


@dataclass(frozen=True)
class Question:
    asking: Asking
    only: Filter = LIVE
    document: str = ""  # Its file or the corpus says that it is about this.
    passages: tuple[str, ...] = ()  # These came with it, as a benchmark's do.

    @property
    def name(self) -> str:
        """Two questions with the same name get the same prompts."""
        asking = self.asking
        given = [passage.text for passage in asking.given_passages("")]
        manner = [asking.form, asking.answer_language, asking.schema, asking.max_tokens]
        return digest([asking.text, asking.exchanges, given, manner, self.only.conditions()])

    @property
    def untraced(self) -> Untraced:
        asking = self.asking
        return Untraced(tuple(asking.exchanges), asking.schema, asking.max_tokens)


@dataclass
class LeftOut:
    repeats: int = 0
    causes: Counter[str] = field(default_factory=Counter)
    _first_places: dict[str, str] = field(default_factory=dict)

    def add(self, cause: object, place: str) -> None:
        sentence = str(cause).rstrip(".")
        self.causes[sentence] += 1
        self._first_places.setdefault(sentence, place)

    def report(self) -> None:
        if self.repeats:
            say(f"left out {self.repeats:,} repeat(s) of an earlier question")
        commonest = self.causes.most_common(_CAUSES_NAMED)
        for cause, count in commonest:
            first = self._first_places[cause]
            warn(f"left out {count:,} question(s): {cause} (the first: {first})")
        others = self.causes.total() - sum(count for _, count in commonest)
        if others:
            warn(f"left out {others:,} more question(s), for other causes")


def warn_of_long_chat(file: Path, remedy: str) -> None:
    warn(
        f"{file} does not say where a conversation ends, so a new one is begun after "
        f"{MOST_EXCHANGES} exchanges. {remedy}"
    )
