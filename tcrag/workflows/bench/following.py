"""How `tcrag serve` follows the decision of `tcrag bench`. What the user states comes first."""

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path

from inference.vllm.back_off import schedule_of
from inference.vllm.deployment import Deployment
from tcrag.workflows.bench.conditions import own_fingerprint
from tcrag.workflows.bench.ranking import (
    CLEAR_GAIN,
    Standing,
    at_once,
    by_concurrency,
    nearest,
    winner,
)
from tcrag.workflows.bench.setups import (
    MODES_OF_METHOD,
    OWN,
    PLAIN,
    Setup,
    Subject,
    described,
    stated_method,
)
from tcrag.workflows.bench.winners import Decision


@dataclass(frozen=True)
class Choice:
    deployment: Deployment | None  # None where the settings alone decide
    explanation: str


def choose(decision: Decision, subject: Subject, given: Set[str], draft: Path | None) -> Choice:
    """`draft` is the one that the user has named."""
    settings = subject.recipe.serve
    measured = decision.decisive
    if decision.own_config != own_fingerprint(settings):
        measured = [each for each in measured if each.setup.mode != OWN]
    rivals = nearest(measured, settings.concurrency)
    if not rivals:
        return Choice(None, "`make bench` has no winner for these settings. Run it again.")
    best = winner(rivals)
    headline = _headline(best, decision, subject)

    # 1. Keep the rivals that speculate as the user has asked.
    modes, stated = _stated_modes(subject, given, draft)
    allowed = [each for each in rivals if each.setup.mode in modes]
    if not allowed:
        return Choice(None, f"{headline} It is not used, since you state {' and '.join(stated)}.")

    # 2. Keep those with the stated numbers. A number that was not measured is served all the same.
    tokens = None if settings.method in ("own", "none") else settings.speculative_tokens
    size = settings.tensor_parallel
    if size:
        stated.append(f"serve.tensor_parallel={size}")
        allowed = [each for each in allowed if _suits(each, subject)]
        if not allowed:
            return Choice(None, f"{headline} It is not used, since you state {stated[-1]}.")
    allowed = [each for each in allowed if each.setup.tensor_parallel == size] or allowed
    allowed = [each for each in allowed if each.setup.tokens == tokens] or allowed
    chosen = winner(allowed)
    setup = Setup(
        mode=chosen.setup.mode,
        tokens=tokens or chosen.setup.tokens,
        tensor_parallel=size or chosen.setup.tensor_parallel,
    )

    # 3. Serve it as it was measured, and back off only where that was measured to pay.
    deployment = subject.deployment(setup)
    if setup == chosen.setup and setup.mode != OWN:
        tokens_by_load = _tokens_by_load(chosen, measured)
        if tokens_by_load:
            deployment = replace(deployment, schedule=schedule_of(tokens_by_load))
        elif "serve.back_off" not in given:
            deployment = replace(deployment, schedule=())
    if setup == best.setup:
        return Choice(deployment, f"{headline} `make serve` follows that.")
    instead = f"You state {' and '.join(stated)}, so this is served instead"
    return Choice(deployment, f"{headline} {instead}: {described(setup, subject.gpus)}.")


def _headline(best: Standing, decision: Decision, subject: Subject) -> str:
    load = f"{at_once(best)} at a time"
    wanted = subject.recipe.serve.concurrency
    if at_once(best) != wanted:
        load += f" (the nearest to serve.concurrency={wanted})"
    return (
        f"`make bench` tried {', '.join(decision.modes)}. The winner at {load}, with "
        f"{best.seconds:.2f} s an answer: {described(best.setup, subject.gpus)}."
    )


def _stated_modes(
    subject: Subject, given: Set[str], draft: Path | None
) -> tuple[set[str], list[str]]:
    """The modes that the user's settings leave, and those settings in words."""
    settings = subject.recipe.serve
    modes = {mode for group in MODES_OF_METHOD.values() for mode in group}
    stated = []
    method = stated_method(settings, given)
    if method == "own":
        return {OWN}, ["serve.speculative_config"]
    if settings.speculative_tokens == 0:
        return {PLAIN}, ["serve.speculative_tokens=0"]
    if draft:
        folders = subject.drafts.folders
        modes = {mode for mode, folder in folders.items() if folder.resolve() == draft.resolve()}
        stated.append(f"--draft {draft}")
    elif method:
        modes = set(MODES_OF_METHOD[method])
        stated.append(f"serve.speculation={method}")
    if settings.speculative_tokens and method != "none":
        modes.discard(PLAIN)
        stated.append(f"serve.speculative_tokens={settings.speculative_tokens}")
    return modes, stated


def _suits(standing: Standing, subject: Subject) -> bool:
    return subject.recipe.serve.tensor_parallel in subject.layouts(standing.setup.mode)


def _tokens_by_load(chosen: Standing, measured: Sequence[Standing]) -> dict[int, int]:
    """The tokens to draft, by the most sequences in a step. Empty if they are always the same."""
    tokens_by_load = {}
    tokens = chosen.setup.tokens
    load = at_once(chosen)
    for rivals in by_concurrency(measured).values():
        # One server cannot change its mode or layout. Drafting no tokens comes close to plain.
        by_tokens = {}
        for rival in rivals:
            has_the_layout = rival.setup.tensor_parallel == chosen.setup.tensor_parallel
            if has_the_layout and rival.setup.mode in (PLAIN, chosen.setup.mode):
                by_tokens[rival.setup.tokens] = rival
        if at_once(rivals[0]) <= load or tokens not in by_tokens:
            continue
        current = by_tokens[tokens]
        tokens_by_load[math.isqrt(load * at_once(current))] = tokens  # up to halfway, by ratio
        load = at_once(current)
        fewer = [rival for count, rival in by_tokens.items() if count < tokens]
        better = [rival for rival in fewer if _is_clearly_faster(rival, current)]
        if better:
            tokens = min(better, key=lambda rival: rival.seconds).setup.tokens
    tokens_by_load[load] = tokens
    return tokens_by_load if tokens < chosen.setup.tokens else {}


def _is_clearly_faster(one: Standing, other: Standing) -> bool:
    low, _ = one.interval
    _, high = other.interval
    return low > high and one.speedup >= CLEAR_GAIN * other.speedup
