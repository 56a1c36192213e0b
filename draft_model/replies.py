"""Run a draft over the target's held-out replies, for the chance that each token is accepted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from configs import Recipe
from draft_model.continuations import Continuation, Question, read_shard
from draft_model.holding_out import document_of
from draft_model.objective import was_drafted
from draft_model.trees import tree_rows
from inference.speculation.requests import Request
from inference.weights import load_model
from pretrain.trainer.batches import Batch, collate
from pretrain.trainer.network.model import Network, losses
from tcrag_core import models
from tcrag_core.output.progress import track

OTHER = "other"  # stands for an action or a language that is not known
_LABEL_TOKENS = 8


@dataclass(frozen=True)
class Reply:
    """One continuation of the target's, as a draft predicts it."""

    question: str
    document: str
    action: str
    language: str
    chances: NDArray[np.float64]  # for each token, that it stands as drafted


@torch.no_grad()
def replies_of(
    draft: Path, shards: Sequence[Path], questions: Sequence[Question], recipe: Recipe
) -> list[Reply]:
    """`shards` hold the continuations of `questions`. Every draft gets them in the same order."""
    device = "cuda" if recipe.hardware.gpus else "cpu"
    half = recipe.draft.precision == "bf16"
    network = Network(load_model(draft, half=half).to(device))
    tokenizer = models.plain_tokenizer(models.tokenizer_json(draft))
    documents = {question[0].question: document_of(question) for question in questions}
    requests = {}
    for request in chain.from_iterable(questions):
        requests[request.question, hash(tuple(request.prompt))] = request

    replies = []
    for shard in track(shards, "held-out shards", len(shards)):
        continuations = read_shard(shard)
        asked = [requests[each["question"], hash(tuple(each["prompt"]))] for each in continuations]
        chances = _chances(network, continuations, asked, recipe)
        for place in sorted(chances):
            request = asked[place]
            opening = tokenizer.decode(continuations[place]["ids"][:_LABEL_TOKENS])
            reply = Reply(
                question=request.question,
                document=documents[request.question],
                action=action_of(opening, request.actions),
                language=request.language or OTHER,
                chances=chances[place],
            )
            replies.append(reply)
    return replies


def action_of(opening: str, actions: Sequence[str]) -> str:
    """Where the prompt leaves a choice among `actions`, the reply's `opening` names one."""
    if len(actions) == 1:
        return actions[0]
    for action in actions:
        if opening.lstrip().startswith(action):
            return action
    return OTHER


def _chances(
    network: Network, continuations: list[Continuation], asked: list[Request], recipe: Recipe
) -> dict[int, NDArray[np.float64]]:
    """By the place of each continuation. One with no tokens has no entry."""
    device = network.lm_head.weight.device
    chances = {}
    for row in tree_rows(continuations, recipe.draft.row_tokens):
        places = row["places"]
        lengths = [len(continuations[place]["ids"]) for place in places]
        is_greedy = np.repeat([asked[place].is_greedy for place in places], lengths)
        objective = partial(
            _was_drafted_as_served,
            temperature=recipe.agent.temperature,
            is_greedy=torch.as_tensor(is_greedy, device=device),
        )
        _, of_the_row = losses(network, collate([row], device), objective)
        parts = of_the_row.double().cpu().split(lengths)
        for place, part in zip(places, parts, strict=True):
            chances[place] = part.numpy()
    return chances


def _was_drafted_as_served(
    logits: Tensor, batch: Batch, rows: slice, temperature: float, is_greedy: Tensor
) -> Tensor:
    """`is_greedy` marks the predictions of the batch that are made at temperature 0."""
    when_greedy = was_drafted(logits, batch, rows, temperature=0)
    when_sampled = was_drafted(logits, batch, rows, temperature)
    return torch.where(is_greedy[rows], when_greedy, when_sampled)
