"""Read which options, or which of yes, no and maybe, a free-text answer commits to."""

import re
import unicodedata
from collections.abc import Mapping

from evaluation.scoring.metrics import answer_tokens, contains
from tcrag_core.text.language import HAN

_MAX_CHARACTERS = 20_000
_LABELS = {
    "yes": ("yes", "true", "y", "是的", "是", "对", "正确", "可以", "能", "会", "有"),
    "no": (
        "no",
        "false",
        "n",
        "不是",
        "不对",
        "否",
        "不",
        "错误",
        "错",
        "不正确",
        "不可以",
        "不能",
        "不会",
        "没有",
    ),
    "maybe": ("maybe", "uncertain", "可能", "也许", "不确定"),
}
_LABEL_OF = {word: label for label, words in _LABELS.items() for word in words}
_LABEL = "|".join(word for word in sorted(_LABEL_OF, key=len, reverse=True) if word not in "yn")
_STATED = r"(?:答案|正确选项|结论|(?i:\banswers?|\bcorrect (?:option|choice)s?))"
_CHOSEN = r"(?:选项|选择?|应该?[是为]|(?i:\b(?:choose|select|pick|option|choice|it is)s?))"
_IS = r"(?:[\s:\"“'【\[]|应该?|[为是选]|选项|(?i:is|are|would be|should be|options?)){0,12}"
_REFUSAL = (
    r"(?:不[应能该可]?选择?|不是|而非|排除|除了|(?i:\b(?:not|neither|nor|except|rather than)))"
)
_FAULT = (
    r"(?:\s?(?:选?项)?(?:是|都|均)?(?:错|不对|不正确|不选)"
    r"| (?:is|are)(?: both| all)? (?:wrong|incorrect|not|unlikely))"
)


def label_of(gold: str) -> str:
    """`yes`, `no` or `maybe` if `gold` is one of their spellings, else nothing."""
    return _LABEL_OF.get(_plain(gold).casefold().rstrip(".。"), "")


def read_label(answer: str) -> str:
    """`yes`, `no` or `maybe`; nothing if it says none, or several. `No study shows` says none."""
    text = _plain(answer).casefold()
    alone = (
        rf"({_LABEL})(?=\s?(?:$|[,.;:!。)\"”\n—]|- |\(|(?:because|it|they|there|he|she|this)\b))"
    )
    if re.search(r"\b(?:yes|no) ?(?:or|and|/) ?(?:yes|no)\b", text):
        return ""
    stated = re.findall(_STATED + _IS + alone, text)[-1:] or re.findall(rf"^\W{{0,3}}{alone}", text)
    found = {_LABEL_OF[word] for word in stated or re.findall(rf"(?<!\w)(?<!not ){alone}", text)}
    return found.pop() if len(found) == 1 else "yes" if re.match(r"yes\b", text) else ""


def read_options(answer: str, options: Mapping[str, str]) -> frozenset[str]:
    """The letters chosen; empty if that cannot be told. `Vitamin D` and `A patient` name none."""
    text = _plain(answer)
    bare = text.strip(" .。()")
    if bare.upper() in options:
        return frozenset({bare.upper()})
    said = answer_tokens(re.sub(f"^{_STATED}{_IS}", "", text))
    if len(same := [k for k, v in options.items() if said and answer_tokens(v) == said]) == 1:
        spelled = len(bare) > len(options) or not set(bare) <= options.keys()
        if spelled or bare != "".join(sorted(set(bare))):  # AB is two letters, even for blood
            return frozenset(same)
    letter = f"[{re.escape(''.join(options))}]"
    one = rf"\(?{letter}{{1,{len(options)}}}\)?(?![A-Za-z0-9+-])"
    run = rf"(?<![A-Za-z0-9])({one}(?:\s?(?:,? and |[,、/&;和及与 \n])\s?{one}){{0,9}})"
    whole = rf"{run}(?! (?!is|are|because|since|as\b|and|but)[a-z])(?!(?![项选是正为对和])[{HAN}])"
    for key, option in options.items():  # `B. Hepatitis A or C` names B alone
        text = (
            re.sub(
                rf"(?<![A-Za-z])({re.escape(key)})[.、:) ]{{0,2}}{re.escape(_plain(option))}",
                r"\1;",
                text,
            )
            if answer_tokens(option) and not re.fullmatch(f"{letter}+", option)
            else text
        )
    if re.search(rf"(?<![A-Za-z]){letter}\)? ?(?:or|或者?|还是) ?\(?{letter}\b", text):
        return frozenset()
    text = re.sub(rf"{_REFUSAL}\s?(?:选项|option )?{run}", " ", text)
    unfaulted = re.sub(rf"(?:选项|[Oo]ption )?{run}{_FAULT}", " ", text)
    for pattern, where in (
        (_STATED + _IS + whole, text),
        (rf"{run}\s?(?:选?项)?(?:是?正确|(?:is|are) (?:correct|right|best)|fits)", unfaulted),
        (rf"^[\s,;.。\"“【\[]{{0,9}}(?:but )?{whole}", unfaulted),
        (_CHOSEN + _IS + whole, unfaulted),
    ):
        if found := list(re.finditer(pattern, where)):
            last = found[-1]
            # "A. first  C. third" goes on after the text of an option.
            listed = re.findall(
                rf"(?<![A-Za-z])({letter})[.、)] ?(?=(.{{1,12}}))", where[last.end() :]
            )
            more = {k for k, start in listed if start[:3] and _plain(options[k])[:3] == start[:3]}
            goes_on = where[last.end() :].startswith((".", "、")) or last[1].endswith(")")
            return frozenset(re.findall(letter, last[1])) | (more if goes_on else set())
    named = {k: v for k, v in options.items() if contains(text, [v])}
    longest = [
        k for k, v in named.items() if not any(contains(w, [v]) for w in set(named.values()) - {v})
    ]
    denied = any(
        re.search(rf"{_REFUSAL}\s?{re.escape(_plain(named[k]))}", text, re.I) for k in longest
    )
    return frozenset(longest if len(longest) == 1 and not denied else ())


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:_MAX_CHARACTERS]).replace("*", "").strip()
