"""One attempt of the base model: a reply to a prompt, or the agent's answer to a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from agent import Agent
from agent.result import Form
from configs import Recipe
from inference.engine import Engine, EngineError, Generation, Sampling
from inference.tokenizer import ChatTokenizer
from tcrag.workflows.rehearsal import question_about
from tcrag.workflows.replay.chats import TOO_LONG, Outcome, fitted
from tcrag.workflows.replay.prompting import draw_prompt, question_in, question_prompt
from tcrag.workflows.replay.trace_chats import outcome_of_trace
from tcrag_core.chat.training import TrainingMessage

_TEMPERATURE = 0.7
_REPLY_TOKENS = 1024
_QUESTION_TOKENS = 64
_ROOMY_SEQUENCE = 1024  # A shorter one has no room for a passage and a full reply.
_FORMS: dict[Form, int] = {"sentence": 5, "text": 1, "phrase": 1, "list": 1, "yes_no": 1}  # weights


@dataclass(frozen=True)
class Writer:
    """The prompt and the seed of an attempt follow from its number."""

    engine: Engine
    tokenizer: ChatTokenizer
    passages: Sequence[str]
    recipe: Recipe

    async def reply(self, number: int) -> Outcome:
        dice = self._dice("reply", number)
        length = min(self.recipe.data.sequence_length, self.engine.context_length)
        passage = dice.choice(self.passages) if self.passages else ""
        prompt = draw_prompt(dice, passage, is_brief=length < _ROOMY_SEQUENCE)
        chat = [TrainingMessage("system", prompt.system)] if prompt.system else []
        for request in prompt.requests:
            chat.append(TrainingMessage("user", request))
            ids = self.tokenizer.chat([(message.role, message.content) for message in chat])
            room = length - len(ids)
            if room <= 0:
                return Outcome(fault=TOO_LONG)
            reply = await self._write(ids, min(room, _REPLY_TOKENS), dice)
            spent = len(ids) + len(reply.tokens)
            if reply.truncated:
                return Outcome(tokens=spent, fault=TOO_LONG if room < _REPLY_TOKENS else "cut off")
            if not reply.text.strip():
                return Outcome(tokens=spent, fault="empty")
            chat.append(TrainingMessage("assistant", reply.text.strip(), is_trained=True))
        return fitted([chat], self.tokenizer, length)

    async def trace(self, agent: Agent, number: int) -> Outcome:
        dice = self._dice("trace", number)
        passage = self.passages[number % len(self.passages)]
        [form] = dice.choices(list(_FORMS), list(_FORMS.values()))
        question = await self._question(passage, form, dice)
        if not question:
            question = question_about(passage)
            form = "sentence"
        result = await agent.ask_async(question, form=form)
        if result.error:
            raise EngineError(f"{result.error} Run the command again to go on from here.")
        if result.limit == "seconds":
            return Outcome(tokens=result.usage.prefilled_tokens, fault="ran out of time")
        return outcome_of_trace(result, self.tokenizer, self.recipe)

    async def _question(self, passage: str, form: Form, dice: Random) -> str:
        """The model's own question on the passage, or nothing if it writes something else."""
        ids = self.tokenizer.chat([("user", question_prompt(passage, form))])
        if len(ids) + _QUESTION_TOKENS > self.engine.context_length:
            return ""
        reply = await self._write(ids, _QUESTION_TOKENS, dice)
        return question_in(reply.text)

    async def _write(self, ids: Sequence[int], max_tokens: int, dice: Random) -> Generation:
        sampling = Sampling(max_tokens, temperature=_TEMPERATURE, seed=dice.getrandbits(31))
        return await self.engine.generate(ids, sampling)

    def _dice(self, kind: str, number: int) -> Random:
        return Random(f"{self.recipe.pretrain.seed} {kind} {number}")
