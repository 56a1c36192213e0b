"""The settings of pretraining and distillation."""

from typing import Annotated, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from configs.schema.section import Names, Section


class TrainSettings(Section):
    """The settings that pretraining and distillation both have, each under its own name.

    `make tune` chooses `zero_stage`, `micro_batch_size` and `activation_checkpointing` for
    pretraining, except for those that you set. See docs/training.md#tuning.
    """

    learning_rate: PositiveFloat = 1e-4
    """The peak learning rate."""

    warmup_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.03
    """The share of the steps over which the learning rate rises to its peak."""

    weight_decay: NonNegativeFloat = 0.0
    """The optimizer's weight decay. It applies to weight matrices only."""

    epochs: PositiveInt = 1
    """The number of passes over the training data."""

    batch_size: PositiveInt = 256
    """The number of sequences in one optimizer step, over all processes."""

    micro_batch_size: PositiveInt = 1
    """The number of sequences in one forward pass of one process."""

    max_tokens: PositiveInt | None = None
    """Train on only this many tokens, from the start of the shuffled data.

    In pretraining, a warning names any source that they miss. With `null`, all tokens are used.
    """

    max_validation_tokens: PositiveInt = 1_000_000
    """The most held-out tokens that one validation reads."""

    zero_stage: Literal[2, 3] = 3
    """DeepSpeed's ZeRO stage.

    Stage 2 shards the optimizer and the gradients, and stage 3 also shards the weights.
    """

    offload: Literal["none", "optimizer", "all"] = "none"
    """What is moved to host memory.

    `all` moves the weights as well as the optimizer, and needs `zero_stage` 3.
    """

    resident_size: NonNegativeInt = 2_000_000
    """ZeRO-3 does not shard a tensor that has at most this many elements."""

    activation_checkpointing: Annotated[float, Field(ge=0, le=1)] = 1
    """The share of the layers whose activations are recomputed to save memory."""

    precision: Literal["bf16", "fp32"] = "bf16"
    """The number format of training, and of the exported model."""

    checkpoint_steps: PositiveInt = 100
    """The number of steps from one checkpoint and validation to the next."""

    save_timeout_seconds: PositiveInt = 3600
    """How long a run that is told to stop waits for its checkpoint to be written."""

    restarts: NonNegativeInt = 3
    """How many times training restarts after a rank has died, with no new checkpoint in between.

    See docs/training.md#when-a-rank-dies.
    """

    seed: NonNegativeInt = 0
    """The random seed, which decides the order of the data and LoRA's initial weights."""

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
    """How much worse than the base model a checkpoint may be, and still be exported."""

    medical_loss: NonNegativeFloat = 0.01
    """The largest relative rise of the loss on held-out medical text. 0.01 means 1%."""

    general_loss: NonNegativeFloat = 0.05
    """The largest relative rise of the loss on general text."""

    replies_ended: Annotated[float, Field(ge=0, le=1)] = 0.15
    """The largest fall in the share of replies that end within `reply_tokens`."""

    reply_tokens: PositiveInt = 128
    """The number of tokens within which a reply counts as ended."""

    chat_prompts: Annotated[int, Field(ge=16, le=48)] = 48
    """The number of chat prompts whose replies are counted. With fewer, a check is quicker, but
    only a larger fall in `replies_ended` stands out from the noise."""

    exam: Names = ()
    """Files of held-out multiple-choice questions, which the base model and the
    checkpoint both answer.
    """

    exam_questions: PositiveInt = 1000
    """The most exam questions that are asked."""

    exam_accuracy: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The largest fall in exam accuracy.

    A fall blocks the export only if it is also beyond the noise.
    """

    protocol_cases: NonNegativeInt = 64
    """The number of cases that test whether the model keeps to the agent's protocol.

    With 0, that is not tested.
    """

    protocol: Annotated[float, Field(ge=0, le=1)] = 0.05
    """The largest fall in the score on those cases.

    A fall blocks the export only if it is also beyond the noise.
    """


class ReplaySettings(Section):
    """The base model's own chats, mixed into the corpus so that it stays a chat model."""

    share: Annotated[float, Field(ge=0, le=0.9)] = 0.03
    """The chats' share of the training tokens. With 0 there is no replay, as in the paper."""

    max_chats: PositiveInt = 50_000
    """The most chats that the base model writes."""

    traces: Names = ()
    """Traces or audit logs of real use. Those whose answers were verified are trained on."""

    concurrency: Annotated[int, Field(ge=1, le=4096)] | None = None
    """How many chats are written at a time.

    With `null`, `eval.concurrency` applies if the recipe or an override sets it. Otherwise it is
    sized from the server.
    """


class PretrainSettings(TrainSettings):
    """The settings that only pretraining has. See docs/training.md."""

    lora_rank: NonNegativeInt = 64
    """The rank of the LoRA adapter, whose alpha is twice that.

    With 0, all parameters are trained.
    """

    nodes: PositiveInt = 1
    """The number of machines that train together. Each has the GPUs that `hardware` names."""

    replay: ReplaySettings = ReplaySettings()
    """The base model's own chats, which are mixed into the corpus so that it stays a chat model.

    See docs/replay.md.
    """

    gate: GateSettings = GateSettings()
    """How much worse than the base model a checkpoint may be, and still be exported.

    See docs/gate.md.
    """

    export: Literal["gated", "best", "last"] = "gated"
    """Which checkpoint becomes the model.

    `gated` takes the last step if it passes the gate. `best` takes the passing checkpoint with the
    lowest medical loss. `last` takes the last step even if it fails.
    """

    @property
    def rank(self) -> int:
        return self.lora_rank


class DraftSettings(TrainSettings):
    """The settings that only distillation has. See docs/distillation.md.

    The target is the large model that is served. The draft is the small one that guesses its next
    tokens.
    """

    model: str = "Qwen/Qwen2.5-1.5B-Instruct"
    """The model that the draft starts from, as a hub name or a folder."""

    traces: Names = ()
    """Files or folders of traces or audit logs, whose prompts the draft is trained on."""

    question_files: Names = ()
    """Files of your own questions.

    The agent answers them first, and the draft is trained on its prompts. See
    docs/draft-questions.md.
    """

    questions: Annotated[int, Field(ge=2)] = 20_000
    """The most questions that the agent answers."""

    kb: str | None = None
    """The knowledge base that the agent searches while it answers them."""

    concurrency: Annotated[int, Field(ge=1, le=4096)] | None = None
    """How many questions are answered at a time.

    With `null`, `eval.concurrency` applies if the recipe or an override sets it. Otherwise it is
    sized from the server.
    """

    validation_fraction: Annotated[float, Field(gt=0, le=0.5)] = 0.02
    """The share of the questions that is held out, by whole source documents."""

    samples: Annotated[int, Field(ge=1, le=32)] = 4
    """How many continuations the target writes for each prompt."""

    top_k: Annotated[int, Field(ge=1, le=20)] = 20
    """How many of the target's log-probabilities are stored for each token.

    vLLM returns at most 20.
    """

    loss: Literal["kl", "tv"] = "kl"
    """The training loss: forward KL divergence, or total variation.

    See docs/distillation.md#the-loss.
    """

    on_policy: bool = False
    """Whether a second round trains on the draft's own text, as the target scores it."""

    row_tokens: PositiveInt = 4096
    """The number of tokens in a training sequence."""

    step_cost: PositiveFloat = 0.1
    """An estimate of how long the draft takes for a token, when the target takes 1."""

    learning_rate: PositiveFloat = 2e-5
    batch_size: PositiveInt = 32
    zero_stage: Literal[2, 3] = 2
    activation_checkpointing: Annotated[float, Field(ge=0, le=1)] = 0
