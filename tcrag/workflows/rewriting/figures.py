"""Whether a rewrite changes or invents a quantity.

The agent's comparison does most of it. That one lets an answer pick a dose from a range, and
leaves some doubts to a judge. A rewrite has no judge, so the rules here are stricter.
"""

import re
from collections.abc import Sequence

from agent.checking.quantities import matching
from agent.checking.quantities.comparing import Figures
from agent.checking.quantities.context import Figure, figures_of
from agent.checking.quantities.quantity import BARE, FREQUENCY, Quantity, close
from agent.checking.texts import Sentence, all_quantities
from tcrag.workflows.rewriting.faults import Fault
from tcrag.workflows.rewriting.swaps import moved_figure

_IN_WORDS = {
    "no_such_figure": "is not in the passage",
    "other_figure": "is not the passage's figure",
    "other_direction": "is a limit on the other side",
    "other_change": "confuses a change by an amount with a change to it",
    "other_schedule": "is on another schedule",
    "over_the_limit": "is over the passage's limit",
    "other_subject": "is for another drug, route or group of patients",
}
# A number inside a name, as in B12, CYP3A4 or IL-6, is not read as a quantity.
_NUMBERED_NAME = re.compile(r"(?<![a-z\d])[a-z]+-?\d[a-z\d]*")
_COUNTS_SOMETHING = re.compile(r"[个种类项名例级期型条步]|分之")
# The 一天 of 一天最多 means `a day`, and would be read as a length of time.
_PER_PERIOD = re.compile(r"(?<![第十每])一(?=[天日周](?:最[多大]|的?[用剂总]量))")
_PERCENT = re.compile(r"百分之([零一二两三四五六七八九十百点]{1,8}|[\d.]{1,8})")
_TENTHS = re.compile(r"(?<![第统之])([一二两三四五六七八九])成(?![不人分员功果本为熟年])")
_ONE_DOSE = re.compile(r"\b(?:per|each|single|one) dose|at a time|at once|each time|[每单]次")
# A limit's word may stand apart from its figure, as in `at least observe for 12 hours`.
_LIMIT_WORDS = {
    "<": re.compile(r"max|most|limit|exceed|up to|within|last|first|最[多大高长]|上限|超过|[内前]"),
    ">": re.compile(r"min|least|after|over|from|至少|最[少小低短]|下限|[后起]"),
}


def with_plain_figures(text: str) -> str:
    """Spell out the Chinese figures that would not be read: 百分之八十 and 八成 become 80%."""
    text = _PER_PERIOD.sub("每", text)
    text = _PERCENT.sub(r"\1%", text)
    return _TENTHS.sub(r"\1十%", text.replace("两成", "二成"))


def changed_figure(
    question: Sequence[Sentence], claims: Sequence[Sentence], sources: Sequence[Sentence]
) -> Fault | None:
    # An answer may repeat any figure of its question, so the question has to pass by itself.
    for sentences, asked in ((question, ()), (claims, question)):
        figures = Figures(sources, asked)
        for sentence in sentences:
            objection = _first_objection(sentence, figures, sources)
            if objection:
                return Fault("quantity", objection)
    moved = moved_figure(question, claims, sources)
    if moved:
        return Fault("quantity", f"{moved.quantity.text} is given for something else")
    return None


def _first_objection(claim: Sentence, figures: Figures, sources: Sequence[Sentence]) -> str:
    fault = figures.compare(claim).fault
    if fault:
        return f"{fault.figure} {_IN_WORDS[fault.reason]}"
    for figure in figures_of([claim]):
        objection = _objection(figure, figures.stated)
        if objection:
            return f"{figure.quantity.text} {objection}"
    name = _new_numbered_name(claim, sources)
    return f"{name} {_IN_WORDS['no_such_figure']}" if name else ""


def _objection(figure: Figure, stated: Sequence[Figure]) -> str:
    claimed = figure.quantity
    if claimed.is_vague:
        is_invented = _is_a_new_count(figure, stated) or _is_a_new_period(claimed, stated)
        return _IN_WORDS["no_such_figure"] if is_invented else ""
    equals = [each for each in stated if matching.same_value(claimed, each.quantity)]
    if not equals:  # It is worked out from the passage's, or leaves out its unit.
        return ""
    if all(_is_one_end(figure, each.quantity) for each in equals):
        return "is only one end of the passage's range"
    if all(_is_another_limit(claimed, each) for each in equals):
        return "is a limit that the passage does not set"
    if all(_gains_a_period(claimed, each, stated) for each in equals):
        return _IN_WORDS["other_schedule"]
    if all(_takes_a_total_for_one_dose(figure, each.quantity) for each in equals):
        return "is the passage's limit for a day or a week, and not for one dose"
    return ""


def _is_a_new_count(figure: Figure, stated: Sequence[Figure]) -> bool:
    """Whether it is a count in words, such as `three types`, that the passage does not have."""
    claimed = figure.quantity
    if claimed.kind != BARE or claimed.low < 3:  # `one of` and `the two` count nothing new.
        return False
    following = figure.sentence.text[claimed.place.end :]
    if not claimed.text.isascii() and not _COUNTS_SOMETHING.match(following):
        return False  # The numerals of `十分` and `四肢` are no figures.
    counts = [each.quantity for each in stated if each.quantity.kind == BARE]
    known = {end for count in counts for end in count.written}
    return claimed.low not in known


def _is_a_new_period(claimed: Quantity, stated: Sequence[Figure]) -> bool:
    """Whether it is a `daily` or a `weekly` that the passage has in no form."""
    if claimed.kind != FREQUENCY:
        return False
    for each in stated:
        is_its_period = close((each.quantity.days or 0) * claimed.low, 1)
        is_its_length = each.quantity.kind == "time" and close(each.quantity.low * claimed.low, 1)
        if is_its_period or is_its_length or matching.same_value(claimed, each.quantity):
            return False
    return True


def _is_one_end(figure: Figure, stated: Quantity) -> bool:
    """`Up to 10 mg` and `5 or 10 mg` are fair for `5 to 10 mg`, but a plain `10 mg` is not."""
    claimed = figure.quantity
    if not stated.is_range or claimed.is_range or claimed.bound:
        return False
    others = [each for each in figure.sentence.quantities if each.written != claimed.written]
    return not any(
        matching.same_value(other, stated) or other.low in stated.written for other in others
    )


def _is_another_limit(claimed: Quantity, source: Figure) -> bool:
    """`Stop it below 30` may agree with `give it above 30`, but no rule can be sure of that."""
    side = claimed.bound[:1]
    stated = source.quantity
    if not side or stated.is_range:
        return False
    if stated.bound:
        return stated.bound[0] != side
    return not _LIMIT_WORDS[side].search(source.stretch.of(source.sentence.folded))


def _gains_a_period(claimed: Quantity, source: Figure, stated: Sequence[Figure]) -> bool:
    """Whether a dose is repeated, though the passage gives it no period and no frequency."""
    is_repeated = claimed.is_dose and bool(claimed.days or claimed.schedule)
    if not is_repeated or source.quantity.days or source.quantity.schedule:
        return False
    if source.own_labels("time of day"):  # A dose at bedtime is one for every night.
        return False
    # A frequency in a sentence of its own may be that of any dose.
    frequencies = [each.sentence for each in stated if each.quantity.kind == FREQUENCY]
    return all(any(other.is_dose for other in sentence.quantities) for sentence in frequencies)


def _takes_a_total_for_one_dose(figure: Figure, stated: Quantity) -> bool:
    is_one_dose = _ONE_DOSE.search(figure.stretch.of(figure.sentence.folded))
    is_a_total = bool(stated.days and stated.bound)
    return bool(is_one_dose) and is_a_total and not figure.quantity.days


def _new_numbered_name(claim: Sentence, sources: Sequence[Sentence]) -> str:
    known = re.sub(r"[\s-]", "", "".join(sentence.folded for sentence in sources))
    figures = [quantity.text.lower() for quantity in all_quantities([claim])]
    for name in _NUMBERED_NAME.findall(claim.folded):
        is_a_figure = any(name in figure for figure in figures)  # such as q8h, or mg/m2
        if not is_a_figure and name.replace("-", "") not in known:
            return str(name)
    return ""
