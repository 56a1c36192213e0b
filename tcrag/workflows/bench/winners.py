"""What `tcrag bench` has decided, stored with all that the decision depends on."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tcrag.workflows.bench.conditions import conditions, own_fingerprint
from tcrag.workflows.bench.ranking import FEWEST_QUESTIONS, Standing, by_concurrency, winner
from tcrag.workflows.bench.setups import OWN, PLAIN, Subject
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn
from tcrag_core.storage.manifest import MANIFEST, Format, described_changes

DECISION = Format("bench decision", 1)


@dataclass(frozen=True)
class Decision:
    # All that may win, and not only the winners, since the user's settings may rule those out.
    rivals: list[Standing]
    modes: list[str]  # all that were tried
    own_config: str | None  # the fingerprint of the mode `own`

    @property
    def decisive(self) -> list[Standing]:
        return [rival for rival in self.rivals if rival.questions >= FEWEST_QUESTIONS]


def store_decision(folder: Path, inputs: dict[str, Any], decision: Decision) -> None:
    groups = by_concurrency(decision.decisive)
    winners = {concurrency: winner(rivals).name for concurrency, rivals in groups.items()}
    DECISION.manifest(inputs, {"winners": winners, **asdict(decision)}).write(folder)


def valid_decision(subject: Subject) -> Decision | None:
    """The stored decision. If it cannot be used, the user is told why, and serving goes on."""
    path = subject.folder / MANIFEST
    unused = "the winner of `make bench` is not used"
    try:
        stored = DECISION.read(subject.folder)
        if stored is None:
            return None
        now = conditions(subject)
    except (TcragError, OSError) as error:
        warn(f"{unused}: {error}")
        return None
    changes = described_changes(stored.inputs, now)
    if stored.inputs.get("model") != now["model"]:  # The drafts went with it, which needs no word.
        changes = [change for change in changes if not change.startswith("draft")]
    if changes:
        warn(f"{unused}. Run `make bench` again, since this changed: {'; '.join(changes)}")
        return None
    try:
        decision = TypeAdapter(Decision).validate_python(stored.results)
    except ValidationError:
        decision = None
    if decision is None or not _can_be_served(decision, subject):
        warn(f"{unused}, since {path} is damaged. Run `make bench` again.")
        return None
    return decision


def _can_be_served(decision: Decision, subject: Subject) -> bool:
    modes = {PLAIN, "ngram", OWN, *subject.drafts.folders}
    if not subject.drafts.helped:
        modes.discard("distilled")
    layouts = {mode: subject.layouts(mode) for mode in modes}
    if decision.own_config != own_fingerprint(subject.recipe.serve):
        layouts[OWN] = subject.layouts(PLAIN)  # It was another one, and will not be served.
    for rival in decision.rivals:
        setup = rival.setup
        has_sound_counts = rival.concurrency > 0 and setup.tokens >= 0
        if not has_sound_counts or setup.tensor_parallel not in layouts.get(setup.mode, []):
            return False
    return True
