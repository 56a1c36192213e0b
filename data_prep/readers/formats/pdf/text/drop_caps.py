"""A paragraph may start with a capital that is several lines tall."""

from statistics import median

from data_prep.readers.formats.pdf.sheet import Word

_MOST_CAPITALS = 30  # on one page


def shrink_drop_caps(words: list[Word]) -> None:
    """Set each such capital on the first line beside it, so that it joins no two lines."""
    usual = median(word.size for word in words)
    capitals = [
        word
        for word in words
        if word.size > 1.9 * usual and len(word.text) == 1 and word.text.isupper()
    ]
    for capital in capitals[:_MOST_CAPITALS]:
        box = capital.box
        reach = box._replace(left=box.x, right=box.right + usual)
        beside = [
            word
            for word in words
            if word.size < 0.55 * capital.size and reach.holds(word.left, word.baseline)
        ]
        if len({round(word.baseline) for word in beside}) < 2:
            continue
        first = min(beside, key=lambda word: (round(word.baseline), word.left))
        if first.text[0].islower():
            capital.size = first.size
            capital.baseline = first.baseline
            capital.right = first.left
