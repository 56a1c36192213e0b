"""What a step asks of the model. A draft is distilled on the very requests that are built here."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.actions import CONCLUDE, PROSE_STOPS, REPLY_STOPS, Choice
from agent.prompt.forms import is_short
from agent.result import Action
from agent.run import Run
from inference.chat import Span
from inference.engine import abilities_of

# A label may come in Markdown, in Chinese or as a tool call, and is then longer than ours.
_SPARE_LABEL_TOKENS = 16
_MOST_REPAIRS = 2  # After so many in one question, its other labels are chosen under a constraint.


@dataclass(frozen=True)
class StepRequest:
    choices: tuple[Choice, ...]  # The reply is one of these.
    start: tuple[Span, ...]  # This is written for the model. It is empty if that writes the label.
    max_tokens: int
    stops: tuple[str, ...]


def first_request(run: Run, choices: Sequence[Choice], chosen: Choice) -> StepRequest:
    """The request in which the model writes `chosen`, in a step that needs no repair.

    Its prompt is `run.chat()` and then its `start`.
    """
    if writes_its_label(run, choices):
        return whole_request(run, choices)
    return body_request(run, chosen)


def writes_its_label(run: Run, choices: Sequence[Choice]) -> bool:
    """Whether the model is asked for the label and the body in one request."""
    if run.settings.profile != "strong" or len(choices) == 1:
        return False
    # The model is not told what an aid has ruled out or filled in, so it would write in vain.
    if CONCLUDE not in choices or any(choice.given for choice in choices):
        return False
    # A label that is written for it is what keeps such a model from thinking first.
    if run.model.encoder.always_thinks:
        return False
    # An engine that cannot be held to the labels has no such repair, and is read as free text.
    can_repair = run.model.can_choose and abilities_of(run.model.engine).continues
    return can_repair and run.spent.malformed < _MOST_REPAIRS


def whole_request(run: Run, choices: Sequence[Choice]) -> StepRequest:
    longest = label_room(run, choices) + max(longest_body(run, choice) for choice in choices)
    return StepRequest(tuple(choices), (), min(longest, run.tokens_left), REPLY_STOPS)


def body_request(run: Run, choice: Choice) -> StepRequest:
    start = [Span(choice.label)]
    longest = min(longest_body(run, choice), run.tokens_left)
    if choice.opening:
        start.append(Span(run.model.text_of([choice.opening]), (choice.opening.id,)))
        longest -= 1
    in_prose = choice.action is Action.CONCLUSION and not is_short(run.prompt.form)
    stops = PROSE_STOPS if in_prose else choice.stops
    return StepRequest((choice,), tuple(start), max(longest, 1), stops)


def label_room(run: Run, choices: Sequence[Choice]) -> int:
    """The most tokens that the model may take for its label."""
    lengths = [run.model.encoder.text_length(choice.label) for choice in choices]
    return max(lengths) + _SPARE_LABEL_TOKENS


def longest_body(run: Run, choice: Choice) -> int:
    longest = choice.longest(run.settings.max_action_tokens)
    if choice.action is Action.CONCLUSION and run.answer_tokens:
        return min(longest, run.answer_tokens + 1)  # One more shows whether it goes on.
    return longest
