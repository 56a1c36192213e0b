"""Every setting, with its type and default. The defaults are those of the 32B run."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from configs.vllm_rules import with_arguments_settled
from tcrag_core.text.given import user_path


def _one_or_many(value: object) -> object:
    return (value,) if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
UserPath = Annotated[Path, BeforeValidator(lambda value: user_path(str(value)))]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Hardware(Section):
    gpus: NonNegativeInt = 8
    gpu_memory_gib: PositiveFloat = 80
    cpu_processes: PositiveInt = 1  # training processes when gpus is 0

    @property
    def processes(self) -> int:
        return self.gpus or self.cpu_processes


class Columns(Section):
    """The fields of a record to read, in place of recognising its shape."""

    title: str | None = None
    text: Annotated[Names, Field(min_length=1)]


class SourceSettings(Section):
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
    weight: Annotated[float, Field(gt=0, le=100)] = 1  # how often its documents are trained on
    share: Annotated[float, Field(gt=0, le=1)] | None = None  # of the training tokens
    about_patients: bool | None = None  # how hard masking looks; None follows the kind
    paths: Names = ()
    dataset: str | None = None  # on the Hugging Face hub
    subset: str | None = None
    split: str = "train"
    revision: str | None = None
    columns: Columns | None = None

    @model_validator(mode="after")
    def _has_a_weight_or_a_share(self) -> "SourceSettings":
        if self.share is not None and self.weight != 1:
            raise ValueError("give a weight or a share, not both")
        return self


class ExecutorSettings(Section):
    kind: Literal["local", "slurm", "ray"] = "local"
    workers: PositiveInt | None = None
    partition: Annotated[str, Field(pattern=r"^[\w,.-]+$")] | None = None
    time: Annotated[str, Field(pattern=r"^[\d:-]+$")] = "02:00:00"

    @model_validator(mode="after")
    def _slurm_has_a_partition(self) -> "ExecutorSettings":
        if self.kind == "slurm" and not self.partition:
            raise ValueError("slurm needs a partition")
        return self


class DataSettings(Section):
    paths: Names = ()
    sources: dict[str, SourceSettings] = {}
    exclude: Names = ()  # benchmark files, whose questions may not be trained on
    executor: ExecutorSettings = ExecutorSettings()
    columns: Columns | None = None
    sequence_length: Annotated[int, Field(ge=16)] = 4096
    validation_fraction: Annotated[float, Field(gt=0, le=0.5)] = 0.002

    @property
    def names_files(self) -> bool:
        in_a_source = any(source.paths or source.dataset for source in self.sources.values())
        return bool(self.paths) or in_a_source


class RewriteSettings(Section):
    sources: Names = ()  # the names of the corpus's sources
    paraphrases: Annotated[int, Field(ge=0, le=32)] = 3  # of each passage
    questions: Annotated[int, Field(ge=0, le=32)] = 4  # with their answers, on each passage
    max_documents: PositiveInt | None = None  # of each source
    concurrency: Annotated[int, Field(ge=1, le=4096)] | None = None  # None asks the server


class TrainSettings(Section):
    learning_rate: PositiveFloat = 1e-4
    warmup_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.03
    weight_decay: NonNegativeFloat = 0.0
    epochs: PositiveInt = 1
    batch_size: PositiveInt = 256  # sequences in one optimizer step, over all processes
    micro_batch_size: PositiveInt = 1
    max_tokens: PositiveInt | None = None
    max_validation_tokens: PositiveInt = 1_000_000
    zero_stage: Literal[2, 3] = 3
    offload: Literal["none", "optimizer", "all"] = "none"  # to host memory; all adds the weights
    resident_size: NonNegativeInt = 2_000_000  # ZeRO-3 leaves tensors up to this size whole
    activation_checkpointing: Annotated[float, Field(ge=0, le=1)] = 1  # the share of the layers
    precision: Literal["bf16", "fp32"] = "bf16"
    checkpoint_steps: PositiveInt = 100
    save_timeout_seconds: PositiveInt = 3600  # how long a stop waits for its checkpoint
    restarts: NonNegativeInt = 3  # after a rank has died, with no new checkpoint in between
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _only_sharded_weights_are_offloaded(self) -> "TrainSettings":
        if self.offload == "all" and self.zero_stage != 3:
            raise ValueError("offload=all needs zero_stage=3")
        return self

    @property
    def rank(self) -> int:
        """LoRA's rank, or 0 where all parameters are trained."""
        return 0


class GateSettings(Section):
    """How much worse than the base model a checkpoint may be."""

    medical_loss: NonNegativeFloat = 0.01  # relative rise
    general_loss: NonNegativeFloat = 0.05  # relative rise
    replies_ended: Annotated[float, Field(ge=0, le=1)] = 0.15  # fall of the share
    reply_tokens: PositiveInt = 128
    exam: Names = ()  # files of held-out questions with options
    exam_questions: PositiveInt = 1000  # the most that are asked
    exam_accuracy: Annotated[float, Field(ge=0, le=1)] = 0.0  # fall of the share
    protocol_cases: NonNegativeInt = 64  # 0 leaves the agent's protocol unmeasured
    protocol: Annotated[float, Field(ge=0, le=1)] = 0.05  # fall of the share


class ReplaySettings(Section):
    """The base model's own chats, mixed into the corpus so that it stays a chat model."""

    share: Annotated[float, Field(ge=0, le=0.9)] = 0.03  # of the training tokens; 0 is the paper's
    max_chats: PositiveInt = 50_000  # the most that the base model writes
    traces: Names = ()  # of real use; those whose answers were verified are trained on
    concurrency: Annotated[int, Field(ge=1, le=4096)] | None = None  # None asks the server


class PretrainSettings(TrainSettings):
    lora_rank: NonNegativeInt = 64  # 0 trains all parameters
    nodes: PositiveInt = 1  # each with the GPUs of `hardware`
    replay: ReplaySettings = ReplaySettings()
    gate: GateSettings = GateSettings()
    export: Literal["gated", "best", "last"] = "gated"

    @property
    def rank(self) -> int:
        return self.lora_rank


class DraftSettings(TrainSettings):
    model: str = "Qwen/Qwen2.5-1.5B-Instruct"
    traces: Names = ()  # saved traces; without them, the agent answers `questions` first
    question_files: Names = ()  # the user's own questions, which the agent answers first
    questions: Annotated[int, Field(ge=2)] = 20_000
    kb: str | None = None
    concurrency: Annotated[int, Field(ge=1, le=4096)] | None = None  # None asks the server
    validation_fraction: Annotated[float, Field(gt=0, le=0.5)] = 0.02  # of the questions
    samples: Annotated[int, Field(ge=1, le=32)] = 4  # continuations of each prompt
    top_k: Annotated[int, Field(ge=1, le=20)] = 20  # vLLM returns at most 20
    loss: Literal["kl", "tv"] = "kl"
    on_policy: bool = False
    row_tokens: PositiveInt = 4096
    step_cost: PositiveFloat = 0.1  # the time of a draft's step, with the target's as 1
    learning_rate: PositiveFloat = 2e-5
    batch_size: PositiveInt = 32
    zero_stage: Literal[2, 3] = 2
    activation_checkpointing: Annotated[float, Field(ge=0, le=1)] = 0


Host = Annotated[str, Field(pattern=r"^[\w:][\w.:-]*$")]
Port = Annotated[int, Field(ge=1, le=65535)]
Word = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class ServeSettings(Section):
    vllm: str = "vllm"
    host: Host = "127.0.0.1"
    port: Port = 8000
    max_model_len: PositiveInt = 16384
    speculation: Literal["draft", "ngram", "none"] = "draft"
    speculative_tokens: NonNegativeInt | None = None  # None takes the draft's; 0 turns it off
    back_off: bool = True  # whether fewer tokens are drafted under load
    speculative_config: dict[str, JsonValue] | None = None  # vLLM's own, in place of ours
    quantization: Word | None = None  # such as fp8
    kv_cache_dtype: Word = "auto"
    extra_args: Names = ()  # for vLLM's command line
    concurrency: PositiveInt = 8  # questions at a time, for which `tcrag bench` has a winner
    tensor_parallel: PositiveInt | None = None
    gpu_memory_share: Annotated[float, Field(gt=0, lt=1)] | None = None  # None takes what is safe
    model_runner: Literal["auto", "v1", "v2"] = "auto"
    start_timeout_seconds: PositiveFloat = 1800
    retry_seconds: NonNegativeFloat = 300  # how long a client waits for a server that went away
    served_model: str | None = None  # which of the models at --url to ask
    context_length: PositiveInt | None = None  # of a chat server that does not tell its own
    thinking_tokens: PositiveInt = 4096  # A model may think so long before each reply.

    @model_validator(mode="before")
    @classmethod
    def _settle_extra_args(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        defaults = {name: field.default for name, field in cls.model_fields.items()}
        return with_arguments_settled(given, defaults)

    @property
    def method(self) -> str:
        """It is "draft", "ngram", "none", or "own" for the user's `speculative_config`."""
        if self.speculative_config:
            return "own"
        return "none" if self.speculative_tokens == 0 else self.speculation


class KnowledgeSettings(Section):
    embedder: str | None = "alibaba-nlp-community/gte-multilingual-base"
    embedder_url: str | None = None
    chunk_tokens: Annotated[int, Field(ge=16)] = 128
    chunk_overlap: NonNegativeInt = 50
    reranker: str | None = "BAAI/bge-reranker-v2-m3"
    reranker_url: str | None = None
    reranker_english_only: bool = False
    # It is stored only when it is set, so that folders which were made without it still match.
    chinese_reranker: str | None = Field(default=None, exclude_if=lambda name: name is None)
    ner_model: str | None = None
    # Each of these sends queries off this machine, so each is off until it is set.
    mediawiki_urls: Names = ()
    pubmed_url: str | None = None
    searxng_url: str | None = None
    contact_email: Annotated[str, Field(pattern=r"^[\x21-\x7e]+@[\x21-\x7e]+$")] | None = None

    @model_validator(mode="after")
    def _chunks_advance(self) -> "KnowledgeSettings":
        if self.chunk_overlap >= self.chunk_tokens:
            raise ValueError("chunk_overlap must be smaller than chunk_tokens")
        return self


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
    instructions: str = ""  # They shape every answer.
    paper: bool = False  # Algorithm 1 with none of our additions
    monitor: MonitorName | None = None
    sigma: PositiveFloat | None = None  # None takes the monitor's own
    threshold: str | None = None  # a file of `tcrag calibrate`
    profile: Literal["strong", "small"] | None = None  # None follows the model that is served
    judge: Literal["auto", "entailment"] = "auto"  # auto trusts a model that passes the exam
    entailment_model: str | None = _MULTILINGUAL_ENTAILMENT
    english_entailment_model: str | None = _ENGLISH_ENTAILMENT  # for texts with no Chinese
    reader_model: str | None = _READER  # It finds the words that answer an English question.
    entailment_url: str | None = None
    samples: Annotated[int, Field(ge=0, le=16)] = 4  # further answers, for a phrase or an option
    backtrack: bool = True
    summary: bool = True
    gate: bool | None = None  # on unless `paper` is
    search_first: bool | None = None  # this and the next are on in the small profile
    follow_leads: bool | None = None
    max_steps: PositiveInt = 8
    max_action_tokens: PositiveInt = 500
    max_tokens: PositiveInt = 4000
    max_seconds: PositiveFloat = 600
    tool_seconds: PositiveFloat = 90
    temperature: NonNegativeFloat = 0.6
    passages: PositiveInt = 3
    seed: NonNegativeInt | None = None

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
        if self.monitor:
            return self.monitor
        if self.paper:
            return "cppl"
        return "grounded" if self.sigma else "verified"  # A bare sigma is on grounded's scale.

    @property
    def english_models(self) -> tuple[str | None, str | None]:
        """The English entailment model and the reader.

        Their defaults step back where the user has chosen the multilingual model or its server.
        """
        english = self.english_entailment_model
        reader = self.reader_model
        if self.entailment_url or self.entailment_model != _MULTILINGUAL_ENTAILMENT:
            english = None if english == _ENGLISH_ENTAILMENT else english
            reader = None if reader == _READER else reader
        return english, reader

    @property
    def newer_defaults(self) -> set[str]:
        """The settings that version 1 of the stored formats lacked, and that are as by default."""
        fields = AgentSettings.model_fields
        return {name for name in _AFTER_VERSION_1 if getattr(self, name) == fields[name].default}

    @property
    def aids_a_small_model(self) -> bool:
        return not self.paper and self.profile != "strong"

    @property
    def uses_gate(self) -> bool:
        return not self.paper and self.gate is not False

    @property
    def searches_first(self) -> bool:
        return self.aids_a_small_model if self.search_first is None else self.search_first

    @property
    def follows_leads(self) -> bool:
        wanted = self.aids_a_small_model if self.follow_leads is None else self.follow_leads
        return self.uses_gate and wanted


class McpServerSettings(Section):
    command: Names = ()  # a program and its arguments
    env: dict[str, str] = {}  # for that program
    url: str | None = None  # Arguments are sent there, so there is none until it is set.
    key_variable: str | None = None  # the environment variable that holds the server's key
    tools: Names | None = None  # None takes all that it offers
    read_only: Names = ()  # tools that change nothing, though the server does not say so

    @model_validator(mode="after")
    def _is_local_or_remote(self) -> "McpServerSettings":
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        if self.env and not self.command:
            raise ValueError("env needs a command")
        return self


class ToolSettings(Section):
    functions: Names = ()  # each as module:function or file.py:function
    mcp: dict[str, McpServerSettings] = {}
    needs_approval: Names = ()  # the names of tools


class KeySettings(Section):
    variable: str  # the environment variable that holds the secret
    tools: Names | None = None  # None allows all
    filter: dict[str, Any] | None = None  # as `filters` of a request


class ServiceSettings(Section):
    host: Host = "127.0.0.1"
    port: Port = 8080
    concurrency: PositiveInt = 64
    queue: NonNegativeInt = 256
    max_body_bytes: PositiveInt = 1 << 20
    retry_seconds: NonNegativeFloat = 5  # shorter than serve's, since a person is waiting
    drain_seconds: NonNegativeInt = 120
    log_questions: bool = False
    workers: Annotated[int, Field(ge=1, le=256)] = 1  # processes
    audit_log: UserPath | None = None
    allowed_origins: Names = ()  # the sites whose pages may call the service
    keys: dict[str, KeySettings] = {}


class EvalSettings(Section):
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 32
    judged: bool = True  # whether a judge marks the answers that do not contain a gold one


class DemoSettings(Section):
    max_chunks: PositiveInt | None = None


class Recipe(Section):
    run_dir: UserPath = Path("runs/qwen32b")
    model: str = "Qwen/Qwen1.5-32B-Chat"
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
        """The training processes of a stage, over all its nodes."""
        nodes = settings.nodes if isinstance(settings, PretrainSettings) else 1
        return nodes * self.hardware.processes

    @property
    def corpus_dir(self) -> Path:
        return self.run_dir / "corpus"

    @property
    def rewrites_dir(self) -> Path:
        return self.run_dir / "rewrites"

    @property
    def replay_dir(self) -> Path:
        return self.run_dir / "replay"

    @property
    def tuning_dir(self) -> Path:
        return self.run_dir / "tuning"

    @property
    def pretrain_dir(self) -> Path:
        return self.run_dir / "pretrain"

    @property
    def draft_dir(self) -> Path:
        return self.run_dir / "draft"
