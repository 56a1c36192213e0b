"""Have the base model write as many traces and replies as the share needs."""

import asyncio
from functools import cached_property, partial
from pathlib import Path

from agent import Agent
from configs import Recipe
from inference.concurrency import choose_concurrency
from inference.hosting import Host
from inference.tokenizer import ChatTokenizer
from tcrag.workflows.rehearsal import index_texts, loaded_tools, patient_settings, question_about
from tcrag.workflows.replay.journal import Attempt, Goal, Journal
from tcrag.workflows.replay.passages import sample_passages
from tcrag.workflows.replay.writing import Writer
from tcrag_core.output.progress import say, warn, warn_of_small_run

SHORTEST_TRACE = 512  # tokens of the protocol, its worked example, a search and a conclusion
_USUAL_TRACE = 800
_USUAL_REPLY = 300
_FEWEST_PASSAGES = 32


class BaseChats:
    """The model is loaded, and the passages are sampled, only if a journal lacks something."""

    def __init__(
        self, recipe: Recipe, host: Host, tokenizer: ChatTokenizer, work: Path, tokens: int
    ) -> None:
        self._recipe = recipe
        self._host = host
        self._tokenizer = tokenizer
        self._work = work
        self._tokens = tokens
        self._most_chats = recipe.pretrain.replay.max_chats

    def traces(self) -> Journal:
        """They get half of the tokens, and at most half of the chats."""
        recipe = self._recipe
        journal = Journal(self._work / "traces.jsonl")
        goal = Goal(self._tokens // 2, self._most_chats // 2, _USUAL_TRACE)
        if journal.is_done(goal):
            return journal
        if recipe.data.sequence_length < SHORTEST_TRACE:
            warn_of_small_run(
                f"no trace of the agent fits data.sequence_length={recipe.data.sequence_length}, "
                "so the replay has plain replies only. For traces, set it to 1024 or more."
            )
            return journal
        searched = self._passages[: max(goal.most_attempts, _FEWEST_PASSAGES)]
        if not searched:
            warn("every document has a part that is held out, so the agent has none to search.")
            return journal

        # The passages are indexed first, while the embedder has the GPU to itself.
        kb = index_texts(searched, self._work, recipe)
        tools = loaded_tools(kb, recipe, question_about(searched[0]))
        writer = Writer(self._host.engine(), self._tokenizer, searched, recipe)
        say(f"the agent answers questions on the corpus, for {goal.tokens:,} tokens of traces")
        agent = Agent(writer.engine, tools, patient_settings(recipe.agent, self._concurrency))
        self._fill(journal, goal, partial(writer.trace, agent), "traces")
        return journal

    def replies(self, traces: Journal) -> Journal:
        """They make up what the traces leave. No corpus can be packed from fewer than two chats."""
        journal = Journal(self._work / "replies.jsonl")
        goal = Goal(
            tokens=self._tokens - traces.tally.kept_tokens,
            most_attempts=self._most_chats - traces.tally.tried,
            usual_tokens=min(_USUAL_REPLY, self._recipe.data.sequence_length // 2),
            fewest_kept=2 - traces.tally.kept,
        )
        if journal.is_done(goal):
            return journal
        writer = Writer(self._host.engine(), self._tokenizer, self._passages, self._recipe)
        say(f"the base model replies to varied prompts, for {max(goal.tokens, 0):,} tokens")
        self._fill(journal, goal, writer.reply, "replies")
        return journal

    def _fill(self, journal: Journal, goal: Goal, attempt: Attempt, label: str) -> None:
        at_once = self._concurrency

        async def fill() -> None:
            try:
                await journal.fill(goal, attempt, at_once=at_once, label=label)
            finally:
                await self._host.engine().aclose()

        asyncio.run(fill())

    @cached_property
    def _passages(self) -> list[str]:
        size = min(self._most_chats, self._tokens // _USUAL_REPLY)
        return sample_passages(self._recipe.corpus_dir, max(size, _FEWEST_PASSAGES))

    @cached_property
    def _concurrency(self) -> int:
        setting = "pretrain.replay.concurrency"
        return choose_concurrency(self._recipe, self._host.engine(), setting=setting)
