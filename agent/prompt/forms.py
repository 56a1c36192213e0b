"""The forms that an answer can be asked to take, each with its instruction and worked examples."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import get_args

import yaml

from agent.prompt.citations import unmarked
from agent.result import Form
from knowledge.words import terms
from tcrag_core.errors import TcragError

_CLOSED = ("yes_no", "yes_no_maybe", "option", "options")
_LETTERED = ("option", "options")
_OPTION_LABEL = r"(?<![^\s?？])[(（]?{}[.)）、:：．] ?"
_OPTION = re.compile(
    _OPTION_LABEL.format("(?P<letter>[A-J])")
    + r"(?P<text>.+?)(?=\s+"
    + _OPTION_LABEL.format("[A-J]")
    + "|$)",
    re.MULTILINE,
)
_CHOSEN = re.compile(r"[^A-Za-z]{0,8}([A-J](?:(?:[,、 ]|and){0,5}[A-J]){0,9})(?![A-Za-z])")
_VERDICT = re.compile(r"\W*(?:(?:yes|no)\b|是|否|不)", re.IGNORECASE)
_LETTERS = re.compile(r"(?<![A-Za-z])[A-JＡ-Ｊ]+(?![A-Za-z])")
_ALTERNATIVES = re.compile(
    r"\b(?:or|vs|versus|between|which of)\b|^of .{1,200} and |还是|或|(?:谁|哪一?[个种])[更较最]",
    re.IGNORECASE,
)
# Terms are short stems without stop words. They lose the A of "vitamin A", and the part that tells
# "hypertension" from "hyperkalaemia".
_LOST_IN_TERMS = re.compile(r"\w [A-Z]\b|hyp(?:o|er)")


@dataclass(frozen=True)
class Example:
    question: str
    search: str
    passages: list[str]
    thought: str
    answer: str
    second_search: str = ""  # This finds the last passage, where that takes two hops.


@dataclass(frozen=True)
class Guide:
    instruction: str
    examples: tuple[Example, ...]


@cache
def guide(form: Form, language: str) -> Guide:
    path = Path(__file__).parent / "examples" / f"{language}.yaml"
    stored = yaml.safe_load(path.read_text(encoding="utf-8"))[form]
    return Guide(stored["instruction"], tuple(Example(**each) for each in stored["examples"]))


def require_form(form: object) -> None:
    if form not in get_args(Form):
        raise TcragError(f"form must be one of {', '.join(get_args(Form))}, not {form!r}.")


def is_short(form: Form) -> bool:
    """Whether the answer is a few words or letters, which make no sentence."""
    return form not in ("sentence", "text")


def picks(form: Form, question: str, answer: str) -> bool:
    """Whether the answer is yes, no, or one of the things that the question itself offers."""
    if form != "phrase":
        return form in _CLOSED
    is_offered = bool(_ALTERNATIVES.search(question)) and terms(answer) <= terms(question)
    return is_offered or bool(_VERDICT.match(answer))


def strays(form: Form, answer: str) -> bool:
    """Whether options were asked for, and the answer opens with none, as a copied passage does."""
    return form in _LETTERED and not _LETTERS.search(answer[:40])


def echoes(form: Form, question: str, answer: str) -> bool:
    """Whether a phrase only repeats the question: `What causes scurvy?` `Scurvy.`"""
    if form != "phrase" or _LOST_IN_TERMS.search(answer):
        return False
    said = terms(unmarked(answer))
    repeats = bool(said) and said <= terms(question)
    return repeats and not picks(form, question, answer)


def options_of(question: str) -> dict[str, str]:
    """The options of an exam item by their letters, as `A. Liver` or `(B) Kidney` gives them."""
    return {match["letter"]: match["text"].strip() for match in _OPTION.finditer(question)}


def without_options(form: Form, question: str) -> str:
    return _OPTION.sub("", question) if form in _LETTERED else question


def spelled_out(form: Form, question: str, answer: str) -> str:
    """The texts of the options that the answer chooses, a line each. Other answers stay as is."""
    letters = _CHOSEN.match(unmarked(answer))
    if form not in _LETTERED or not letters:
        return answer
    options = options_of(question)
    chosen = [options[letter] for letter in dict.fromkeys(letters[1]) if letter in options]
    return "\n".join(chosen) or answer
