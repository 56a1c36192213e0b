"""The requests that the agent sent to its model for an answer, rebuilt from the trace.

No prompt is written here. The agent's own code builds each, and a recorder takes it down.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.actions import Choice
from agent.aids.follow_up import CompleteFollowUp
from agent.assembly import aids_of
from agent.loop import solve
from agent.monitors import MONITORS
from agent.moves import Conclusion, Move
from agent.rebuilding.recorder import Recorder, Sent
from agent.rebuilding.replay_run import replayed_run
from agent.result import Result
from agent.run import Run
from agent.shaping import shaped
from agent.trace.ending import result_of_run
from agent.trace.replay import Offer, Replay, Step
from agent.trace.untraced import NOTHING, Untraced
from configs.schema import AgentSettings
from inference.engine import Generation, Sampling
from inference.speculation.requests import Request
from inference.tokenizer import ChatTokenizer
from tcrag_core.storage.manifest import digest
from tcrag_core.system.tasks import run_to_its_end


def requests_of(
    result: Result,
    tokenizer: ChatTokenizer,
    context_length: int,
    settings: AgentSettings,
    untraced: Untraced = NOTHING,
) -> list[Request]:
    """The requests in which the model wrote something, in their order.

    A trace holds text, so any model's tokenizer will do. It does not hold a reply that could not
    be read, so the request that repaired one is missing.
    """
    recorder = Recorder(tokenizer, context_length)
    run = replayed_run(result, untraced, recorder, settings)
    rebuilding = _Rebuilding(Replay(result, run.settings, aids_of(run.settings)), recorder)
    run_to_its_end(rebuilding.answer(run, untraced))
    return rebuilding.requests


def steps_of(
    result: Result, tokenizer: ChatTokenizer, context_length: int, settings: AgentSettings
) -> list[Step]:
    """The model's own steps in a trace, but for those whose prompt exceeds `context_length`."""
    run = replayed_run(result, NOTHING, Recorder(tokenizer, context_length), settings)
    replay = Replay(result, run.settings, aids_of(run.settings))
    run_to_its_end(solve(run, policy=replay, monitor=replay, retriever=replay, caller=replay))
    return replay.steps


@dataclass
class _Rebuilding:
    """A policy that makes the moves of a replay, and notes the requests that each one took."""

    replay: Replay
    recorder: Recorder
    requests: list[Request] = field(default_factory=list)

    async def answer(self, run: Run, untraced: Untraced) -> None:
        replay = self.replay
        if untraced.history:
            await self._complete_follow_up(run)
        await solve(run, policy=self, monitor=replay, retriever=replay, caller=replay)
        if untraced.schema is not None:
            await self._shape(run, untraced)

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        replay = self.replay
        earlier_steps = len(replay.steps)
        move = await replay.next(run, choices)
        for step in replay.steps[earlier_steps:]:
            self._note_step(run, step)
        was_checked = replay.result.usage.check_requests and replay.event.value is not None
        if isinstance(move, Conclusion) and was_checked and run.room >= 0:
            await self._check(run, move)
        return move

    def _note_step(self, run: Run, step: Step) -> None:
        if step.body_was_given:
            return
        request = step.request
        sampling = Sampling(request.max_tokens, stop=request.stops)
        prompt = run.model.encoder.ids(step.chat, request.start)
        actions = [_action_of(choice) for choice in request.choices]
        # The first step need not wait for a follow-up's whole question, unless it searches for it.
        follows_the_rewriting = step.place == 1 and bool(self.requests)
        is_alongside = follows_the_rewriting and not self.replay.aids.searches_first
        self._note(Sent(prompt, sampling), actions, is_alongside=is_alongside)

    async def _complete_follow_up(self, run: Run) -> None:
        result = self.replay.result
        if self.replay.aids.are_on and not run.settings.aids_a_small_model:
            self.recorder.reply = result.whole_question or result.question
            run.step = 1
            await CompleteFollowUp(Offer(), trusts_the_model=True).next(run, run.legal_choices())
            run.step = 0
            for sent in self.recorder.take():
                self._note(sent, ["Rewrite"])
        if result.whole_question:
            run.restate(result.whole_question)

    async def _check(self, run: Run, conclusion: Conclusion) -> None:
        text = f" {conclusion.text}"
        tokens = await self.recorder.score((), self.recorder.tokenizer.encode(text))
        body = Generation(text, tokens, truncated=False, cached_tokens=0)
        self.recorder.reply = ""
        await MONITORS["verified"].value(run.moment(replace(conclusion, body=body)))
        run.take_check()  # The trace has what was really found.
        self._note_checks(self.recorder.take())

    async def _shape(self, run: Run, untraced: Untraced) -> None:
        result = self.replay.result
        if result.kind != "answer" or untraced.schema is None:
            return
        in_words = result_of_run(run, monitor=result.monitor, limit=None, error=None, seconds=0)
        self.recorder.reply = json.dumps(result.data, ensure_ascii=False)
        await shaped(in_words, run=run, schema=untraced.schema, max_tokens=untraced.max_tokens)
        sent = self.recorder.take()
        if sent:
            self._note(sent[0], ["Shape"])
        self._note_checks([each for each in sent if each.sampling.json_schema is None])

    def _note_checks(self, sent: Sequence[Sent]) -> None:
        """The further samples of an answer and the judge's requests all go out at once."""
        samples_first = sorted(sent, key=_is_greedy)
        for number, each in enumerate(samples_first):
            action = "Check" if _is_greedy(each) else "Sample"
            self._note(each, [action], is_alongside=number > 0)

    def _note(self, sent: Sent, actions: Sequence[str], *, is_alongside: bool = False) -> None:
        result = self.replay.result
        request = Request(
            question=digest(result.question),
            prompt=sent.prompt,
            max_tokens=min(
                sent.sampling.max_tokens, self.recorder.context_length - len(sent.prompt)
            ),
            stop=list(sent.sampling.stop),
            actions=list(dict.fromkeys(actions)),
            language=result.language,
            is_greedy=_is_greedy(sent),
            is_alongside=is_alongside,
            json_schema=sent.sampling.json_schema,
        )
        self.requests.append(request)


def _is_greedy(sent: Sent) -> bool:
    return sent.sampling.temperature == 0


def _action_of(choice: Choice) -> str:
    """The word that the label opens with, such as Search."""
    return choice.label.split()[0].removesuffix(":")
