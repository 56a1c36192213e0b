"""Split an answer into statements, and put the marks that they have earned back into it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from agent.checking.kinds import Role, clause_roles
from agent.checking.names import names_in
from agent.checking.sentences import Stretch, sentence_stretches, trimmed
from agent.prompt.citations import marks_in, unmarked
from agent.prompt.forms import is_short
from agent.result import Form, Kind

_LIST_MARK = re.compile(r"^(?:[-*•·#>]+ |\(?\d{1,2}[.)] |\d{1,2}、|（\d{1,2}）|[①-⑳])\s*")
_HEADING = re.compile(r"#+ .*|\*\*[^*]*\*\*|.*[:：]\**")
_SEMICOLON = re.compile(r"[;；](?![^()（）]{0,200}[)）])")
_AFTER_A_MARK = re.compile(r"[,，]| (?=and |but |while |whereas )")
_CONJUNCTION = re.compile(r"^(?:(?:and|but|while|whereas) |而|但是?)")
_ENDING = re.compile(r"[.!?。！？;；,，:：]*\**$")


@dataclass(frozen=True)
class Statement:
    text: str  # It has no citation marks, and an item of a list has its lead-in.
    place: Stretch  # This is where it stands in the answer.
    role: Role


def statements_of(answer: str, question: str) -> list[Statement]:
    places = [part for each in sentence_stretches(answer) for part in _parts(answer, each)]
    statements = []
    lead_in = ""
    for index, place in enumerate(places):
        written = place.of(answer)
        is_an_item = bool(_LIST_MARK.match(written))
        text = _plain(written)
        following = places[index + 1].of(answer) if index + 1 < len(places) else ""
        if _HEADING.fullmatch(written) and _LIST_MARK.match(following) and not is_an_item:
            lead_in = text.rstrip(":：")  # It is checked as a part of each item.
            continue
        if lead_in and is_an_item:
            text = f"{lead_in}: {text}"
        elif answer.endswith("\n", 0, place.start):
            lead_in = ""
        statements += _by_role(Statement(text, place, "claim"), question)
    return statements


def kind_of(statements: Sequence[Statement], question: str, form: Form) -> Kind:
    """An answer that opens by declining is an abstention, whatever it adds.

    So is mere courtesy in reply to a medical question, or where a phrase or an option was wanted.
    """
    roles = [statement.role for statement in statements if statement.role != "chat"]
    if "claim" not in roles and (is_short(form) or not statements):
        return "abstention"
    if not roles:
        return "abstention" if names_in(question) else "chat"
    if "claim" in roles:
        return "abstention" if roles[0] == "abstention" else "answer"
    return "clarification" if "clarification" in roles else "abstention"


def with_marks(answer: str, earned: Mapping[Stretch, Sequence[int]]) -> str:
    """The answer without its own marks, and with these at the end of each statement."""
    pieces = []
    done = 0
    for place in sorted(earned):
        text = unmarked(place.of(answer))
        ending = _ENDING.search(text)
        assert ending
        body = text[: ending.start()]
        marks = "".join(f"[{number}]" for number in earned[place])
        space = " " if marks and body[-1:].isascii() else ""
        pieces.append(_without_marks(answer[done : place.start]))
        pieces.append(body + space + marks + ending[0])
        done = place.end
    pieces.append(_without_marks(answer[done:]))
    return "".join(pieces).strip()


def _without_marks(text: str) -> str:
    """Unlike `unmarked`, this keeps the spaces and line breaks at both ends."""
    return text.replace(text.strip(), unmarked(text))


def _parts(answer: str, sentence: Stretch) -> Iterator[Stretch]:
    """A semicolon parts two claims, and so does a citation mark at the end of a clause."""
    text = sentence.of(answer)
    cuts = {semicolon.end() for semicolon in _SEMICOLON.finditer(text)}
    for mark in marks_in(text):
        pause = _AFTER_A_MARK.match(text, mark.end())
        if pause and not re.match(r"according to|根据", text, re.IGNORECASE):
            cuts.add(pause.end())
    start = 0
    for end in sorted({*cuts, len(text)}):
        part = trimmed(answer, sentence.start + start, sentence.start + end)
        if re.search(r"\w", unmarked(part.of(answer))):
            yield part
        start = end


def _plain(written: str) -> str:
    text = _LIST_MARK.sub("", unmarked(written)).replace("**", "")
    return _CONJUNCTION.sub("", text).rstrip(",，;； ")


def _by_role(statement: Statement, question: str) -> list[Statement]:
    """`The sources do not say, but it is safe` gives an abstention and a claim."""
    roles = clause_roles(statement.text, question)
    found = []
    for role in dict.fromkeys(role for _, role in roles):
        clauses = [clause.of(statement.text) for clause, its_role in roles if its_role == role]
        found.append(replace(statement, text="".join(clauses).strip(), role=role))
    return found
