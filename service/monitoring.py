"""What the service counts and logs. No question or passage is in either, unless asked for."""

import json
import logging
import os
import traceback
from collections.abc import Iterable
from functools import partial

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from agent import Result
from service.running import LOGGER
from service.workers import METRICS_FOLDER

log = logging.getLogger(LOGGER)
_WORKER_UP = "tcrag_worker_up"
_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600)


class Monitoring:
    def __init__(self, log_questions: bool) -> None:
        self._log_questions = log_questions
        registry = CollectorRegistry()
        self.registry = registry
        ProcessCollector(registry=registry)
        self._running = Gauge(
            "tcrag_running", "Requests at work", multiprocess_mode="livesum", registry=registry
        )
        self._queued = Gauge(
            "tcrag_queued",
            "Requests that wait for their turn",
            multiprocess_mode="livesum",
            registry=registry,
        )
        alive = Gauge(
            _WORKER_UP, "1 for each worker", multiprocess_mode="liveall", registry=registry
        )
        alive.set(1)
        self._requests = Counter(
            "tcrag_requests",
            "Requests; 499 if the client left",
            ["route", "status"],
            registry=registry,
        )
        self._seconds = Histogram(
            "tcrag_request_seconds",
            "Their duration",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._answers = Counter("tcrag_answers", "Answers", ["status"], registry=registry)
        self._tokens = Counter("tcrag_tokens", "The model's tokens", ["kind"], registry=registry)
        self._pops = Counter("tcrag_pops", "Entries popped", ["cause"], registry=registry)

    def exposition(self) -> bytes:
        """The text of /metrics. Whichever worker is asked, it counts for all of them."""
        if METRICS_FOLDER in os.environ:
            return generate_latest(_AllWorkers())
        return generate_latest(self.registry)

    def load(self, *, running: int, queued: int) -> None:
        self._running.set(running)
        self._queued.set(queued)

    def served(self, route: str, status: int, seconds: float) -> None:
        """`route` is one of ours, never what a client wrote."""
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
        if route.startswith("/v1/") or status >= 400:
            log.info("%s %d %.3f s", route, status, seconds)

    def answered(self, result: Result) -> None:
        self._answers.labels(result.status).inc()
        self._tokens.labels("prompt").inc(result.usage.prompt_tokens)
        self._tokens.labels("prefilled").inc(result.usage.prefilled_tokens)
        self._tokens.labels("generated").inc(result.usage.generated_tokens)
        for event in result.trace:
            if event.kind == "pop":
                self._pops.labels(event.cause.value).inc()
        if self._log_questions:  # as JSON, so that it stays one line
            said = {"question": result.question, "answer": result.answer, "status": result.status}
            log.info("%s", json.dumps(said, ensure_ascii=False))

    def crashed(self, error: Exception) -> None:
        """The error's message may quote a question, so it is logged only where questions are."""
        message = f": {error}" if self._log_questions else ""
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("%s%s\n%s", type(error).__name__, message, frames)


class _AllWorkers(Collector):
    """The sums of what the workers have counted, and the CPU time and memory of each of them."""

    def collect(self) -> Iterable[Metric]:
        metrics = {metric.name: metric for metric in _shared_metrics()}
        pids = [sample.labels["pid"] for sample in metrics[_WORKER_UP].samples]
        for pid in pids:
            for own in ProcessCollector(pid=partial(str, pid), registry=None).collect():
                of_all = metrics.setdefault(own.name, Metric(own.name, own.documentation, own.type))
                for sample in own.samples:
                    of_all.add_sample(sample.name, {"pid": pid}, sample.value)
        return metrics.values()


def _shared_metrics() -> list[Metric]:
    return list(MultiProcessCollector(None).collect())  # type: ignore[no-untyped-call]
