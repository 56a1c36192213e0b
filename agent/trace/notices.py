"""What the reader of an answer is told about what was cut, what failed, and its passages."""

from collections.abc import Sequence
from pathlib import Path

from agent.carrying_over import left_behind
from agent.prompt.templating import Templates
from agent.result import Citation, Result
from agent.run import Run
from agent.stack import Entry
from agent.trace.text import shorten
from knowledge.filters import LIVE
from knowledge.labels import is_superseded
from knowledge.scope import Scope
from knowledge.tool import OUTDATED, any_outdated
from tcrag_core.text.language import Language

_WIDTH = 300


def run_notices(run: Run, conclusion: Entry | None) -> list[str]:
    """All that was cut or failed on the way to this answer."""
    text = _wording(run.prompt.language)
    notices = []
    if run.prompt.question != run.question:
        notices.append(text("question_cut"))
    if run.prompt.exchanges_left_out:
        notices.append(text("history_cut", count=run.prompt.exchanges_left_out))
    facts = _facts_left_behind(run)
    if facts:
        notices.append(text("facts_left_behind", facts=facts))
    for event in run.trace:
        if event.kind == "push" and event.tool and event.note and not event.is_call:
            notices.append(text("tool_failed", tool=event.tool, cause=event.note))
    if run.judge.has_failed:
        notices.append(text("reranker_failed"))
    cut = [entry for entry in run.stack.entries if entry.tool and entry.was_cut]
    if any(not entry.is_call for entry in cut):
        notices.append(text("passages_cut"))
    for tool, cause in [*run.failed_calls, *run.invalid_calls.items()]:
        notices.append(text("call_failed", tool=tool, cause=shorten(cause, _WIDTH)))
    for call in run.unapproved:
        arguments = shorten(call.written_arguments, _WIDTH)
        notices.append(text("not_approved", tool=call.tool, arguments=arguments))
    notices += [text("result_cut", tool=entry.tool) for entry in cut if entry.is_call]
    if conclusion and conclusion.was_cut:
        notices.append(text("answer_cut", max_tokens=run.answer_tokens))
    return list(dict.fromkeys(notices))


def _facts_left_behind(run: Run) -> list[str]:
    """The check never sees the earlier questions. Only the reader knows if the patient is new."""
    if not run.whole_question:
        return []
    checked = [run.whole_question, *(passage.text for passage in run.prompt.given)]
    return left_behind([asked for asked, _ in run.history], now="\n".join(checked))


def scope_notices(scope: Scope, result: Result) -> list[str]:
    """The tools that the filter left out or did not hold for, and whether it matched nothing."""
    text = _wording(result.language)
    notices = []
    if any_outdated(scope.tools):
        notices.append(text("outdated"))
    if scope.only == LIVE:
        return notices
    for tool, keys in scope.left_out.items():
        notices.append(text("tool_left_out", tool=tool, keys=keys))
    pushes = [event for event in result.trace if event.kind == "push"]
    searches = [event for event in pushes if event.tool and not event.is_call]
    for tool in scope.unfiltered:
        if any(search.tool == tool for search in searches):
            notices.append(text("tool_unfiltered", tool=tool))
    filtered = [search for search in searches if search.tool not in scope.unfiltered]
    has_replied = any(not search.note for search in filtered)
    if has_replied and not any(search.passages for search in filtered):
        notices.append(text("nothing_matches", filter=scope.only.describe()))
    return notices


def passage_notices(run: Run, *, cited: Sequence[Citation]) -> list[str]:
    """Each warning that came with the passages that the answer was written from, once."""
    text = _wording(run.prompt.language)
    warned: dict[str, list[Citation]] = {}
    for passage in (*run.stack.passages, *cited):
        for notice in passage.notice.splitlines():
            if notice != OUTDATED:  # `scope_notices` says this, in the language of the question.
                warned.setdefault(notice, []).append(passage)
    notices = [f"{_marks(passages)} {notice}" for notice, passages in warned.items()]
    superseded = [passage for passage in cited if is_superseded(passage.metadata)]
    if superseded:
        notices.append(text("cites_superseded", marks=_marks(superseded)))
    return notices


def _marks(passages: Sequence[Citation]) -> str:
    numbers = sorted({passage.number for passage in passages})
    return "".join(f"[{number}]" for number in numbers)


def _wording(language: Language) -> Templates:
    return Templates(Path(__file__).parent / "templates", question="", language=language)
