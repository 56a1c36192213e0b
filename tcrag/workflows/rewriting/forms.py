"""The two forms of a rewrite, as a model writes them and as they are trained on."""

import re
from typing import Literal, NamedTuple

from tcrag_core.text.language import is_chinese

Form = Literal["paraphrase", "question"]

_QUESTION_AND_ANSWER = re.compile(
    r"(?:Question|Q|问题?) ?[:：]\s*(?P<question>.+?)\s*"
    r"(?:(?<=\n)|(?<=[?？])|(?<=[?？] ))(?:Answer|A|答案?|回答) ?[:：]\s*(?P<answer>.+?)"
    r"(?=\s*\n(?:Question|Q|问题?) ?\d* ?[:：]|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_LABEL_OF_A_QUESTION = re.compile(r"(?:Question|问) ?[:：]")
_PREAMBLE = re.compile(
    r"\A(?:(?:(?:sure|certainly|of course)\W+)?here(?: is|'s|’s| are) [^\n]{0,80}:\s*\n"
    r"|(?:好的\W)?(?:以下|下面)是[^\n]{0,30}(?:改写|转述|重写)[^\n]{0,20}[:：]"
    r"|(?:rewrite|rewritten(?: passage| text)?|paraphrase|改写后?) ?[:：])\s*",
    re.IGNORECASE,
)
# The stars of `10**9` are a power, and do not mark bold text.
_BOLD = re.compile(r"(?<![0-9A-Za-z])\*\*([^*\n]+)\*\*")
_IN_QUOTES = re.compile(r'"([^"]+)"|“([^“”]+)”')


class Parts(NamedTuple):
    question: str  # A paraphrase has none.
    statement: str


def text_of(reply: str, form: Form) -> str | None:
    """A model's reply as it is trained on, or None if it does not have that form."""
    text = _BOLD.sub(r"\1", reply).strip()
    text = _PREAMBLE.sub("", text)
    if form == "paraphrase":
        return _unquoted(text)
    found = _QUESTION_AND_ANSWER.search(text)
    if not found:
        return None
    question = " ".join(found["question"].split())
    return question_text(_unquoted(question), _unquoted(found["answer"].strip()))


def question_text(question: str, answer: str) -> str:
    if is_chinese(question + answer):
        return f"问：{question}\n答：{answer}"
    return f"Question: {question}\nAnswer: {answer}"


def parts_of(text: str) -> Parts:
    """A question whose answer is missing has an empty statement."""
    found = _QUESTION_AND_ANSWER.match(text)
    if found:
        return Parts(found["question"], text[found.start("answer") :])
    if _LABEL_OF_A_QUESTION.match(text):
        return Parts(text, "")
    return Parts("", text)


def _unquoted(text: str) -> str:
    """The passage is given in quotes, so some models reply in them."""
    quoted = _IN_QUOTES.fullmatch(text)
    return (quoted[1] or quoted[2]) if quoted else text
