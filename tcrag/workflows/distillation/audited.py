"""The questions of the service's audit log, to be answered again."""

from collections.abc import Iterator
from pathlib import Path

from agent.asking import Asking
from agent.trace.audit_log import AuditLine, read_audit_log
from knowledge.filter_parsing import parse_conditions
from tcrag.workflows.distillation.question import LeftOut, Question
from tcrag_core.errors import TcragError


def audited_questions(
    log: Path, standing_instructions: str, left_out: LeftOut
) -> Iterator[Question]:
    """`standing_instructions` are the agent's own, which it adds to each question again."""
    for line in read_audit_log(log):
        try:
            yield _question_of(line, log, standing_instructions.strip())
        except TcragError as error:
            left_out.add(error, f"{log}, request {line.request_id}")


def _question_of(line: AuditLine, log: Path, standing_instructions: str) -> Question:
    """An unfinished answer has no trace, so its form and its filter are not known."""
    result = line.result(log)
    events = result.trace if result else line.events_so_far(log)
    if line.question is None or not events:
        raise TcragError("the service did not begin to answer it")
    given = events[0].passages
    instructions = "".join(each.text for each in given if each.origin == "instructions")
    untraced = line.untraced(log)
    asking = Asking(
        line.question,
        history=untraced.history,
        form=result.form if result else "sentence",
        instructions=instructions.removeprefix(standing_instructions).strip(),
        context=[each.text for each in given if each.origin == "context"],
        language=result.language if result else None,
        max_tokens=untraced.max_tokens,
        schema=untraced.schema,
    )
    return Question(asking, only=parse_conditions(result.filters if result else ()))
