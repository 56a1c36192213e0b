"""Split an answer into statements, and put the marks that they have earned back into it.

Each sentence is a statement, and so is each part of one between semicolons or citation marks. An
item of a list is read with the line that leads into it, a heading with what follows it, and a row
of a Markdown table with the headings of its columns.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from agent.checking.kinds import Role, clause_roles, needs_no_search
from agent.checking.names import names_in
from agent.checking.tables import tables_in
from agent.prompt.citations import marks_in, unmarked
from agent.prompt.forms import is_short
from agent.result import Form, Kind
from tcrag_core.text.sentences import Stretch, sentence_stretches, trimmed

_LIST_MARK = re.compile(r"^(?:[-*•·#>]+ |\(?\d{1,2}[.)] |\d{1,2}、|（\d{1,2}）|[①-⑳])\s*")
_TITLE = re.compile(r"#+ .*|\*\*[^*.。]*\*\*")
_NAMED_SOURCE = re.compile(r" ?[(（](?:source|passage|资料|来源) ?\d{1,2}[)）]", re.IGNORECASE)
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
    places = _places(answer)
    written_at = [written for _, written in places] + [""]
    statements = []
    lead_in = ""
    heading = ""
    for index, (place, written) in enumerate(places):
        text = _plain(written)
        following = written_at[index + 1]
        is_a_title = bool(_TITLE.fullmatch(written))
        is_an_item = _is_an_item(written)
        leads_in = is_a_title or written.rstrip("*").endswith((":", "："))

        # 1. A heading makes no claim alone, so it is checked as a part of what follows it.
        if heading:
            text = f"{heading}: {text}"
            heading = ""
        if leads_in and not is_an_item and _is_an_item(following):
            lead_in = text.rstrip(":：")
            continue
        if is_a_title and following and answer.startswith(("\n", "\r"), place.end):
            heading = text.rstrip(":：")
            continue

        # 2. Each item of a list has the line that leads into the list.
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
        is_medical = names_in(question) and not needs_no_search(question, has_history=True)
        return "abstention" if is_medical else "chat"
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


def _places(answer: str) -> list[tuple[Stretch, str]]:
    """Where each statement stands, and its words. A row of a table is an item of a list."""
    places = []
    outside_tables = answer
    for table in tables_in(answer):
        start, end = table.place
        if table.rows:
            outside_tables = outside_tables[:start] + "\n" * (end - start) + outside_tables[end:]
        for row in table.rows:
            cells = trimmed(answer, row.place.start + 1, row.place.end - 1)
            places.append((cells, f"- {row.text}"))
    for sentence in sentence_stretches(outside_tables):
        places += [(part, part.of(answer)) for part in _parts(answer, sentence)]
    return sorted(places)


def _is_an_item(written: str) -> bool:
    return bool(_LIST_MARK.match(written)) and not _TITLE.fullmatch(written)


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
    text = _NAMED_SOURCE.sub("", text)
    return _CONJUNCTION.sub("", text).rstrip(",，;； ")


def _by_role(statement: Statement, question: str) -> list[Statement]:
    """`The sources do not say, but it is safe` gives an abstention and a claim."""
    roles = clause_roles(statement.text, question)
    found = []
    for role in dict.fromkeys(role for _, role in roles):
        clauses = [clause.of(statement.text) for clause, its_role in roles if its_role == role]
        found.append(replace(statement, text="".join(clauses).strip(), role=role))
    return found
