"""Show the steps of a saved answer again, from `tcrag ask --json` or the service's audit log."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from tcrag_core.text.given import user_path

if TYPE_CHECKING:
    from agent import Result
    from agent.trace.audit_log import AuditLine

_QUESTION_CHARACTERS = 60  # in the list


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=user_path,
        metavar="FILE",
        help="the saved output of `tcrag ask --json`, or an audit log, whose requests are then "
        "listed",
    )
    parser.add_argument(
        "--request",
        metavar="ID",
        help="replay this request of an audit log; the first characters of its ID are enough",
    )


def run(args: argparse.Namespace) -> None:
    from agent.result import read_trace
    from agent.trace.audit_log import find_request, is_audit_log, read_audit_log
    from tcrag_core.errors import TcragError
    from tcrag_core.output.progress import printable, say

    if not is_audit_log(args.file):
        if args.file.is_file() and args.file.stat().st_size == 0:
            raise TcragError(f"{args.file} is empty. It is not a trace, and has no request yet.")
        if args.request is not None:
            raise TcragError(f"--request needs an audit log, and {args.file} is none.")
        _replay(read_trace(args.file))
    elif args.request is not None:
        _replay_request(find_request(args.file, args.request), args.file)
    else:
        for line in read_audit_log(args.file):
            print(printable(_summary(line)))
        say("replay one with --request ID")


def _summary(line: "AuditLine") -> str:
    question = " ".join((line.question or "").split())
    if len(question) > _QUESTION_CHARACTERS:
        question = f"{question[:_QUESTION_CHARACTERS]}…"
    ending: str = line.outcome
    if line.outcome == "answered" and line.trace:
        ending = str(line.trace.get("status"))
    return f"{line.time}  {line.request_id}  {line.key or '-'}  {ending:9}  {question}".rstrip()


def _replay_request(line: "AuditLine", log: Path) -> None:
    from agent.trace.text import event_lines
    from tcrag_core.output.progress import printable

    facts = {
        "Request": line.request_id,
        "Time": line.time,
        "Route": line.route,
        "Key": line.key,
        "Model": line.model,
        "Knowledge base": line.knowledge_base,
        "Knowledge base at the end": line.knowledge_base_after,
        "Outcome": line.outcome,
        "Error": line.error,
        "Question": line.question,
    }
    for name, value in facts.items():
        if value:
            print(printable(f"{name}: {' '.join(value.split())}"))
    print()
    result = line.result(log)
    if result:
        _replay(result)
    for event in line.events_so_far(log):
        print(*event_lines(event), sep="\n")


def _replay(result: "Result") -> None:
    from agent.trace.text import event_lines
    from tcrag.display import print_answer

    for event in result.trace:
        print(*event_lines(event), sep="\n")
    print()
    print_answer(result)
