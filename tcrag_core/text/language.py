"""Tell Chinese text from English."""

import re
from typing import Literal

Language = Literal["en", "zh"]

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
_HAN_CHARACTER = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile("[A-Za-z]+")

# These words build a sentence. The name of a drug or a disease may be in either language.
_ENGLISH_GRAMMAR = re.compile(
    r"(?<![A-Za-z])(?:[Ww]h(?:at|ich|en|ere|y|o)|[Hh]ow|[Ii]s|[Aa]re|[Ww]as|[Dd]oes|[Dd]o|[Cc]an"
    r"|[Ss]hould|[Tt]he|[Aa]nd|[Ff]or|with|about|of|in|[Tt]ell|[Ee]xplain|[Dd]efine|[Gg]ive"
    r"|[Ll]ist|[Dd]escribe|[Pp]lease|[Tt]ranslate|[Cc]ompare)(?![A-Za-z])"
)
_CHINESE_QUESTION = re.compile(
    r"什[么麼]|啥|怎[么麼样樣]|咋|如何|多少|多久|哪|为何|為何|是否|能否|可否|有没有|有沒有|能不能"
    r"|是不是|请|請|解释|解釋|介绍|介紹|翻译|翻譯|[吗嗎呢吧](?![" + HAN + "])"
)
_CHINESE_GRAMMAR = re.compile("[的是和与與能要]|可以")
_QUOTED = re.compile(r'"[^"]{1,500}"|“[^”]{1,500}”|「[^」]{1,500}」')
_END_CHARACTERS = 2000


def is_chinese(text: str) -> bool:
    """Whether Han characters outnumber Latin words, so `HbA1c是什么` is Chinese."""
    return len(_HAN_CHARACTER.findall(text)) > len(_LATIN_WORD.findall(text))


def has_han(text: str) -> bool:
    return bool(_HAN_CHARACTER.search(text))


def language_of(question: str) -> Language:
    """The language that it is asked in, whatever that of the things which it names or quotes.

    `What is 二甲双胍?` is English, and `Kaposi sarcoma herpes virus 是啥` is Chinese.
    """
    if not has_han(question):
        return "en"
    if len(question) > 2 * _END_CHARACTERS:  # A long case history has its question at one end.
        question = question[:_END_CHARACTERS] + question[-_END_CHARACTERS:]
    own_words = _QUOTED.sub(" ", question)
    english = len(_ENGLISH_GRAMMAR.findall(own_words))
    chinese = len(_CHINESE_GRAMMAR.findall(own_words))
    chinese += 3 * len(_CHINESE_QUESTION.findall(own_words))  # An English title may hold "of the".
    if english and not chinese and not _is_mostly_han(own_words):
        return "en"
    if chinese > english:
        return "zh"
    return "zh" if is_chinese(question) else "en"


def shows_a_language(text: str) -> bool:
    """`18 kg` and `eGFR 20` might be either."""
    return has_han(text) or bool(_ENGLISH_GRAMMAR.search(text))


def _is_mostly_han(text: str) -> bool:
    """Even the longest name of a drug has fewer characters than this for each English word."""
    return len(_HAN_CHARACTER.findall(text)) > 8 * len(_LATIN_WORD.findall(text))
