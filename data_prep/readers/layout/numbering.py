"""Write the number of a list's item in the style that its document asks for."""

from string import ascii_lowercase
from typing import Literal

NumberStyle = Literal["1", "01", "a", "A", "i", "I", "1st", "一", "甲", "①"]

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_STEMS = "甲乙丙丁戊己庚辛壬癸"
_LARGEST = 3999


def written_number(number: int, style: NumberStyle) -> str:
    """A number that the style cannot write stays in digits."""
    if style == "01":
        return f"{number:02}"
    if not 0 < number <= _LARGEST:
        return str(number)
    match style:
        case "a" | "A" if number <= len(ascii_lowercase):
            letter = ascii_lowercase[number - 1]
            return letter if style == "a" else letter.upper()
        case "i" | "I":
            return _roman(number) if style == "i" else _roman(number).upper()
        case "1st":
            endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
            return f"{number}{endings.get(number % 10, 'th')}"
        case "一":
            import cn2an  # It takes a tenth of a second to load, and few documents need it.

            return str(cn2an.an2cn(number))
        case "甲" if number <= len(_STEMS):
            return _STEMS[number - 1]
        case "①" if number <= 20:
            return chr(ord("①") + number - 1)
    return str(number)


def _roman(number: int) -> str:
    written = ""
    for value, letters in _ROMAN:
        count, number = divmod(number, value)
        written += letters * count
    return written
