"""The settings that turn files into a training corpus."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, model_validator

from configs.schema.section import Names, Section


class Columns(Section):
    """The fields of a record to read, in place of recognising its shape."""

    title: str | None = None
    """The field that holds a record's title."""

    text: Annotated[Names, Field(min_length=1)]
    """The fields that hold a record's text."""


class SourceSettings(Section):
    """One named source of the corpus, such as the guidelines or the exams."""

    kind: Literal[
        "text",
        "dialogue",
        "qa",
        "graph",
        "exam",
        "textbook",
        "guideline",
        "encyclopedia",
        "general",
        "chat",
        "rewrite",
    ] = "text"
    """What kind of text the source holds. See docs/corpus.md#sources."""

    weight: Annotated[float, Field(gt=0, le=100)] = 1
    """How many times its documents are trained on. Below 1, a sample of them is taken."""

    share: Annotated[float, Field(gt=0, le=1)] | None = None
    """Its share of all training tokens. Give either this or a weight."""

    about_patients: bool | None = None
    """Whether names in its running text are masked.

    With `null`, its kind decides. See docs/masking.md#what-is-masked.
    """

    paths: Names = ()
    """Its files. They are read as well as the subfolder of `DATA` that has the source's name."""

    dataset: str | None = None
    """A data set on the Hugging Face hub to read."""

    subset: str | None = None
    """The subset of that data set."""

    split: str = "train"
    """The split of that data set."""

    revision: str | None = None
    """The revision of that data set."""

    columns: Columns | None = None
    """Which fields of this source's records to read. With `null`, `data.columns` applies."""

    @model_validator(mode="after")
    def _has_a_weight_or_a_share(self) -> "SourceSettings":
        if self.share is not None and self.weight != 1:
            raise ValueError("give a weight or a share, not both")
        return self


class ExecutorSettings(Section):
    """Where the tasks of data preparation run."""

    kind: Literal["local", "slurm", "ray"] = "local"
    """Whether the tasks run on this machine, under Slurm or on a Ray cluster."""

    workers: PositiveInt | None = None
    """How many tasks run at a time.

    With `null`, this machine uses every core, and a cluster has no limit.
    """

    partition: Annotated[str, Field(pattern=r"^[\w,.-]+$")] | None = None
    """The Slurm partition. Slurm needs one."""

    time: Annotated[str, Field(pattern=r"^[\d:-]+$")] = "02:00:00"
    """The time limit of a Slurm job. Put it in quotes, or YAML may read it as a number."""

    @model_validator(mode="after")
    def _slurm_has_a_partition(self) -> "ExecutorSettings":
        if self.kind == "slurm" and not self.partition:
            raise ValueError("slurm needs a partition")
        return self


class DataSettings(Section):
    """How files become a training corpus. See docs/corpus.md."""

    paths: Names = ()
    """The files, folders or globs to train on, when the command names none (as with `DATA=`)."""

    sources: dict[str, SourceSettings] = Field(default_factory=dict)
    """The corpus's sources by name, as in `data.sources.exams.weight=2`.

    The `qwen32b` recipe names those of the paper's Table 3, and one for general text.
    """

    exclude: Names = ()
    """Files of benchmark questions.

    A document that holds one of them is not trained on. A corpus keeps its exclusions until you
    clear them. See docs/corpus.md#exclusions.
    """

    executor: ExecutorSettings = ExecutorSettings()
    """Where the tasks of data preparation run. See docs/corpus.md#clusters."""

    columns: Columns | None = None
    """Which fields of a record to read. With `null`, the shape of each record is recognised."""

    sequence_length: Annotated[int, Field(ge=16)] = 4096
    """The number of tokens in a packed training sequence."""

    validation_fraction: Annotated[float, Field(gt=0, le=0.5)] = 0.002
    """The share of each source's tokens that is held out for validation."""

    @property
    def names_files(self) -> bool:
        in_a_source = any(source.paths or source.dataset for source in self.sources.values())
        return bool(self.paths) or in_a_source


class RewriteSettings(Section):
    """How `make rewrite` has a model reword the corpus. See docs/rewriting.md."""

    sources: Names = ()
    """The names of the corpus's sources to rewrite."""

    paraphrases: Annotated[int, Field(ge=0, le=32)] = 3
    """How many paraphrases the model writes for each passage."""

    questions: Annotated[int, Field(ge=0, le=32)] = 4
    """How many questions with answers the model writes for each passage."""

    max_documents: PositiveInt | None = None
    """The most documents that are taken from each source. With `null`, all are taken."""

    concurrency: Annotated[int, Field(ge=1, le=4096)] | None = None
    """How many requests are sent at a time.

    With `null`, `eval.concurrency` applies if the recipe or an override sets it. Otherwise it is
    sized from the server.
    """
