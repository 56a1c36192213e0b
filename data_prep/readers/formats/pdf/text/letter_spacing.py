"""Close up letter-spaced text, so that `1 5 0  m g` is read as `150 mg`."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from data_prep.readers.formats.pdf.sheet import Word

# Distances are shares of the size of the text.
_NARROWEST = 0.05
_NARROWEST_SPACE = 0.2
_WIDEST = 0.75
_KERNING = 0.12


def close_letter_spacing(words: list[Word]) -> None:
    """Widen each spaced letter up to the next. The words must be in the order of drawing."""
    for letters in _runs_of_letters(words):
        spacing = _spacing(letters)
        if not spacing:
            continue
        for before, letter in pairwise(letters):
            is_next_letter = not letter.after_space and _gap(before, letter) < spacing + _KERNING
            if is_next_letter:
                before.right = letter.left
            else:
                before.right += spacing * letter.size


def _runs_of_letters(words: list[Word]) -> Iterator[list[Word]]:
    """Words of one character that follow one another along a line."""
    run: list[Word] = []
    for word in words:
        is_letter = len(word.text) == 1 and not word.from_ocr
        if run and not (is_letter and _follows(run[-1], word)):
            yield run
            run = []
        if is_letter:
            run.append(word)
    if run:
        yield run


def _follows(before: Word, letter: Word) -> bool:
    is_level = abs(letter.baseline - before.baseline) < 0.1 * letter.size
    widest = 3 * _WIDEST if letter.after_space else _WIDEST
    return is_level and -_KERNING < _gap(before, letter) < widest


def _spacing(letters: list[Word]) -> float:
    """The gap between the letters of a word, or 0 if the gaps may be spaces."""
    gaps = [_gap(before, letter) for before, letter in pairwise(letters) if not letter.after_space]
    if len(gaps) < 2:
        return 0
    spacing = median(gaps)
    if spacing < _NARROWEST:
        return 0
    spaces = [_gap(before, letter) for before, letter in pairwise(letters) if letter.after_space]
    has_wider_spaces = bool(spaces) and min(spaces) > spacing + _KERNING
    is_wording = sum(letter.text.isalpha() for letter in letters) >= 4
    # A scale such as `1 2 3 4` has none of these signs.
    is_clear = spacing < _NARROWEST_SPACE or has_wider_spaces or is_wording
    return spacing if is_clear else 0


def _gap(before: Word, letter: Word) -> float:
    return (letter.left - before.right) / letter.size
