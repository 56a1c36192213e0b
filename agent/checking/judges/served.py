"""The served model as the judge: one short request for each claim, all sent at once.

The requests differ only in their last lines, so the server prefills the sources once. vLLM does so
even for requests that arrive together, since it caches a prompt's blocks as it schedules them.

One more request asks whether the answer fits the question. If any request fails, the others are
cancelled, and the claims are `unchecked`. A claim's support is the probability of the verdict's
first token.

During one answer no request is sent twice, so a conclusion that is repeated over the same passages
gets the same rulings at no cost. Each claim is read with the whole answer, so all are judged again
if any word or passage has changed. Nothing is kept for the next answer.
"""

import asyncio
import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agent.checking.judges.judge import Case, Cost, Ruling, Rulings
from agent.checking.texts import Sentence
from agent.prompt.templating import Templates
from inference.engine import Engine, Generation, Sampling
from knowledge.models.memory import replies_of
from tcrag_core.errors import TcragError
from tcrag_core.system.tasks import together

PROMPTS = Path(__file__).parent / "prompts"
_SAMPLING = Sampling(max_tokens=16, temperature=0, stop=("\n",), top_k=20)
# The letter may follow a label, or stand in Markdown. "A dose of" and "A or B" name no letter.
_LETTER = re.compile(
    r"[\s*\"'`(\[]*(?:(?:Answer|Reply|答案|回答)\W{1,6})?([A-D])(?![A-Za-z/'-]| +[A-Za-z])"
)
_LINE_TOKENS = 16  # A sentence's number, its passage's number and its quotes take no more.
_LEAST_ROOM = 256
_SENTENCES_REPEATED = 2  # The next window opens with so many sentences of the last one.


class _Request(NamedTuple):
    system: str
    shared: str  # This has the sources, the question and the answer.
    task: str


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
        tasks = {claim: text("claim", claim=_quoted(claim.text)) for claim in case.claims}
        pertinence_task = text("pertinence")

        # 1. Sources that do not fit the context at once are shown in several windows.
        longest_task = max([*tasks.values(), pertinence_task], key=len)
        empty = self._prompt(_Request(text("system"), _shared(text, [], background), longest_task))
        taken = len(empty) + 2 * _SAMPLING.max_tokens
        windows = self._windows(case.sources, self._engine.context_length - taken)

        # 2. Ask about every open claim in every window, in one round trip.
        open_claims = [claim for claim in case.claims if claim not in case.settled]
        asked = [tasks[claim] for claim in open_claims]
        if case.needs_pertinence:
            asked.append(pertinence_task)
        requests = []
        for window in windows:
            shared = _shared(text, window, background)
            requests += [_Request(text("system"), shared, task) for task in asked]
        replies = await self._replies(requests, cost)

        # 3. Gather each claim's replies from all the windows.
        per_window = len(asked)
        rulings = dict.fromkeys(case.claims, Ruling(0.0))
        for index, claim in enumerate(open_claims):
            own_replies = zip(replies[index::per_window], windows, strict=True)
            rulings[claim] = _joined([self._ruling(*each) for each in own_replies])
        pertinence = 1.0
        if case.needs_pertinence:
            last_replies = replies[per_window - 1 :: per_window]
            pertinence = max(self._chance(reply, "A") for reply in last_replies)
        return Rulings([rulings[claim] for claim in case.claims], pertinence)

    async def equivalence(self, question: str, gold: str, answer: str) -> float:
        text = Templates(PROMPTS, question)
        request = text(
            "equivalence", question=_quoted(question), gold=_quoted(gold), answer=_quoted(answer)
        )
        reply = await self._ask(self._engine.tokenizer.chat([("user", request)]), Cost())
        return self._chance(reply, "A")

    async def _replies(self, requests: Sequence[_Request], cost: Cost) -> list[Generation]:
        """The judge is greedy, so a request that it has had during this answer is not repeated."""
        known = replies_of(self._engine.fingerprint)
        encoding = asyncio.Lock()

        async def ask(request: _Request) -> None:
            # Encoding all the prompts at a stretch would hold up the other questions, and the
            # first request. A thread will not do, since a user's tokenizer may not be thread-safe.
            async with encoding:
                prompt = self._prompt(request)
                await asyncio.sleep(0)
            known[request] = await self._ask(prompt, cost)

        new = [request for request in dict.fromkeys(requests) if request not in known]
        await together(*map(ask, new))
        return [known[request] for request in requests]

    def _prompt(self, request: _Request) -> list[int]:
        message = f"{request.shared}\n\n{request.task}"
        return self._engine.tokenizer.chat([("system", request.system), ("user", message)])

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


def _shared(text: Templates, window: Sequence[Sentence], background: str) -> str:
    lines = [(sentence.quote().number, _quoted(sentence.text)) for sentence in window]
    return f"{text('sources', lines=lines)}\n\n{background}"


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
