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
# Only a tool may write an observation, so one in a reply is made up. In a conclusion it is a
# clinical heading, unless passages follow it.
_INVENTED = re.compile(
    r"^[ \t#*>\[【]{0,8}(?:(?:tool_)?observation|观察(?:结果)?)[*\]】 ]{0,4}[:：]", re.I | re.M
)
_INVENTED_PASSAGES = re.compile(_INVENTED.pattern + r"\**\s*\[\d+\]", _INVENTED.flags)
_CLINICAL = (Action.PLAN, Action.SUMMARY)  # "Assessment: ... Plan: ..." is one conclusion.
_ARGUMENTS = re.compile(r"\s{0,8}(?:```(?:json)?\s{0,8})?\{")  # "Call 999: ..." is advice.


def body_end(text: str, action: Action, start: int = 0, *, is_call: bool = False) -> int:
    """Where a body ends: at an observation that the model invents, or at its next action."""
    rest = text[start:]
    if action is Action.OBSERVATION and not is_call:  # A search is one line.
        first_line = re.split(r"(?<=\S)[ \t]*\n", rest, maxsplit=1)[0]
        return start + len(first_line)
    invented = _INVENTED_PASSAGES if action is Action.CONCLUSION else _INVENTED
    ends = [start + _before(invented, rest)]
    for label in _LABEL.finditer(text, start + 1):
        is_heading = action is Action.CONCLUSION and _action_of(label) in _CLINICAL
        is_advice = _says_call(label) and not _ARGUMENTS.match(text, label.end())
        if not is_heading and not is_advice:
            ends.append(label.start())
    return min(ends)


def salvage(text: str, choices: Sequence[Choice]) -> tuple[Choice, int] | None:
    """The first legal action in free text, and where its body starts (section 8.9)."""
    for label in _LABEL.finditer(text, 0, _before(_INVENTED, text)):
        for choice in choices:
            if _names(label, choice):
                return choice, label.end()
    return None


def _before(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.search(text)
    return match.start() if match else len(text)


def _names(label: re.Match[str], choice: Choice) -> bool:
    if _action_of(label) is not choice.action:
        return False
    argument = (label["argument"] or "").casefold()
    if choice.action is Action.BACKTRACK:
        return str(choice.pops) == (argument or "1")
    if choice.tool and argument:
        return choice.tool.casefold() == argument
    return choice.is_call == _says_call(label)


def _says_call(label: re.Match[str]) -> bool:
    return (label[Action.OBSERVATION.name] or "").casefold() in ("call", "调用")


def _action_of(label: re.Match[str]) -> Action:
    return next(action for action in _SPELLINGS if label[action.name])
