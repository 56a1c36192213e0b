"""Tell Chinese text from English."""

import re
from typing import Literal

Language = Literal["en", "zh"]

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f"
_HAN_CHARACTER = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile("[A-Za-z]+")

# These words ask, or build a sentence. The name of a drug or a disease may be in either language.
_ENGLISH_QUESTION = re.compile(
    r"(?<![A-Za-z])(?:[Ww]h(?:at|ich|en|ere|y|o)|[Hh]ow)(?![A-Za-z])"
    r"|(?:^|[.,?!] )(?i:is|are|was|does|do|can|should|tell|explain|define|give|list|describe"
    r"|please|translate|compare) "
)
_CHINESE_QUESTION = re.compile(
    r"什[么麼]|啥|怎[么麼样樣]|咋|如何|多少|多久|哪|为何|為何|是否|能否|可否|有没有|有沒有|能不能"
    r"|是不是|请|請|解释|解釋|介绍|介紹|翻译|翻譯|[吗嗎呢吧](?![" + HAN + "])"
)
_ENGLISH_GRAMMAR = re.compile(r"(?<![A-Za-z])(?i:the|and|for|with|about|of|in|is|are)(?![A-Za-z])")
_CHINESE_GRAMMAR = re.compile("[的是和与與能要]|可以")
_LONGEST_NAME = 10  # A drug's name has no more Han characters.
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
    asks_in_english = bool(_ENGLISH_QUESTION.search(own_words))
    asks_in_chinese = bool(_CHINESE_QUESTION.search(own_words))
    if asks_in_chinese != asks_in_english:
        return "zh" if asks_in_chinese else "en"

    has_english_grammar = bool(_ENGLISH_GRAMMAR.search(own_words))
    has_chinese_grammar = bool(_CHINESE_GRAMMAR.search(own_words))
    if has_chinese_grammar and not has_english_grammar:
        return "zh"
    only_names_something = len(_HAN_CHARACTER.findall(own_words)) <= _LONGEST_NAME
    if has_english_grammar and not has_chinese_grammar and only_names_something:
        return "en"
    return "zh" if is_chinese(question) else "en"


def shows_a_language(text: str) -> bool:
    """`18 kg` and `eGFR 20` might be either."""
    return has_han(text) or bool(_ENGLISH_QUESTION.search(text) or _ENGLISH_GRAMMAR.search(text))
