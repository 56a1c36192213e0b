"""Read actions out of the model's free text, in English or Chinese."""

import re
from collections.abc import Sequence

from agent.actions import Choice
from agent.result import Action

_SPELLINGS = {
    Action.THOUGHT: "thought|思考|想法",
    Action.PLAN: "plan|计划",
    Action.OBSERVATION: "search|tool_use|call|检索|搜索|调用",
    Action.BACKTRACK: "backtrack|回溯",
    Action.SUMMARY: "summary|总结|摘要",
    Action.CONCLUSION: "conclusion|final answer|answer|结论|最终答案|答案",
}
_ANY_ACTION = "|".join(f"(?P<{action.name}>{words})" for action, words in _SPELLINGS.items())
# A label starts a line, perhaps in Markdown or in a list: `**Thought**:`, `2. Search graph:`.
_LABEL = re.compile(
    r"^[ \t#*>\[【\d.-]{0,8}(?:action[:：] ?)?"
    + f"(?:{_ANY_ACTION})"
    + r"(?: ?[ (\[](?P<argument>[\w-]{1,40})\)?)?[*\]】 ]{0,4}[:：]\*{0,2}",
    re.IGNORECASE | re.MULTILINE,
)
_BEFORE_A_LABEL = re.compile(r"[\s#*>\[【\d.-]*")
_FIRST_WORDS = (*"|".join(_SPELLINGS.values()).split("|"), "action", "<tool_call>")
# Only a tool may write an observation, so one in a reply is made up. In a conclusion it is a
# clinical heading, unless passages follow it.
_INVENTED = re.compile(
    r"^[ \t#*>\[【]{0,8}(?:(?:tool_)?observation|观察(?:结果)?)[*\]】 ]{0,4}[:：]", re.I | re.M
)
_INVENTED_PASSAGES = re.compile(_INVENTED.pattern + r"\**\s*\[\d+\]", _INVENTED.flags)
_CLINICAL = (Action.PLAN, Action.SUMMARY)  # "Assessment: ... Plan: ..." is one conclusion.
_AFTERTHOUGHTS = (Action.CONCLUSION, Action.THOUGHT, Action.BACKTRACK)
_PREAMBLES = (Action.THOUGHT, Action.PLAN)
_AFTER_A_THOUGHT = (Action.CONCLUSION, Action.BACKTRACK)
_ARGUMENTS = re.compile(r"\s{0,8}(?:```(?:json)?\s{0,8})?\{")  # "Call 999: ..." is advice.
# Models also write a call as they were trained to. Each of these ends where the arguments start.
_NAME = r"`?(?P<name>\w[\w-]{0,39})`?"
_OTHER_CALLS = (
    # "Call egfr({", "Call: `egfr` {", "调用egfr：{", and ReAct's "Action: egfr, Action Input: {".
    re.compile(
        r"^[ \t#*>\[【\d.-]{0,8}(?:action[:：][* ]{0,3})?(?:call\b|调用|action\b)[*:： ]{0,6}"
        + _NAME
        + r"[*\]】:：(\s]{0,8}(?:action input[*:：\s]{1,8})?(?:```(?:json)?\s{0,8})?(?=\{)",
        re.IGNORECASE | re.MULTILINE,
    ),
    re.compile(r'<tool_call>\s{0,8}\{\s{0,8}"name": ?"' + _NAME + r'",\s{0,8}"arguments": ?'),
)


def body_end(
    text: str, action: Action, start: int = 0, *, is_call: bool = False, in_prose: bool = False
) -> int:
    """Where a body ends: at an observation that the model invents, or at its next action.

    A conclusion `in_prose` goes on over a thought, a backtrack or a second conclusion, since each
    may take it back.
    """
    rest = text[start:]
    if action is Action.OBSERVATION and not is_call:  # A search is one line.
        first_line = re.split(r"(?<=\S)[ \t]*\n", rest, maxsplit=1)[0]
        return start if _is_no_query(first_line) else start + len(first_line)
    invented = _INVENTED_PASSAGES if action is Action.CONCLUSION else _INVENTED
    ends = [start + _before(invented, rest)]
    for label in _LABEL.finditer(text, start + 1):
        is_heading = _action_of(label) in _CLINICAL
        is_an_afterthought = in_prose and _action_of(label) in _AFTERTHOUGHTS
        goes_on = action is Action.CONCLUSION and (is_heading or is_an_afterthought)
        if not goes_on and not _is_advice(label):
            ends.append(label.start())
    return min(ends)


def opens_with_a_label(text: str, action: Action | None = None) -> bool:
    """With an `action`, only its label counts."""
    label = _LABEL.match(text)
    if label is None or _is_advice(label):
        return False
    return action is None or _action_of(label) is action


def label_is_unfinished(text: str) -> bool:
    """Whether a reply that has only begun may be in the middle of a label."""
    label = _LABEL.match(text.lstrip())
    if label:  # "Call:" may still name its function.
        return _says_call(label) and not label["argument"]
    marks = _BEFORE_A_LABEL.match(text)
    assert marks, "the pattern also matches nothing"
    begun = text[marks.end() :].rstrip("\ufffd").casefold()  # A character may be unfinished.
    return any(word.startswith(begun) or begun.startswith(word) for word in _FIRST_WORDS)


def opening_action(text: str, choices: Sequence[Choice]) -> tuple[Choice, int] | None:
    """The legal action whose label opens the text, and where its body starts."""
    first = len(text) - len(text.lstrip())
    for choice in choices:
        if text.startswith(choice.label, first):
            return choice, first + len(choice.label)
    label = _LABEL.match(text, text.rfind("\n", 0, first) + 1)
    if label and sum(_names(label, choice) for choice in choices) > 1:
        return None  # "Search:" does not say which of several tools is meant.
    actions = _actions_in(text, choices)
    return next((action for place, action in actions.items() if place <= first), None)


def salvage(text: str, choices: Sequence[Choice]) -> tuple[Choice, int] | None:
    """The first legal action in free text, and where its body starts (section 8.9).

    A thought that leads into another action is only its preamble. A model that always thinks
    first would otherwise never get to act.
    """
    actions = list(_actions_in(text[: _before(_INVENTED, text)], choices).values())
    if not actions:
        return None
    first, _ = actions[0]
    if first.action in _PREAMBLES:
        for choice, start in actions[1:]:
            # The "Conclusion" of a plan is a step that is still to come.
            follows_a_thought = first.action is Action.THOUGHT and choice.action in _AFTER_A_THOUGHT
            if choice.tool or follows_a_thought:
                return choice, start
    return actions[0]


def _actions_in(text: str, choices: Sequence[Choice]) -> dict[int, tuple[Choice, int]]:
    """Each legal action with the start of its body, by the place of its label and in that order."""
    functions = {each.tool.casefold(): each for each in choices if each.tool and each.is_call}
    found: dict[int, tuple[Choice, int]] = {}
    for label in _LABEL.finditer(text):
        named = [choice for choice in choices if _names(label, choice)]
        # A search with no name goes to the first tool. A function may act, so none is guessed.
        is_a_guess = _says_call(label) and not label["argument"]
        if named and not is_a_guess:
            found[label.start()] = (named[0], _end_of(label))
    for pattern in _OTHER_CALLS:
        for call in pattern.finditer(text):
            function = functions.get(call["name"].casefold())
            if function:
                found.setdefault(call.start(), (function, call.end()))
    return {place: found[place] for place in sorted(found)}


def _end_of(label: re.Match[str]) -> int:
    """Stars after the colon close a bold label, or else they open the body's first words."""
    to_the_colon = label[0].rstrip("*")
    is_still_bold = len(re.findall(r"\*+", to_the_colon)) % 2 == 1
    return label.end() if is_still_bold else label.start() + len(to_the_colon)


def _is_no_query(line: str) -> bool:
    """An empty search may be followed by a code fence, an invented observation or an action."""
    if not line.lstrip(" \t").startswith("\n"):
        return False
    line = line.strip()
    return line.startswith("```") or bool(_INVENTED.match(line)) or opens_with_a_label(line)


def _is_advice(label: re.Match[str]) -> bool:
    """Such as "Call 999:" and "Search for:"."""
    if _says_call(label):
        return not _ARGUMENTS.match(label.string, label.end())
    return (label["argument"] or "").casefold() == "for"


def _before(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.search(text)
    return match.start() if match else len(text)


def _names(label: re.Match[str], choice: Choice) -> bool:
    if _action_of(label) is not choice.action:
        return False
    argument = (label["argument"] or "").casefold()
    if choice.action is Action.BACKTRACK:
        return str(choice.pops) == (argument or "1")
    if choice.action is Action.CONCLUSION and argument:
        return False  # As a label, "Answer (adults):" or "Answer B:" would lose part of the answer.
    if choice.tool and argument:
        return choice.tool.casefold() == argument
    return choice.is_call == _says_call(label)


def _says_call(label: re.Match[str]) -> bool:
    return (label[Action.OBSERVATION.name] or "").casefold() in ("call", "调用")


def _action_of(label: re.Match[str]) -> Action:
    return next(action for action in _SPELLINGS if label[action.name])
