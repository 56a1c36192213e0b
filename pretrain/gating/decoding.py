"""Greedy replies from a model in training, in as few passes as memory allows.

Under ZeRO-3 every pass gathers all the weights, so a pass costs much the same for one prompt as for
many. A batch is one row with no padding, in which a mask keeps the prompts apart. What they share,
such as the agent's instructions, is computed and cached once.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import DynamicCache

from pretrain.trainer.learner import Learner

# The KV cache of a batch holds at most so many tokens, which take 2 GiB for the 32B model.
CACHE_TOKENS = 8192
_FILLER = [0]  # ZeRO runs in lockstep, so a rank with no prompt still has to make each pass.
# cuDNN's kernel is left out, since it is planned anew for each length of the cache.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_UNWRITTEN = -1


class _Tree:
    """Prompts in one row. A token stands there once for all the prompts that agree up to it."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self.positions: list[int] = []
        self.owners: list[int] = []  # This is the first prompt that has each token.
        self.paths: list[list[int]] = []  # These are the places of each prompt's tokens.
        self._places: dict[tuple[int, int], int] = {}  # The key is the place before, and the id.

    def add(self, prompt: Sequence[int]) -> None:
        path = []
        place = -1
        for position, token in enumerate(prompt):
            place = self._places.setdefault((place, token), len(self.ids))
            if place == len(self.ids):
                self.ids.append(token)
                self.positions.append(position)
                self.owners.append(len(self.paths))
            path.append(place)
        self.paths.append(path)


@torch.no_grad()
def greedy_replies(
    learner: Learner, prompts: Sequence[list[int]], end_ids: Collection[int], max_tokens: int
) -> list[list[int]]:
    """Every rank must call this with the same prompts, and gets all the replies.

    A reply that ends within `max_tokens` has its end token.
    """
    # 1. Sorting brings together the prompts that open alike.
    order = sorted(range(len(prompts)), key=prompts.__getitem__)
    own_batches = split_to_fit(learner.share(order), prompts, max_tokens)
    [most_batches] = learner.most([len(own_batches)])
    own_batches += [[]] * (int(most_batches) - len(own_batches))

    def on_any_rank(is_writing: bool) -> bool:
        return bool(learner.total(torch.tensor(int(is_writing))))

    # 2. Each rank decodes its own.
    learner.engine.eval()
    forward = partial(_next_tokens, learner)
    written = torch.full((len(prompts), max_tokens), _UNWRITTEN)
    with learner.network.unpacked(), sdpa_kernel(_KERNELS):
        for batch in own_batches:
            own_prompts = [prompts[index] for index in batch]
            replies = decode(forward, own_prompts, end_ids, max_tokens, on_any_rank)
            for index, reply in zip(batch, replies, strict=True):
                written[index, : len(reply)] = torch.tensor(reply)

    # 3. Shifted so that what a rank has not written is 0, the ranks' tables add up to the whole.
    table = learner.total(written - _UNWRITTEN) + _UNWRITTEN
    return [[token for token in row if token != _UNWRITTEN] for row in table.tolist()]


def split_to_fit(
    indices: Sequence[int], prompts: Sequence[list[int]], max_tokens: int
) -> list[list[int]]:
    """Batches of `indices` whose prompts and longest replies fit in the cache."""
    batches: list[list[int]] = []
    tree = _Tree()
    for index in indices:
        tree.add(prompts[index])
        fits = len(tree.ids) + len(tree.paths) * max_tokens <= CACHE_TOKENS
        if batches and fits:
            batches[-1].append(index)
        else:
            batches.append([index])
            tree = _Tree()
            tree.add(prompts[index])
    return batches


# (ids, their positions, which places each sees, the cache, which of them predict) -> next tokens
Forward = Callable[[list[int], list[int], Tensor, DynamicCache, list[int]], list[int]]


def decode(
    forward: Forward,
    prompts: Sequence[list[int]],
    end_ids: Collection[int],
    max_tokens: int,
    on_any_rank: Callable[[bool], bool] = bool,
) -> list[list[int]]:
    """The replies of one batch. The passes go on for as long as any rank is writing."""
    # 1. Read the prompts. `sees` says which places of the cache belong to each.
    tree = _Tree()
    for prompt in prompts or [_FILLER]:
        tree.add(prompt)
    sees = torch.zeros(len(tree.paths), len(tree.ids), dtype=torch.bool)
    for row, path in enumerate(tree.paths):
        sees[row, path] = True
    cache = DynamicCache()
    last_places = [path[-1] for path in tree.paths]
    tokens = forward(tree.ids, tree.positions, sees[tree.owners].tril(), cache, last_places)

    replies: list[list[int]] = [[] for _ in prompts]
    writing = list(range(len(prompts)))
    for length in range(1, max_tokens + 1):
        # 2. Take each row's token, and drop the rows that have ended.
        for row, token in zip(writing, tokens, strict=False):
            replies[row].append(token)
        writing = [row for row in writing if replies[row][-1] not in end_ids]
        if length == max_tokens or not on_any_rank(bool(writing)):
            break

        # 3. Each row that is left adds one place, which it alone sees.
        rows = writing or [0]
        ids = [replies[row][-1] for row in writing] or _FILLER
        positions = [len(tree.paths[row]) + length - 1 for row in rows]
        new_places = torch.eye(len(sees), dtype=torch.bool)[:, rows]
        sees = torch.cat([sees, new_places], dim=1)
        tokens = forward(ids, positions, sees[rows], cache, list(range(len(rows))))
    return replies


def _next_tokens(
    learner: Learner,
    ids: list[int],
    positions: list[int],
    mask: Tensor,
    cache: DynamicCache,
    predicting: list[int],
) -> list[int]:
    def likeliest(hidden: Tensor, weight: Tensor) -> Tensor:
        return (hidden[0, predicting] @ weight.T).argmax(-1)

    device = learner.accelerator.device
    tokens = learner.engine(
        likeliest,
        input_ids=torch.tensor([ids], device=device),
        position_ids=torch.tensor([positions], device=device),
        attention_mask=mask[None, None].to(device),
        past_key_values=cache,
        use_cache=True,
    )
    return list(tokens.tolist())
