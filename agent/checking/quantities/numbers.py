"""Numbers and ranges, in digits or in English or Chinese words. The text has to be `folded`."""

import re
from functools import lru_cache

import cn2an

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
_SMALL += "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS: dict[str, float] = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
_WORDS |= {
    "half": 0.5,
    "半": 0.5,
    "½": 0.5,
    "¼": 0.25,
    "quarter": 0.25,
    "once": 1,
    "twice": 2,
    "thrice": 3,
    "a": 1,
    "an": 1,
}
_FACTORS = {"hundred": 100, "thousand": 1e3, "million": 1e6, "万": 1e4, "亿": 1e8}

# A comma is a decimal point where it cannot part thousands, and a unit or a range follows.
_DECIMAL_COMMA = r"0,\d{1,6}|\d{1,3},\d{1,2}(?= ?(?:[a-zμ%毫微克–~]|-\d))"
# A space parts thousands where the next group can be no number of its own, or counts units.
_THOUSANDS = r"[1-9]\d{0,2}(?:,\d{3}| 0\d\d| \d{3}(?= 000| ?(?:i?u|units?)\b)){1,4}(?!\d)"
_DIGITS = rf"{_DECIMAL_COMMA}|(?:{_THOUSANDS}|\d{{1,15}})(?:[.·]\d{{1,15}})?"
_DIGITS += r"|(?<![a-z)\]%])\.\d{1,15}"
_FRACTION = r"[1-3]/[2-4](?![\d.])"
_ENGLISH = rf"\b(?:(?:{'|'.join(_TENS.split())})[ -])?(?:{'|'.join(_SMALL.split())})\b"
_ENGLISH += rf"|\b(?:{'|'.join(_TENS.split())}|half)\b"
_ENGLISH += r"|\bquarter(?= of an hour)|(?<=with )an?(?= (?:hour|day|week|month|year) of)"
_ENGLISH += r"|(?:(?<=for )|(?<=\bin )|(?<=after )|(?<=about ))an?(?= (?:hour|day|week|month|year))"
_ENGLISH += r"|\ban?(?= (?:hour|day|week|month|year) (?:later|before|after|ago))"
# The 千 of 千克 belongs to the unit.
_CHINESE = r"[一两三四五六七八九]个半|"
_CHINESE += (
    r"[零一二两三四五六七八九十](?:[零一二两三四五六七八九十百点]|千(?![克卡])){0,12}|[半½¼]"
)
_FACTOR = rf"(?: ?(?:{'|'.join(_FACTORS)}))"
# Every number starts so. Most places in a text do not, and are passed without trying each form.
_COULD_START = r"(?=[\d.零一二两三四五六七八九十半½¼]|\b[aefhnoqstz])"
NUMBER = rf"(?:{_COULD_START}(?:{_FRACTION}|{_DIGITS}|{_ENGLISH}|{_CHINESE}){_FACTOR}?)"
TO = r"(?: ?(?:[-–—~〜]{1,2}|to|至|到) ?)"
_TWO_OR_THREE = re.compile("一两|两三|三四|四五|五六|六七|七八|八九")  # Each of these is a range.
COUNTS = rf"(?P<low>{NUMBER})(?:(?:{TO}| or |或)(?P<high>{NUMBER}))?"


@lru_cache(1024)
def value_of(number: str) -> float:
    """Raises ValueError for Chinese numerals that spell no number, as those of an idiom do."""
    factor = factor_of(number)
    number = re.sub(f"{_FACTOR}$", "", number)
    if number in _WORDS:
        return _WORDS[number] * factor
    if re.fullmatch(_FRACTION, number):
        return int(number[0]) / int(number[2]) * factor
    if re.fullmatch(r"0,\d+|\d+,\d\d?", number):
        return float(number.replace(",", ".")) * factor
    if re.fullmatch(r"[\d., ·]+", number):
        return float(re.sub("[, ]", "", number).replace("·", ".")) * factor
    if number.endswith("个半"):
        return value_of(number[0]) + 0.5
    if number.isascii():
        return sum(_WORDS[word] for word in re.split("[ -]", number)) * factor
    return float(cn2an.cn2an(number, "normal")) * factor


def factor_of(number: str) -> float:
    """10,000 for `80万`, and 1 for a number that ends in no such word."""
    for word, factor in _FACTORS.items():
        if number.endswith(word):
            return factor
    return 1


def ends_of(match: re.Match[str]) -> tuple[float, float]:
    """The two ends of a match of `COUNTS`."""
    if _TWO_OR_THREE.fullmatch(match["low"]):
        return value_of(match["low"][0]), value_of(match["low"][1])
    low = value_of(match["low"])
    if not match["high"]:
        return low, low
    if factor_of(match["low"]) == 1:  # In `80～120万`, the factor belongs to both.
        low *= factor_of(match["high"])
    return low, value_of(match["high"])
