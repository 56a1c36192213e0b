"""Which servers to start. A start takes minutes, so each stage changes one thing."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from inference.speculation.draft import lookahead
from tcrag.workflows.bench.setups import (
    DRAFT_MODES,
    MODES_OF_METHOD,
    OWN,
    PLAIN,
    UNQUANTISED,
    Setup,
    Subject,
    stated_method,
)
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn

Named = dict[str, Setup]  # by the name of its trial


@dataclass(frozen=True)
class Stages:
    modes: Named  # the first stage
    tokens: list[int]  # The first is that of `modes`.
    layouts: dict[str, list[int]]  # by mode; likewise
    unquantised: Named

    def other_tokens(self, leader: Setup | None) -> Named:
        """The second stage. The user's own configuration states its number itself."""
        if leader is None or leader.mode == OWN:
            return {}
        return self._named([replace(leader, tokens=count) for count in self.tokens[1:]])

    def other_layouts(self, leader: Setup | None) -> Named:
        """The third stage. Plain takes part, since more replicas may beat any speculation."""
        setups = []
        for setup in filter(None, [self.modes[PLAIN], leader]):
            setups += [replace(setup, tensor_parallel=n) for n in self.layouts[setup.mode][1:]]
        return self._named(setups)

    def most_starts(self) -> int:
        leaders = [None, *(setup for setup in self.modes.values() if setup.mode != PLAIN)]
        later = [len(self.other_tokens(each)) + len(self.other_layouts(each)) for each in leaders]
        return len(self.unquantised) + len(self.modes) + max(later)

    def _named(self, setups: Sequence[Setup]) -> Named:
        """A name says where a setup differs from its mode's first, as in distilled-k6-tp2."""
        named = {}
        for setup in setups:
            first = self.modes[setup.mode]
            name = setup.mode
            if setup.tokens != first.tokens:
                name += f"-k{setup.tokens}"
            if setup.tensor_parallel != first.tensor_parallel:
                name += f"-tp{setup.tensor_parallel}"
            named[name] = setup
        return named


def plan_stages(
    subject: Subject,
    given: Set[str],
    *,
    modes: Sequence[str],
    tokens: Sequence[int],
    layouts: Sequence[int],
) -> Stages:
    """The three lists are the flags. Where one is empty, a stated setting pins its dimension."""
    settings = subject.recipe.serve
    if not tokens and settings.speculative_tokens:
        tokens = [settings.speculative_tokens]
    if not tokens:
        usual = lookahead(subject.drafts.folders.get("distilled"), None)
        tokens = [usual, max(usual // 2, 1), usual + 2]
    if not layouts and settings.tensor_parallel:
        layouts = [settings.tensor_parallel]

    first_stage = {}
    layouts_by_mode = {}
    for mode in _modes(subject, given, modes):
        layouts_by_mode[mode] = _layouts(subject, mode, layouts)
        setup = Setup(mode, 0 if mode == PLAIN else tokens[0], layouts_by_mode[mode][0])
        if mode == OWN:
            setup = replace(setup, tokens=subject.deployment(setup).speculation.tokens)
        first_stage[mode] = setup

    # The widest layout leaves the unquantised weights the most room.
    reference = Setup(UNQUANTISED, 0, subject.layouts(UNQUANTISED)[0])
    is_quantised = bool(subject.deployment(first_stage[PLAIN]).quantisation.label)
    return Stages(
        modes=first_stage,
        tokens=list(dict.fromkeys(tokens)),
        layouts=layouts_by_mode,
        unquantised={UNQUANTISED: reference} if is_quantised else {},
    )


def _modes(subject: Subject, given: Set[str], asked: Sequence[str]) -> list[str]:
    """Plain comes first, since the rest are compared with it."""
    settings = subject.recipe.serve
    drafts = subject.drafts
    there_are = [PLAIN, "ngram", *drafts.folders]
    if settings.method == "own":
        there_are.append(OWN)

    # 1. A mode that was asked for by name must be there.
    for mode in asked:
        if mode == OWN and mode not in there_are:
            raise TcragError("--mode own measures serve.speculative_config, which is not set.")
        if mode not in there_are:
            folder = subject.recipe.draft_dir
            raise TcragError(drafts.absence or f"{folder} no longer has its {mode} draft.")

    # 2. Otherwise take all. The user's own configuration is one rival among them.
    wanted = asked or [*there_are, *DRAFT_MODES]
    method = stated_method(settings, given)
    if not asked and method and method != "own":
        say(f"your settings say serve.speculation={method}, so no other kind is tried; see --mode")
        wanted = MODES_OF_METHOD[method]
    if drafts.absence and "distilled" in wanted:
        warn(f"no draft is measured. {drafts.absence}")
    return [mode for mode in there_are if mode == PLAIN or mode in wanted]


def _layouts(subject: Subject, mode: str, asked: Sequence[int]) -> list[int]:
    suitable = subject.layouts(mode)
    if not asked:
        return suitable
    unsuitable = [size for size in asked if size not in suitable]
    if unsuitable and mode == PLAIN:
        raise TcragError(
            f"A tensor-parallel size of {unsuitable[0]} does not divide {subject.gpus} GPUs and "
            f"the model's attention heads. It can be {', '.join(map(str, suitable))}."
        )
    if unsuitable:
        warn(f"{mode} cannot be split over {' or '.join(map(str, unsuitable))} GPUs")
    # With no size left, the trial fails at once, and so the mode has a row that says why.
    return [size for size in dict.fromkeys(asked) if size in suitable] or [asked[0]]
