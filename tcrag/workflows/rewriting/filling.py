"""Give each passage the rewrites that it still lacks."""

from collections import Counter
from collections.abc import Mapping, Sequence

from inference.engine import Engine, conversation
from tcrag.workflows.rewriting.checkers import MOST_WORKERS, Checker
from tcrag.workflows.rewriting.checking import RULES, same_wording
from tcrag.workflows.rewriting.faults import ASKED_AGAIN, NEVER_CHECKED, Fault
from tcrag.workflows.rewriting.forms import parts_of
from tcrag.workflows.rewriting.store import Passage, Reply, Slot, Store
from tcrag.workflows.rewriting.writing import write
from tcrag_core.output.progress import Progress, track, warn
from tcrag_core.system.tasks import for_each

_FIRST_REPLIES = 100  # If most of these are dropped, the user can still stop and save days.


async def count_unfinished(
    store: Store, check: Checker, slots: Sequence[Slot], passages: int
) -> int:
    """How many passages lack a reply. Replies that older rules judged are checked again first."""
    unfinished = 0

    async def look_at(passage: Passage) -> None:
        nonlocal unfinished
        replies = store.replies(passage)
        await _check_again(store, check, passage, replies)
        if _missing(slots, replies):
            unfinished += 1

    tracked = track(store.passages(), "looking for earlier replies", passages)
    await for_each(look_at, tracked, 2 * MOST_WORKERS)
    return unfinished


async def fill(
    store: Store,
    check: Checker,
    engine: Engine,
    slots: Sequence[Slot],
    *,
    unfinished: int,
    concurrency: int,
) -> None:
    progress = Progress("passages", unfinished, concurrency)
    outcomes: Counter[str] = Counter()

    async def complete(passage: Passage) -> None:
        replies = store.replies(passage)
        missing = _missing(slots, replies)
        with conversation():
            for slot in missing:
                kept = _kept(replies)
                questions = [parts_of(text).question for text in kept]
                reply = await write(engine, passage.text, slot, list(filter(None, questions)))
                if not reply.fault:
                    reply = await _checked(check, reply.text, passage, kept)
                store.save(passage, slot, reply)
                replies[slot] = reply
                _watch(outcomes, reply)
        if missing:
            progress.advance()

    try:
        await for_each(complete, store.passages(), concurrency)
    finally:
        await engine.aclose()


def _missing(slots: Sequence[Slot], replies: Mapping[Slot, Reply]) -> list[Slot]:
    missing = []
    for slot in slots:
        reply = replies.get(slot)
        if reply is None or (reply.fault and reply.fault.reason in ASKED_AGAIN):
            missing.append(slot)
    return missing


def _kept(replies: Mapping[Slot, Reply]) -> list[str]:
    return [reply.text for reply in replies.values() if not reply.fault]


async def _checked(check: Checker, text: str, passage: Passage, kept: Sequence[str]) -> Reply:
    if any(same_wording(text, other) for other in kept):
        return Reply(text, Fault("repeat"), RULES)
    return Reply(text, await check(text, passage.text), RULES)


async def _check_again(
    store: Store, check: Checker, passage: Passage, replies: Mapping[Slot, Reply]
) -> None:
    earlier: dict[Slot, Reply] = {}
    for slot, reply in sorted(replies.items()):
        was_checked = not reply.fault or reply.fault.reason not in NEVER_CHECKED
        if was_checked and reply.rules != RULES:
            reply = await _checked(check, reply.text, passage, _kept(earlier))
            store.save(passage, slot, reply)
        earlier[slot] = reply


def _watch(outcomes: Counter[str], reply: Reply) -> None:
    """Tell of trouble at once, and not when the run ends."""
    outcome = reply.fault.reason if reply.fault else "kept"
    outcomes[outcome] += 1
    if reply.fault and outcome in ASKED_AGAIN and outcomes[outcome] == 1:
        warn(f"a passage got no reply ({reply.fault.detail}). The next run asks for it again.")
    if outcomes.total() == _FIRST_REPLIES and 2 * outcomes["kept"] < _FIRST_REPLIES:
        counts = ", ".join(f"{name} {count}" for name, count in outcomes.most_common())
        warn(
            f"most of the first {_FIRST_REPLIES} rewrites were dropped ({counts}). This model may "
            "be too weak. Try another on a sample first, with rewrite.max_documents=20."
        )
