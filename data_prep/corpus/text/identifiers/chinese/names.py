"""Chinese names: after a cue, before a title or a verb, by their spelling, and when repeated."""

import re
from collections.abc import Iterator

from data_prep.corpus.text.identifiers.chinese import cues
from data_prep.corpus.text.identifiers.chinese.cued import labelled_names, names_after_roles
from data_prep.corpus.text.identifiers.chinese.lexicon import (
    COMPOUND_SURNAMES,
    FREQUENT_SURNAMES,
    GIVEN,
    GRAMMAR,
    GRAMMAR_SURNAMES,
    IS_HAN,
    NO_NAME,
    NO_PERSON_AFTER,
    PLAIN_SURNAMES,
    USUAL_GIVEN,
    USUAL_SURNAMES,
    is_listed_person,
    word_before,
    word_length,
)
from data_prep.corpus.text.identifiers.chinese.minorities import minority_names
from data_prep.corpus.text.identifiers.chinese.reading import (
    ALONE,
    AS_A_FIELD,
    BEFORE_DETAILS,
    BESIDE_A_ROLE,
    Place,
    given_name_end,
    is_free_after,
    is_free_before,
    is_spelt_as_a_name,
    likeness,
    needed_beside_a_role,
    nickname_end,
    surname_length,
)
from data_prep.corpus.text.identifiers.chinese.remedies import is_a_remedy
from data_prep.corpus.text.identifiers.spans import Note, Span
from tcrag_core.text.language import HAN

_GIVEN = f"[{''.join(sorted(GIVEN))}]"
# This finds the few surnames that are worth judging.
_SPELLING = re.compile(
    f"[{''.join(sorted(PLAIN_SURNAMES))}](?={_GIVEN})"
    f"|[{''.join(sorted(USUAL_SURNAMES | GRAMMAR_SURNAMES))}]"
    f"(?={_GIVEN}(?:{_GIVEN}|(?<=[:{''.join(cues.PREPOSITIONS)}]..)))"
    f"|(?:{'|'.join(COMPOUND_SURNAMES)})(?={_GIVEN})"
    f"|[{HAN}](?=[{''.join(sorted(USUAL_GIVEN))}]{{2}})"
)
_ONLY_GRAMMAR = GRAMMAR - GRAMMAR_SURNAMES
_GREETED = re.compile(f"(?<![{HAN}])({_GIVEN}[{''.join(sorted(USUAL_GIVEN))}]),[你您]")
_CLAUSE = re.compile(f"(?<![^, \n。;])[{HAN}]{_GIVEN}{{1,2}}(?![^, \n。;])")


def chinese_names(note: Note) -> list[Span]:
    text = note.text
    places = list(labelled_names(text))
    if note.is_about_patients:
        places += names_after_roles(text)
        places += _before_titles(text)
        places += _familiar_names(text)
        places += _before_details(text)
        places += minority_names(text)
        uncued = [*_before_verbs(text), *_spelt(text), *_whole_clauses(text)]
        places += [place for place in uncued if not is_a_remedy(text, *place)]
    if places:
        places += _mentions(text, places)
    return [Span(start, end, "NAME") for start, end in places]


def _starts_of_names(text: str, end: int) -> Iterator[int]:
    """The surnames from which a name may reach to `end`, the farthest first."""
    for start in range(max(0, end - 4), end):
        length = surname_length(text, start)
        is_in_reach = length > 0 and 0 <= end - start - length <= 2
        is_grammar = length == 1 and text[start] in _ONLY_GRAMMAR and text[start] != "时"
        is_han = is_in_reach and not is_grammar and all(map(IS_HAN.match, text[start:end]))
        if is_han and word_before(text, start) is not None:
            yield start


def _before_titles(text: str) -> Iterator[Place]:
    for title in cues.TITLE.finditer(text):
        end = title.start()
        for start in _starts_of_names(text, end):
            surname = text[start : start + surname_length(text, start)]
            if start + len(surname) < end:
                is_name = likeness(text, start, end) >= needed_beside_a_role(text, start, end)
                is_name = is_name or is_spelt_as_a_name(text, start, end)
            else:
                is_name = len(surname) == 2 or surname in FREQUENT_SURNAMES
            if is_name:
                yield start, end + text.count("某", end, end + 2)
                break


def _familiar_names(text: str) -> Iterator[Place]:
    """As in 老王 and 我姓吴, and the child's name in 小雨妈妈."""
    yield from (
        found.span(1)
        for found in _GREETED.finditer(text)
        if not word_length(text, found.start()) or is_listed_person(found[1])
    )
    for found in cues.CONSULTED.finditer(text):
        start = found.start()
        if (
            surname_length(text, start)
            and found[1] not in _ONLY_GRAMMAR
            and not word_length(text, start)
        ):
            yield found.span(1)
    for parent in cues.PARENT.finditer(text, 2):
        start = parent.start() - 2
        if nickname_end(text, start) > start:
            yield start, parent.start()
    for found in cues.BEFORE_A_SURNAME.finditer(text):
        start, end = found.span(1 if found[1] else 2)
        is_free = is_free_before(text, found.start()) and word_length(text, start) == 0
        if is_free and surname_length(text, start) and word_length(text, found.start()) <= 2:
            yield start, end


def _before_details(text: str) -> Iterator[Place]:
    for cue in cues.DETAILS_START.finditer(text):
        end = cue.start()
        if not cues.DETAILS.match(text, end):
            continue
        for start in _starts_of_names(text, end):
            needed = AS_A_FIELD if start and IS_HAN.match(text, start - 1) else BEFORE_DETAILS
            is_plain = (
                text[start] in PLAIN_SURNAMES
                and end - start > 1
                and cues.SEX_AND_AGE.match(text, end)
            )
            if (
                is_plain
                or likeness(text, start, end) >= needed
                or is_spelt_as_a_name(text, start, end)
            ):
                yield start, end
                break


def _before_verbs(text: str) -> Iterator[Place]:
    for verb in cues.VERB.finditer(text):
        end = verb.start()
        for start in _starts_of_names(text, end):
            is_likely = likeness(text, start, end) >= needed_beside_a_role(text, start, end)
            is_whole = given_name_end(text, start + surname_length(text, start)) == end
            if is_likely and is_whole and is_free_before(text, start):
                yield start, end
                break


def _spelt(text: str) -> Iterator[Place]:
    """With no cue, a name must be spelt as names are, and stand free of its neighbours."""
    for surname in _SPELLING.finditer(text):
        start = surname.start()
        length = surname_length(text, start)
        if length == 0 or text[start] in _ONLY_GRAMMAR:
            continue
        end = given_name_end(text, start + length)
        is_plain = length == 2 or text[start] in PLAIN_SURNAMES
        opens_a_clause = not IS_HAN.match(text, start - 1, start)
        needed = ALONE if is_plain or opens_a_clause else ALONE + 1
        is_a_field = text.endswith(":", 0, start) and not IS_HAN.match(text, end)
        is_an_object = text.endswith(cues.PREPOSITIONS, 0, start) and IS_HAN.match(text, end)
        if is_a_field or is_an_object:
            needed = BESIDE_A_ROLE
        is_likely = likeness(text, start, end) >= needed
        if is_likely and is_free_after(text, end) and is_free_before(text, start):
            yield start, end


def _whole_clauses(text: str) -> Iterator[Place]:
    """Characters that are spelt as a name, make no word, and have a clause to themselves."""
    for clause in _CLAUSE.finditer(text):
        start, end = clause.span()
        is_usual = text[start] in FREQUENT_SURNAMES and text[end - 1] in USUAL_GIVEN
        is_usual = is_usual or text[start] in PLAIN_SURNAMES
        if is_usual and not word_length(text, start) and is_spelt_as_a_name(text, start, end):
            yield start, end


def _mentions(text: str, places: list[Place]) -> Iterator[Place]:
    """A name is masked wherever it comes again, and so is a given name of two characters."""
    names = {text[start:end].replace(" ", "") for start, end in places}
    for name in list(names):
        given = name[surname_length(name, 0) :]
        names.update(name.split("·"))
        if len(given) == 2 and (word_length(given, 0) == 0 or is_listed_person(given)):
            names.add(given)
    firsts = {name[0] for name in names if name}
    lengths = sorted({len(name) for name in names if len(name) > 1}, reverse=True)
    for start, character in enumerate(text):
        if character not in firsts:
            continue
        ends = [start + length for length in lengths if start + length <= len(text)]
        end = next((end for end in ends if text[start:end] in names), None)
        if end is None or word_length(text, start) > end - start or NO_NAME.match(text, start):
            continue
        is_inside = end - start == 2 and word_before(text, start) is None
        if not is_inside and not NO_PERSON_AFTER.match(text, end):
            yield start, end
