"""Whether words with no cue before them are a name, by their shape and by what follows."""

import re

from data_prep.corpus.text.identifiers.english import cues
from data_prep.corpus.text.identifiers.english.judging import (
    NO_WORD,
    is_an_abbreviation,
    is_likely,
    is_likely_full_name,
)
from data_prep.corpus.text.identifiers.english.lexicon import (
    Word,
    is_family,
    is_given,
    is_seldom_a_person,
    is_usual,
)
from data_prep.corpus.text.identifiers.english.reading import (
    Name,
    Token,
    words_of,
)
from data_prep.corpus.text.identifiers.spans import Note

_LOOK_BACK = 12
_DRUGS_WITHIN = 60
_PERSONAL_WITHIN = 200
_SHORT_NOTE = 600
_LONGEST_NOTE = 8000  # One name in a book's chapter does not make all of it personal.
_INSIDE = re.compile(r"\b[a-z]+,? \Z")  # after a word in lower case
_SELDOM_GIVEN = ("april", "may", "june", "august", "jan", "ward", "day", "gene", "christian", "max")


def stands_alone(note: Note, name: Name, has_names: bool) -> bool:
    words = words_of(name)
    if not words or _comes_after(note, cues.NO_PERSON_BEFORE, name[0]):
        return False
    if name[0].is_initial and _comes_after(note, cues.UNIT_BEFORE, name[0]):
        return False
    end = name[-1].end
    has_details = cues.DETAILS_AFTER.match(note.lower, end) or cues.DEGREE.match(note.text, end)
    if has_details and is_likely(note, name):
        return True
    if cues.DOSE_AFTER.match(note.lower, end) and words[-1].word is not Word.NAME:
        return False
    if len(words) > 1 and cues.GRADE_AFTER.match(note.lower, end) and not is_usual(words[0].lower):
        return False
    if len(words) > 1:
        return _is_several_words(note, name, has_names)
    word = words[0]
    if name[0].is_initial:
        has_stop = note.text.startswith(".", name[0].end)
        return has_stop and word.word is Word.NAME and _is_personal(note, word, has_names)
    if word.has_case and is_given(word.lower) and cues.AGE_AFTER.match(note.lower, end):
        return True
    # In a Chinese text, one word in Latin letters is an eponym or an abbreviation.
    if note.has_chinese or is_seldom_a_person(word.lower):
        return False
    if _comes_after(note, cues.THING_BEFORE, word) or cues.RESULT_AFTER.match(note.lower, end):
        return False
    if word.word is Word.NAME:
        return _is_lone_name(note, word, has_names)
    return word.has_case and _is_lone_word(note, word, has_names)


def _comes_after(note: Note, cue: re.Pattern[str], token: Token) -> bool:
    return cue.search(note.lower, max(0, token.start - _LOOK_BACK), token.start) is not None


def _is_personal(note: Note, token: Token, has_names: bool) -> bool:
    """Whether the text around the word may tell of a person. A book's mostly does not."""
    if len(note.text) < (_LONGEST_NOTE if has_names else _SHORT_NOTE):
        return True
    start = max(0, token.start - _PERSONAL_WITHIN)
    return cues.PERSONAL.search(note.lower, start, token.end + _PERSONAL_WITHIN) is not None


def _is_several_words(note: Note, name: Name, has_names: bool) -> bool:
    words = words_of(name)
    first, last = words[0], words[-1]
    if is_seldom_a_person(note.lower[first.start : last.end]):
        return False
    if _is_full_name(first, last):
        return True
    if first.has_case and cues.ACTS.match(note.lower, name[-1].end):
        return is_likely_full_name(words)
    if not all(token.has_case for token in words) or _comes_after(note, cues.THING_BEFORE, first):
        return False
    are_usual = is_given(first.lower) and all(is_usual(token.lower) for token in words)
    is_surname = last.word is Word.UNKNOWN or is_usual(last.lower)
    line = note.lower[max(0, first.start - _DRUGS_WITHIN) : first.start].rpartition("\n")[2]
    is_among_drugs = cues.DRUGS_BEFORE.search(line) is not None
    may_be_name = are_usual or (first.word in NO_WORD and is_surname and not is_among_drugs)
    return may_be_name and _is_personal(note, first, has_names)


def _is_full_name(first: Token, last: Token) -> bool:
    """These are a name in any text."""
    if first.word is Word.NAME and is_given(first.lower):
        if first.has_case:
            return last.word is not Word.WORD or is_usual(first.lower)
        # Without capitals, a short rare name is more likely shorthand.
        return is_usual(first.lower) or (last.word is Word.NAME and len(first.lower) > 4)
    if not first.has_case:
        return (
            first.word is Word.NAME
            and last.word is Word.NAME
            and min(len(first.lower), len(last.lower)) > 4
        )
    if first.word is Word.NAME_OR_WORD:
        is_strange = last.word is Word.UNKNOWN and last.has_case
        return last.word is Word.NAME or (is_given(first.lower) and is_strange)
    are_no_words = first.word in NO_WORD and last.word in NO_WORD and last.has_case
    return are_no_words and Word.NAME in (first.word, last.word)


def _is_lone_name(note: Note, word: Token, has_names: bool) -> bool:
    """One word that is listed as a name. A surname by itself is more often an eponym."""
    if word.has_case and cues.ACTS.match(note.lower, word.end):
        return True
    if not is_given(word.lower):
        is_object = _comes_after(note, cues.PREPOSITION_BEFORE, word)
        is_whole = cues.CLAUSE_GOES_ON.match(note.lower, word.end) is not None
        is_likely_one = word.has_case and is_usual(word.lower) and is_object and is_whole
    elif not word.has_case:
        is_likely_one = is_usual(word.lower) and not is_an_abbreviation(note, word)
    else:
        may_be_eponym = is_family(word.lower) and note.lower.startswith("'s", word.end)
        is_likely_one = (len(word.lower) > 3 or is_usual(word.lower)) and not may_be_eponym
    return is_likely_one and _is_personal(note, word, has_names)


def _is_lone_word(note: Note, word: Token, has_names: bool) -> bool:
    """One word such as Grace, or one that no list has. It must stand as a person does."""
    is_known = is_given(word.lower) and is_usual(word.lower)
    is_strange = word.word is Word.UNKNOWN and len(word.lower) > 2
    if not is_known and not is_strange:
        return False
    if cues.ACTS.match(note.lower, word.end):
        may_be_drug = cues.ACTS_AS_A_DRUG.match(note.lower, word.end)
        return is_known or (not may_be_drug and _is_personal(note, word, has_names))
    # If the text has another name, an unknown word that `has` something is more likely a drug.
    if cues.HAS_OR_WILL.match(note.lower, word.end):
        return is_known or not has_names
    if cues.ADDRESSED.match(note.lower, word.end) or cues.DEPARTMENT_AFTER.match(
        note.lower, word.end
    ):
        return is_known
    is_inside = _INSIDE.search(note.text, max(0, word.start - _LOOK_BACK), word.start) is not None
    is_whole = cues.CLAUSE_GOES_ON.match(note.lower, word.end) is not None
    is_likely_one = is_known and is_inside and is_whole and word.lower not in _SELDOM_GIVEN
    return is_likely_one and _is_personal(note, word, has_names)
