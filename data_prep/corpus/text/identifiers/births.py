"""Dates of birth. Every other date is clinical, and stays."""

import re
from collections.abc import Iterator, Sequence

from data_prep.corpus.text.identifiers.spans import GAP, Note, Span, one_of, spaced

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_NUMBER_WORD = one_of("""one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy
    eighty ninety oh thousand thousand_and""")
_ORDINAL = (
    r"(?:(?:twenty|thirty)[ -])?"
    r"(?:first|second|third|fifth|eighth|ninth|twelfth|twentieth|thirtieth|[a-z]{3,9}th)"
)
_DAY = rf"(?:\d\d?(?:st|nd|rd|th)?(?!\d)|{_ORDINAL})"
_YEAR = rf"(?:(?:19|20)\d\d|'?\d\d(?!\d| ?y)|{_NUMBER_WORD}(?:[ -]{_NUMBER_WORD}\b){{1,3}})"
_DIGIT = r"[\d〇零○一二三四五六七八九十廿]"
_CHINESE_DAY = rf"(?: ?初?{_DIGIT}{{1,3}} ?[日号]| ?初?{_DIGIT}{{1,3}}(?![\d岁]))?"
_DATE = "|".join(
    [
        r"\d{1,4}(?: ?/ ?\d\d? ?/ ?|-\d\d?-|\. ?\d\d?\. ?)\d{1,4}(?!\d)",
        rf"{_DIGIT}{{2,4}} ?年(?:农历)? ?(?:{_DIGIT}{{1,2}}|[正腊冬]) ?月{_CHINESE_DAY}",
        rf"(?:the )?{_DAY}(?: of |[ /.-]?){_MONTH}(?:(?:,? |[/-]|){_YEAR})?",
        rf"{_MONTH}[ /-](?:the )?{_DAY}(?:(?:,? |[,/-]){_YEAR})?",
        rf"{_MONTH},? (?:of )?(?:19|20)\d\d",
        r"(?:19|20)\d\d ?[01]\d ?[0-3]\d(?!\d)|[0-3]\d ?[0-3]\d ?(?:19|20)\d\d(?!\d)",
        r"(?:19|20)\d\d[/.-][01]?\d(?!\d)|[01]?\d/(?:19|20)\d\d",
    ]
)
_FIELD = (
    r"(?<![a-z])(?:d\.?o\.?b(?![a-z])|d/o/b|date ?of ?birth|birth ?(?:date|day)|year of birth)"
    rf"|{spaced('出生日期 出生年月日 出生年月 出生时间 生日')}"
)
_BORN = r"\bborn(?: on| in)?|\bb\.(?=.{0,16}(?:19|20)\d\d)|出生于?|(?<![发产])生于"
_CUE = re.compile(r"birth|born|d\W?o\W?b|b\. ?\d")
_CHINESE_CUE = re.compile("生 *[日于年时:]|出 *生|[日月号\\d]生")
_IN_A_FIELD = re.compile(
    rf"(?:{_FIELD})(?: ?\([a-z/ -]{{3,14}}\))?(?: (?:confirmed|verified|given)(?: as)?)?{GAP}"
    rf"(?:on |农历|\()?({_DATE}|\d\d?月\d\d?[日号]|(?:19|20)\d\d(?!\d)年?)"
)
_IN_A_SENTENCE = (
    re.compile(rf"(?:{_BORN}){GAP}({_DATE})"),
    re.compile(rf"(?<!{_DIGIT})(?={_DIGIT})({_DATE})\)?(?:出生|生(?![化长理命活产效育病]))"),
    # The answer to a question comes in the next turn.
    re.compile(rf"(?:{_FIELD}|you born|出生的)[^\d?\n]{{0,40}}[?\n][^\d?]{{0,70}}?({_DATE})"),
)
_AFTER_A_NAME = re.compile(
    rf"[ ,.(|]{{1,4}}(?:(?:[mf男女]|male|female|\d\d?岁)[ ,|]{{1,3}}){{0,2}}({_DATE})"
)
_LAST_CENTURY = re.compile(r"19\d\d|nineteen")


def birth_dates(note: Note, names: Sequence[Span]) -> Iterator[Span]:
    has_english_cue = note.has_english and _CUE.search(note.lower)
    has_chinese_cue = note.has_chinese and _CHINESE_CUE.search(note.lower)
    if has_english_cue or has_chinese_cue:
        patterns = [_IN_A_FIELD, *_IN_A_SENTENCE] if note.is_about_patients else [_IN_A_FIELD]
        for pattern in patterns:
            yield from (Span(*date.span(1), "DOB") for date in pattern.finditer(note.lower))
    # A recent date after a name is more likely that of a signature or a visit.
    for name in names:
        date = _AFTER_A_NAME.match(note.lower, name.end)
        if date and _LAST_CENTURY.search(date[1]):
            yield Span(*date.span(1), "DOB")
