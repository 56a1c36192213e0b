"""Clean a document in either language, and never alter a dose, a unit or an exponent.

Cleaning removes HTML and Markdown marks, invisible characters, copyright and share notices, the
courtesies that end a Chinese consultation, and a line that was pasted twice. `pages.py` undoes the
printed page, unless a reader has done that already. Text is normalised to NFC, since NFKC would
turn `10⁹` into `109`.
"""

import html
import re
import unicodedata

from data_prep.corpus.text.pages import unpaginated, without_contents
from data_prep.readers.layout.inline import raised

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]+")
# Control characters are replaced and never deleted. In `5\x9610 mg` the \x96 is Windows's dash,
# and without it the dose would be 510 mg.
_CONTROLS = {
    **dict.fromkeys([*range(9), *range(14, 32), 127], " "),
    **{code: bytes([code]).decode("cp1252", "ignore") or " " for code in range(128, 160)},
    0x1E: "-",  # Word's hyphen that does not break
    0xF0B7: "•",  # the bullet of the Symbol font
}
_ODD_NEWLINE = re.compile("\r\n?|[\x0b\x0c\u2028\u2029]")
_ODD_SPACE = re.compile("[\xa0\u2002-\u200a\u202f\u3000]")
_ATTRIBUTES = (
    r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<]{0,2000}"|'[^'<]{0,2000}'|[^\s"'<>]{1,500})){0,30}\s*/?>"""
)
# Only these names are tags, so `<60 mL/min` and `ALT <ULN` stay.
_BLOCKS = "p|br|hr|div|h[1-6]|li|ul|ol|tr|table|tbody|thead|section|blockquote|html|body"
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCKS}){_ATTRIBUTES}", re.I)
_CELL_TAG = re.compile(rf"(?:</t[dh]>\s*|(?<=[^>\s]))<t[dh]{_ATTRIBUTES}", re.I)
_INLINE_TAG = re.compile(
    rf"</?(?:a|b|i|u|em|strong|span|font|img|sub|small|center|td|th){_ATTRIBUTES}", re.I
)
_HIDDEN = re.compile(r"<(script|style)\b[^<>]*>[^<]*(?:<(?!/?\1)[^<]*)*</\1>|<!--[^<>]*-->", re.I)
_RAISED = re.compile(
    r"<(?:sup|span[^<>]{0,200}super)\b[^<>]{0,200}>([^<>]{0,40})</(?:sup|span)>", re.I
)
_ENTITY = re.compile(r"&(?:[A-Za-z]{2,8}\d{0,2}|#\d{2,5}|#x[\dA-Fa-f]{2,4});")
_MARKDOWN_LINK = re.compile(r"!?\[([^\[\]\n]{0,200})\]\((?:https?://|/)[^()\s]{1,500}\)")
# The stars of `10**9` are a power, and do not mark bold text.
_BOLD = re.compile(r"\*\*(?<![0-9A-Za-z*]\*\*)(?=[^\s*])([^*\n]{1,200})\*\*(?![0-9*])")
_PUNCTUATION_RUN = re.compile(r"([!?！？。，、~～=_*#—.·…⋯-])\1{5,}")
_NOTICE = re.compile(
    r"(?i)(?:copyright )?©.{0,120}|copyright (?:\(c\) )?\d{4}.{0,120}"
    r"|all rights reserved\.?"
    r"|(?:click here|share (?:this|on)|subscribe to|sign up for|follow us"
    r"|skip to (?:main )?content"
    r"|back to top|print this page|this (?:web)?site uses cookies|we use cookies)\b.{0,120}"
    r"|advertisement|read more\W{0,3}"
    r"|[(（【]?(?:责任编辑|实习编辑|版权所有|上一篇|下一篇|点击(?:这里|此处|查看|咨询)|扫码关注"
    r"|扫描二维码|关注.{0,10}公众号|未经.{0,12}转载|转载请注明|分享到|返回顶部).{0,120}"
)
_SENTENCE_END = re.compile(r"(?<=[.!]) (?=[A-Z])|(?<=[。！])")
_COURTESY = re.compile(  # Such clauses end an online consultation.
    r"以上是对“[^”\n]{1,80}”这个问题的建议|(?:感谢|谢谢)[您你]?的?(?:进行)?(?:咨询|提问|信任)|谢谢"
    r"|(?=.*(?:[您你]|回答|答案))[^，。！\n]{0,8}[希期]望[^，。！\n]{0,14}(?:帮助|协助|帮到)[到您你]{0,2}"
    r"|(?:最后)?祝[您你患][^，。！\n]{0,10}(?:健康|康复|愉快)"
)
_DOSE = re.compile(r"(?i)\d ?(?:[mµμ]?g|mcg|ml|i?u|mmol|%|毫[克升]|克|片)(?![a-z])")
_CLAUSE_END = re.compile(r"(?<=[，。！,!])")
_COURTESY_WITHIN = 160  # Courtesies are looked for in this many characters at the end of a line.


def clean(text: str, is_laid_out: bool = False) -> str:
    text = _without_markup(text)
    text = _with_plain_characters(text)
    lines = [line.strip() for line in text.split("\n")]
    # The rows of a laid-out table look like wrapped lines, and must not be joined.
    lines = without_contents(lines) if is_laid_out else unpaginated(lines)
    kept: list[str] = []
    for line in lines:
        previous = kept[-1] if kept else ""
        may_be_cell = 0 < len(line) <= 20  # A table's cell may well equal the one before it.
        if line == previous and not may_be_cell:
            continue
        if _is_notice(line):
            continue
        kept.append(_without_courtesies(line))
    text = "\n".join(kept)
    return _PUNCTUATION_RUN.sub(r"\1\1\1", text).strip()


def without_invisible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def _without_markup(text: str) -> str:
    """Each pattern is tried only if a far quicker test shows that it may match."""
    if "<" in text:
        text = _HIDDEN.sub("", text)
        text = _RAISED.sub(lambda found: raised(found[1]), text)
        text = _CELL_TAG.sub(" | ", text)
        text = _BLOCK_TAG.sub("\n", text)
        text = _INLINE_TAG.sub("", text)
    if "&" in text:
        text = _ENTITY.sub(_unescaped, text)
    if "](" in text:
        text = _MARKDOWN_LINK.sub(r"\1", text)
    if "**" in text:
        text = _BOLD.sub(r"\1", text)
    return text


def _unescaped(entity: re.Match[str]) -> str:
    """Leave an unknown entity alone. Python would read its start, and make `&notes;` `¬es;`."""
    characters = html.unescape(entity[0])
    known = len(characters) <= 2 and not characters.endswith(";")
    return characters if known else entity[0]


def _with_plain_characters(text: str) -> str:
    if not text.replace("\n", "").isprintable():
        text = _ODD_NEWLINE.sub("\n", text)
        text = without_invisible(text)
        text = _ODD_SPACE.sub(" ", text)
        text = text.translate(_CONTROLS)
    text = unicodedata.normalize("NFC", text)  # NFKC would turn 10⁹ into 109, and m² into m2.
    if "  " in text:
        text = re.sub("  +", " ", text)
    return text


def _is_notice(line: str) -> bool:
    """Whether the line is nothing but a web site's notices. One that has a dose never is."""
    if len(line) >= 260 or not _NOTICE.match(line):
        return False
    sentences = [sentence for sentence in _SENTENCE_END.split(line) if sentence]
    only_notices = all(_NOTICE.fullmatch(sentence) for sentence in sentences)
    return only_notices and not _DOSE.search(line)


def _without_courtesies(line: str) -> str:
    """Take thanks and good wishes off the end of a Chinese line."""
    if line.isascii():
        return line
    tail = line[-_COURTESY_WITHIN:]
    if not ("谢" in tail or "望" in tail or "祝" in tail):
        return line
    clauses = [clause for clause in _CLAUSE_END.split(tail) if clause]
    while len(clauses) > 1 and _is_courtesy(clauses[-1]):
        clauses.pop()
    shortened = line[:-_COURTESY_WITHIN] + "".join(clauses)
    if shortened != line and shortened.endswith(("，", ",")):
        return f"{shortened[:-1]}。"
    return shortened


def _is_courtesy(clause: str) -> bool:
    words = clause.strip("，。！,!. ")
    return bool(_COURTESY.fullmatch(words)) and not _DOSE.search(clause)
