"""What vLLM has counted between two readings of its /metrics."""

import re
from dataclasses import dataclass

_ACCEPTED_BY_POSITION = "spec_decode_num_accepted_tokens_per_pos_total"


@dataclass(frozen=True)
class Counted:
    before: str
    after: str

    def speculation(self) -> dict[str, int]:
        counters = {}
        for name in ("drafts", "draft_tokens", "accepted_tokens"):
            counters[name] = round(self._rise(f"spec_decode_num_{name}_total"))
        # A draft ends at its first rejected token, unless the one at its last position is accepted.
        positions = re.findall(rf'{_ACCEPTED_BY_POSITION}{{.*position="(\d+)"', self.after)
        last = max(map(int, positions), default=0)
        whole_drafts = self._rise(_ACCEPTED_BY_POSITION, label=f'position="{last}"')
        counters["rejections"] = counters["drafts"] - round(whole_drafts)
        return counters

    def seconds_per_token(self) -> float | None:
        """Of decoding. A reply's first token does not count, since it comes with the prefill."""
        replies = self._rise("request_generation_tokens_count")
        decoded = self._rise("request_generation_tokens_sum") - replies
        return self._rise("request_decode_time_seconds_sum") / decoded if decoded > 0 else None

    def prefix_cache_hits(self) -> float | None:
        """Unlike the replies' own counts, this takes in those that the client ended early."""
        tokens = self._rise("prefix_cache_queries_total")
        return self._rise("prefix_cache_hits_total") / tokens if tokens else None

    def _rise(self, name: str, label: str = "") -> float:
        return _total(self.after, name, label) - _total(self.before, name, label)


def _total(metrics: str, name: str, label: str) -> float:
    """The sum of a Prometheus metric, which has a line for each replica."""
    lines = [line for line in metrics.splitlines() if line.startswith(f"vllm:{name}")]
    return sum(float(line.split()[-1]) for line in lines if label in line)
