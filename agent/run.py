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
    """Push and pop through this, so that the trace has every change."""

    question: str
    settings: AgentSettings
    prompt: Prompt
    stack: Stack
    model: ChatModel
    judge: Judge
    review: Review | None = None
    top_k: int = 0  # The model reports so many alternatives at each token.
    on_event: Callable[[Event], None] | None = None
    step: int = 0
    spent: Spent = field(default_factory=Spent)
    trace: list[Event] = field(default_factory=list)
    discarded: list[Entry] = field(default_factory=list)  # The prompt names these searches.
    withdrawn: list[Entry] = field(default_factory=list)  # The sources contradict these.
    history: Sequence[Exchange] = ()
    whole_question: str = ""  # A follow-up stands for this.
    answer_tokens: int | None = None  # This is the caller's limit on a conclusion.
    unapproved: list[ToolCall] = field(default_factory=list)
    failed_calls: list[tuple[str, str]] = field(default_factory=list)  # Each is (tool, cause).
    invalid_calls: dict[str, str] = field(default_factory=dict)  # These were never mended, by tool.
    _numbered: int = field(default=0, init=False)

    def new_citation_number(self) -> int:
        """The instructions and the context have the first numbers."""
        self._numbered += 1
        return len(self.prompt.given) + self._numbered

    def restate(self, whole_question: str) -> None:
        """From here on, search, judge and check by the question that a follow-up stands for."""
        self.whole_question = whole_question
        self.prompt.short_question = whole_question
        self.judge.question = whole_question
        if self.review:
            self.review.question = whole_question

    def chat(self, *, retry: bool = False) -> Chat:
        """What the model reads before its next action."""
        return self.prompt.chat(self.stack, self.discarded, retry=retry)

    def legal_choices(self) -> list[Choice]:
        prompt = self.prompt
        return legal_choices(self.stack, list(prompt.tools), prompt.actions, list(prompt.functions))

    def moment(self, move: Writing) -> Moment:
        """What a monitor sees of a move that is about to be pushed."""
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
        """What the monitor has just found, if it is one that checks claims."""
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
        self.stack.push(entry, state)
        self._record("push", cause or entry.action, entry, by)

    def pop(self, cause: Action, *, reason: str = "", by: Actor = "model") -> Entry:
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
