"""From the result of the loop to the same result as JSON."""

import asyncio
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent.prompt.citations import unmarked
from agent.prompt.templating import Templates
from agent.result import Check, Result
from agent.run import Run
from agent.shaping.blanks import blank_of
from agent.shaping.filling import CutOff, Filling
from agent.shaping.keys import label_of
from agent.shaping.sentences import sentences_of
from agent.shaping.values import check_values
from agent.tools.faults import faults_of
from agent.tools.json_schema import Schema, parts_of, place_name
from agent.tools.json_text import one_line
from agent.trace.ending import usage_of
from tcrag_core.errors import TcragError

_MOST_WANTED = 20


def require_schema(schema: object) -> Schema:
    return Schema(schema, "The schema")


def wanted_fields(schema: dict[str, Any]) -> list[str]:
    """The first keys in words, so that the loop can look for what the JSON will need."""
    checked = require_schema(schema)
    labels: list[str] = []
    places: list[tuple[str | int, ...]] = [()]
    for place in places:  # The list grows on the way.
        nodes = checked.at(place) + checked.at((*place, 0))
        for key in dict.fromkeys(key for node in nodes for key in node.get("properties", {})):
            if len(labels) < _MOST_WANTED:
                labels.append(label_of(key[:60]))
                places += [(*place, key), (*place, 0, key)]
    return [label for label in dict.fromkeys(labels) if label]


async def shaped(
    result: Result,
    *,
    run: Run,
    schema: dict[str, Any],
    max_tokens: int | None = None,
) -> Result:
    """`answer` is always the JSON text of `data`, unless the status is `error`.

    The status can only get worse here. The reply in words stays in the trace.
    """
    if result.status == "error":
        return result
    started = time.monotonic()
    checked = require_schema(schema)
    text = Templates(Path(__file__).parent / "templates", result.question, result.language)
    try:
        if result.kind != "answer" or result.status == "no_answer":
            result = _without_values(result, checked, text, reply_may_stand=True)
        else:
            async with asyncio.timeout(run.settings.max_seconds - result.usage.seconds):
                filling = Filling(run, checked, text, max_tokens)
                result, data = await _filled(result, filling, text)
                result = await _with_values(result, data, run, checked, text)
    except TimeoutError:
        late = replace(_noting(result, text("out_of_time")), limit="seconds")
        result = _without_values(late, checked, text)
    except CutOff as cut_off:
        cut = replace(_noting(result, str(cut_off)), limit="tokens", truncated=True)
        result = _without_values(cut, checked, text)
    except TcragError as failure:
        result = _noting(result, text("reply_in_words", reply=result.answer))
        result = replace(result, status="error", error=str(failure), answer="")
    usage = usage_of(run, seconds=result.usage.seconds + time.monotonic() - started)
    return replace(result, usage=usage, calibrated=False)


async def _filled(result: Result, filling: Filling, text: Templates) -> tuple[Result, Any]:
    data = await filling.fill(result)
    if filling.passages_left_out:
        result = _noting(result, text("passages_left_out", count=filling.passages_left_out))
    empty = [place_name(place) or "[]" for place, part in parts_of(data) if part == []]
    if empty:
        result = _noting(result, text("left_empty", places=empty))
    return result, data


async def _with_values(
    result: Result, data: Any, run: Run, schema: Schema, text: Templates
) -> Result:
    values = sentences_of(data, schema, text)
    as_json = replace(result, answer=one_line(data), data=data)
    if values and result.monitor != "verified":
        return _noting(as_json, text("values_unchecked"))
    check = await check_values(values, run, text) if values else Check("", risk=1.0)
    if check.claims:
        return _with_check(as_json, check)
    # The JSON says nothing, so it has not earned the status of the reply in words.
    as_json = _noting(as_json, text("reply_in_words", reply=result.answer))
    return replace(as_json, status="no_answer", kind="abstention")


def _with_check(result: Result, check: Check) -> Result:
    """A failed claim of the reply in words stays, since the values may rest on it."""
    failed_before = [claim for claim in result.claims if claim.verdict != "supported"]
    all_pass = all(claim.verdict == "supported" for claim in check.claims)
    return replace(
        _noting(result, *check.notices),
        status=result.status if all_pass else "uncertain",
        state=max(result.state, *(claim.risk for claim in check.claims)),
        claims=(*check.claims, *failed_before),
        citations=check.citations,
    )


def _without_values(
    result: Result, schema: Schema, text: Templates, *, reply_may_stand: bool = False
) -> Result:
    """A question back or a greeting keeps its status, if the schema has a place for its words."""
    reply = unmarked(result.answer) if reply_may_stand else ""
    data = blank_of(schema, reply)
    holds_the_reply = bool(data) and reply in data.values()
    if result.answer and not holds_the_reply:
        result = _noting(result, text("reply_in_words", reply=result.answer))
    if data is None and faults_of(None, schema):
        result = _noting(result, text("nothing_fits"))
    status = result.status if holds_the_reply else "no_answer"
    return replace(result, answer=one_line(data), data=data, status=status)


def _noting(result: Result, *notices: str) -> Result:
    return replace(result, notices=tuple(dict.fromkeys((*result.notices, *notices))))
