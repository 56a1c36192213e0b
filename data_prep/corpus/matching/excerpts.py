"""Whether one text is all of another, or an unbroken part of it that means the same by itself."""

import re

from data_prep.corpus.matching.wording import LINE, PAUSE, QUESTION, STOP, Wording

_LEAST_SHARE = 0.5  # A shorter part is a quotation, and no copy.
_RUN_ON = 600  # A stretch of this many characters with no stop or line break is no sentence.
_CLAUSE = 40  # In bytes, so this is about 7 words, or 13 Han characters.
_AROUND_A_CUT = 20  # characters

# A negation that is added or removed changes the words, and needs no list. This list serves only
# where the words are the same: beside a cut, and before a comma that one of the texts lacks.
_ENGLISH_NEGATION = (
    r"(?<![a-z])(?:no|not|non|nor|none|never|cannot|[a-z]+n t|without|avoid|false|myths?"
    r"|contraindicat[a-z]+|retracted)(?![a-z])"
)
_CHINESE_NEGATION = "[不无無没沒未非否勿禁忌误誤]"
_NEGATION = re.compile(f"{_ENGLISH_NEGATION}|{_CHINESE_NEGATION}")
_ENDS_IN_NEGATION = re.compile(f"(?:{_ENGLISH_NEGATION}|{_CHINESE_NEGATION}[是有能行要可用]?以?)$")
_NUMERAL = r"[\d零一二两三四五六七八九十百千万半]"
_ONE_NUMERAL = re.compile(_NUMERAL)
_TWO_NUMERALS = re.compile(_NUMERAL * 2)


def is_excerpt(copy: Wording, original: Wording) -> bool:
    if not copy.words or len(copy.words) < _LEAST_SHARE * len(original.words):
        return False
    start = original.words.find(copy.words)
    if start < 0:
        return False
    return (
        _starts_cleanly(original, start)
        and _ends_cleanly(copy, original, start + len(copy.words))
        and _punctuation_agrees(copy, original, start)
    )


def openings(text: Wording) -> list[int]:
    """Where each of its sentences and lines starts, but for the first."""
    ends = text.places_of(STOP | LINE)[:-1]
    return [end + 1 if text.words[end] == " " else end for end in ends]


def _starts_cleanly(original: Wording, start: int) -> bool:
    """Whole lines or sentences may be left out, unless the last may deny what follows it."""
    if start == 0:
        return True
    starts = [0, *openings(original)]
    if start not in starts:
        return False
    previous = starts[starts.index(start) - 1]
    return not _NEGATION.search(original.words[previous:start])


def _ends_cleanly(copy: Wording, original: Wording, end: int) -> bool:
    """A copy may be broken off, but `5 mg` is not `5 mg/kg`, nor `hepatitis` `hepatitis B`."""
    # 1. A copy that finishes its sentence must finish it where the original does.
    stops = original.places_of(STOP)
    if end == len(original.words) or end in stops:
        return True
    if copy.marks[-1] & STOP:
        return False

    # 2. It was broken off if it ends with a line, or if it lacks the sentences after this one too.
    breaks = original.places_of(STOP | LINE)
    if end in breaks or any(end < stop < len(original.words) for stop in stops):
        return True

    # 3. The last sentences differ. That is a cut only away from any number or negation, and if
    # the copy lacks a whole clause and its stop, or if the text has no sentences to go by.
    around = original.words[max(end - _AROUND_A_CUT, 0) : end + _AROUND_A_CUT]
    if _NEGATION.search(around) or _ONE_NUMERAL.search(around):
        return False
    lacks_a_clause = len(original.words[end:].encode()) >= _CLAUSE and len(original.words) in stops
    last_break = max((place for place in breaks if place < end), default=0)
    return lacks_a_clause or end - last_break >= _RUN_ON


def _punctuation_agrees(copy: Wording, original: Wording, start: int) -> bool:
    """Punctuation may be lost or replaced. If it moves, the same words may say something else.

    `Avoid it in children. Give 5 mg` is not `Avoid it. In children, give 5 mg`.
    """
    length = len(copy.words)

    def in_both(kind: int, last: int) -> tuple[set[int], set[int]]:
        ours = {place for place in copy.places_of(kind) if place <= last}
        theirs = {place - start for place in original.places_of(kind) if 0 < place - start <= last}
        return ours, theirs

    # 1. One text's stops must be among the other's, and likewise its pauses.
    our_stops, their_stops = in_both(STOP, last=length - 1)
    our_pauses, their_pauses = in_both(PAUSE, last=length - 1)
    for ours, theirs in ((our_stops, their_stops), (our_pauses, their_pauses)):
        if not (ours <= theirs or theirs <= ours):
            return False

    # 2. What one asks, the other must not state.
    our_stops, their_stops = in_both(STOP, last=length)
    our_questions, their_questions = in_both(QUESTION, last=length)
    if (our_questions ^ their_questions) & our_stops & their_stops:
        return False

    # 3. `不，可以` is not `不可以`, and `十、五` is not `十五`.
    return not any(_needs_its_pause(copy.words, place) for place in our_pauses ^ their_pauses)


def _needs_its_pause(words: str, place: int) -> bool:
    after_negation = _ENDS_IN_NEGATION.search(words, max(place - _AROUND_A_CUT, 0), place)
    return bool(after_negation or _TWO_NUMERALS.match(words, place - 1))
