"""Algorithm 1 of the paper, for one question. Comments give its line numbers."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from agent.actions import CONCLUDE, SEARCH_TOKENS, Choice, legal_choices, searches
from agent.gate import Judge
from agent.monitors import Moment, Monitor
from agent.monitors.threshold import Threshold
from agent.policy import Policy
from agent.prompt.citations import unmarked
from agent.prompt.forms import echoes
from agent.prompt.prompt import Exchange, Prompt, described
from agent.result import Action, Event, Form, Limit, Result
from agent.searching import Searcher
from agent.stack import Entry, Stack
from agent.trace.journal import Journal
from configs.schema import AgentSettings
from inference.engine import Engine, Generation, Token
from knowledge.models.reranking import Reranker
from knowledge.tool import Tool
from knowledge.words import STOP_WORDS, words
from tcrag_core.errors import TcragError

_OPENINGS = 8  # first tokens to choose from when an answer is written again
_JUDGED_CHARACTERS = 1000  # of the question's end; a reranker reads little more than 500 tokens


@dataclass
class Run:
    engine: Engine
    tools: Sequence[Tool]
    settings: AgentSettings
    monitor: Monitor
    sigma: float
    reranker: Reranker | None
    question: str
    history: Sequence[Exchange]
    on_event: Callable[[Event], None] | None
    form: Form = "sentence"
    threshold: Threshold | None = None

    def __post_init__(self) -> None:
        settings, model = self.settings, (self.engine.tokenizer, self.engine.context_length)
        self._prompt = prompt = Prompt(
            *model, described(self.tools), settings, self.question, self.history, self.form
        )
        self._stack = Stack(prompt.question, self.sigma)  # 3-4
        self._journal = journal = Journal(self._stack, self.on_event)
        self._judge = Judge(self.reranker, self.question[-_JUDGED_CHARACTERS:])
        self._rewrites = self.form == "phrase" and settings.uses_gate and settings.backtrack
        top_k = max(self.monitor.top_k, _OPENINGS * self._rewrites)
        self._policy = Policy(self.engine, prompt, settings, top_k, journal.spent)
        self._beyond_calibration = False
        self._searcher = Searcher(self.tools, settings, self._judge, prompt, journal)

    async def answer(self) -> Result:
        cut = self._prompt.question != self.question
        self._journal.open("its middle was cut to fit the context" if cut else "")
        limit = error = None
        try:
            async with asyncio.timeout(self.settings.max_seconds):
                while not self._stack.converged and not (limit := self._limit()):  # 6
                    self._journal.step += 1  # 33
                    if not self._must_conclude() and (lead := self._searcher.lead()):
                        body = self.engine.tokenizer.encode(f" {lead.search}")
                        await self._searcher.follow(lead, tuple(body))
                    elif action := await self._next_action():  # 7
                        await self._apply(*action)
        except TimeoutError:
            limit = "seconds"
        except TcragError as failure:
            error = str(failure)
        return self._journal.result(self.question, self.monitor.name, limit, error)

    def _limit(self) -> Limit | None:
        if self._journal.step >= self.settings.max_steps:
            return "steps"
        if self._policy.tokens_left <= 0:
            return "tokens"
        if self._prompt.room(self._stack) < 0:
            return "context"
        if self._beyond_calibration:
            return "no_progress"
        if self._stack.top.doubted and not self.settings.paper:
            doubted = [unmarked(entry.text) for entry in self._stack.entries if entry.doubted]
            out_of_searches = self.tools and not self._searcher.tool_names
            if doubted.count(doubted[-1]) > 1 or out_of_searches or self._must_conclude(ahead=1):
                return "no_progress"
        return None

    def _must_conclude(self, ahead: int = 0) -> bool:
        """Whether a limit leaves room for just one more action."""
        longest = self.settings.max_action_tokens
        return (
            self._journal.step + ahead >= self.settings.max_steps
            or self._policy.tokens_left <= longest
            or self._prompt.room(self._stack) < longest + self._prompt.overhead()
        )

    def _may_search_first(self) -> bool:
        first = self.settings.searches_first and self._journal.step == 1 < self.settings.max_steps
        room = self._prompt.room(self._stack) - self._prompt.overhead()
        return first and min(room, self._policy.tokens_left) > SEARCH_TOKENS

    async def _next_action(self) -> tuple[Choice, Generation] | None:
        tools, given = self._searcher.tool_names, ""
        if tools and self._may_search_first():
            # A small model would search for its own guess, and then copy that as the answer.
            choices, given = searches(tools), "" if self.history else self._prompt.short_question
        elif self._must_conclude() and not self.settings.paper:
            choices = [CONCLUDE]
        else:
            choices = legal_choices(self._stack, tools, self.settings)
        return await self._policy.act(self._stack, self._searcher.discarded, choices, given)

    async def _apply(self, choice: Choice, body: Generation) -> None:
        ids = tuple(token.id for token in body.tokens)
        entry = Entry(choice.action, body.text.strip(), ids, tool=choice.tool)
        journal = self._journal
        match choice.action:
            case Action.OBSERVATION:  # 23-25
                if self.history and not journal.spent["retrievals"]:
                    # "And its dose?" is too little to judge by, and its search names the drug.
                    self._judge.question = f"{entry.text} {self._judge.question}"
                await self._searcher.search(replace(entry, text=entry.text or self._judge.question))
            case Action.BACKTRACK:  # 26-28
                for _ in range(choice.pops):
                    self._searcher.discard(journal.pop(Action.BACKTRACK, entry.text))
            case _ if not unmarked(entry.text):  # an empty body costs its step and changes nothing
                pass
            case Action.CONCLUSION if opening := self._other_opening(body):
                journal.push(entry)
                journal.pop(Action.BACKTRACK, "it only repeats the question", by="gate")
                journal.step += 1
                tried = self._searcher.discarded
                await self._apply(
                    CONCLUDE, await self._policy.conclude_otherwise(self._stack, tried, opening)
                )
            case Action.CONCLUSION | Action.THOUGHT:  # 8-20
                journal.push(await self._valued(entry, body))
            case Action.PLAN:  # 21-22
                journal.push(entry)
            case Action.SUMMARY:  # 29-31
                state = self._stack.state
                journal.push(replace(entry, passages=journal.pop(Action.SUMMARY).passages), state)

    def _other_opening(self, body: Generation) -> Token | None:
        """For an answer that repeats the question, the likeliest first token that does not."""
        if not self._rewrites or self._must_conclude():
            return None
        if not echoes(self.form, self.question, body.text):
            return None
        for id_, logprob in body.tokens[0].top:
            start = self.engine.tokenizer.decode([id_]).strip().casefold()
            if start.isalnum() and start not in STOP_WORDS and not self._opens_a_word(start):
                return Token(id_, logprob)
        return None

    def _opens_a_word(self, start: str) -> bool:
        return any(word.key.startswith(start) for word in words(self.question))

    async def _valued(self, entry: Entry, body: Generation) -> Entry:
        moment = Moment(self.engine, self._stack, body, self._judge, self.form)
        value = await self.monitor.value(moment)
        if threshold := self.threshold:
            concludes = entry.action is Action.CONCLUSION
            self._beyond_calibration = concludes and value < threshold.observed_sigma
            value = threshold.value(value, moment.figures)
        return replace(entry, value=value, figures=moment.figures)
