"""The agent's requests to its model, in a file: what a draft is distilled and measured on."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from inference.engine import Sampling, Token, Tokenizer
from tcrag_core.storage.atomic import new_file

_SEARCH = "Search"  # the word that opens the label of a search
_LABEL_TOKENS = 8


@dataclass(frozen=True)
class Request:
    question: str  # a digest, which the requests of one question share
    prompt: list[int]
    max_tokens: int
    stop: list[str]
    # The action that the prompt asks for, or several if the reply opens with the one it chooses.
    actions: list[str] = field(default_factory=list)
    language: str = ""  # of the question: en or zh
    document: str = ""  # Questions with the same digest here are held out together.
    is_greedy: bool = False  # It is sent at temperature 0, whatever the agent's is.
    is_alongside: bool = False  # It is sent with the request before it, and does not wait for that.
    json_schema: dict[str, Any] | None = None  # The reply is held to this.

    def sampling(self, temperature: float, seed: int | None = None, top_k: int = 0) -> Sampling:
        return Sampling(
            max_tokens=self.max_tokens,
            temperature=0 if self.is_greedy else temperature,
            seed=seed,
            stop=tuple(self.stop),
            top_k=top_k,
            json_schema=self.json_schema,
        )

    def until(self, tokenizer: Tokenizer) -> Callable[[Sequence[Token]], bool] | None:
        """A model that chooses its action may write a search, which the agent ends at its line."""
        if len(self.actions) < 2:
            return None

        def has_ended_a_search(tokens: Sequence[Token]) -> bool:
            opening = tokenizer.decode([token.id for token in tokens[:_LABEL_TOKENS]])
            if not opening.lstrip().startswith(_SEARCH):
                return False
            return "\n" in tokenizer.decode([token.id for token in tokens]).lstrip()

        return has_ended_a_search


def write_requests(path: Path, requests: Iterable[Request]) -> None:
    with new_file(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(vars(request)) + "\n" for request in requests)


def read_requests(path: Path) -> list[Request]:
    # Equal ids share one int object. Otherwise each of 100M tokens would take 28 bytes more.
    shared_int = cache(int)
    with path.open(encoding="utf-8") as lines:
        return [Request(**json.loads(line, parse_int=shared_int)) for line in lines]


def by_question(requests: Iterable[Request]) -> list[list[Request]]:
    """Each question's requests in their order, the questions in the order of their digests."""
    groups: dict[str, list[Request]] = {}
    for request in requests:
        groups.setdefault(request.question, []).append(request)
    return [groups[question] for question in sorted(groups)]
