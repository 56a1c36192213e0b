"""Read which options, or which of yes, no and maybe, a free-text answer commits to.

It reads such wordings as `答案：ＡＣ`, `不选A，选B` and `<answer>C</answer>`, a letter in LaTeX's
`boxed`, and an option's own words.
"""

import re
import unicodedata
from collections.abc import Mapping

from evaluation.scoring.metrics import answer_tokens, contains
from tcrag_core.text.language import HAN

_MAX_CHARACTERS = 20_000
# Models that are trained on maths or for reasoning set their answer apart in these ways.
_SET_APART = re.compile(
    r"(?:\$*\\boxed\{(?:\\(?:text|mathrm|textbf)\{)?|<answer>)\s*(?P<answer>[^{}<>]{1,200}?)\s*"
    r"(?:\}+\$*|</answer>)",
    re.IGNORECASE,
)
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
# A gold answer may be a bare `y` or `n`, but in free text those are no labels.
_LABEL_WORDS = [word for word in _LABEL_OF if word not in ("y", "n")]
_LABEL = "|".join(sorted(_LABEL_WORDS, key=len, reverse=True))
# A label that ends its clause: `No, it is safe`, but not `No study shows`.
_LABEL_ALONE = (
    rf"({_LABEL})(?=\s?(?:$|[,.;:!。)\"”\n—]|- |\(|(?:because|it|they|there|he|she|this)\b))"
)
_YES_OR_NO = r"\b(?:yes|no) ?(?:or|and|/) ?(?:yes|no)\b"

# Words that announce the answer: `The answer`.
_STATED = r"(?:答案|正确选项|结论|(?i:\banswers?|\bcorrect (?:option|choice)s?))"
# Words that announce it less firmly: `I choose`.
_CHOSEN = r"(?:选项|选择?|应该?[是为]|(?i:\b(?:choose|select|pick|option|choice|it is)s?))"
# What may stand between those words and the answer: ` is: `.
_IS = r"(?:[\s:\"“'【\[]|应该?|[为是选]|选项|(?i:is|are|would be|should be|options?)){0,12}"
# Words that reject the option after them: `not`.
_REFUSAL = (
    r"(?:不[应能该可]?选择?|不是|而非|排除|除了|(?i:\b(?:not|neither|nor|except|rather than)))"
)
# Words that reject the option before them: ` is wrong`.
_FAULT = (
    r"(?:\s?(?:选?项)?(?:是|都|均)?(?:错|不对|不正确|不选)"
    r"| (?:is|are)(?: both| all)? (?:wrong|incorrect|not|unlikely))"
)
# Words that accept the option before them: ` is correct`.
_APPROVAL = r"\s?(?:选?项)?(?:是?正确|(?:is|are) (?:correct|right|best)|fits)"
# What may stand before the letters that open an answer.
_OPENING = r"^[\s,;.。\"“【\[]{0,9}(?:but )?"


def label_of(gold: str) -> str:
    """`yes`, `no` or `maybe` if `gold` is one of their spellings, else nothing."""
    return _LABEL_OF.get(_plain(gold).casefold().rstrip(".。"), "")


def read_label(answer: str) -> str:
    """`yes`, `no` or `maybe`; nothing if it says none, or several. `No study shows` says none."""
    text = _plain(answer).casefold()
    if re.search(_YES_OR_NO, text):
        return ""
    last_stated = re.findall(_STATED + _IS + _LABEL_ALONE, text)[-1:]
    opening = re.findall(rf"^\W{{0,3}}{_LABEL_ALONE}", text)
    anywhere = re.findall(rf"(?<!\w)(?<!not ){_LABEL_ALONE}", text)
    labels = {_LABEL_OF[word] for word in last_stated or opening or anywhere}
    if len(labels) == 1:
        return labels.pop()
    return "yes" if re.match(r"yes\b", text) else ""


def read_options(answer: str, options: Mapping[str, str]) -> frozenset[str]:
    """The letters chosen; empty if that cannot be told. `Vitamin D` and `A patient` name none."""
    # 1. The whole answer may be one letter, or the text of one option.
    text = _plain(answer)
    whole = _whole_answer_option(text, options)
    if whole is not None:
        return frozenset({whole})

    # A small letter counts only where it is announced, and ends the answer: `answer: c`.
    text = re.sub(rf"({_STATED}{_IS}\(?)\b([a-j])(?=\)?[.。]?$)", _with_a_capital, text)

    # 2. An answer that hedges, as in `A or B`, chooses nothing.
    patterns = _LetterPatterns(options)
    text = _without_option_texts(text, options, patterns)
    if re.search(patterns.hedge, text):
        return frozenset()

    # 3. Strike out the letters that it rejects: `not A`, and then `A is wrong`.
    text = re.sub(rf"{_REFUSAL}\s?(?:选项|option )?{patterns.letters}", " ", text)
    unfaulted = re.sub(rf"(?:选项|[Oo]ption )?{patterns.letters}{_FAULT}", " ", text)

    # 4. Look for the chosen letters, from the firmest wording to the weakest.
    wordings = (
        (_STATED + _IS + patterns.letters_alone, text),  # The answer is A.
        (patterns.letters + _APPROVAL, unfaulted),  # A is correct.
        (_OPENING + patterns.letters_alone, unfaulted),  # A, because ...
        (_CHOSEN + _IS + patterns.letters_alone, unfaulted),  # I choose A.
    )
    for wording, searched in wordings:
        matches = list(re.finditer(wording, searched))
        if matches:
            return _letters_of(matches[-1], options, patterns)

    # 5. There is no letter, so look for the text of one option.
    return _mentioned_option(text, options)


def _with_a_capital(match: re.Match[str]) -> str:
    return match[1] + match[2].upper()


class _LetterPatterns:
    """Regular expressions for the letters of one question's options."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self.letter = f"[{re.escape(''.join(options))}]"
        # `A`, `(A)` or `ACD`, but not the start of `Aspirin`, `B12` or `A+`.
        group = rf"\(?{self.letter}{{1,{len(options)}}}\)?(?![A-Za-z0-9+-])"
        separator = r"\s?(?:,? and |[,、/&;和及与 \n])\s?"
        # `A, C and D`, captured as group 1.
        self.letters = rf"(?<![A-Za-z0-9])({group}(?:{separator}{group}){{0,9}})"
        # The same, unless they open a phrase such as `A patient` or `B超`.
        no_english_word = r"(?! (?!is|are|because|since|as\b|and|but)[a-z])"
        no_chinese_word = rf"(?!(?![项选是正为对和])[{HAN}])"
        self.letters_alone = self.letters + no_english_word + no_chinese_word
        self.hedge = rf"(?<![A-Za-z]){self.letter}\)? ?(?:or|或者?|还是) ?\(?{self.letter}\b"


def _whole_answer_option(text: str, options: Mapping[str, str]) -> str | None:
    bare = text.strip(" .。()")
    if bare.upper() in options:
        return bare.upper()
    said = answer_tokens(re.sub(f"^{_STATED}{_IS}", "", text))
    if not said:
        return None
    same = [letter for letter, option in options.items() if answer_tokens(option) == said]
    # `AB` means options A and B, even if one option is the blood group AB.
    is_letters_in_order = set(bare) <= options.keys() and bare == "".join(sorted(set(bare)))
    if len(same) == 1 and not is_letters_in_order:
        return same[0]
    return None


def _without_option_texts(text: str, options: Mapping[str, str], patterns: _LetterPatterns) -> str:
    """Drop an option's text after its letter, so that `B. Hepatitis A or C` names B alone."""
    for letter, option in options.items():
        looks_like_letters = re.fullmatch(f"{patterns.letter}+", option)
        if answer_tokens(option) and not looks_like_letters:
            quoted = (
                rf"(?<![A-Za-z])({re.escape(letter)})[.、:) ]{{0,2}}{re.escape(_plain(option))}"
            )
            text = re.sub(quoted, r"\1;", text)
    return text


def _letters_of(
    match: re.Match[str], options: Mapping[str, str], patterns: _LetterPatterns
) -> frozenset[str]:
    """The letters in the match, and those of a list that goes on: `A. first  C. third`."""
    letters = set(re.findall(patterns.letter, match[1]))
    rest = match.string[match.end() :]
    opens_a_list = rest.startswith((".", "、")) or match[1].endswith(")")
    if opens_a_list:
        list_item = rf"(?<![A-Za-z])({patterns.letter})[.、)] ?(?=(.{{1,12}}))"
        for letter, following in re.findall(list_item, rest):
            if following[:3] == _plain(options[letter])[:3]:
                letters.add(letter)
    return frozenset(letters)


def _mentioned_option(text: str, options: Mapping[str, str]) -> frozenset[str]:
    """The one option whose text the answer holds and does not reject, if there is just one."""
    mentioned = {letter: option for letter, option in options.items() if contains(text, [option])}
    # An option does not count if it is only a part of another that is mentioned.
    longest = []
    for letter, option in mentioned.items():
        others = set(mentioned.values()) - {option}
        if not any(contains(other, [option]) for other in others):
            longest.append(letter)
    if len(longest) != 1:
        return frozenset()
    rejection = rf"{_REFUSAL}\s?{re.escape(_plain(mentioned[longest[0]]))}"
    if re.search(rejection, text, re.IGNORECASE):
        return frozenset()
    return frozenset(longest)


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:_MAX_CHARACTERS]).replace("*", "")
    return _SET_APART.sub(r" answer: \g<answer>.", text).strip()
