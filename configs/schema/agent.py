"""The settings of the agent."""

from typing import Annotated, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from configs.schema.section import Section

# Each of these stands in the MONITORS of a file in agent/monitors.
MonitorName = Literal[
    "verified",
    "grounded",
    "cppl",
    "uct",
    "entropy",
    "stack_ppl",
    "none",
]


_MULTILINGUAL_ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
_ENGLISH_ENTAILMENT = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_READER = "deepset/roberta-base-squad2"
_AFTER_VERSION_1 = (
    "profile",
    "judge",
    "entailment_model",
    "english_entailment_model",
    "reader_model",
    "entailment_url",
    "samples",
    "instructions",
)


class AgentSettings(Section):
    """How the agent answers a question and checks its answer. See docs/agent.md."""

    instructions: str = ""
    """Instructions on how to answer, which apply to every question.

    See docs/agent.md#instructions-and-context.
    """

    paper: bool = False
    """Whether to run the paper's Algorithm 1 with none of tcrag's additions."""

    monitor: MonitorName | None = None
    """What gives a conclusion its state value, which decides whether the agent stops.

    With `null`, it is `verified`, which checks each claim. It is `cppl` instead if `paper` is on,
    or else `grounded` if `sigma` is set.
    """

    sigma: PositiveFloat | None = None
    """The threshold: the agent stops at a conclusion whose state value is below it.

    With `null`, it is the monitor's own. For `verified` it is at most 0.5.
    """

    threshold: str | None = None
    """A file that `tcrag calibrate` wrote. Give either this or `sigma`."""

    profile: Literal["strong", "small"] | None = None
    """How much help the model gets in choosing its steps.

    With `null`, it follows the model that is served. See docs/agent.md#profiles.
    """

    judge: Literal["auto", "entailment"] = "auto"
    """Which model judges claims.

    With `auto`, the answering model does if it passes the judge's exam, and the entailment model
    otherwise. With `entailment`, the answering model never does. See docs/checking.md#the-judge.
    """

    entailment_model: str | None = _MULTILINGUAL_ENTAILMENT
    """The multilingual model that judges whether a passage supports a claim, as a hub name or a
    folder.

    With `null`, only a model that has passed the exam can judge.
    """

    english_entailment_model: str | None = _ENGLISH_ENTAILMENT
    """The entailment model for texts with no Chinese.

    With `null`, none is loaded. Its default is not used if you change `entailment_model` or set
    `entailment_url`.
    """

    reader_model: str | None = _READER
    """The model that finds the words in a passage that answer an English question.

    With `null`, none is loaded. Its default is not used if you change `entailment_model` or set
    `entailment_url`.
    """

    entailment_url: str | None = None
    """A vLLM server that runs `entailment_model`. With `null`, it runs in this process."""

    samples: Annotated[int, Field(ge=0, le=16)] = 4
    """How many further answers `verified` samples, to compare with an answer that is a
    phrase or an option.
    """

    backtrack: bool = True
    """Whether the Backtrack action is offered, which pops useless entries off the stack."""

    summary: bool = True
    """Whether the Summary action is offered, which replaces the top entry by a summary."""

    gate: bool | None = None
    """Whether the reranker checks each search result, and drops what is irrelevant.

    With `null`, it does unless `paper` is on.
    """

    search_first: bool | None = None
    """Whether the agent starts with a search for the question.

    With `null`, it does in the `small` profile.
    """

    follow_leads: bool | None = None
    """Whether a second search is made for the names that the first one found, without asking the
    model.

    It needs the gate. With `null`, it is on in the `small` profile.
    """

    max_steps: PositiveInt = 8
    """The most actions that the agent takes for one question."""

    max_action_tokens: PositiveInt = 500
    """The most tokens that the model writes for one action, such as its answer."""

    max_tokens: PositiveInt = 4000
    """The most tokens that the model writes for one question."""

    max_seconds: PositiveFloat = 600
    """The timeout for one question."""

    tool_seconds: PositiveFloat = 90
    """The timeout for one search or one tool call."""

    temperature: NonNegativeFloat = 0.6
    """The sampling temperature. The demo asks at 0 unless you set this."""

    passages: PositiveInt = 3
    """How many passages each search returns."""

    seed: NonNegativeInt | None = None
    """A seed that makes sampling repeatable, except on a CPU build of vLLM."""

    @model_validator(mode="after")
    def _paper_has_no_additions(self) -> "AgentSettings":
        has_our_monitor = self.monitor in ("grounded", "verified")
        if self.paper and (self.gate or self.search_first or self.follow_leads or has_our_monitor):
            raise ValueError(
                "paper turns off gate, search_first, follow_leads and the grounded monitor, "
                "and the verified one too"
            )
        if self.monitor == "verified" and self.sigma and self.sigma > 0.5:
            raise ValueError("with verified, a sigma above 0.5 would pass unsupported claims")
        if self.entailment_url and not self.entailment_model:
            raise ValueError("entailment_url needs entailment_model")
        if self.follow_leads and self.gate is False:
            raise ValueError("follow_leads needs the gate")
        if self.threshold and self.sigma:
            raise ValueError("give sigma or a threshold file, not both")
        if self.monitor == "none" and self.sigma:
            raise ValueError("sigma needs a monitor")
        return self

    @property
    def monitor_name(self) -> str:
        """The name of the monitor that these settings lead to."""
        if self.monitor:
            return self.monitor
        if self.paper:
            return "cppl"
        return "grounded" if self.sigma else "verified"  # A bare sigma is on grounded's scale.

    @property
    def english_models(self) -> tuple[str | None, str | None]:
        """The English entailment model and the reader model that are in use.

        Their defaults are dropped if you have chosen another multilingual model, or a server for
        it.
        """
        english = self.english_entailment_model
        reader = self.reader_model
        if self.entailment_url or self.entailment_model != _MULTILINGUAL_ENTAILMENT:
            english = None if english == _ENGLISH_ENTAILMENT else english
            reader = None if reader == _READER else reader
        return english, reader

    @property
    def newer_defaults(self) -> set[str]:
        """The settings that are newer than version 1 of the stored formats, and unchanged."""
        fields = AgentSettings.model_fields
        return {name for name in _AFTER_VERSION_1 if getattr(self, name) == fields[name].default}

    @property
    def aids_a_small_model(self) -> bool:
        """Whether the help for a small model is on by default."""
        return not self.paper and self.profile != "strong"

    @property
    def uses_gate(self) -> bool:
        """Whether these settings turn the evidence gate on."""
        return not self.paper and self.gate is not False

    @property
    def searches_first(self) -> bool:
        """Whether these settings make the agent start with a search."""
        return self.aids_a_small_model if self.search_first is None else self.search_first

    @property
    def follows_leads(self) -> bool:
        """Whether these settings make the agent follow leads."""
        wanted = self.aids_a_small_model if self.follow_leads is None else self.follow_leads
        return self.uses_gate and wanted
