"""Tell the words that claim something from those that greet, ask back or decline to answer.

Only what these patterns match in full goes unchecked. Anything else is a claim.
"""

import re
from typing import Literal

from agent.checking.names import DRUG, labels, names_in
from agent.checking.quantities.reading import read_quantities
from agent.checking.sentences import clause_stretches, folded
from knowledge.words import terms
from tcrag_core.text.sentences import Stretch

Role = Literal["claim", "abstention", "clarification", "chat"]

_SOURCES = (
    r"(?:(?:the|these|those|my|our) )?(?:(?:provided|available|retrieved|given|search) )?"
    r"(?:sources?|passages?|documents?|texts?|context|evidence|results?|knowledge base|information"
    r"|(?:drug |product )?label|guidelines?|protocol)"
    r"(?: (?:provided|available|above|given|i (?:have|found)))?"
)
_SAY = (
    r"(?:say|give|mention|state|specify|contain|provide|cover|address|include|list|answer|"
    r"describe|name|offer|have|tell|discuss)"
)
_CHINESE_SOURCES = r"(?:所?提供|所给|现有|已有|上述|以上|检索到?|给定|这些|目前|的){0,3}"
_CHINESE_SOURCES += (
    r"(?:资料|文献|文档|来源|材料|信息|段落|知识库|证据|结果|内容|说明书|指南)[中里]?"
)
_ABSTAINS = re.compile(
    rf"{_SOURCES} (?:(?:do|does|did)(?: not|n't) (?:\w+ly )?{_SAY}|{_SAY}s? (?:no|nothing)"
    r"|(?:is|are) (?:silent|insufficient|not (?:enough|sufficient)))\b.*"
    rf"|(?:none of {_SOURCES}|no (?:source|passage|document)s?) {_SAY}s?\b.*"
    rf"|(?:there is )?(?:no|not enough|insufficient) (?:relevant )?information\b.*"
    rf"|.{{0,80}}\b(?:is|are|was) not (?:stated|mentioned|specified)(?: (?:in|by) {_SOURCES})?"
    # Without the sources, `a loading dose is not given` is a claim.
    rf"|.{{0,80}}\b(?:is|are|was) not (?:given|found|covered|provided) (?:in|by) {_SOURCES}"
    r"|i(?: am|'m)? (?:cannot|can't|can not|could not|couldn't|unable to|not able to|was unable to|"
    r"did not|do not|don't) (?:\w+ly )?(?:answer|find|determine|say|tell|know|give|confirm|"
    r"have (?:enough|any|that|this|the)|provide (?:an answer|a dose))\b.*"
    r"|i (?:found|have) (?:no|nothing)\b.*|unknown|not known|no answer"
    rf"|{_CHINESE_SOURCES}[并均都也]?(?:没有?|未)(?:明确)?(?:提|给出|说明|包含|涉及|记载|找到|相关|关于).*"
    rf"|{_CHINESE_SOURCES}不足.*|.{{0,30}}(?:未|没有)在{_CHINESE_SOURCES}.{{0,6}}"
    r"|我?(?:目前|暂时?)?(?:无法|不能)(?:据此)?(?:回答|确定|给出|作答|判断|得出).*"
    r"|我?(?:没有|未能?)(?:找|查|检索)到.*|我?不(?:知道|清楚|确定)"
)
_GREETING = (
    r"(?:hello|hi|hey)(?: there)?|good (?:morning|afternoon|evening|day)|(?:good)?bye"
    r"|thanks?(?: you)?(?: (?:very much|so much|a lot))?|(?:you're|you are) welcome|how are you"
    r"|who are you|what can you do|(?:good|great) question|nice to meet you|take care"
    r"|[你您]好[呀啊吗]?|[早晚]上好|下午好|再见|谢谢[你您]?|多谢|不客气|不用谢|你是谁|在吗"
)
_ASSENT = r"ok(?:ay)?|of course|好的"  # A user who says this may be taking up an offer.
_COURTESY = re.compile(
    rf"{_GREETING}|{_ASSENT}|(?:i'm |i am )?sorry|unfortunately|however|i apologi[sz]e"
    r"|(?:i'm|i am|as) (?:an?|your) [a-z -]{0,30}(?:assistant|model)"
    r"|i(?:'m| am|'d be| would be) (?:here|happy|glad|ready) to (?:help|assist|answer)[a-z -]{0,50}"
    r"|i(?:'m| am) (?:fine|doing well|well)|(?:happy|glad) to help"
    r"|i (?:can )?(?:only )?(?:help|answer|assist)[a-z ]{0,30}"
    r"(?:questions?|topics|matters)[a-z ]{0,30}"
    r"|i(?: am|'m)? (?:cannot|can't|won't|do not|don't|unable to|not able to) "
    r"(?:help|write|assist|do that)[a-z ]{0,40}"
    r"|(?:how|what) (?:can|may) i (?:help|do|assist)[a-z ]{0,30}"
    r"|(?:please )?(?:feel free to ask|ask me|let me know)[a-z ]{0,50}"
    r"|(?:please |you should )?(?:consult|ask|check with|talk to|speak to) "
    r"(?:with )?(?:an?|your|the) "
    r"(?:doctor|physician|clinician|pharmacist|prescriber|specialist|health ?care \w+)"
    r"(?: or \w+)?(?: for \w+(?: \w+)?)?|this is not medical advice"
    rf"|(?:based on|according to|from) {_SOURCES}|根据{_CHINESE_SOURCES}"
    r"|很?抱歉|对不起|我是.{0,12}助手|很高兴.{0,10}|(?:请问)?有什么.{0,8}帮.{0,6}|仅供参考"
    r"|我(?:只能|可以|只)(?:回答|解答|帮).{0,16}问题|我?(?:无法|不能|不会)(?:帮[你您]|为[你您]|写).{0,12}"
    r"|(?:具体(?:用药)?)?(?:请|建议[你您]?)(?:咨询(?:专业)?(?:医生|医师|药师)(?:或药师)?|遵医嘱)"
)
_ASKS_FOR_FACTS = re.compile(
    r"(?:please )?(?:tell me|specify|provide|clarify) (?:the|which|what|how|your|whether)\b.*"
    r"|i need to know\b.*|请(?:告诉我|告知|提供|补充|说明).*"
)
_ASKS = re.compile(
    r"(?:or )?(?:what|which|who|when|where|how|is|are|was|were|do|does|did|has|have|can|could|"
    r"would|will|may|any)\b.*|.*(?:[吗呢几哪谁]|多[少大久重]|什么|是否|有没有|有无|还是|如何|怎).*"
)
_SUGGESTS = re.compile(
    r"\b(?:you know|aware|why|since|because|given that|that it|have you tried|isn't)\b"
    r"|\b(?:could|can|would|will) you (?:take|give|use|try|stop|start)\b|\binstead\b"
    r"|何不|难道|知道|为什么|因为|既然"
)
_LINKING_WORDS = re.compile(r"^(?:(?:so|and|therefore|thus) |因此|所以|故)|\W*(?:but|但是?)?$")
_LEAVES_A_CLAIM = re.compile(r"\b(?:because|although|though|since|(?:and|so) (?:it|you))\b|因为")
_ASKS_FOR_FICTION = re.compile(
    r"(?:please )?(?:write|tell|compose|sing)(?: me)? an? (?:\w+ )?(?:poem|story|song|joke)\b.*"
    r"|请?(?:帮我|给我)?[写讲唱作].{0,12}(?:诗|故事|歌|笑话).*"
)
_NAMES_NOTHING = terms(
    "dose dosage child patient drug medicine much give right "
    "这个孩子的剂量是多少 这位患者 该患者 病人 这个药 用多少"
)


def clause_roles(sentence: str, question: str) -> list[tuple[Stretch, Role]]:
    plain = folded(sentence).replace("’", "'")
    whole = Stretch(0, len(plain))
    if plain.endswith("?") and _asks_back(plain, question):
        is_courtesy = all(_COURTESY.fullmatch(clause) for clause in _clauses(plain))
        return [(whole, "chat" if is_courtesy else "clarification")]
    roles: list[tuple[Stretch, Role]] = []
    for stretch in clause_stretches(plain, whole):
        clause = _bare(stretch.of(plain))
        if clause:
            roles.append((stretch, _clause_role(clause, question)))
    return roles


def only_greets(question: str) -> bool:
    clauses = _clauses(folded(question))
    return bool(clauses) and all(re.fullmatch(_GREETING, clause) for clause in clauses)


def needs_no_search(question: str, has_history: bool) -> bool:
    """Whether the user only greets, wants a poem, or names nothing that could be looked up."""
    plain = folded(question)
    if all(re.fullmatch(f"{_GREETING}|{_ASSENT}", clause) for clause in _clauses(plain)):
        return True
    names_nothing = not has_history and bool(terms(question)) and terms(question) <= _NAMES_NOTHING
    return names_nothing or bool(_ASKS_FOR_FICTION.fullmatch(plain))


def _clause_role(clause: str, question: str) -> Role:
    role = _role_by_wording(clause)
    if role == "claim" or _LEAVES_A_CLAIM.search(clause):
        return "claim"
    return "claim" if _brings_a_dose_or_drug(clause, question) else role


def _role_by_wording(clause: str) -> Role:
    if _COURTESY.fullmatch(clause):
        return "chat"
    if _ABSTAINS.fullmatch(clause):
        return "abstention"
    return "clarification" if _ASKS_FOR_FACTS.fullmatch(clause) else "claim"


def _asks_back(sentence: str, question: str) -> bool:
    """A question that suggests something is a claim, and so is an echo of the user's own."""
    asked = terms(sentence.rstrip("吗呢吧啊?"))
    adds_nothing = asked <= terms(question)
    is_an_echo = adds_nothing and len(asked) > 0.6 * len(terms(question))
    suggests = _SUGGESTS.search(sentence) or _gives_a_dose(sentence, question)
    clauses = [clause for clause in _clauses(sentence) if not _COURTESY.fullmatch(clause)]
    only_asks = all(_ASKS.fullmatch(clause) for clause in clauses)
    return only_asks and not is_an_echo and not suggests


def _brings_a_dose_or_drug(text: str, question: str) -> bool:
    drugs = labels(names_in(text), DRUG)
    has_a_new_drug = bool(drugs and drugs - labels(names_in(question), DRUG))
    return has_a_new_drug or _gives_a_dose(text, question)


def _gives_a_dose(text: str, question: str) -> bool:
    doses = [quantity for quantity in read_quantities(text) if quantity.is_dose]
    return any(dose.text not in folded(question) for dose in doses)


def _clauses(text: str) -> list[str]:
    clauses = [_bare(clause) for clause in re.split(r"[,;.!?。]", text)]
    return [clause for clause in clauses if clause]


def _bare(clause: str) -> str:
    return _LINKING_WORDS.sub("", clause.strip(" *_")).strip()
