"""A follow-up, such as "and for a child?", is searched and checked as the whole question.

A strong model writes that question. A small one would change it, so there the subject of the
earlier questions is carried over by rule.

The model's request goes out beside that of the first step. If its version leaves out a word or a
figure of the follow-up, the follow-up is added to it. If it invents a figure, the rule is used
instead. The rule takes nothing from earlier answers. A question of over 200 tokens is taken as
whole.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.actions import Choice
from agent.carrying_over import as_an_age, own_terms, with_an_aside, with_its_subject
from agent.checking.kinds import needs_no_search
from agent.moves import Move, Search
from agent.policy import Policy, write_aside
from agent.prompt.parsing import opens_with_a_label
from agent.run import Run
from knowledge.words import terms
from tcrag_core.system.tasks import together

_MOST_TOKENS = 200
_FIGURE = re.compile(r"\d+(?:\.\d+)?")


@dataclass(frozen=True)
class CompleteFollowUp:
    inner: Policy
    trusts_the_model: bool
    # The first prompt has the conversation itself. Only a search that is made for the model, or
    # a user's own policy, may need the whole question before the first move.
    first_step_waits: bool = True

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        may_follow_up = run.step == 1 and run.prompt.has_history and run.prompt.short_question
        if not may_follow_up or needs_no_search(run.question, has_history=True):
            return await self.inner.next(run, choices)
        if self.first_step_waits or not self.trusts_the_model:
            _restate(run, await _rewritten(run) if self.trusts_the_model else "")
            return await self.inner.next(run, choices)

        whole, move = await together(_rewritten(run), self.inner.next(run, choices))
        _restate(run, whole)
        if isinstance(move, Search) and move.written and not move.written.text.strip():
            # An empty search stands for the question, which is whole only now.
            return replace(move, text=run.whole_question or move.text)
        return move


def _restate(run: Run, whole: str) -> None:
    """With no `whole` question from the model, the rule makes one."""
    if not whole:
        _, last_answer = run.history[-1]
        follow_up = as_an_age(run.question, asked_back=last_answer)
        whole = with_its_subject(follow_up, [asked for asked, _ in run.history])
    if whole != run.question:
        run.restate(whole)


async def _rewritten(run: Run) -> str:
    """The model's version, or nothing if that cannot be relied on."""
    reply = await write_aside(run, run.prompt.rewriting(), _MOST_TOKENS)
    whole = " ".join(reply.split())
    conversation = " ".join(text for exchange in run.history for text in exchange)
    known_figures = set(_FIGURE.findall(f"{conversation} {run.question}"))
    invents_a_figure = not set(_FIGURE.findall(whole)) <= known_figures
    if not whole or invents_a_figure or opens_with_a_label(whole):
        return ""

    # The check holds the answer against this, so nothing that the user said may be lost.
    keeps_the_words = own_terms(run.question) <= terms(whole)
    keeps_the_figures = set(_FIGURE.findall(run.question)) <= set(_FIGURE.findall(whole))
    if keeps_the_words and keeps_the_figures:
        return whole
    return with_an_aside(whole, run.question)
