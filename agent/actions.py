"""The actions that a policy may choose among, and how each is labelled in the prompt."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agent.result import Action
from agent.stack import Stack
from inference.engine import Token

# The engine stops early at these. `parsing.body_end` then cuts at any other spelling.
_NEXT_TURN = ("\nObservation:", "\nQuestion:", "\n问题：")
_BODY_STOPS = (*_NEXT_TURN, "\nConclusion:", "\nThought:", "\nBacktrack:")
# A line of an answer may open with "Observation:". One that the model invents lists passages.
_CONCLUSION_STOPS = ("\nObservation:\n[", *_BODY_STOPS[1:])
REPLY_STOPS = _CONCLUSION_STOPS[: len(_NEXT_TURN)]  # A whole reply may be a conclusion too.
# In sentences it goes on over a thought, a backtrack or a second conclusion that may take it back.
PROSE_STOPS = REPLY_STOPS
SEARCH_TOKENS = 64
_MAX_POPS = 9


@dataclass(frozen=True)
class Choice:
    """One action that a policy may take at this step, such as a search with a certain tool."""

    action: Action
    """The kind of action. Searches and calls are both `Tool_Observation`."""

    tool: str | None = None
    """The tool's name. Only a search or a call has one."""

    pops: int = 1
    """How many entries a Backtrack would pop."""

    given: str = ""
    """If this is set, it is the search's query, and the model writes none."""

    opening: Token | None = None
    """If this is set, the action's text has to start with this token."""

    is_call: bool = False
    """Whether the tool is a function, and not a search."""

    @property
    def is_search(self) -> bool:
        """Whether the action is a search."""
        return bool(self.tool) and not self.is_call

    @property
    def label(self) -> str:
        """The words that open this action in the model's reply, such as `Search documents:`."""
        if self.is_call:
            return f"Call {self.tool}:"
        if self.tool:
            return f"Search {self.tool}:"
        if self.pops > 1:
            return f"{self.action} {self.pops}:"
        return f"{self.action}:"

    @property
    def stops(self) -> tuple[str, ...]:
        """The strings at which the engine stops writing this action's text."""
        if self.is_search:
            return ("\n",)
        return _CONCLUSION_STOPS if self.action is Action.CONCLUSION else _BODY_STOPS

    def longest(self, max_action_tokens: int) -> int:
        """The most tokens that its text may have: `max_action_tokens`, or fewer for a search."""
        return min(max_action_tokens, SEARCH_TOKENS) if self.is_search else max_action_tokens


CONCLUDE = Choice(Action.CONCLUSION)
_ALWAYS = (Choice(Action.THOUGHT), CONCLUDE, Choice(Action.PLAN))


def legal_choices(
    stack: Stack, tools: Sequence[str], allowed: Collection[Action], functions: Sequence[str] = ()
) -> list[Choice]:
    """The query can be neither popped nor summarised."""
    choices = [Choice(Action.OBSERVATION, tool) for tool in tools]
    choices += [Choice(Action.OBSERVATION, function, is_call=True) for function in functions]
    choices += _ALWAYS
    above_the_query = len(stack) - 1
    if Action.SUMMARY in allowed and above_the_query:
        choices.append(Choice(Action.SUMMARY))
    if Action.BACKTRACK in allowed:  # Several pops at once reach a root cause (section 8.8.5).
        for pops in range(1, min(above_the_query, _MAX_POPS) + 1):
            choices.append(Choice(Action.BACKTRACK, pops=pops))
    return choices


def searches_among(choices: Sequence[Choice]) -> list[Choice]:
    return [choice for choice in choices if choice.is_search]
