"""Hold a remark such as `The sources give no dose for children` against the sources.

No judge can confirm that the sources are silent. Their words can show that they are not.

The remark is contradicted if a sentence of the sources has the words or the dose that it calls
missing. Otherwise the answer may pass, with a notice that the remark could not be confirmed.
"""

import re
from collections.abc import Sequence

from agent.checking.names import DRUG, names_in
from agent.checking.sentences import folded
from agent.checking.subjects import is_about_another_drug
from agent.checking.texts import Sentence
from knowledge.words import STOP_WORDS, terms, words

_DOSE = re.compile(r"\bdos(?:es?|ages?|ing)\b|剂量|用量|用法")
# These words frame the remark, and say nothing of what the sources are said to lack.
_FRAME = re.compile(
    r"\b(?:sources?|passages?|documents?|texts?|context|evidence|results?|knowledge base|label|"
    r"guidelines?|protocol|information|provided?s?|available|retrieved|search|above|relevant|"
    r"says?|gives?|given|mention\w*|states?|stated|specif\w+|contains?|covers?|covered|lists?|"
    r"address\w*|includes?|answers?|describes?|names?|offers?|tells?|discuss\w*|finds?|found|"
    r"silent|none|nothing|anything|whether|risks?|use|cannot|unable|know|\w+n['’]t|"
    r"(?:explicit|specifical|clear|direct|express|actual|exact|precise|current|unfortunate)ly)\b"
    r"|资料|文献|文档|来源|材料|信息|段落|知识库|证据|结果|内容|说明书?|指南|所?提供|现有|上述|检索|"
    r"明确|具体|提[到及]|给出|包含|涉及|记载|找到|相关|关于|任何|是否|风险|使用|无法|[中里并均都也没未]"
)
# A source seldom uses these words of the remark itself, so they are looked for by what they mean.
_MEANINGS = {
    re.compile(r"contraindicat\w+|禁忌[症证]?"): re.compile(
        r"contraindicat|must not|never be|禁[用忌止]|不得"
    ),
    re.compile(r"maximum|upper limit|最[大高]|上限"): re.compile(
        r"\bmax|exceed|more than|up to|at most|最[大高多]|超过|极量"
    ),
}


def breaks_the_silence(
    remark: str, sources: Sequence[Sentence], context: Sequence[Sentence]
) -> Sentence | None:
    """The first sentence on the drug of `context` that has all that the remark calls missing."""
    topic = _FRAME.sub(" ", folded(remark))
    wants_a_dose = bool(_DOSE.search(topic))
    topic = _DOSE.sub(" ", topic)
    signs = []
    for word, sign in _MEANINGS.items():
        if word.search(topic):
            signs.append(sign)
            topic = word.sub(" ", topic)
    keys = _keys(topic)
    if not (keys or signs or wants_a_dose):
        return None

    on_other_drugs: set[Sentence] = set()
    for sentence in sources:
        has_the_keys = keys <= sentence.terms | {name.label for name in sentence.names}
        if not has_the_keys or not all(sign.search(sentence.folded) for sign in signs):
            continue
        if wants_a_dose and not any(quantity.is_dose for quantity in sentence.quantities):
            continue
        # A dose is for the drug that stands with it, but a warning often names only another one.
        scope = sentence if wants_a_dose else sentence.whole
        assert scope
        if scope not in on_other_drugs and not is_about_another_drug([scope], context):
            return sentence
        on_other_drugs.add(scope)
    return None


def _keys(topic: str) -> set[str]:
    """Its names and its other words, but no drug, which an earlier sentence may name."""
    names = names_in(topic)
    keys = {name.label for name in names if name.family != DRUG}
    for word in words(topic):
        is_in_a_name = any(name.place.holds(word.start) for name in names)
        if not is_in_a_name and word.key not in STOP_WORDS:
            keys |= terms(word.key)
    return keys
