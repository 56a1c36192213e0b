"""The stack as a conversation in tokens, which only ever grows or shrinks at its end."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from agent.actions import CONCLUDE, Choice
from agent.prompt.citations import unmarked
from agent.prompt.forms import Example, guide
from agent.prompt.templating import Templates
from agent.result import Action, Citation, Form
from agent.stack import Entry, Stack
from configs.schema import AgentSettings
from inference.tokenizer import ChatTokenizer, Message
from knowledge.tool import Tool
from tcrag_core.errors import TcragError

Exchange = tuple[str, str]  # an earlier question and its answer

_SHORT_QUESTION_TOKENS = 200
MAX_PASSAGE_TOKENS = 768
_LONGEST_TOKEN = 20  # characters, as the mean of any real text
_TRIED_SHOWN, _TRIED_TOKENS = 3, 24
_SLACK = 128  # for the suffix of discarded searches, or of a retry


def one_line(tokenizer: ChatTokenizer, text: str, limit: int) -> tuple[str, int]:
    """At most `limit` tokens, and their count. No "Conclusion:" in it can start a line."""
    line = " ".join(text[: _LONGEST_TOKEN * limit].split())
    ids = tokenizer.encode(line)
    cut = tokenizer.decode(ids[:limit]).rstrip("\ufffd") if len(ids) > limit else line
    return cut, min(len(ids), limit)


def described(tools: Sequence[Tool]) -> dict[str, str]:
    """All that the model is told of its tools."""
    return {tool.name: tool.description for tool in tools}


class Prompt:
    """Each action is an assistant's turn. Observations come back in the user's."""

    def __init__(
        self,
        tokenizer: ChatTokenizer,
        context_length: int,
        tools: Mapping[str, str],
        settings: AgentSettings,
        question: str,
        history: Sequence[Exchange] = (),
        form: Form = "sentence",
    ) -> None:
        self._tokenizer = tokenizer
        self._text = Templates(Path(__file__).parent / "templates", question)
        shown = guide(form, self._text.language)
        self._to_user, self._to_assistant = self._tokenizer.turn_marks()
        self._limit = context_length - settings.max_action_tokens - _SLACK
        self._rendered: dict[Entry, list[int]] = {}
        cites = bool(tools) and form == "sentence"
        system = self._text(
            "system", tools=tools, settings=settings, instruction=shown.instruction, cites=cites
        )
        messages = [("system", system)]
        for example in shown.examples if tools or form != "sentence" else ():
            messages += self._worked(example, next(iter(tools), None))
        # The question and the history may take half of what is free; the stack has the rest.
        budget = (self._limit - len(self._tokenizer.chat(messages))) // 2
        if budget < 32:
            raise TcragError(
                f"The model's context of {context_length} tokens is too small for the "
                "agent. Raise serve.max_model_len, or lower agent.max_action_tokens."
            )
        self.question, length = self._fit_question(question, budget)
        self.short_question = self.question if length <= _SHORT_QUESTION_TOKENS else ""
        messages += self._recent(history, budget - length)
        messages.append(("user", self._text("question", question=self.question)))
        self._head = self._tokenizer.chat(messages, open_end=True)

    def tokens(self, stack: Stack, tried: Sequence[Entry] = (), retry: bool = False) -> list[int]:
        """The prompt for the next action. What `tried` and `retry` add, the next prompt drops."""
        suffix = []
        if tried:
            searches = [
                one_line(self._tokenizer, entry.text, _TRIED_TOKENS)[0]
                for entry in tried[-_TRIED_SHOWN:]
            ]
            suffix.append(self._text("tried", searches=searches))
        if retry:
            suffix.append(self._text("retry"))
        disposable = self._tokenizer.encode("".join(f"\n{line}" for line in suffix))
        return self._stable(stack) + disposable[: _SLACK - 32] + self._to_assistant

    def label(self, choice: Choice) -> list[int]:
        return self._tokenizer.encode(choice.label)

    def room(self, stack: Stack) -> int:
        """The tokens that the stack may still grow by, and leave enough for a Conclusion."""
        return self._limit - len(self._head) - sum(len(self._entry(e)) for e in stack.entries[1:])

    def overhead(self) -> int:
        """The most that an entry takes beside its body and passages."""
        return (
            len(self._entry(Entry(Action.OBSERVATION, "", tool="tool")) + self.label(CONCLUDE)) + 32
        )

    def fit(self, observation: Entry, room: int) -> Entry:
        """Cut an observation's passages to `room` tokens, before it is pushed."""
        room -= len(self._entry(replace(observation, passages=())))
        kept: list[Citation] = []
        for passage in observation.passages:
            if (limit := min(room - 8, MAX_PASSAGE_TOKENS)) < 16:  # 8 for "[n] " and a line break
                break
            text, length = one_line(self._tokenizer, passage.text, limit)
            kept.append(replace(passage, text=text))
            room -= length + 8
        return replace(observation, passages=tuple(kept))

    def _worked(self, example: Example, tool: str | None) -> list[Message]:
        turns = [self._text("question", question=example.question)]
        if tool:
            passages = tuple(
                Citation(n, "", text, "") for n, text in enumerate(example.passages, 1)
            )
            found = Entry(Action.OBSERVATION, example.search, tool=tool, passages=passages)
            turns.append(f"{Choice(found.action, tool).label} {found.text}")
            turns.append(self._text("observation", entry=found, question=example.question))
        turns.append(f"{CONCLUDE.label} {example.answer}")
        return list(zip(cycle(("user", "assistant")), turns))

    def _stable(self, stack: Stack) -> list[int]:
        return self._head + [token for entry in stack.entries[1:] for token in self._entry(entry)]

    def _fit_question(self, question: str, budget: int) -> tuple[str, int]:
        """A case history that is too long loses its middle: the question is at one of its ends."""
        most = _LONGEST_TOKEN * budget  # so that tokenizing the rest holds up no other question
        whole = len(question) <= most
        ids = self._tokenizer.encode(
            question if whole else question[: most // 2] + question[-most // 2 :]
        )
        if whole and len(ids) <= budget:
            return question, len(ids)
        half = min(budget, len(ids)) // 2 - 8
        ends = (self._tokenizer.decode(part).strip("\ufffd") for part in (ids[:half], ids[-half:]))
        return "\n[…]\n".join(ends), budget

    def _recent(self, history: Sequence[Exchange], budget: int) -> list[Message]:
        """The latest exchanges that fit. Their citation marks point to passages that are gone."""
        messages: list[Message] = []
        for question, answer in reversed(history):
            if len(question) + len(answer) > _LONGEST_TOKEN * budget:
                break
            turns = (
                self._text("question", question=question),
                f"{CONCLUDE.label} {unmarked(answer)}",
            )
            marks = len(self._to_user) + len(self._to_assistant)
            if (budget := budget - marks - sum(len(self._tokenizer.encode(t)) for t in turns)) < 0:
                break
            messages[:0] = zip(("user", "assistant"), turns, strict=True)
        return messages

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
