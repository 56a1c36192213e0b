"""The served model as the judge: one short request for each claim, all sent at once.

The requests differ only in their last lines, so the server prefills the sources once.
"""

import asyncio
import json
import math
import re
from collections.abc import Sequence
from pathlib import Path

from agent.checking.judges.judge import Case, Cost, Ruling, Rulings
from agent.checking.texts import Sentence
from agent.prompt.templating import Templates
from inference.engine import Engine, Generation, Sampling
from tcrag_core.errors import TcragError

PROMPTS = Path(__file__).parent / "prompts"
_SAMPLING = Sampling(max_tokens=16, temperature=0, stop=("\n",), top_k=20)
# The letter may follow a label, or stand in Markdown. "A dose of" and "A or B" name no letter.
_LETTER = re.compile(
    r"[\s*\"'`(\[]*(?:(?:Answer|Reply|答案|回答)\W{1,6})?([A-D])(?![A-Za-z/'-]| +[A-Za-z])"
)
_LINE_TOKENS = 16  # A sentence's number, its passage's number and its quotes take no more.
_LEAST_ROOM = 256
_SENTENCES_REPEATED = 2  # The next window opens with so many sentences of the last one.


class ServedJudge:
    name = "the served model"

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def rule(self, case: Case, cost: Cost) -> Rulings:
        question = " ".join(sentence.text for sentence in case.question)
        text = Templates(PROMPTS, question)
        answer = case.answer or " ".join(claim.text for claim in case.claims)
        background = text(
            "background",
            question=_quoted(question),
            answer=_quoted(answer),
            facts=[_quoted(fact.text) for fact in case.facts],
        )
        tasks = [text("claim", claim=_quoted(claim.text)) for claim in case.claims]
        pertinence_task = text("pertinence")

        # 1. Sources that do not fit the context at once are shown in several windows.
        longest_task = max([*tasks, pertinence_task], key=len)
        taken = len(self._prompt(text, [], background, longest_task)) + 2 * _SAMPLING.max_tokens
        windows = self._windows(case.sources, self._engine.context_length - taken)

        # 2. Ask about every claim in every window, in one round trip.
        prompts = []
        for window in windows:
            for task in (*tasks, pertinence_task):
                prompts.append(self._prompt(text, window, background, task))
        replies = await asyncio.gather(*(self._ask(prompt, cost) for prompt in prompts))

        # 3. Gather each claim's replies from all the windows.
        per_window = len(tasks) + 1
        rulings = []
        for index in range(len(tasks)):
            own_replies = zip(replies[index::per_window], windows, strict=True)
            rulings.append(_joined([self._ruling(*each) for each in own_replies]))
        pertinence = max(self._chance(reply, "A") for reply in replies[len(tasks) :: per_window])
        return Rulings(rulings, pertinence)

    async def equivalence(self, question: str, gold: str, answer: str) -> float:
        text = Templates(PROMPTS, question)
        request = text(
            "equivalence", question=_quoted(question), gold=_quoted(gold), answer=_quoted(answer)
        )
        reply = await self._ask(self._engine.tokenizer.chat([("user", request)]), Cost())
        return self._chance(reply, "A")

    def _prompt(
        self, text: Templates, window: Sequence[Sentence], background: str, task: str
    ) -> list[int]:
        lines = [(sentence.quote().number, _quoted(sentence.text)) for sentence in window]
        request = "\n\n".join([text("sources", lines=lines), background, task])
        return self._engine.tokenizer.chat([("system", text("system")), ("user", request)])

    def _windows(self, sources: Sequence[Sentence], room: int) -> list[list[Sentence]]:
        if room < _LEAST_ROOM:
            raise TcragError("the question and the answer leave the model no room for the sources")
        # A token has at least one byte, so most sources are seen to fit without encoding them.
        sizes = [len(_quoted(sentence.text).encode(errors="replace")) for sentence in sources]
        if sum(sizes) + _LINE_TOKENS * len(sources) <= room:
            return [list(sources)]
        windows: list[list[Sentence]] = [[]]
        used = 0
        for sentence in sources:
            if self._length(sentence) > room:
                raise TcragError("a sentence of the sources is longer than the model's context")
            if used + self._length(sentence) > room:
                repeated = windows[-1][-_SENTENCES_REPEATED:]
                used = sum(map(self._length, repeated))
                if used + self._length(sentence) > room // 2:
                    repeated = []
                    used = 0
                windows.append(repeated)
            windows[-1].append(sentence)
            used += self._length(sentence)
        return windows

    def _length(self, sentence: Sentence) -> int:
        return len(self._engine.tokenizer.encode(_quoted(sentence.text))) + _LINE_TOKENS

    async def _ask(self, prompt: list[int], cost: Cost) -> Generation:
        cost.requests += 1
        reply = await self._engine.generate(prompt, _SAMPLING)
        cost.tokens += len(prompt) - reply.cached_tokens + len(reply.tokens)
        return reply

    def _ruling(self, reply: Generation, window: Sequence[Sentence]) -> Ruling:
        """A reply is `A 3 4` (supported), `B 5` (contradicted), `C` (not stated) or `D 3 7`."""
        numbers = [int(number) for number in re.findall(r"\d{1,6}", reply.text)]
        named = tuple(window[number - 1] for number in numbers if 1 <= number <= len(window))
        support = self._chance(reply, "A") + self._chance(reply, "D")
        contradiction = self._chance(reply, "B")
        letter = _letter_of(reply) or reply.text.strip()[:1]
        if letter == "D":
            if len(named) < 2:  # A dispute that cannot be shown must not pass for support.
                return Ruling(self._chance(reply, "A"), contradiction)
            return Ruling(support, contradiction, witnesses=named[:1], opponents=named[1:])
        support = self._chance(reply, "A")
        if letter == "B":
            return Ruling(support, contradiction, opponents=named)
        return Ruling(support, contradiction, witnesses=named)

    def _chance(self, reply: Generation, letter: str) -> float:
        """The probability that the reply opens with this letter.

        Where the first token's alternatives do not tell, the letter in the text counts as sure.
        """
        likeliest = reply.tokens[0].top if reply.tokens else ()
        written = _letter_of(reply)
        first = self._engine.tokenizer.decode([token.id for token in reply.tokens[:1]])
        if written and (not likeliest or first.strip() != written):
            return float(written == letter)
        chance = 0.0
        for token_id, logprob in likeliest:
            if self._engine.tokenizer.decode([token_id]).strip() == letter:
                chance += math.exp(logprob)
        return min(chance, 1.0)


def _letter_of(reply: Generation) -> str:
    found = _LETTER.match(reply.text)
    return found[1] if found else ""


def _joined(rulings: Sequence[Ruling]) -> Ruling:
    """One window may support what another contradicts."""
    best = max(rulings, key=lambda ruling: ruling.support)
    worst = max(rulings, key=lambda ruling: ruling.contradiction)
    opponents = best.opponents or worst.opponents
    return Ruling(best.support, worst.contradiction, best.witnesses, opponents)


def _quoted(text: str) -> str:
    """As a JSON string, no text can end its line or pass for a part of the prompt."""
    return json.dumps(text, ensure_ascii=False)
