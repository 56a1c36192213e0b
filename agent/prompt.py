"""The stack as a conversation in tokens, which only ever grows or shrinks at its end."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import yaml
from jinja2 import Environment, StrictUndefined, Template

from agent.actions import Choice
from agent.result import Action, Citation
from agent.stack import Entry, Stack
from inference.tokenizer import ChatTokenizer
from knowledge.tool import Tool
from tcrag_core.language import is_chinese

_REPEATED_QUESTION_TOKENS = 100
_MAX_PASSAGE_TOKENS = 768
_TRIED_SHOWN = 4


@cache
def _templates(language: str) -> dict[str, Template]:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True)
    path = Path(__file__).parent / "templates" / f"{language}.yaml"
    sources = yaml.safe_load(path.read_text(encoding="utf-8"))
    return {name: environment.from_string(source) for name, source in sources.items()}


class Prompt:
    """Each action is an assistant's turn. Observations come back in the user's."""

    def __init__(self, tokenizer: ChatTokenizer, question: str, tools: Sequence[Tool]) -> None:
        self._tokenizer = tokenizer
        self._templates = _templates("zh" if is_chinese(question) else "en")
        self._to_user, self._to_assistant = tokenizer.turn_marks()
        short = len(tokenizer.encode(question)) <= _REPEATED_QUESTION_TOKENS
        self.short_question = question if short else ""
        self._rendered: dict[Entry, list[int]] = {}
        messages = [("system", self._text("system", tools=tools))]
        if tools:
            example = (
                "example_question",
                "example_search",
                "example_observation",
                "example_answer",
            )
            turns = (self._text(name, tool=tools[0].name) for name in example)
            messages += zip(("user", "assistant") * 2, turns, strict=True)
        messages.append(("user", self._text("question", question=question)))
        self._head = tokenizer.chat(messages, open_end=True)

    def tokens(self, stack: Stack, tried: Sequence[Entry]) -> list[int]:
        """The prompt for the next action. `tried` is a suffix that the next prompt drops again."""
        tokens = self._head + [token for e in stack.entries[1:] for token in self._entry(e)]
        if tried:
            searches = [" ".join(entry.text.split())[:100] for entry in tried[-_TRIED_SHOWN:]]
            tokens += self._tokenizer.encode("\n" + self._text("tried", searches=searches))
        return tokens + self._to_assistant

    def label(self, choice: Choice) -> list[int]:
        return self._tokenizer.encode(choice.label)

    def fit(self, observation: Entry, room: int) -> Entry:
        """Cut an observation's passages to `room` tokens, before it is pushed."""
        room -= len(self._entry(replace(observation, passages=())))
        kept: list[Citation] = []
        for passage in observation.passages:
            limit = min(room - 8, _MAX_PASSAGE_TOKENS)  # 8 for the number and the line break
            if limit < 16:
                break
            # On one line, no "Conclusion:" inside a passage can pass for an action.
            ids = self._tokenizer.encode(" ".join(passage.text[: 20 * limit].split()))[:limit]
            kept.append(replace(passage, text=self._tokenizer.decode(ids).rstrip("\ufffd")))
            room -= len(ids) + 8
        return replace(observation, passages=tuple(kept))

    def _entry(self, entry: Entry) -> list[int]:
        if entry not in self._rendered:
            name = "doubted" if entry.doubted else "go_on"
            name = "observation" if entry.action is Action.OBSERVATION else name
            reply = self._text(name, entry=entry, question=self.short_question)
            self._rendered[entry] = [
                *self._to_assistant,
                *self.label(Choice(entry.action, entry.tool)),
                *entry.body,
                *self._to_user,
                *self._tokenizer.encode(reply),
            ]
        return self._rendered[entry]

    def _text(self, name: str, **values: object) -> str:
        return self._templates[name].render(values).strip()
