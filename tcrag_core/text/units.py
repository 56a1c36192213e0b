"""The units of a text that must stay whole: sentences, table rows and list items.

A passage is made of the units that a chunk touches, and of those that they cannot be read without:
- A sentence is whole, also over wrapped lines or a page break.
- A table row has its column names. In plain text with `|` or tabs, the first row comes with it.
- A list item has the items that it is nested in, and the list's lead-in. An item of over 600
  characters gives only its first sentence and the matched ones.
- Text under an unmarked subheading has that line, and the numbered ones that it is nested in.

A sentence or row that is too long comes in pieces. They are parted at pauses, and never between a
number and its unit. `lists.py` finds the lead-ins, and `subheadings.py` the subheadings.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from tcrag_core.text.blocks import (
    LABEL,
    LONGEST_BRACKET,
    PAGE_BREAK,
    Block,
    announces,
    awaits_a_number,
    blocks,
    is_in_brackets,
    is_stopped,
    page_joint,
)
from tcrag_core.text.lists import DEEPEST, Lists
from tcrag_core.text.sentences import GAP, LONGEST_SENTENCE, Stretch, pieces, sentences_within
from tcrag_core.text.subheadings import Subheadings

_LONGEST_WHOLE_ITEM = 600  # characters. A longer list item is parted into its sentences.
_PIECES_IN_LONGEST = 4
_SHORT_LINE = 100  # characters. A subheading keeps its line to itself.
_DEEPEST_INDENT = 32
_SECTION_NUMBER = re.compile(r"[\d.]{2,20}")


class Unit(NamedTuple):
    number: int  # Neighbours in the text have consecutive numbers.
    space: str  # what parts it from the unit before
    text: str
    lead: int | None  # the unit that it cannot be read without, such as a list's lead-in
    goes_on: bool = False  # The next unit is more of the same sentence, row or list.


Units = Mapping[int, Unit]  # by their numbers


def placed_units(
    text: str,
    within: Stretch,
    *,
    rows: Container[str] | None = None,
    longest: int = LONGEST_SENTENCE,
    first_number: int = 0,
) -> list[tuple[Unit, Stretch]]:
    """A unit of over `longest` characters comes in pieces, and its first piece leads the rest."""
    placed: list[tuple[Unit, Stretch]] = []
    lists = Lists()
    subheadings = Subheadings()
    end = within.start
    before_has_subject = False  # The last unit cannot be read without its own lead-in.
    for block in blocks(text, within, rows):
        earlier_lead = lists.interrupted(block)
        lead = lists.enter(block, text)
        if lead is not None:
            before, place = placed.pop()
            if earlier_lead is not None and not before_has_subject:
                before = before._replace(lead=earlier_lead)
            placed.append((before._replace(goes_on=True), place))
        # The first sentence of an item or under a lead-in is the subject of the others, and so is
        # the last one that has a label, such as `Children:`.
        has_subject = block.marker is not None or lead is not None
        subject = None
        joint = page_joint(block.place.of(text))
        for whole in _wholes(text, block, longest):
            opening = first_number + len(placed)
            is_first = whole.start == block.place.start
            is_labelled = bool(LABEL.match(text, *whole))
            if is_labelled and not is_first:
                lead = subject
            subheading = subheadings.enter(block, whole.of(text), opening, is_led=lead is not None)
            has_room = _depth(placed, subheading, first_number) < DEEPEST
            own_lead = subheading if lead is None and has_room else lead
            is_huge = whole.end - whole.start > longest
            for place in pieces(text, whole, longest // _PIECES_IN_LONGEST if is_huge else longest):
                number = first_number + len(placed)
                unit = Unit(
                    number=number,
                    space=_space(text[end : place.start]),
                    text=place.of(text).replace(PAGE_BREAK, joint),
                    lead=own_lead if number == opening else opening,
                    goes_on=place.end < whole.end,
                )
                placed.append((unit, place))
                end = place.end
            before_has_subject = lead is not None or is_huge
            if is_first and has_subject:
                subject = opening
            if is_labelled or subject == opening:
                lead = opening
        lists.leave(last_unit=first_number + len(placed) - 1)
    return placed


def completed(units: Units, numbers: Iterable[int]) -> set[int]:
    """These units, their lead-ins, and the first unit that a closing colon announces."""
    chosen = set(numbers)
    for number in list(chosen):
        for following in range(number + 1, number + DEEPEST):
            if following not in units or not announces(units[following - 1].text):
                break
            chosen.add(following)
    for number in list(chosen):
        lead = units[number].lead
        while lead is not None and lead not in chosen:
            chosen.add(lead)
            lead = units[lead].lead
    return chosen


def written(units: Iterable[Unit]) -> str:
    """The units in their order, with a mark for each gap and for a list or sentence left open."""
    text = ""
    previous = None
    for unit in sorted(units, key=lambda unit: unit.number):
        if previous is None:
            text = unit.space.lstrip("\n") if "\n" in unit.space else ""
        elif unit.number == previous.number + 1:
            text += unit.space
        else:
            is_a_line = len(previous.text) <= _SHORT_LINE and not is_stopped(previous.text)
            needs_a_break = is_a_line and "\n" not in unit.space
            text = with_gap(text) + ("\n" if needs_a_break else unit.space or " ")
        text += unit.text
        previous = unit
    return with_gap(text) if previous and previous.goes_on else text


def with_gap(text: str) -> str:
    return text if text.endswith(GAP) else f"{text} {GAP}"


def _depth(placed: list[tuple[Unit, Stretch]], lead: int | None, first_number: int) -> int:
    """Under how many lead-ins a unit with this one would stand."""
    depth = 0
    while lead is not None:
        lead = placed[lead - first_number][0].lead
        depth += 1
    return depth


def _wholes(text: str, block: Block, longest: int) -> Iterator[Stretch]:
    """A row or a short item is one unit. Anything else has one for each sentence."""
    length = block.place.end - block.place.start
    is_short_item = block.marker is not None and length <= min(_LONGEST_WHOLE_ITEM, longest)
    if block.is_row or is_short_item:
        yield block.place
        return
    after_marker = block.place.start + (block.marker.length if block.marker else 0)
    start = block.place.start
    sentences = sentences_within(text, Stretch(after_marker, block.place.end))
    for sentence, following in pairwise(sentences):
        if not _may_go_on(text, Stretch(start, sentence.end), following):
            yield Stretch(start, sentence.end)
            start = following.start
    yield Stretch(start, block.place.end)


def _may_go_on(text: str, sentence: Stretch, following: Stretch) -> bool:
    """The stop may be that of a rarer abbreviation, as in `5 mg. daily`, or lie in brackets."""
    ending = text[max(sentence.start, sentence.end - LONGEST_BRACKET) : sentence.end]
    ahead = text[following.start : following.start + LONGEST_BRACKET]
    if _SECTION_NUMBER.fullmatch(ending):
        return True
    if is_in_brackets(ending, ahead):
        return True
    if not ending.endswith("."):
        return ahead[0] in "，；,;" or (ahead[0].islower() and ending[-1] in ')"”')
    if ahead[0].isdigit():
        is_wrapped_decimal = ending[-2:-1].isdigit() and text[sentence.end] in PAGE_BREAK
        return is_wrapped_decimal or awaits_a_number(ending)
    is_all_lower_case = text[sentence.start].islower()  # Some corpora have no capitals.
    return ahead[0] in "(（" or (ahead[0].islower() and not is_all_lower_case)


def _space(between: str) -> str:
    """A line break with its indent, a space, or nothing."""
    _, line_break, indent = between.rpartition("\n")
    return line_break + indent[:_DEEPEST_INDENT] if line_break else between[:1]
