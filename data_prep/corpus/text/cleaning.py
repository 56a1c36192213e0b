"""Clean a document in either language, and never alter a dose, a unit or an exponent."""

import html
import re
import unicodedata

from data_prep.corpus.text.pages import unpaginated
from data_prep.readers.formats.markup import raised

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]+")
# No control character is just deleted, or `5\x9610 mg`, with Windows's dash, would become 510 mg.
_CONTROLS = dict.fromkeys([*range(9), *range(14, 32), 127], " ") | {0x1E: "-", 0xF0B7: "•"}
_CONTROLS |= {n: bytes([n]).decode("cp1252", "ignore") or " " for n in range(128, 160)}
_ODD_SPACE = re.compile("[\xa0\u2002-\u200a\u202f\u3000]")
_ATTRIBUTES = (
    r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<]{0,2000}"|'[^'<]{0,2000}'|[^\s"'<>]{1,500})){0,30}\s*/?>"""
)
# Only these names are tags, so `<60 mL/min` and `ALT <ULN` stay.
_BLOCKS = "p|br|hr|div|h[1-6]|li|ul|ol|tr|table|tbody|thead|section|blockquote|html|body"
_BLOCK_TAG = re.compile(
    rf"</?(?:{_BLOCKS}){_ATTRIBUTES}",
    re.I,
)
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
_BOLD = re.compile(r"\*\*(?<![0-9A-Za-z*]\*\*)(?=[^\s*])([^*\n]{1,200})\*\*(?![0-9*])")  # not 10**9
_RUN = re.compile(r"([!?！？。，、~～=_*#—.·…⋯-])\1{5,}")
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
_COURTESY = re.compile(  # the clauses that end an online consultation
    r"以上是对“[^”\n]{1,80}”这个问题的建议|(?:感谢|谢谢)[您你]?的?(?:进行)?(?:咨询|提问|信任)|谢谢"
    r"|(?=.*(?:[您你]|回答|答案))[^，。！\n]{0,8}[希期]望[^，。！\n]{0,14}(?:帮助|协助|帮到)[到您你]{0,2}"
    r"|(?:最后)?祝[您你患][^，。！\n]{0,10}(?:健康|康复|愉快)"
)
_DOSE = re.compile(r"(?i)\d ?(?:[mµμ]?g|mcg|ml|i?u|mmol|%|毫[克升]|克|片)(?![a-z])")
_CLAUSE_END = re.compile(r"(?<=[，。！,!])")


def clean(text: str) -> str:
    """NFC, and not NFKC, which would turn 10⁹ into 109 and m² into m2."""
    text = _without_markup(text)
    if not text.replace("\n", "").isprintable():
        text = re.sub("\r\n?|[\x0b\x0c\u2028\u2029]", "\n", text)
        text = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text)).translate(_CONTROLS)
    text = unicodedata.normalize("NFC", text)
    if "  " in text:
        text = re.sub("  +", " ", text)
    kept: list[str] = []
    for line in unpaginated([line.strip() for line in text.split("\n")]):
        if line == (kept[-1] if kept else "") and (not line or len(line) > 20):
            continue  # a short line may be a table's cell, and equal its neighbour
        if len(line) < 260 and _NOTICE.match(line) and _only_notices(line):
            continue
        kept.append(line if line.isascii() else _without_courtesies(line))
    return _RUN.sub(r"\1\1\1", "\n".join(kept)).strip()


def _without_markup(text: str) -> str:
    if "<" in text:
        text = _RAISED.sub(lambda found: raised(found[1]), _HIDDEN.sub("", text))
        text = _INLINE_TAG.sub("", _BLOCK_TAG.sub("\n", _CELL_TAG.sub(" | ", text)))
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if "](" in text:
        text = _MARKDOWN_LINK.sub(r"\1", text)
    return _BOLD.sub(r"\1", text) if "**" in text else text


def _only_notices(line: str) -> bool:
    sentences = filter(None, re.split(r"(?<=[.!]) (?=[A-Z])|(?<=[。！])", line))
    return all(map(_NOTICE.fullmatch, sentences)) and not _DOSE.search(line)


def _character(entity: re.Match[str]) -> str:
    """Python would read the start of an unknown name, and make `&notes;` into `¬es;`."""
    found = html.unescape(entity[0])
    return found if len(found) <= 2 and not found.endswith(";") else entity[0]


def _without_courtesies(line: str) -> str:
    tail = line[-160:]
    if not ("谢" in tail or "望" in tail or "祝" in tail):
        return line
    clauses = list(filter(None, _CLAUSE_END.split(tail)))
    while len(clauses) > 1 and _COURTESY.fullmatch(clauses[-1].strip("，。！,!. ")):
        if _DOSE.search(clauses[-1]):
            break
        clauses.pop()
    kept = line[:-160] + "".join(clauses)
    return f"{kept[:-1]}。" if kept != line and kept[-1] in "，," else kept
