"""All that is known about one question while the agent works on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from agent.actions import CONCLUDE, Choice, legal_choices
from agent.monitors import Moment
from agent.monitors.monitor import Review
from agent.monitors.relevance import Judge
from agent.moves import Writing
from agent.prompt import Exchange, Prompt
from agent.result import Action, Actor, Change, Check, Event, Limit, ToolCall
from agent.stack import Entry, Stack
from configs.schema import AgentSettings
from inference.chat import Chat, ChatModel, Span
from inference.engine import Generation, Sampling
from tcrag_core.system.tasks import together

_SAMPLE_TEMPERATURE = 0.7
_SAMPLE_SPARE_TOKENS = 8  # A further sample may be so much longer than the answer.


@dataclass
class Spent:
    """The running counts behind `Result.usage`."""

    retrievals: int = 0
    calls: int = 0
    prompt_tokens: int = 0
    prefilled_tokens: int = 0
    generated_tokens: int = 0
    malformed: int = 0
    generations: int = 0
    requests: int = 0


@dataclass(kw_only=True)
class Run:
    """The state of one question while the agent works on it. A policy gets it at each step.

    A policy mostly reads `question`, `step`, `stack.entries` and `chat()`. The rest serves the
    agent's own loop. Push and pop only through the run, so that the trace has every change.
    """

    question: str
    """The question that was asked."""

    settings: AgentSettings
    """The agent's settings, with the profile filled in."""

    prompt: Prompt
    """What builds the model's prompt from the stack."""

    stack: Stack
    """The memory stack, with its `entries`, its `passages` and its `state` value."""

    model: ChatModel
    """The model that answers."""

    judge: Judge
    """What scores the relevance of a passage to the question."""

    review: Review | None = None
    """The state of the claim check, if there is one."""

    top_k: int = 0
    """How many alternatives the model reports at each token."""

    on_event: Callable[[Event], None] | None = None
    """The caller's function that gets each event."""

    step: int = 0
    """The number of the current step. A policy's first move has step 1."""

    spent: Spent = field(default_factory=Spent)
    """The running counts behind `Result.usage`."""

    trace: list[Event] = field(default_factory=list)
    """The events so far."""

    discarded: list[Entry] = field(default_factory=list)
    """The searches that were dropped as useless. The prompt names them."""

    withdrawn: list[Entry] = field(default_factory=list)
    """The conclusions that were popped because the sources contradict them."""

    history: Sequence[Exchange] = ()
    """The earlier (question, answer) pairs."""

    whole_question: str = ""
    """For a follow-up, the complete question that it stands for."""

    answer_tokens: int | None = None
    """The caller's limit on the tokens of a conclusion."""

    unapproved: list[ToolCall] = field(default_factory=list)
    """The calls that were not made for lack of approval."""

    failed_calls: list[tuple[str, str]] = field(default_factory=list)
    """The tool and the cause of each call that failed."""

    invalid_calls: dict[str, str] = field(default_factory=dict)
    """By tool, what was wrong with arguments that the model never corrected."""

    _numbered: int = field(default=0, init=False)

    def new_citation_number(self) -> int:
        """Take the next citation number. The instructions and the context have the first ones."""
        self._numbered += 1
        return len(self.prompt.given) + self._numbered

    def restate(self, whole_question: str) -> None:
        """From here on, search and check by `whole_question`, which a follow-up stands for."""
        self.whole_question = whole_question
        self.prompt.short_question = whole_question
        self.judge.question = whole_question
        if self.review:
            self.review.question = whole_question

    def chat(self, *, retry: bool = False) -> Chat:
        """The prompt that the model reads before its next action.

        Its `messages()` are chat messages. With `retry`, it is the prompt after a reply that could
        not be read.
        """
        return self.prompt.chat(self.stack, self.discarded, retry=retry)

    def legal_choices(self) -> list[Choice]:
        """The actions that the stack and the tools allow at this step."""
        prompt = self.prompt
        return legal_choices(self.stack, list(prompt.tools), prompt.actions, list(prompt.functions))

    def moment(self, move: Writing) -> Moment:
        """What a monitor gets to see of `move`, which is about to be pushed."""
        body = move.body or Generation(move.text, tokens=(), truncated=False, cached_tokens=0)
        return Moment(
            engine=self.model.engine,
            stack=self.stack,
            body=body,
            judge=self.judge,
            form=self.prompt.form,
            action=move.action,
            was_cut=move.was_cut,
            review=self.review,
            resample=partial(self._resample, len(body.tokens) + _SAMPLE_SPARE_TOKENS),
        )

    def take_check(self) -> Check | None:
        """Return and forget the monitor's latest `Check`, if the monitor checks claims."""
        if self.review is None:
            return None
        check = self.review.latest
        self.review.latest = None
        return check

    async def _resample(self, max_tokens: int) -> list[str]:
        """Further conclusions from the same prompt, which is in the KV cache."""
        assert self.review
        cost = self.review.cost
        chat = self.chat()
        start = [Span(CONCLUDE.label)]
        requests = []
        for _ in range(self.settings.samples):
            cost.requests += 1
            seed = self.settings.seed
            sampling = Sampling(
                max_tokens=min(max_tokens, self.settings.max_action_tokens),
                temperature=_SAMPLE_TEMPERATURE,
                seed=None if seed is None else seed * 1000 + 500 + cost.requests,
                stop=("\n",),
            )
            requests.append(self.model.write(chat, start, sampling))
        replies = await together(*requests)
        for reply in replies:
            cost.tokens += self.model.length(chat, start) - reply.cached_tokens + len(reply.tokens)
        return [reply.text.strip() for reply in replies]

    @property
    def tokens_left(self) -> int:
        """How many more tokens the model may write."""
        return self.settings.max_tokens - self.spent.generated_tokens

    @property
    def room(self) -> int:
        """How many tokens the stack may still grow by."""
        return self.prompt.room(self.stack)

    def limit_reached(self) -> Limit | None:
        """The limit on steps, tokens or context that has been reached, if any."""
        if self.step >= self.settings.max_steps:
            return "steps"
        if self.tokens_left <= 0:
            return "tokens"
        if self.room < 0:
            return "context"
        return None

    @property
    def is_last_step(self) -> bool:
        """Whether a limit may leave no room for an action after the one of this step."""
        longest = self.settings.max_action_tokens
        if self.step >= self.settings.max_steps or self.tokens_left <= longest:
            return True
        return self.room < longest + self.prompt.overhead

    def open(self) -> None:
        """Start the trace with the query."""
        was_cut = self.prompt.question != self.question
        note = "its middle was cut to fit the context" if was_cut else ""
        self._record("push", Action.QUERY, replace(self.stack.top, note=note), "model")

    def push(
        self,
        entry: Entry,
        *,
        state: float | None = None,
        cause: Action | None = None,
        by: Actor = "model",
    ) -> None:
        """Push an entry, and record the event.

        Args:
            entry: The entry to push.
            state: The new state value. By default it stays as it is.
            cause: The move that pushes it. By default it is the entry's own action.
            by: Whether the model or the evidence gate acts.
        """
        self.stack.push(entry, state)
        self._record("push", cause or entry.action, entry, by)

    def pop(self, cause: Action, *, reason: str = "", by: Actor = "model") -> Entry:
        """Pop the top entry, record the event, and return the entry.

        Args:
            cause: The move that pops it.
            reason: Why it is popped. This becomes the event's `note`.
            by: Whether the model or the evidence gate acts.
        """
        popped = self.stack.pop()
        self._record("pop", cause, replace(popped, note=reason), by)
        return popped

    def _record(self, kind: Change, cause: Action, entry: Entry, by: Actor) -> None:
        event = Event(
            step=self.step,
            kind=kind,
            cause=cause,
            action=entry.action,
            text=entry.text,
            state=self.stack.state,
            depth=len(self.stack),
            value=entry.value,
            tool=entry.tool,
            passages=entry.passages,
            note=entry.note,
            by=by,
            figures=dict(entry.figures),
            claims=entry.check.claims if entry.check else (),
            is_call=entry.is_call,
        )
        self.trace.append(event)
        if self.on_event:
            self.on_event(event)
