"""Find text whose font does not say which characters it draws."""

import re
from collections import Counter, defaultdict

from data_prep.readers.formats.pdf.sheet import Box, Sheet, Word
from data_prep.readers.layout.fonts import UNKNOWN_SIGN, as_shown

_FEWEST_IN_A_LINE = 6  # Fewer unknown characters than this are signs, and not garbled text.
_FEWEST_IN_A_FONT = 30
# A subset font numbers its glyphs from `!` on, and Chinese bytes read as accented letters.
_SELDOM = re.compile(r"[!\"#$%&'@\\^`{}\x7f-\x9f\xa1-\xac\xc0-\xd6\xd8-\xff\ue000-\uf8ff]")


def take_garbled(sheet: Sheet) -> list[Box]:
    """Remove the lines that are garbled, and say where they were."""
    scrambled = _scrambled_fonts(sheet.words)
    unknown: Counter[int] = Counter()
    for word in sheet.words:
        if word.font in scrambled:
            unknown[round(word.baseline)] += len(word.text)
        elif UNKNOWN_SIGN in word.text:
            unknown[round(word.baseline)] += word.text.count(UNKNOWN_SIGN)
    if not scrambled and max(unknown.values(), default=0) < _FEWEST_IN_A_LINE:
        return []
    baselines = {baseline + step for baseline in unknown for step in range(-4, 3)}
    garbled = [word.box for word in sheet.words if round(word.baseline) in baselines]
    sheet.words = [word for word in sheet.words if round(word.baseline) not in baselines]
    return garbled


def _scrambled_fonts(words: list[Word]) -> set[str]:
    """The fonts that claim an encoding, but whose text is in no language."""
    texts = defaultdict(list)
    for word in words:
        texts[word.font].append(word.text)
    scrambled = set()
    for font, pieces in texts.items():
        text = as_shown("".join(pieces), font)
        seldom = _SELDOM.findall(text)
        is_varied = len(set(seldom)) > 4
        if len(text) >= _FEWEST_IN_A_FONT and is_varied and len(seldom) > 0.3 * len(text):
            scrambled.add(font)
    return scrambled
