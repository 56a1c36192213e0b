"""The models and rows that both contestants get: random, of the real shapes, and seeded."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, PretrainedConfig, PreTrainedModel

from configs import Recipe, load_recipe
from configs.schema import TrainSettings
from data_prep.corpus.packing.packer import best_fit
from pretrain.planning.shapes import config_of
from pretrain.planning.sizing import checkpointed_layers

JOBS = {"lora": "qwen32b", "full": "qwen32b-full", "distill": "qwen32b"}
WARM_UP = 2  # steps that are not timed
STEPS = 6
ROWS = 4  # in a step
_PROMPTS = 3  # of a question: one for each step of the agent
_SMALL = {"hidden_size": 160, "intermediate_size": 256, "vocab_size": 2048, "head_dim": 16}

TokenRow = dict[str, Any]  # see pretrain.trainer.batches
Continuation = dict[str, Any]  # see draft_model.continuations


@dataclass(frozen=True)
class Job:
    name: str
    layers: int
    gpu: bool  # without one the models are tiny, which shows only that this runs
    stock_micro_batch: int = 1  # the sequences in one pass of the stock Trainer

    @property
    def distils(self) -> bool:
        return self.name == "distill"

    @cached_property
    def recipe(self) -> Recipe:
        overrides = [f"pretrain.batch_size={ROWS}", f"draft.batch_size={ROWS}"]
        if self.gpu:
            overrides += ["hardware.gpus=1"]
        else:
            overrides += ["hardware.gpus=0", "data.sequence_length=256"]
            overrides += ["pretrain.precision=fp32", "draft.precision=fp32"]
        return load_recipe(JOBS[self.name], overrides)

    @property
    def settings(self) -> TrainSettings:
        return self.recipe.draft if self.distils else self.recipe.pretrain

    @property
    def model_name(self) -> str:
        return self.recipe.draft.model if self.distils else self.recipe.model

    @property
    def config(self) -> PretrainedConfig:
        sizes = {} if self.gpu else _SMALL
        return config_of(self.model_name, num_hidden_layers=self.layers, **sizes)

    @property
    def recomputed(self) -> int:
        """The first layers, which both contestants run again in the backward pass."""
        return checkpointed_layers(self.settings.activation_checkpointing, self.layers)

    def model(self) -> PreTrainedModel:
        torch.manual_seed(0)
        with torch.device("cuda" if self.gpu else "cpu"):
            dtype = torch.bfloat16 if self.gpu else torch.float32
            return AutoModelForCausalLM.from_config(self.config, dtype=dtype)

    def rows(self, count: int = STEPS * ROWS) -> list[TokenRow]:
        """As our own training takes them. A question is one tree."""
        if self.distils:
            return [_tree(question) for question in self.questions(count)]
        return self.packed_rows()[:count]

    def step_tokens(self) -> int:
        """The work of a step. In distillation that is the continuations, without the prompts."""
        if not self.distils:
            return ROWS * self.recipe.data.sequence_length
        return ROWS * sum(len(sample["ids"]) for sample in self.questions(1)[0])

    def packed_rows(self) -> list[TokenRow]:
        """Documents of a few hundred tokens, as in the public corpus, with Zipf's frequencies.

        Each row is full, so that no kernel is built for a new length in a step that is timed.
        """
        random = np.random.default_rng(0)
        length = self.recipe.data.sequence_length
        drawn = random.lognormal(np.log(length / 12), 1, 40 * STEPS * ROWS)
        documents = drawn.clip(8, length).astype(int).tolist()
        packed = best_fit(documents, length)
        rows = []
        for number in random.permutation(len(packed))[: STEPS * ROWS]:
            lengths = [documents[index] for index in packed[number]]
            lengths[-1] += length - sum(lengths)
            rows.append({"input_ids": _text(random, length), "lengths": lengths})
        return rows

    def questions(self, count: int = STEPS * ROWS) -> list[list[Continuation]]:
        """Shaped like the agent's: shared instructions, three steps, several samples of each."""
        random = np.random.default_rng(0)
        draft = self.recipe.draft
        scale = 1 if self.gpu else 10
        instructions = _text(random, 350 // scale)
        questions = []
        for number in range(count):
            prompt = instructions
            samples = []
            for _ in range(_PROMPTS):
                prompt = prompt + _text(random, 300 // scale)
                for _ in range(draft.samples):
                    sample = _sample(random, 80 // scale, draft.top_k)
                    samples.append({"question": str(number), "prompt": prompt, **sample})
            questions.append(samples)
        return questions


def _text(random: np.random.Generator, tokens: int) -> list[int]:
    return [int(rank) % 2000 for rank in random.zipf(1.2, tokens)]


def _sample(random: np.random.Generator, tokens: int, top_k: int) -> dict[str, list[Any]]:
    ids = _text(random, tokens)
    top_ids = np.array(ids)[:, None] + np.arange(top_k)
    shares = random.dirichlet(np.ones(top_k + 1), tokens)[:, 1:]
    return {
        "ids": ids,
        "top_ids": top_ids.ravel().tolist(),
        "top_logprobs": np.log(shares).ravel().tolist(),
    }


def _tree(question: list[Continuation]) -> TokenRow:
    """The row that draft_model.trees makes of prompts that each extend the one before.

    That module needs pyarrow and an HTTP client, which a machine that only trains may lack.
    """
    row: TokenRow = {"input_ids": [], "lengths": [], "parents": [], "trained": []}
    row |= {"top_ids": [], "top_logprobs": []}

    def add_piece(ids: list[int], parent: int, *, trained: bool) -> int:
        row["input_ids"] += ids
        row["lengths"].append(len(ids))
        row["parents"].append(parent)
        row["trained"].append(trained)
        return len(row["lengths"]) - 1

    parent = -1
    shared = 0  # the tokens of the prompt that stand in the row already
    for sample in question:
        *stem, last = sample["prompt"]
        if len(stem) > shared:
            parent = add_piece(stem[shared:], parent, trained=False)
            shared = len(stem)
        add_piece([last, *sample["ids"]], parent, trained=True)
        row["top_ids"] += sample["top_ids"]
        row["top_logprobs"] += sample["top_logprobs"]
    return row
