"""Whether some words are a name. The less their place speaks for one, the more they must."""

from data_prep.corpus.text.identifiers import english_cues as cues
from data_prep.corpus.text.identifiers.english_lexicon import (
    Word,
    is_family,
    is_given,
    is_seldom_a_person,
    is_usual,
)
from data_prep.corpus.text.identifiers.english_reading import (
    Name,
    Token,
    ends_a_field,
    is_eponym,
    opens_a_sentence,
    words_of,
)
from data_prep.corpus.text.identifiers.spans import Note
from tcrag_core.text.terms.english_words import EPONYMS

_NO_WORD = (Word.NAME, Word.UNKNOWN)
_LOOK_BACK = 12
_PERSONAL_WITHIN = 200
_LONGEST_NOTE = 8000  # One name in a book's chapter does not make all of it personal.


def follows_a_title(note: Note, title: str, name: Name) -> bool:
    """MR, MS and DR are also diseases, `ms` is a unit, and `miss` is a verb."""
    first = (words_of(name) or name)[0]
    bare_title = title.rstrip(". ").lower()
    if bare_title == "dr" and first.lower in EPONYMS and first.word is Word.PROPER:
        return False
    if bare_title in ("sir", "madam", "miss", "master", "rev", "doctor", "nurse", "sister"):
        return "." not in title and is_likely(note, name)
    if title.istitle() and not first.written.islower():
        return True
    if title.isupper() and not first.written.isupper():
        return "." not in title and first.word is Word.NAME
    if bare_title == "ms" or title.startswith("MR."):
        return is_likely(note, name)
    if first.word is Word.NAME_OR_WORD:
        return is_usual(first.lower) and first.lower not in ("will", "may")
    return first.word in (*_NO_WORD, Word.PROPER) or (first.has_case and bare_title != "mr")


def is_likely(note: Note, name: Name) -> bool:
    """The test where a name is expected, as after `her daughter` or `Attending:`."""
    words = words_of(name)
    if not words or is_eponym(note.text, name) or cues.DOSE_AFTER.match(note.lower, name[-1].end):
        return False
    first = words[0]
    if len(words) > 1:
        return _is_likely_full_name(words)
    if first.word is Word.NAME:
        return first.has_case or len(first.lower) > 3 or len(name) > 1 or is_given(first.lower)
    if not first.has_case:
        if first.word is not Word.UNKNOWN and not is_given(first.lower):
            return False
        if len(name) > 1:
            return len(first.lower) > 4
        acts = cues.IS_OR_ACTS.match(note.lower, first.end) is not None
        is_last = (
            len(first.lower) > 5 and first.written.isupper() and ends_a_field(note.text, first.end)
        )
        return (acts or is_last) and not _is_an_abbreviation(note, first)
    if len(name) > 1:
        return first.word is not Word.NEVER
    if first.word is Word.NAME_OR_WORD:
        is_whole = ends_a_field(note.text, first.end) and first.lower not in ("good", "long")
        is_known = is_whole and (is_given(first.lower) or is_usual(first.lower))
        return is_known or not opens_a_sentence(note.text, first.start)
    return first.word is Word.UNKNOWN


def _is_likely_full_name(words: Name) -> bool:
    first = words[0]
    if any(token.word is Word.NAME for token in words):
        return first.has_case or first.word is not Word.WORD
    if first.has_case:
        return first.word not in (Word.WORD, Word.NEVER)
    are_usual = all(is_usual(token.lower) for token in words)
    return are_usual or any(token.word is Word.UNKNOWN and len(token.lower) > 5 for token in words)


def is_listed(note: Note, name: Name) -> bool:
    """The further test after a weak cue such as `this is`, where a brand may stand as well."""
    words = words_of(name)
    if not words:
        return False
    first = words[0]
    if len(words) > 1:
        if first.has_case:
            return any(token.word in _NO_WORD for token in words) or is_given(first.lower)
        has_name = first.word is Word.NAME or any(is_usual(token.lower) for token in words[1:])
        return has_name and first.word is not Word.WORD
    is_introduced = cues.INTRODUCED.match(note.lower, first.end) is not None
    if is_seldom_a_person(first.lower) or first.word is Word.UNKNOWN:
        return first.has_case and (len(name) > 1 or is_introduced)
    if not first.has_case:
        return is_given(first.lower) and not _is_an_abbreviation(note, first)
    return first.word is Word.NAME or (is_given(first.lower) and is_usual(first.lower))


def _is_an_abbreviation(note: Note, token: Token) -> bool:
    around = note.text[max(0, token.start - _LOOK_BACK) : token.end + _LOOK_BACK]
    return token.written.isupper() and not around.isupper()


def stands_alone(note: Note, name: Name, has_names: bool) -> bool:
    """The test with no cue before the words. It is milder if the text tells of a person."""
    words = words_of(name)
    start, end = name[0].start, name[-1].end
    before = max(0, start - _LOOK_BACK), start
    if not words or cues.NO_PERSON_BEFORE.search(note.lower, *before):
        return False
    has_details = cues.DETAILS_AFTER.match(note.lower, end) or cues.DEGREE.match(note.text, end)
    if has_details and is_likely(note, name):
        return True
    around = max(0, start - _PERSONAL_WITHIN), end + _PERSONAL_WITHIN
    is_short_note = has_names and len(note.text) < _LONGEST_NOTE
    is_personal = is_short_note or cues.PERSONAL.search(note.lower, *around) is not None
    is_one_word = len(name) == 1 and name[0].has_case and name[0].word is Word.NAME_OR_WORD
    if is_one_word and is_given(name[0].lower) and cues.AGE_AFTER.match(note.lower, end):
        return True
    if len(name) > 1 and is_seldom_a_person(note.lower[start:end]):
        return False
    acts = cues.ACTS.match(note.lower, end) is not None
    may_be_a_thing = cues.THING_BEFORE.search(note.lower, *before) is not None
    if cues.DOSE_AFTER.match(note.lower, end) and words[-1].word is not Word.NAME:
        return False
    if len(words) > 1:
        is_doubtful_enough = words[0].has_case and (acts or (is_personal and not may_be_a_thing))
        return _is_full_name(words) or (is_doubtful_enough and _may_be_full_name(words, acts))
    word = words[0]
    if name[0].is_initial:
        has_stop = note.text.startswith(".", name[0].end)
        is_surname = word.word is Word.NAME or (word.word is Word.UNKNOWN and word.has_case)
        return is_personal and has_stop and is_surname and not word.written.islower()
    if acts and word.has_case and not may_be_a_thing and not is_seldom_a_person(word.lower):
        is_known = word.word is Word.NAME or (is_given(word.lower) and is_usual(word.lower))
        return is_known or (is_personal and word.word is Word.UNKNOWN and len(word.lower) > 2)
    if is_personal and _is_surname(note, word):
        return True
    return _is_given_name(note, word, is_personal or acts) and not may_be_a_thing


def _is_surname(note: Note, word: Token) -> bool:
    """As in `a scan for Ruiz in bed 4`. Elsewhere a lone surname is more likely an eponym."""
    if word.word is not Word.NAME or not word.has_case or is_seldom_a_person(word.lower):
        return False
    is_object = cues.PREPOSITION_BEFORE.search(
        note.lower, max(0, word.start - _LOOK_BACK), word.start
    )
    return is_usual(word.lower) and bool(
        is_object and cues.CLAUSE_GOES_ON.match(note.lower, word.end)
    )


def _is_full_name(words: Name) -> bool:
    first, last = words[0], words[-1]
    if first.word is Word.NAME and is_given(first.lower):
        if first.has_case:
            return last.word is not Word.WORD or is_usual(first.lower)
        return last.word is Word.NAME or is_usual(first.lower)
    if not first.has_case:
        return first.word is Word.NAME and last.word is Word.NAME
    if first.word is Word.NAME_OR_WORD:
        is_strange = last.word is Word.UNKNOWN and last.has_case
        return last.word is Word.NAME or (is_given(first.lower) and is_strange)
    are_no_words = first.word in _NO_WORD and last.word in _NO_WORD and last.has_case
    return are_no_words and Word.NAME in (first.word, last.word)


def _may_be_full_name(words: Name, acts: bool) -> bool:
    if acts:
        return _is_likely_full_name(words)
    if not all(token.has_case for token in words):
        return False
    are_usual = is_given(words[0].lower) and all(is_usual(token.lower) for token in words)
    is_surname = words[-1].word is Word.UNKNOWN or is_usual(words[-1].lower)
    return are_usual or (words[0].word in _NO_WORD and is_surname)


def _is_given_name(note: Note, word: Token, is_personal: bool) -> bool:
    if word.word is not Word.NAME or not is_given(word.lower) or is_seldom_a_person(word.lower):
        return False
    if not word.has_case:
        return is_personal and is_usual(word.lower) and not _is_an_abbreviation(note, word)
    # A surname with `'s` is more often an eponym's than a patient's.
    if is_family(word.lower) and note.lower.startswith("'s", word.end):
        return False
    return is_personal and (len(word.lower) > 3 or is_usual(word.lower))
