"""What the service counts and logs. No question or passage is in either, unless asked for."""

import json
import logging
import traceback

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from agent import Result

log = logging.getLogger("tcrag.service")
_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600)


class Monitoring:
    def __init__(self, log_questions: bool) -> None:
        self._log_questions = log_questions
        registry = CollectorRegistry()
        self.registry = registry
        ProcessCollector(registry=registry)
        self.running = Gauge("tcrag_running", "Requests at work", registry=registry)
        self.queued = Gauge("tcrag_queued", "Requests that wait for their turn", registry=registry)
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
