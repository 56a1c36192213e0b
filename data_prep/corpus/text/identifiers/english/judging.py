"""Whether the words after a cue are a name. The weaker the cue, the more they must show it."""

from data_prep.corpus.text.identifiers.english import cues
from data_prep.corpus.text.identifiers.english.lexicon import (
    Word,
    is_given,
    is_seldom_a_person,
    is_usual,
)
from data_prep.corpus.text.identifiers.english.reading import (
    Name,
    Token,
    ends_a_field,
    is_eponym,
    opens_a_sentence,
    words_of,
)
from data_prep.corpus.text.identifiers.spans import Note

NO_WORD = (Word.NAME, Word.UNKNOWN)
_LOOK_BACK = 12


def follows_a_title(note: Note, title: str, name: Name) -> bool:
    """MR, MS and DR are also diseases, `ms` is a unit, and `miss` is a verb."""
    first = (words_of(name) or name)[0]
    bare_title = title.rstrip(". ").lower()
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
    return first.word in (*NO_WORD, Word.PROPER) or (first.has_case and bare_title != "mr")


def is_likely(note: Note, name: Name) -> bool:
    """The test where a name is expected, as after `her daughter` or `Attending:`."""
    words = words_of(name)
    if not words or is_eponym(note.text, name) or cues.DOSE_AFTER.match(note.lower, name[-1].end):
        return False
    first = words[0]
    if len(words) > 1:
        return is_likely_full_name(words)
    if first.word is Word.NAME:
        if first.has_case or len(first.lower) > 4 or len(name) > 1:
            return True
        is_known = is_usual(first.lower) or is_given(first.lower)
        return is_known and (first.written.islower() or not is_an_abbreviation(note, first))
    if not first.has_case:
        if first.word is not Word.UNKNOWN and not is_given(first.lower):
            return False
        if len(name) > 1:
            return len(first.lower) > 4
        acts = cues.IS_OR_ACTS.match(note.lower, first.end) is not None
        is_last = (
            len(first.lower) > 5 and first.written.isupper() and ends_a_field(note.text, first.end)
        )
        return (acts or is_last) and not is_an_abbreviation(note, first)
    if len(name) > 1:
        return first.word is not Word.NEVER
    if first.word is Word.NAME_OR_WORD:
        is_whole = ends_a_field(note.text, first.end) and first.lower not in ("good", "long")
        is_known = is_whole and (is_given(first.lower) or is_usual(first.lower))
        return is_known or not opens_a_sentence(note.text, first.start)
    return first.word is Word.UNKNOWN


def is_likely_full_name(words: Name) -> bool:
    first = words[0]
    if any(token.word is Word.NAME for token in words):
        return first.has_case or first.word is not Word.WORD
    if first.has_case:
        return first.word not in (Word.WORD, Word.NEVER)
    are_usual = all(is_usual(token.lower) for token in words)
    if first.lower in ("will", "may"):
        return False
    is_strange = any(token.word is Word.UNKNOWN and len(token.lower) > 5 for token in words)
    return are_usual or (is_strange and first.word is not Word.WORD)


def is_listed(note: Note, name: Name) -> bool:
    """The further test after a weak cue such as `this is`, where a brand may stand as well."""
    words = words_of(name)
    if not words:
        return False
    first = words[0]
    if len(words) > 1:
        if first.has_case:
            return any(token.word in NO_WORD for token in words) or is_given(first.lower)
        has_surname = words[-1].word is Word.NAME and is_usual(words[-1].lower)
        return first.word is Word.NAME or (has_surname and first.word is not Word.WORD)
    is_introduced = cues.INTRODUCED.match(note.lower, first.end) is not None
    if is_seldom_a_person(first.lower) or first.word is Word.UNKNOWN:
        return first.has_case and (len(name) > 1 or is_introduced)
    if not first.has_case:
        return is_given(first.lower) and not is_an_abbreviation(note, first)
    return first.word is Word.NAME or (is_given(first.lower) and is_usual(first.lower))


def is_an_abbreviation(note: Note, token: Token) -> bool:
    around = note.text[max(0, token.start - _LOOK_BACK) : token.end + _LOOK_BACK]
    return token.written.isupper() and (note.has_chinese or not around.isupper())
