"""The whole recipe, and its smallest sections."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from configs.schema.agent import AgentSettings
from configs.schema.data import DataSettings, RewriteSettings
from configs.schema.knowledge import KnowledgeSettings
from configs.schema.section import Section, UserPath
from configs.schema.service import ServiceSettings
from configs.schema.serving import ServeSettings
from configs.schema.tools import ToolSettings
from configs.schema.training import DraftSettings, PretrainSettings, TrainSettings


class Hardware(Section):
    """The machine that the recipe is written for. It applies to training and serving alike."""

    gpus: NonNegativeInt = 8
    """The number of GPUs that the recipe needs on each node. With 0, everything runs on the CPU."""

    gpu_memory_gib: PositiveFloat = 80
    """The memory that the recipe needs on each GPU, in GiB."""

    cpu_processes: PositiveInt = 1
    """The number of training processes when `hardware.gpus` is 0."""

    @property
    def processes(self) -> int:
        return self.gpus or self.cpu_processes


class EvalSettings(Section):
    """How `tcrag eval` runs. Every method takes its limits from `agent`. See docs/evaluation.md."""

    concurrency: Annotated[int, Field(ge=1, le=1024)] = 32
    """How many questions are answered at a time. `tcrag verify` checks as many at a time."""

    judged: bool = True
    """Whether a judge marks the answers that do not contain a gold answer."""


class DemoSettings(Section):
    """The settings that only `make demo` reads."""

    max_chunks: PositiveInt | None = None
    """The most chunks that the demo indexes. With `null`, there is no limit."""


class Recipe(Section):
    """All the settings of a run. `load_recipe` reads one, and it cannot be changed afterwards."""

    run_dir: UserPath = Path("runs/qwen32b")
    """The folder that the stages write to.

    Unless your own file or an override sets it, it is `runs/` and the recipe's name.
    """

    model: str = "Qwen/Qwen1.5-32B-Chat"
    """The base model, as a hub name or a folder of safetensors. Remote code is never run."""

    hardware: Hardware = Hardware()
    data: DataSettings = DataSettings()
    rewrite: RewriteSettings = RewriteSettings()
    pretrain: PretrainSettings = PretrainSettings()
    draft: DraftSettings = DraftSettings()
    serve: ServeSettings = ServeSettings()
    knowledge: KnowledgeSettings = KnowledgeSettings()
    agent: AgentSettings = AgentSettings()
    tools: ToolSettings = ToolSettings()
    service: ServiceSettings = ServiceSettings()
    eval: EvalSettings = EvalSettings()
    demo: DemoSettings = DemoSettings()

    def ranks(self, settings: TrainSettings) -> int:
        """The number of training processes over all nodes, for the stage with these `settings`."""
        nodes = settings.nodes if isinstance(settings, PretrainSettings) else 1
        return nodes * self.hardware.processes

    @property
    def corpus_dir(self) -> Path:
        """The folder of the packed corpus."""
        return self.run_dir / "corpus"

    @property
    def rewrites_dir(self) -> Path:
        """The folder of the rewritten passages."""
        return self.run_dir / "rewrites"

    @property
    def replay_dir(self) -> Path:
        """The folder of the chats that are mixed into pretraining."""
        return self.run_dir / "replay"

    @property
    def tuning_dir(self) -> Path:
        """The folder of the timings of `tcrag tune`."""
        return self.run_dir / "tuning"

    @property
    def pretrain_dir(self) -> Path:
        """The folder of pretraining's checkpoints and its exported model."""
        return self.run_dir / "pretrain"

    @property
    def draft_dir(self) -> Path:
        """The folder of distillation and its draft model."""
        return self.run_dir / "draft"
