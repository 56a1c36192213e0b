"""Read the model's reply to a step: when it has said enough, and which move it makes.

A reply in which the model writes its own label is streamed. The client hangs up, at which vLLM
stops, as soon as the model writes on past a search's line or into a second action. A reply that
opens with no legal label is broken off too, mostly at its first token, and `policy.py` repairs it.

vLLM does not say what it had cached for a reply that was broken off, so `usage.prefilled_tokens`
counts all of that prompt.
"""

from collections.abc import Sequence
from dataclasses import replace

from agent.actions import Choice
from agent.moves import WRITINGS, Backtrack, Call, Conclusion, Move, Pass, Search
from agent.prompt.citations import unmarked
from agent.prompt.forms import is_short
from agent.prompt.parsing import body_end, label_is_unfinished, opening_action, opens_with_a_label
from agent.requesting import body_request, label_room, longest_body
from agent.result import Action
from agent.run import Run
from inference.chat import Span
from inference.drawing import CutShort
from inference.engine import Generation, Token, abilities_of
from tcrag_core.chat.thinking import has_thinking

_SEARCH_CHARACTERS = 1000  # An empty search stands for so much of the question's end.
_UNFINISHED_TOKENS = 4  # A cut body lacks its label, and the bytes of a character that broke off.
_OVERLAP_TOKENS = 48  # A label that ends in the new tokens has begun within so many before them.


class Listener:
    """Follows a reply in which the model writes its own label.

    Stop strings cannot do this: a line break ends a search, but not a conclusion.
    """

    def __init__(self, run: Run, choices: Sequence[Choice]) -> None:
        self._run = run
        self._choices = choices
        self._label_room = label_room(run, choices)
        self._heard = 0  # So many tokens have been looked at.
        self._has_thought = False
        self.has_refused = False  # Whether the reply was last seen to open with no legal label.

    def __call__(self, tokens: Sequence[Token]) -> bool:
        """Whether the body is over, or the reply opens with no legal label.

        Only the start and the new end are read each time, so that a long reply costs no more for
        each token. After a fault, `tokens` may be those of a new attempt.
        """
        text_of = self._run.model.text_of
        heard = min(self._heard, len(tokens))
        self._heard = len(tokens)

        # 1. Read the label.
        opening = text_of(tokens[: self._label_room])
        found = opening_action(opening, self._choices)
        if found is None:
            self.has_refused = len(tokens) >= self._label_room or not label_is_unfinished(opening)
            return self.has_refused
        self.has_refused = False
        if self._has_thought:  # Nothing in a thought ends a body.
            return False

        # 2. Look for a sign of the body's end. A search is short, and is always read whole.
        choice, start = found
        is_too_long = len(tokens) > self._label_room + longest_body(self._run, choice)
        if not is_too_long and not choice.is_search and heard > _OVERLAP_TOKENS:
            latest = text_of(tokens[heard - _OVERLAP_TOKENS :])
            if _body_end(self._run, latest, choice, 0) == len(latest):
                return False

        # 3. Make sure of it in the whole reply.
        text = text_of(tokens)
        self._has_thought = has_thinking(text)
        if self._has_thought:
            return False
        return is_too_long or _body_end(self._run, text, choice, start) < len(text)

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """A user's engine may copy or pickle its `Sampling`. The copy then has no `until`."""
        return type(None), ()


def move_of_whole_reply(
    run: Run, reply: Generation, choices: Sequence[Choice], max_tokens: int
) -> Move | None:
    """None if the reply opens with no legal label. `max_tokens` was the limit of its request."""
    found = opening_action(reply.text, choices)
    if found is None:
        return None
    choice, start = found
    if reply.text[start:].lstrip().startswith(choice.label):
        # After a thought, a model begins its reply afresh, with the label.
        start = reply.text.index(choice.label, start) + len(choice.label)
    body = _body_as_if_asked_for(run, reply, choice, start)

    # The request had room for the longest of the actions, so this one's own limit is applied here.
    longest = longest_body(run, choice)
    if len(body.tokens) > longest:
        body = _first_tokens(run, body, longest)
    label_tokens = len(reply.tokens) - len(run.model.part(reply, start, len(reply.text)).tokens)
    limit = min(run.settings.max_action_tokens, max_tokens - label_tokens)
    return move_of(run, choice, body, limit=limit)


def body_in(run: Run, reply: Generation, choice: Choice, start: int) -> Generation:
    return run.model.part(reply, start, _body_end(run, reply.text, choice, start))


def move_of(run: Run, choice: Choice, body: Generation, *, limit: int) -> Move:
    """The body had room for `limit` tokens."""
    text = body.text.strip()
    if choice.tool and choice.is_call:
        return Call(choice.tool, text, written=Span.of(body))
    if choice.tool:
        return search_move(run, choice.tool, text, Span.of(body))
    if choice.action is Action.BACKTRACK:
        return Backtrack(text, choice.pops)
    # A chat server is only asked to start with a label, and its model may search instead.
    if not unmarked(text) or opens_with_a_label(text, Action.OBSERVATION):
        return Pass()
    most = run.answer_tokens if choice.action is Action.CONCLUSION else None
    if most and len(body.tokens) > most:
        kept = _first_tokens(run, body, most)
        return Conclusion(kept.text.strip(), kept, was_cut=True)
    return WRITINGS[choice.action](text, body, was_cut=ran_into_the_limit(run, body, limit))


def search_move(run: Run, tool: str, text: str, written: Span | None = None) -> Search:
    """A search for `text`, or for the question if that is empty."""
    if run.prompt.has_history and not run.whole_question and not run.spent.retrievals:
        # "And its dose?" is too little to judge passages by, but its first search names the drug.
        run.judge.question = f"{text} {run.judge.question}"
    return Search(tool, text or run.judge.question[-_SEARCH_CHARACTERS:], written=written)


def ran_into_the_limit(run: Run, body: Generation, limit: int) -> bool:
    """A user's own engine may give no end token, so a short body counts as whole."""
    counts_are_estimates = not abilities_of(run.model.engine).continues
    is_at_the_limit = isinstance(body, CutShort) or len(body.tokens) >= limit - _UNFINISHED_TOKENS
    return body.truncated and (is_at_the_limit or counts_are_estimates)


def _body_as_if_asked_for(run: Run, reply: Generation, choice: Choice, start: int) -> Generation:
    """The tokens that a request for the body alone gives, which keeps white space before a stop."""
    if choice.is_search:
        return body_in(run, reply, choice, start)
    places = [reply.text.find(stop, start) for stop in body_request(run, choice).stops]
    stop = min((place for place in places if place >= 0), default=len(reply.text))
    end = _body_end(run, reply.text[:stop], choice, start)
    if end < stop:
        return run.model.part(reply, start, end)
    return run.model.exact_part(reply, start, stop)


def _body_end(run: Run, text: str, choice: Choice, start: int) -> int:
    in_prose = not is_short(run.prompt.form)
    return body_end(text, choice.action, start, is_call=choice.is_call, in_prose=in_prose)


def _first_tokens(run: Run, body: Generation, count: int) -> Generation:
    tokens = body.tokens[:count]
    text = run.model.text_of(tokens).rstrip("\ufffd")  # A character may break off.
    return replace(body, text=text, tokens=tokens, truncated=True)
