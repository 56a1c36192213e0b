"""The CPU time that the service's process spends on an answer, with the real HTTP clients.

The model is a mock in another process. The search and the reranker take no time. All else counts:
HTTP both ways, the loop, tokenizing, and the check of figures and names. The judge's prompts and
requests are counted in one row, and set aside in another.
"""

import argparse
import asyncio
import multiprocessing
import os
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil

from agent.checking.judges.judge import Case, Cost, Ruling, Rulings
from agent.checking.judges.served import ServedJudge
from benchmarks.service.clients import ask_all
from benchmarks.service.formulary import DRUG, Formulary
from benchmarks.service.model_server import ROUND_TRIPS, ModelServer
from configs import load_recipe
from configs.schema import AgentSettings, ServiceSettings
from inference.opening import open_engine
from inference.tokenizer import TokenizerFiles
from service.app import create_app
from service.backend import Backend
from service.running import KEY, run_service
from tcrag_core.models import model_folder
from tcrag_core.system.network import listen, local_url

_WARM_UP_ANSWERS = 20
_JUDGES = ["aside", "counted"]
_COLUMNS = ["Server", "Judge", "Audit log", "Clients", "Answers", "Lost", "Mixed up"]
_COLUMNS += ["CPU an answer", "Added, p50", "p95", "Memory"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizer", help="a model's name or folder (default: the laptop's)")
    parser.add_argument("--servers", nargs="+", choices=["vllm", "chat"], default=["vllm", "chat"])
    parser.add_argument("--judge", nargs="+", choices=_JUDGES, default=_JUDGES)
    parser.add_argument("--audit-log", nargs="+", choices=["off", "on"], default=["off", "on"])
    parser.add_argument("--clients", nargs="+", type=int, default=[1, 200])
    parser.add_argument("--answers", type=int, default=200, help="half as many for one client")
    parser.add_argument("--latency", type=float, default=0, help="the model's seconds an answer")
    args = parser.parse_args()
    folder = model_folder(args.tokenizer or load_recipe("laptop").model, weights=False)
    files = TokenizerFiles.read(folder)

    _print_row(*_COLUMNS)
    _print_row(*["---"] * len(_COLUMNS))
    for server in args.servers:
        model = partial(_run_model, files, server == "vllm", args.latency / ROUND_TRIPS)
        with _process(model) as (model_url, _):
            for judge, audit_log in product(args.judge, args.audit_log):
                service = partial(_run_service, model_url, counts_judge=judge == "counted")
                for figures in _measure(service, audit_log == "on", args):
                    _print_row(server, judge, audit_log, *figures)


def _measure(
    serve: Callable[..., None], audits: bool, args: argparse.Namespace
) -> Iterator[list[str]]:
    """A row of figures for each number of clients."""
    with tempfile.TemporaryDirectory() as folder:
        settings = ServiceSettings(concurrency=max(args.clients))
        if audits:
            settings = settings.model_copy(update={"audit_log": Path(folder) / "audit.jsonl"})
        with _process(partial(serve, settings)) as (url, service):
            asyncio.run(ask_all(url, iter(range(_WARM_UP_ANSWERS)), _WARM_UP_ANSWERS, 0))
            first = _WARM_UP_ANSWERS
            for clients in args.clients:
                answers = args.answers // 2 if clients == 1 else args.answers
                tickets = iter(range(first, first + answers))
                first += answers
                cpu_before = _cpu_seconds(service)
                tally = asyncio.run(ask_all(url, tickets, clients, args.latency))
                cpu = (_cpu_seconds(service) - cpu_before) / answers
                median, tail = np.percentile(tally.seconds, [50, 95]) - args.latency
                yield [
                    *(f"{count:,}" for count in (clients, answers, tally.lost, tally.mixed_up)),
                    f"{1000 * cpu:.1f} ms",
                    f"{1000 * median:,.0f} ms",
                    f"{1000 * tail:,.0f} ms",
                    f"{service.memory_info().rss / 1e6:.0f} MB",
                ]


def _run_model(files: TokenizerFiles, is_vllm: bool, seconds: float, sock: socket.socket) -> None:
    ModelServer(files, is_vllm=is_vllm, seconds=seconds).run(sock)


def _run_service(
    model_url: str,
    settings: ServiceSettings,
    listening: socket.socket,
    *,
    counts_judge: bool = True,
) -> None:
    if not counts_judge:
        _set_the_judge_aside()
    tools = [Formulary()]
    backend = Backend(lambda: open_engine(url=model_url), lambda: tools, AgentSettings())
    app = create_app(backend, settings)
    with Path(os.devnull).open("w") as nowhere, redirect_stderr(nowhere):  # It logs each request.
        run_service(app, settings, listening)


def _set_the_judge_aside() -> None:
    """It accepts the formulary's claims without a request. It still sits its exam."""
    rule = ServedJudge.rule

    async def rule_at_once(judge: ServedJudge, case: Case, cost: Cost) -> Rulings:
        if not DRUG.search(case.claims[0].text):
            return await rule(judge, case, cost)
        rulings = [Ruling(0.99, witnesses=tuple(each.anchors)) for each in case.comparisons]
        return Rulings(rulings, pertinence=0.99)

    patch.object(ServedJudge, "rule", rule_at_once).start()


@contextmanager
def _process(serve: Callable[[socket.socket], None]) -> Iterator[tuple[str, psutil.Process]]:
    with listen("127.0.0.1", 0, "service", KEY) as listening:
        process = multiprocessing.get_context("fork").Process(target=serve, args=[listening])
        process.start()
        url = local_url(*listening.getsockname())
    try:
        yield url, psutil.Process(process.pid)
    finally:
        process.terminate()
        process.join()


def _cpu_seconds(process: psutil.Process) -> float:
    """Of all its threads, in its own code and in the kernel."""
    times = process.cpu_times()
    return float(times.user + times.system)


def _print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
