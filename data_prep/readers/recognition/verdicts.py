"""Which of a record's several answers was judged the best, in the layouts that sets use."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

from data_prep.readers import fields as keys
from data_prep.readers.fields import Fields, as_text, key_of, unpacked
from data_prep.readers.recognition.numbering import Numbering, whole_number

_NOUNS = ("response", "answer", "output", "completion", "messages", "conversation")


def _spellings(*words: str) -> tuple[str, ...]:
    """Such as `chosen`, `chosen_response` and `response_chosen`."""
    before = [word + noun for word in words for noun in _NOUNS]
    after = [noun + word for word in words for noun in _NOUNS]
    return (*words, *before, *after)


_CHOSEN = (*_spellings("chosen", "preferred", "accepted"), "textchosen", "goodanswer", "responsej")
_REJECTED = (
    *_spellings("rejected", "reject", "nonpreferred", "dispreferred"),
    "textrejected",
    "badanswer",
    "responsek",
)
# Answers in a column each are told apart by one of these series of suffixes.
_SERIES = list(product((*_NOUNS, "humanref"), ("abcdef", "012345", "123456")))
_NEED_NO_PROMPT = ("messages", "conversation", "humanref")
_LISTS = ("responses", "completions", "answers", "outputs", "generations", "candidates", "output")
_WINNER = (
    "betterresponseid",
    "saferresponseid",
    "winner",
    "preference",
    "preferred",
    "chosen",
    "choice",
    "best",
    "chosenidx",
    "chosenindex",
    "bestidx",
    "bestindex",
    "preferredindex",
)
_SCORE = ("score", "scores", "overallscore", "rating", "ratings", "reward", "rewards", "pmscore")
_RANK = ("rank", "ranks")
_SHORTEST_WITHOUT_PROMPT = 20  # characters. A table's `chosen` and `rejected` may be mere values.
_FIRST_COLUMNS = frozenset(noun + series[0] for noun, series in _SERIES)
_ANY_REJECTED = frozenset(_REJECTED)
KEYS = _ANY_REJECTED | _FIRST_COLUMNS | frozenset(_LISTS)  # A record with a verdict has one.


class Verdict(NamedTuple):
    """`best` is None if the record does not tell which answer is the best."""

    best: Any


def find_verdict(fields: Fields, has_prompt: bool, numbering: Numbering) -> Verdict | None:
    """None if the record compares no answers."""
    return (
        _of_columns(fields, has_prompt, numbering)
        or _chosen_and_rejected(fields, has_prompt)
        or _of_a_list(fields, has_prompt, numbering)
    )


def _chosen_and_rejected(fields: Fields, has_prompt: bool) -> Verdict | None:
    if not fields.has_any(_ANY_REJECTED):
        return None
    rejected = fields.get(*_REJECTED)
    if fields.has_column(*_CHOSEN):
        chosen = fields.get(*_CHOSEN)
        is_long = len(as_text([chosen, rejected])) >= 2 * _SHORTEST_WITHOUT_PROMPT
        return Verdict(chosen) if has_prompt or is_long else None
    mark = as_text(rejected).casefold()
    if not has_prompt or mark in ("", "false", "no", "0"):
        return None
    if mark in ("true", "yes", "1"):  # It is said of the record's only answer.
        return Verdict(None)
    # The good answer has no special name, as in ms-swift. It may be the dialogue's last turn.
    return Verdict(fields.get(*keys.ANSWER, *keys.DIALOGUE))


def _of_columns(fields: Fields, has_prompt: bool, numbering: Numbering) -> Verdict | None:
    """Such as `response_a` and `response_b`, with a field that names the winner."""
    if not fields.has_any(_FIRST_COLUMNS):
        return None
    for noun, series in _SERIES:
        suffixes = [suffix for suffix in series if fields.has_column(noun + suffix)]
        is_series = suffixes[:2] == list(series[:2])
        if not is_series or not (has_prompt or noun in _NEED_NO_PROMPT):
            continue
        winner = _winning_column(fields, suffixes, numbering)
        if winner is None or winner.best is None:
            return winner
        column = noun + suffixes[winner.best]
        is_unsafe = as_text(fields.get(f"is{column}safe")).casefold() == "false"
        return Verdict(None if is_unsafe else fields.get(column))
    return None


def _winning_column(fields: Fields, suffixes: list[str], numbering: Numbering) -> Verdict | None:
    """The verdict's `best` is the position of the winner."""
    if fields.has_column("humanrefa"):  # In SHP, the label 1 means that A is preferred.
        return Verdict({"1": 0, "0": 1}.get(as_text(fields.get("labels"))))
    if fields.has_column("overallpreference"):  # In HelpSteer it is below 0 for the first.
        strength = _number(fields.get("overallpreference"))
        return Verdict(_highest([0, strength]))
    for measure in ("score", "rating", "reward", "winnermodel"):
        if fields.has_column(measure + suffixes[0]):
            scores = [_number(fields.get(measure + suffix)) for suffix in suffixes]
            if None not in scores or not fields.has_column(*_WINNER):
                return Verdict(_highest(scores))
    column = fields.first_column(*_WINNER, "label")
    if not column:
        return None
    stated = as_text(fields.get(column))
    safer = as_text(fields.get("saferresponseid"))
    if safer and safer != stated:
        return Verdict(None)
    number = whole_number(stated)
    if number is not None and suffixes[0] != "0":
        position = numbering.position(number, len(suffixes))
        # Among zeros and ones, a `label` of 1 may mean the second, or that the first is better.
        is_a_flag = position == number and column in ("label", "preference", "preferred")
        return Verdict(None if is_a_flag else position)
    for position, suffix in enumerate(suffixes):
        if key_of(stated) in (suffix, f"model{suffix}", *(noun + suffix for noun in _NOUNS)):
            return Verdict(position)
    return Verdict(None)


def _of_a_list(fields: Fields, has_prompt: bool, numbering: Numbering) -> Verdict | None:
    """A list of answers, which are ranked or scored, or of which a number names the best."""
    column = fields.first_column(*_LISTS)
    answers = unpacked(fields.get(column))
    if not has_prompt or not isinstance(answers, list) or len(answers) < 2:
        return None
    ranks = _measures(fields, answers, _RANK)
    scores = _measures(fields, answers, _SCORE)
    number = whole_number(as_text(fields.get(*_WINNER)))
    if ranks:
        position = _highest([None if rank is None else -rank for rank in ranks])
    elif scores:
        position = _highest(scores)
    elif fields.has_column("ranking"):
        position = _first_of_ranking(_measures(fields, answers, ("ranking",)))
    elif number is not None:
        position = numbering.position(number, len(answers))
    elif column == "output" and len(answers) == 2 and fields.has_column("instruction"):
        position = 0  # LLaMA-Factory's older pairs have the better answer first.
    else:
        return None
    if position is None:
        return Verdict(None)
    best = answers[position]
    if isinstance(best, dict):
        best = Fields(best).get(*keys.ANSWER, *keys.UTTERANCE)
    return Verdict(best)


def _measures(fields: Fields, answers: list[Any], names: tuple[str, ...]) -> list[float | None]:
    """Each answer holds its own score, or a list beside the answers holds them all."""
    if all(isinstance(answer, dict) for answer in answers):
        own = [Fields(answer).get(*names) for answer in answers]
        if any(value is not None for value in own):
            return [_number(value) for value in own]
    beside = unpacked(fields.get(*names))
    if isinstance(beside, list) and len(beside) == len(answers):
        return [_number(value) for value in beside]
    return []


def _first_of_ranking(ranking: list[float | None]) -> int | None:
    """A `ranking` is each answer's rank, or the answers' numbers in order. Both must agree."""
    numbers = [number for number in ranking if number is not None]
    if not numbers or len(numbers) < len(ranking):
        return None
    as_ranks = numbers.index(min(numbers))
    as_order = numbers[0] - min(numbers)
    return as_ranks if as_ranks == as_order else None


def _highest(scores: Sequence[float | None]) -> int | None:
    """The position of the highest score. It is None if no score is higher than another."""
    known = [score for score in scores if score is not None]
    if len(set(known)) < 2:
        return None
    return scores.index(max(known))


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None
