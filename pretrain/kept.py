"""What a pretraining run keeps that can be exported, and the base model that it belongs to.

The run may be going on, so nothing here writes to it or takes its lock.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from configs import Recipe, load_recipe
from inference.vllm.adapter import ADAPTER, ADAPTER_FOLDER
from pretrain.trainer.runs import PRETRAINING
from pretrain.trainer.saving.checkpoints import stored_steps
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn
from tcrag_core.storage.manifest import Manifest, changed_keys
from tcrag_core.text.given import user_path


@dataclass(frozen=True)
class StoredRun:
    recipe: Recipe  # as the run stored it
    manifest: Manifest

    @classmethod
    def read(cls, asked: Recipe) -> "StoredRun":
        """Only the `run_dir` of `asked` counts. The stored one may be relative, or have moved."""
        folder = asked.pretrain_dir
        manifest = PRETRAINING.read(folder)
        if manifest is None:
            raise TcragError(
                f"There is no pretraining run in {folder}. Give the run's --recipe (with make, "
                "RECIPE=) or run_dir=DIR, or start one: make pretrain DATA=PATH."
            )
        stored = load_recipe(folder / "recipe.yaml")
        return cls(stored.model_copy(update={"run_dir": asked.run_dir}), manifest)

    @property
    def folder(self) -> Path:
        return self.recipe.pretrain_dir

    @property
    def base_fingerprint(self) -> str:
        return str(self.manifest.inputs["model"])

    @property
    def own_export(self) -> Path:
        """A finished run deletes its checkpoints. The exported step's tensors remain in here."""
        return self.folder / (ADAPTER_FOLDER if self.recipe.pretrain.lora_rank else "model")

    def exported_step(self) -> int | None:
        """The step that `own_export` holds, if the run has finished and still has that."""
        if not self.manifest.complete or not self.own_export.is_dir():
            return None
        adapter = ADAPTER.read(self.own_export)
        return int(adapter.inputs["step"] if adapter else self.manifest.results["step"])

    def kept_steps(self) -> list[int]:
        steps = stored_steps(self.folder)
        exported = self.exported_step()
        if exported is not None:
            steps.add(exported)
        return sorted(steps)

    def require_kept(self, step: int | None) -> int:
        """With no `step`, it is the one that a finished run exported, or else the newest."""
        kept = self.kept_steps()
        if not kept and self.manifest.complete:
            raise TcragError(f"{self.folder} keeps no step, since {self.own_export} is gone.")
        if not kept:
            every = self.recipe.pretrain.checkpoint_steps
            raise TcragError(
                f"{self.folder} has no checkpoint yet. One is written every {every} steps "
                "(pretrain.checkpoint_steps), and when the run is stopped."
            )
        if step is None:
            return self.exported_step() or kept[-1]
        if step not in kept:
            raise TcragError(
                f"{self.folder} does not keep step {step}. Give one of the steps that it keeps: "
                f"{self.describe_kept()}."
            )
        return step

    def describe_kept(self) -> str:
        return ", ".join(map(str, self.kept_steps()))

    def with_base(self, named: str | None) -> "StoredRun":
        """The run, with a `model` that has the very weights that it was trained on.

        The user may have `named` a folder to which the base has moved. But the command of a further
        round names a path that by now holds other weights, and then the stored one holds.
        """
        if named and named != self.recipe.model:
            folder = user_path(named)
            if folder.is_dir() and models.weights_fingerprint(folder) == self.base_fingerprint:
                return replace(self, recipe=self.recipe.model_copy(update={"model": named}))
            warn(f"{named} is no folder with the run's base model, so {self.recipe.model} is used")
        remedy = "If the base model has moved, add model=DIR."
        trained_base(self.recipe.model, self.base_fingerprint, self.folder, remedy)
        return self

    def warn_of_other_settings(self, asked: Recipe, given: Collection[str]) -> None:
        """A setting of training that the user has `given` cannot change what was trained."""
        stored = {"pretrain": self.recipe.pretrain.model_dump(mode="json")}
        wanted = {"pretrain": asked.pretrain.model_dump(mode="json")}
        unused = [key for key in changed_keys(stored, wanted) if key in given]
        if unused:
            warn(f"the run's own stored settings are used, and not your {', '.join(unused)}")


def trained_base(name: str, fingerprint: str, trained: Path, remedy: str) -> Path:
    """The folder of the model `name`, which must have the weights that `trained` began from."""
    try:
        base = models.model_folder(name)
    except TcragError as error:
        raise TcragError(f"{trained} needs its base model: {error} {remedy}") from error
    found = models.weights_fingerprint(base)
    if found != fingerprint:
        raise TcragError(
            f"{trained} was trained on other weights ({fingerprint}) than those of {name} "
            f"({found}). {remedy}"
        )
    return base
