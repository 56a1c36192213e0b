"""What speculation will accept of a draft, worked out on text that the target wrote."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from draft_model.replies import Reply
from tcrag_core.intervals import ratio_interval

MOST_TOKENS = 8  # drafted at a time
_TINY = 1e-12


def expected_counts(chances: NDArray[np.float64], lookahead: int) -> NDArray[np.float64]:
    """vLLM's counters for one continuation: its drafts, then the accepted tokens by position.

    If a draft starts at token t and j of its tokens are accepted, the target gives one more token,
    and the next draft starts at t + j + 1.
    """
    counts = np.zeros(1 + lookahead)
    starts = np.zeros(len(chances) + lookahead + 1)  # the chance that a draft starts at each token
    starts[1] = 1  # The prefill gives the first token.
    for start in range(1, len(chances)):
        # 1. at_least[j] is the chance that a draft starts here and has j or more tokens accepted.
        at_least = np.cumprod([starts[start], *chances[start : start + lookahead]])
        counts[: len(at_least)] += at_least

        # 2. exactly[j] is the chance that it has just j accepted, which places the next draft.
        exactly = at_least - np.append(at_least[1:], 0)
        starts[start + 1 : start + 1 + len(exactly)] += exactly
    return counts


def counts_by_document(replies: Sequence[Reply], lookahead: int) -> NDArray[np.float64]:
    """[documents, 1 + lookahead]. Questions on one document are alike, so intervals draw these."""
    counts: dict[str, NDArray[np.float64]] = {}
    for reply in replies:
        earlier = counts.get(reply.document, np.zeros(1 + lookahead))
        counts[reply.document] = earlier + expected_counts(reply.chances, lookahead)
    return np.array([counts[document] for document in sorted(counts)])


def accepted_length(counts: NDArray[np.float64]) -> float:
    """The tokens that one step of the target gives: its own, and those accepted."""
    drafts = counts[:, 0].sum()
    accepted = counts[:, 1:].sum()
    return 1 + float(accepted / max(drafts, _TINY))


def best_lookahead(lengths: Sequence[float], step_cost: float) -> int:
    """Drafting k tokens costs 1 + k c steps of the target (Leviathan et al. 2023, theorem 3.8)."""
    speedups = [length / (1 + k * step_cost) for k, length in enumerate(lengths, 1)]
    return 1 + int(np.argmax(speedups))


def acceptance_report(
    before: Sequence[Reply], after: Sequence[Reply], step_cost: float, lookahead: int | None = None
) -> dict[str, Any]:
    """Compare the stock and the distilled draft on the same replies.

    Both draft `lookahead` tokens, or else the number that suits the distilled one.
    """
    counts_before = _counts_by_lookahead(before)
    counts_after = _counts_by_lookahead(after)
    lengths_after = [accepted_length(counts) for counts in counts_after]
    lookahead = lookahead or best_lookahead(lengths_after, step_cost)
    return {
        **_comparison(before, after, lookahead),
        "documents": len(counts_after[0]),
        "speculative_tokens": lookahead,
        "before": _figures(counts_before, lookahead),
        "after": _figures(counts_after, lookahead),
        "by_action": _comparisons(before, after, lookahead, lambda reply: reply.action),
        "by_language": _comparisons(before, after, lookahead, lambda reply: reply.language),
    }


def fewer_rejected(
    before: Sequence[Reply], after: Sequence[Reply], lookahead: int
) -> dict[str, Any]:
    """The share of the first draft's rejected tokens that the second saves, with its interval."""
    rejected_before = _rejected(counts_by_document(before, lookahead))
    rejected_after = _rejected(counts_by_document(after, lookahead))
    saved = rejected_before - rejected_after
    return {
        "share": float(saved.sum() / max(rejected_before.sum(), _TINY)),
        "interval": ratio_interval(saved, rejected_before),
    }


def _rejected(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The drafted tokens less the accepted ones, for each row of `counts`."""
    drafts = counts[:, 0]
    accepted_by_position = counts[:, 1:]
    lookahead = accepted_by_position.shape[1]
    rejected: NDArray[np.float64] = lookahead * drafts - accepted_by_position.sum(1)
    return rejected


def _comparisons(
    before: Sequence[Reply], after: Sequence[Reply], lookahead: int, kind_of: Callable[[Reply], str]
) -> dict[str, dict[str, Any]]:
    """One comparison for each kind of reply."""
    comparisons = {}
    for kind in sorted({kind_of(reply) for reply in after}):
        own_before = [reply for reply in before if kind_of(reply) == kind]
        own_after = [reply for reply in after if kind_of(reply) == kind]
        comparisons[kind] = _comparison(own_before, own_after, lookahead)
    return comparisons


def _comparison(before: Sequence[Reply], after: Sequence[Reply], lookahead: int) -> dict[str, Any]:
    # A reply's first token comes from the prefill, and is never drafted.
    chances_before = np.concatenate([reply.chances[1:] for reply in before])
    chances_after = np.concatenate([reply.chances[1:] for reply in after])
    tokens = len(chances_after)
    return {
        "questions": len({reply.question for reply in after}),
        "validation_tokens": tokens,
        "acceptance_before": float(chances_before.sum() / max(tokens, 1)),
        "acceptance_after": float(chances_after.sum() / max(tokens, 1)),
        "fewer_rejected": fewer_rejected(before, after, lookahead),
    }


def _counts_by_lookahead(replies: Sequence[Reply]) -> list[NDArray[np.float64]]:
    return [counts_by_document(replies, lookahead) for lookahead in range(1, MOST_TOKENS + 1)]


def _figures(by_lookahead: list[NDArray[np.float64]], lookahead: int) -> dict[str, Any]:
    chosen = by_lookahead[lookahead - 1]
    longest = by_lookahead[-1].sum(0)
    drafts = longest[0]
    accepted_by_position = longest[1:]
    return {
        "accepted_length": accepted_length(chosen),
        "interval": ratio_interval(chosen.sum(1), chosen[:, 0]),
        "by_position": (accepted_by_position / max(drafts, _TINY)).tolist(),
        "by_speculative_tokens": [accepted_length(counts) for counts in by_lookahead],
    }
