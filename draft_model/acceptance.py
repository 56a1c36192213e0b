"""What speculation will accept of a draft, worked out on text that the target wrote."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from draft_model.objective import was_drafted
from inference.weights import load_model
from pretrain.trainer.batches import TreeRow, collate
from pretrain.trainer.network.model import Network, losses
from tcrag_core.intervals import ratio_interval

MOST_TOKENS = 8  # drafted at a time
Chances = dict[str, list[NDArray[np.float64]]]  # question -> for each continuation, each token's


@torch.no_grad()
def chances_of(draft: Path, rows: Iterable[TreeRow], temperature: float, *, gpu: bool) -> Chances:
    device = "cuda" if gpu else "cpu"
    network = Network(load_model(draft, half=gpu).to(device))
    found: Chances = {}
    for row in rows:
        _, each = losses(
            network, collate([row], device), partial(was_drafted, temperature=temperature)
        )
        sizes = [
            n - 1 for n, trained in zip(row["lengths"], row["trained"], strict=True) if trained
        ]
        for question, part in zip(row["questions"], each.double().cpu().split(sizes), strict=True):
            found.setdefault(question, []).append(part.numpy())
    return found


def expected_counts(chances: NDArray[np.float64], lookahead: int) -> NDArray[np.float64]:
    """vLLM's counters for one continuation: its drafts, then the accepted tokens by position.

    The prefill gives the first token. A draft that starts at t and falls at its j-th token, or has
    no more, leaves that token to the target, and the next draft starts at t + j + 1.
    """
    counts, starts = np.zeros(1 + lookahead), np.zeros(len(chances) + lookahead + 1)
    starts[1] = 1
    for t in range(1, len(chances)):
        standing = np.cumprod([starts[t], *chances[t : t + lookahead]])
        counts[: len(standing)] += standing
        starts[t + 1 : t + 1 + len(standing)] += standing - np.append(standing[1:], 0)
    return counts


def counts_by_question(chances: Chances, lookahead: int) -> NDArray[np.float64]:
    """[questions, 1 + lookahead], in the order of the questions' digests."""
    ordered = (chances[question] for question in sorted(chances))
    return np.array([sum(expected_counts(c, lookahead) for c in each) for each in ordered])


def accepted_length(counts: NDArray[np.float64]) -> float:
    """The tokens that one step of the target gives: its own, and those accepted."""
    return 1 + float(counts[:, 1:].sum() / max(counts[:, 0].sum(), 1e-12))


def best_lookahead(lengths: Sequence[float], step_cost: float) -> int:
    """Drafting k tokens costs 1 + k c steps of the target (Leviathan et al. 2023, theorem 3.8)."""
    return 1 + int(np.argmax([n / (1 + k * step_cost) for k, n in enumerate(lengths, 1)]))


def acceptance_report(before: Chances, after: Chances, step_cost: float) -> dict[str, Any]:
    lookaheads = range(1, MOST_TOKENS + 1)
    counts = [[counts_by_question(chances, k) for k in lookaheads] for chances in (before, after)]
    best = best_lookahead(list(map(accepted_length, counts[1])), step_cost)
    report: dict[str, Any] = {"questions": len(after), "speculative_tokens": best}
    for name, chances, by_k in zip(("before", "after"), (before, after), counts, strict=True):
        tokens = np.concatenate([each for question in chances.values() for each in question])
        chosen, longest = by_k[best - 1], by_k[-1].sum(0)
        report["validation_tokens"] = len(tokens)
        report[f"acceptance_{name}"] = float(tokens.mean())
        report[name] = {
            "accepted_length": accepted_length(chosen),
            "interval": ratio_interval(chosen.sum(1), chosen[:, 0]),
            "by_position": (longest[1:] / max(longest[0], 1e-12)).tolist(),
            "by_speculative_tokens": list(map(accepted_length, by_k)),
        }
    return report
