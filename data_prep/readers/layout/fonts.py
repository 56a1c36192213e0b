"""The signs that a reader sees where a font draws something other than the stored character."""

import re
import unicodedata
from functools import lru_cache

_PRIVATE_USE = 0xF000  # Office stores a character of a symbol font at this offset.
UNKNOWN_SIGN = "\ufffd"

# Adobe's Symbol encoding, by the first code of each stretch. Its `m` shows as µ, so that 125 µg
# would become 125 mg if it were read as stored.
_SYMBOL_STRETCHES = {
    0x20: " !∀#∃%&∋()*+,-./0123456789:;<=>?",
    0x40: "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    0x60: "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}~",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵",
    0xC0: "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
    0xE0: "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
    0xF1: "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
}
_SYMBOL = {
    code: sign
    for first, signs in _SYMBOL_STRETCHES.items()
    for code, sign in enumerate(signs, first)
}
# The Symbol font can draw these too, so a file that holds one has already named the sign.
_NAMED_SIGNS = "µ×÷¬\xa0"

# In the picture fonts, these signs carry a meaning. The others are bullets and ornaments.
_WINGDINGS = {
    **dict.fromkeys(b"opqr\xa8", "☐"),
    **dict.fromkeys(b"x\xfd", "☒"),
    **{0xFB: "✗", 0xFC: "✓", 0xFE: "☑"},
    **dict(zip(b"\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xef\xf0\xf1\xf2", "←→↑↓" * 3, strict=True)),
    **dict(enumerate("⓪①②③④⑤⑥⑦⑧⑨⑩", 0x80)),
    **dict(enumerate("⓿❶❷❸❹❺❻❼❽❾❿", 0x8B)),
}
_WINGDINGS_2 = {
    **dict.fromkeys(b"*\xa3", "☐"),
    **dict.fromkeys(b"QST", "☒"),
    **{0x4F: "✗", 0x50: "✓", 0x52: "☑"},
    **dict(enumerate("⓪①②③④⑤⑥⑦⑧⑨⑩", 0x69)),
}

# The name may have a subset's prefix and a style, as in ABCDEF+SymbolMT,Bold. Segoe UI Symbol,
# OpenSymbol and Noto Sans Symbols are ordinary Unicode fonts.
_SYMBOL_NAME = re.compile(r"(?:[a-z]{6}\+)?(?:symbol(?!a\b)|standardsym)")

# Chinese PDFs often store a radical for the character that looks the same. Unicode maps the
# Kangxi radicals to their characters, but not these of its supplement.
_SUPPLEMENT = (
    "⺁⺇⺠⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻗⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
    "厂几民虎西见角贝车長镸长门雨青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
)
_DECOMPOSED = [*range(0x2F00, 0x2FD6), 0x2E9F, 0x2EF3, *range(0xFB00, 0xFB07)]
_PLAIN_FORMS: dict[int, str] = {
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in _DECOMPOSED},
    **dict(zip(map(ord, _SUPPLEMENT[0]), _SUPPLEMENT[1], strict=True)),
    **dict.fromkeys(map(ord, "\0\xad\u200b\u2060\ufeff"), ""),
    0xA0: " ",
}
_NOT_PLAIN = re.compile(f"[{''.join(map(chr, _PLAIN_FORMS))}\uf020-\uf0ff]")


def as_shown(text: str, font: str) -> str:
    if not font and not _NOT_PLAIN.search(text):
        return text
    return text.translate(_translation(font))


@lru_cache(maxsize=1024)
def _translation(font: str) -> dict[int, str]:
    name = font.casefold().replace(" ", "")
    if _SYMBOL_NAME.match(name):
        stored = {code: sign for code, sign in _SYMBOL.items() if chr(code) not in _NAMED_SIGNS}
        # On some machines PDFium has already turned the `m` into the Greek letter.
        stored[ord("\N{GREEK SMALL LETTER MU}")] = "\N{MICRO SIGN}"
        return _PLAIN_FORMS | stored | _in_private_use(_SYMBOL)
    if "wingdings" in name or "webdings" in name:
        signs = dict.fromkeys(range(0x21, 0x100), "•") | {0x20: " "} | _meaningful_signs(name)
        return signs | _in_private_use(signs) | _PLAIN_FORMS
    # Text that was pasted from the Symbol font keeps its private codes and loses the font's name.
    # Only the signs that medicine needs are restored, since a bullet of another font may lie here.
    pasted = {code: sign for code, sign in _SYMBOL.items() if sign in "αβγµ≤≥±×°•<>=+~ "}
    return _PLAIN_FORMS | _in_private_use(pasted)


def _meaningful_signs(name: str) -> dict[int, str]:
    if "wingdings2" in name:
        return _WINGDINGS_2
    if "wingdings3" in name or "webdings" in name:
        return {}
    return _WINGDINGS


def _in_private_use(signs: dict[int, str]) -> dict[int, str]:
    return {_PRIVATE_USE + code: sign for code, sign in signs.items()}
