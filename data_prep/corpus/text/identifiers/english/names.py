"""Names in Latin letters: after a label or a cue, and wherever they come again."""

import re
from collections.abc import Iterator

from data_prep.corpus.text.identifiers.english import cues
from data_prep.corpus.text.identifiers.english.judging import (
    NO_WORD,
    follows_a_title,
    is_likely,
    is_listed,
)
from data_prep.corpus.text.identifiers.english.lexicon import Word, is_given
from data_prep.corpus.text.identifiers.english.reading import (
    LETTER,
    TOKEN,
    Name,
    Token,
    after_titles,
    ends_a_field,
    is_eponym,
    opens_a_sentence,
    read_name,
    token_at,
    words_of,
)
from data_prep.corpus.text.identifiers.english.remedies import is_a_remedy
from data_prep.corpus.text.identifiers.english.uncued import stands_alone
from data_prep.corpus.text.identifiers.spans import Note, Span
from tcrag_core.text.terms.english_words import EPONYMS

_CAPITAL = re.compile(rf"[A-ZÀ-ÞĀ-Ž](?<![{LETTER}\d'\[].)(?<![{LETTER}]-.)")
_AND = re.compile(r",? (?:and|&) |, |/")
# A text with fewer capitals than one in this many characters was typed without them.
_CHARACTERS_TO_A_CAPITAL = 200
_CAPITALISED = re.compile("[A-Z][a-z]")
_DETAILS_WITHIN = 200
_HEADING = 40


def english_names(note: Note) -> list[Span]:
    names = list(_labelled(note))
    if note.is_about_patients:
        names += _cued(note)
        names += _uncued(note, has_names=bool(names))
    spans = [Span(name[0].start, name[-1].end, "NAME") for name in names]
    if names:
        spans += _mentions(note, names)
    return spans


def _labelled(note: Note) -> Iterator[Name]:
    if "name" not in note.lower:
        return
    for label in cues.NAME_LABEL.finditer(note.lower):
        start = after_titles(note.text, label.end())
        name = _with_given_names(note.text, read_name(note.text, start))
        if not name:
            continue
        if label["bare"]:
            # A drug or a disease has a `Name:` too.
            around = max(0, start - _DETAILS_WITHIN), start + _DETAILS_WITHIN
            has_details = cues.DETAILS.search(note.lower, *around) is not None
            is_name = has_details or (note.is_about_patients and is_listed(note, name))
            if is_name and is_likely(note, name):
                yield name
        elif not name[0].written.islower() or name[0].word is not Word.WORD:
            yield name


def _cued(note: Note) -> Iterator[Name]:
    text = note.text
    for cue in cues.CUE.finditer(note.lower):
        start = after_titles(text, cue.end())
        name = read_name(text, start)
        if cue["field"] or cue["speaker"]:
            name = _with_given_names(text, name)
        if not name:
            continue
        if cue["title"]:
            is_name = follows_a_title(note, text[cue.start() : cue.end()], name)
        elif start > cue.end():
            is_name = follows_a_title(note, text[cue.end() : start], name)
        elif _expects_a_name(note, cue, name):
            is_name = is_likely(note, name) and not is_a_remedy(note, name)
        else:
            is_name = is_likely(note, name) and is_listed(note, name)
            is_name = is_name and not is_a_remedy(note, name)
        if is_name:
            yield name
            yield from _listed_after(note, name)


def _expects_a_name(note: Note, cue: re.Match[str], name: Name) -> bool:
    """A drug may open a turn of speech after `Patient:`, or be a letter's topic after `Re:`."""
    if cue["speaker"]:
        return len(name) > 1 and ends_a_field(note.text, name[-1].end)
    if cue["field"] and cue[0].partition(":")[0] in cues.TOPICS:
        return len(name) > 1 or name[0].word is not Word.UNKNOWN
    return bool(cue["field"] or cue["role"])


def _with_given_names(text: str, name: Name) -> Name:
    """A form may have the surname first: `SMITH, John A`."""
    if not name or len(words_of(name)) > 2 or not text.startswith(",", name[-1].end):
        return name
    given = read_name(text, name[-1].end + (2 if text.startswith(", ", name[-1].end) else 1))
    if not given or cues.DEGREE.match(text, name[-1].end):
        return name
    first = given[0]
    if first.written.islower() != name[-1].written.islower():
        return name
    is_known = first.word is not Word.NEVER and is_given(first.lower)
    is_strange = first.word in (Word.UNKNOWN, Word.NAME) and len(first.lower) > 3
    return name + given if is_known or (is_strange and len(words_of(name)) == 1) else name


def _listed_after(note: Note, name: Name) -> Iterator[Name]:
    """The second of `her sons Tom and Kwame`. After a comma, an unknown word may be a drug."""
    joint = _AND.match(note.text, name[-1].end)
    other = read_name(note.text, joint.end()) if joint else []
    if (
        joint
        and other
        and other[0].has_case
        and is_likely(note, other)
        and not is_a_remedy(note, other)
    ):
        is_known = other[0].word is Word.NAME and is_listed(note, other)
        if is_known or (joint[0] == " and " and other[0].word is not Word.PROPER):
            yield other


def _uncued(note: Note, has_names: bool) -> Iterator[Name]:
    """Judge each word with a capital, or each word of a text that was typed without capitals."""
    text = note.text
    has_case = len(_CAPITALISED.findall(text)) * _CHARACTERS_TO_A_CAPITAL >= len(text)
    openings = _CAPITAL if has_case or note.has_chinese else TOKEN
    done = 0
    for start in map(re.Match.start, openings.finditer(text)):
        first = token_at(text, start) if start >= done else None
        if first is None or (first.word in (Word.WORD, Word.NEVER) and not first.is_initial):
            continue
        name = read_name(text, start)
        if not name:
            continue
        turned = _with_given_names(text, name) if len(words_of(name)) == 1 else name
        if len(turned) > len(name) and _is_surname_first(note, turned):
            done = turned[-1].end
            yield turned
            continue
        if is_eponym(text, name):
            done = name[-1].end
        elif stands_alone(note, name, has_names) and not is_a_remedy(note, name):
            done = name[-1].end
            yield name


def _is_surname_first(note: Note, name: Name) -> bool:
    """With no label, `HARGROVE, LUCILLE` needs a person's details, or a place in a heading."""
    end = name[-1].end
    if cues.DETAILS_AFTER.match(note.lower, end):
        return is_likely(note, name)
    first, last = words_of(name)[0], words_of(name)[-1]
    is_in_heading = name[0].start < _HEADING or note.text.endswith("\n", 0, name[0].start)
    are_names = first.word in NO_WORD and last.word is Word.NAME and is_given(last.lower)
    are_long = min(len(first.lower), len(last.lower)) > 3
    is_whole = ends_a_field(note.text, end) or note.text.startswith(":", end)
    return is_in_heading and are_names and are_long and is_whole and not is_a_remedy(note, [first])


def _mentions(note: Note, names: list[Name]) -> Iterator[Span]:
    """Mr Wilson is masked wherever he comes again, but his Wilson's disease is not."""
    words = [token for name in names for token in words_of(name)]
    spellings = {token.written for token in words}
    known = {token.lower for token in words if token.word is not Word.NEVER}
    for found in TOKEN.finditer(note.text):
        token = token_at(note.text, found.start()) if found[0].lower() in known else None
        if token and _is_a_mention(note, token, is_spelt_alike=token.written in spellings):
            yield Span(token.start, token.end, "NAME")


def _is_a_mention(note: Note, token: Token, is_spelt_alike: bool) -> bool:
    if is_eponym(note.text, [token]) or cues.DAY_OF_MONTH.match(note.lower, token.start):
        return False
    if token.lower in EPONYMS and note.text.startswith("'", token.end):
        return False
    if token.word not in (Word.WORD, Word.NAME_OR_WORD):
        # Ana may have a positive ANA.
        is_plain = len(token.lower) > 4 and (token.word is Word.NAME or token.written.isupper())
        return token.has_case or is_spelt_alike or is_plain
    if token.has_case and not opens_a_sentence(note.text, token.start):
        return True
    may_be_name = token.has_case or is_spelt_alike
    return may_be_name and cues.SUBJECT.match(note.lower, token.end) is not None
