"""What speculation will accept of a draft, worked out on text that the target wrote."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from draft_model.objective import was_drafted
from draft_model.trees import TreeRow
from inference.weights import load_model
from pretrain.trainer.batches import collate
from pretrain.trainer.network.model import Network, losses
from tcrag_core.intervals import ratio_interval

MOST_TOKENS = 8  # drafted at a time
# For each question, an array for each continuation: the chance that each token stands as drafted.
Chances = dict[str, list[NDArray[np.float64]]]
_TINY = 1e-12


@torch.no_grad()
def chances_of(draft: Path, rows: Iterable[TreeRow], temperature: float, *, gpu: bool) -> Chances:
    device = "cuda" if gpu else "cpu"
    network = Network(load_model(draft, half=gpu).to(device))
    objective = partial(was_drafted, temperature=temperature)
    found: Chances = {}
    for row in rows:
        _, chances = losses(network, collate([row], device), objective)
        parts = chances.double().cpu().split(_continuation_lengths(row))
        for question, part in zip(row["questions"], parts, strict=True):
            found.setdefault(question, []).append(part.numpy())
    return found


def _continuation_lengths(row: TreeRow) -> list[int]:
    """A trained piece is the prompt's last token and then a continuation."""
    pieces = zip(row["lengths"], row["trained"], strict=True)
    return [length - 1 for length, trained in pieces if trained]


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


def counts_by_question(chances: Chances, lookahead: int) -> NDArray[np.float64]:
    """[questions, 1 + lookahead], in the order of the questions' digests."""
    counts = []
    for question in sorted(chances):
        counts.append(sum(expected_counts(each, lookahead) for each in chances[question]))
    return np.array(counts)


def accepted_length(counts: NDArray[np.float64]) -> float:
    """The tokens that one step of the target gives: its own, and those accepted."""
    drafts = counts[:, 0].sum()
    accepted = counts[:, 1:].sum()
    return 1 + float(accepted / max(drafts, _TINY))


def best_lookahead(lengths: Sequence[float], step_cost: float) -> int:
    """Drafting k tokens costs 1 + k c steps of the target (Leviathan et al. 2023, theorem 3.8)."""
    speedups = [length / (1 + k * step_cost) for k, length in enumerate(lengths, 1)]
    return 1 + int(np.argmax(speedups))


def acceptance_report(before: Chances, after: Chances, step_cost: float) -> dict[str, Any]:
    """Compare the stock and the distilled draft, at the lookahead that suits the distilled one."""
    counts_before = _counts_by_lookahead(before)
    counts_after = _counts_by_lookahead(after)
    best = best_lookahead([accepted_length(counts) for counts in counts_after], step_cost)
    tokens_before = _of_all_tokens(before)
    tokens_after = _of_all_tokens(after)
    return {
        "questions": len(after),
        "speculative_tokens": best,
        "validation_tokens": len(tokens_after),
        "acceptance_before": float(tokens_before.mean()),
        "before": _figures(counts_before, best),
        "acceptance_after": float(tokens_after.mean()),
        "after": _figures(counts_after, best),
    }


def _counts_by_lookahead(chances: Chances) -> list[NDArray[np.float64]]:
    return [counts_by_question(chances, lookahead) for lookahead in range(1, MOST_TOKENS + 1)]


def _of_all_tokens(chances: Chances) -> NDArray[np.float64]:
    return np.concatenate(list(chain.from_iterable(chances.values())))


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
