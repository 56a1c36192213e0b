"""Ask the model for its next action: choose among the legal ones, then write the body freely."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.actions import CONCLUDE, STOPS, Choice, body_end, salvage
from agent.prompt.prompt import Prompt
from agent.stack import Entry, Stack
from configs.schema import AgentSettings
from inference.engine import CannotChoose, Engine, Generation, Sampling, Token

_ATTEMPTS = 3  # at a reply in which some action can be read (section 8.9)


@dataclass
class Policy:
    engine: Engine
    prompt: Prompt
    settings: AgentSettings
    top_k: int
    spent: Counter[str]
    _constrained: bool = field(default=True, init=False)

    @property
    def tokens_left(self) -> int:
        return self.settings.max_tokens - self.spent["generated"]

    async def act(
        self, stack: Stack, tried: Sequence[Entry], choices: Sequence[Choice], given: str = ""
    ) -> tuple[Choice, Generation] | None:
        """None if no action could be read. With `given`, the model chooses but does not write."""
        prompt = self.prompt.tokens(stack, tried)
        self.spent["prompt"] += len(prompt)
        choice = choices[0] if len(choices) == 1 else await self._choose(prompt, choices)
        if given:
            ids = self.engine.tokenizer.encode(f" {' '.join(given.split())}")
            return choice or choices[0], Generation(
                given, tuple(Token(i, 0) for i in ids), False, 0
            )
        if choice:
            return choice, await self._body(prompt, choice)
        for _ in range(_ATTEMPTS):
            if self.tokens_left <= 0:
                break
            reply = await self._write(prompt, self._sampling(STOPS))
            if found := salvage(reply.text, choices):
                return found[0], self._part(reply, *found)
            self.spent["malformed"] += 1
            prompt = self.prompt.tokens(stack, tried, retry=True)
        if CONCLUDE in choices and self.tokens_left > 0:  # a label that is written for it holds
            return CONCLUDE, await self._body(self.prompt.tokens(stack, tried), CONCLUDE)
        return None

    async def conclude_otherwise(
        self, stack: Stack, tried: Sequence[Entry], opening: Token
    ) -> Generation:
        """A conclusion that starts with `opening`. Left alone, the model would repeat itself."""
        prompt = self.prompt.tokens(stack, tried)
        self.spent.update(prompt=len(prompt), generated=1)
        return await self._body(prompt, CONCLUDE, opening)

    async def _choose(self, prompt: list[int], choices: Sequence[Choice]) -> Choice | None:
        if not self._constrained:
            return None
        labels = [self.prompt.label(choice) for choice in choices]
        try:
            chosen = await self.engine.choose(prompt, labels, self._sampling(()))
        except CannotChoose:
            self._constrained = False
            return None
        self.spent["prefilled"] += chosen.prefilled_tokens
        return choices[chosen.index]

    async def _body(self, prompt: list[int], choice: Choice, *opening: Token) -> Generation:
        sampling = self._sampling(choice.stops)
        length = min(sampling.max_tokens, choice.longest(self.settings) - len(opening))
        started = prompt + self.prompt.label(choice) + [token.id for token in opening]
        body = await self._write(started, replace(sampling, max_tokens=max(length, 1)))
        if opening:
            tokens = (*opening, *body.tokens)
            text = self.engine.tokenizer.decode([token.id for token in tokens])
            body = replace(body, text=text, tokens=tokens)
        return self._part(body, choice, 0)

    async def _write(self, prompt: list[int], sampling: Sampling) -> Generation:
        body = await self.engine.generate(prompt, sampling)
        self.spent.update(prefilled=len(prompt) - body.cached_tokens, generated=len(body.tokens))
        self.spent["generations"] += 1
        return body

    def _sampling(self, stops: tuple[str, ...]) -> Sampling:
        settings = self.settings
        self.spent["requests"] += 1
        seed = None if settings.seed is None else settings.seed * 1000 + self.spent["requests"]
        length = min(settings.max_action_tokens, self.tokens_left)
        return Sampling(length, settings.temperature, seed, stops, self.top_k)

    def _part(self, reply: Generation, choice: Choice, start: int) -> Generation:
        """The body that starts at an offset of the text, with just the tokens that spell it."""
        if (body := reply.text[start : body_end(reply.text, choice.action, start)]) == reply.text:
            return reply
        body = body.rstrip()
        ids, decode = [token.id for token in reply.tokens], self.engine.tokenizer.decode

        def tokens_before(offset: int) -> int:
            prefix = reply.text[:offset]
            return next(n for n in range(len(ids) + 1) if decode(ids[:n]).startswith(prefix))

        last = tokens_before(start + len(body))
        first = min(tokens_before(start), last - bool(body))
        return replace(reply, text=body, tokens=reply.tokens[first:last])
