"""The ways to serve one model: a mode, a number of speculative tokens and a layout."""

from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from configs import Recipe
from configs.schema import ServeSettings
from inference.speculation.draft import DRAFT, STOCK, distilled_draft, draft_helped
from inference.vllm.deployment import Deployment
from inference.vllm.quantisation import unquantised
from tcrag_core.errors import TcragError
from tcrag_core.system.hardware import free_port, smallest_gpu_gib

PLAIN = "plain"
OWN = "own"  # the user's serve.speculative_config
UNQUANTISED = "unquantised"  # It is no rival, and only shows how far quantisation moves scores.
DRAFT_MODES = ("stock", "distilled")
# The modes that each value of `ServeSettings.method` stands for.
MODES_OF_METHOD = {"none": (PLAIN,), "ngram": ("ngram",), "draft": DRAFT_MODES, "own": (OWN,)}


@dataclass(frozen=True)
class Setup:
    mode: str
    tokens: int  # drafted at a time; 0 without speculation
    tensor_parallel: int


@dataclass(frozen=True)
class Drafts:
    folders: dict[str, Path] = field(default_factory=dict)  # by mode
    helped: bool = True  # whether the distilled one passed the gate of `tcrag distill`
    absence: str = ""  # why there are none

    @classmethod
    def of(cls, model: Path, run: Path) -> "Drafts":
        try:
            folders = {"stock": run / STOCK, "distilled": distilled_draft(model, run)}
        except TcragError as error:
            return cls(absence=str(error))
        kept = {mode: folder for mode, folder in folders.items() if folder.is_dir()}
        return cls(kept, draft_helped(DRAFT.require(run, "").results))


@dataclass(frozen=True)
class Subject:
    """A model on this machine, with the drafts that the recipe's run has for it."""

    recipe: Recipe
    model: Path
    gpus: int
    gpu_gib: float  # of the smallest
    drafts: Drafts

    @classmethod
    def of(cls, recipe: Recipe, model: Path, gpus: int) -> "Subject":
        gpu_gib = smallest_gpu_gib(gpus, recipe.hardware.gpu_memory_gib)
        return cls(recipe, model, gpus, gpu_gib, Drafts.of(model, recipe.draft_dir))

    @property
    def folder(self) -> Path:
        return bench_folder(self.recipe)

    def deployment(self, setup: Setup) -> Deployment:
        settings = self.recipe.serve
        if setup.mode == UNQUANTISED:
            settings = unquantised(settings)
        changes: dict[str, object] = {"tensor_parallel": setup.tensor_parallel}
        if setup.mode != OWN:
            changes["speculative_config"] = None
            changes["speculation"] = _speculation(setup.mode)
            changes["speculative_tokens"] = setup.tokens or None
        return Deployment(
            model=self.model,
            draft=self.drafts.folders.get(setup.mode),
            gpus=self.gpus,
            settings=settings.model_copy(update=changes),
            gpu_gib=self.gpu_gib,
        )

    def private_deployment(self, setup: Setup) -> Deployment:
        """For a trial: on a port of its own, and with the same number of tokens at any load."""
        deployment = self.deployment(setup)
        address = {"host": "127.0.0.1", "port": free_port()}
        settings = deployment.settings.model_copy(update=address)
        return replace(deployment, settings=settings, schedule=())

    def layouts(self, mode: str) -> list[int]:
        """The tensor-parallel sizes that suit the mode's models, with the default first."""
        sizes = []
        for size in range(max(self.gpus, 1), 1, -1):
            with suppress(TcragError):  # A deployment refuses a size that does not suit it.
                sizes.append(self.deployment(Setup(mode, 1, size)).tensor_parallel)
        return [*sizes, 1]


def bench_folder(recipe: Recipe) -> Path:
    return recipe.run_dir / "bench"


def stated_method(settings: ServeSettings, given: Set[str]) -> str | None:
    """The kind of speculation that the user has asked for, if any."""
    if "serve.speculation" in given or settings.method != ServeSettings().method:
        return settings.method
    return None


def described(setup: Setup, gpus: int) -> str:
    words = {
        PLAIN: "plain",
        UNQUANTISED: "plain, unquantised",
        OWN: "your serve.speculative_config",
        "ngram": "n-gram speculation",
    }
    parts = [words.get(setup.mode, f"the {setup.mode} draft")]
    if setup.tokens:
        parts.append(f"{setup.tokens} token(s) drafted")
    if gpus > 1:
        parts.append(
            f"{gpus // setup.tensor_parallel} replica(s) of {setup.tensor_parallel} GPU(s)"
        )
    return ", ".join(parts)


def _speculation(mode: str) -> str:
    if mode in DRAFT_MODES:
        return "draft"
    return "ngram" if mode == "ngram" else "none"
