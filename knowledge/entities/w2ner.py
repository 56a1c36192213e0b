"""W2NER (Li et al. 2022): entities as relations between pairs of words.

Cell (i, j) of a grid says "j is the next word of i's entity" above the diagonal, and "an entity
of this type runs from j to i" on or below it. Entities may therefore nest.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

NONE, NEXT_WORD, FIRST_TYPE = 0, 1, 2
Entity = tuple[int, int, int]  # first word, last word, index of the type

_HIDDEN, _CHANNELS, _POSITION, _DILATIONS = 256, 64, 20, (1, 2, 3)
_DISTANCE_BUCKETS = 10  # in each direction, by powers of two


class W2NER(nn.Module):
    def __init__(self, encoder: nn.Module, width: int, types: int) -> None:
        super().__init__()
        labels = FIRST_TYPE + types
        self.encoder = encoder
        self.lstm = nn.LSTM(width, _HIDDEN // 2, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(0.2)
        self.gain, self.shift = nn.Linear(_HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, _HIDDEN)
        self.distance = nn.Embedding(2 * _DISTANCE_BUCKETS, _POSITION)
        self.region = nn.Embedding(2, _POSITION)
        self.mix = nn.Sequential(nn.Linear(_HIDDEN + 2 * _POSITION, _CHANNELS), nn.GELU())
        self.convolutions = nn.ModuleList(
            nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=d, dilation=d, groups=_CHANNELS)
            for d in _DILATIONS
        )
        out = nn.Linear(_CHANNELS, labels)
        self.classifier = nn.Sequential(
            nn.Linear(_CHANNELS * len(_DILATIONS), _CHANNELS), nn.GELU(), out
        )
        self.as_row = nn.Sequential(nn.Linear(_HIDDEN, _CHANNELS), nn.GELU())
        self.as_column = nn.Sequential(nn.Linear(_HIDDEN, _CHANNELS), nn.GELU())
        self.biaffine = nn.Parameter(torch.zeros(labels, _CHANNELS + 1, _CHANNELS + 1))
        with torch.no_grad():
            out.bias[NONE] = 7  # about one cell in a thousand is not NONE

    def forward(self, pieces: Tensor, attended: Tensor, owner: Tensor, lengths: Tensor) -> Tensor:
        """[batch, words, words, labels]. `owner` is the word of each piece, or -1."""
        size = int(lengths.max())
        hidden = self.encoder(input_ids=pieces, attention_mask=attended).last_hidden_state
        slots = (owner + 1)[..., None].expand_as(hidden)
        pooled = hidden.new_zeros(len(pieces), size + 1, hidden.shape[-1])
        pooled = pooled.scatter_reduce(1, slots, hidden, "amax", include_self=False)[:, 1:]
        packed = pack_padded_sequence(self.dropout(pooled), lengths.cpu(), True, False)
        word, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        return self._from_grid(word, lengths) + self._biaffine(self.dropout(word))

    def _from_grid(self, word: Tensor, lengths: Tensor) -> Tensor:
        # Conditional layer norm: word i sets the gain and shift of word j.
        normal = nn.functional.layer_norm(word, (_HIDDEN,))[:, None]
        pairs = torch.addcmul(self.shift(word)[:, :, None], 1 + self.gain(word)[:, :, None], normal)
        index = torch.arange(word.shape[1], device=word.device)
        offset = index[:, None] - index
        bucket = (2 * offset.abs()).clamp(min=1).log2().long().clamp(max=_DISTANCE_BUCKETS - 1)
        distance = self.distance(bucket + _DISTANCE_BUCKETS * (offset < 0))
        place = torch.cat([distance, self.region((offset >= 0).long())], -1)
        grid = self.mix(torch.cat([pairs, place.expand(len(word), -1, -1, -1)], -1))
        inside = cell_mask(lengths)[:, None]  # so that padding cannot leak in at the edges
        grid, scales = grid.permute(0, 3, 1, 2), []
        for convolution in self.convolutions:
            grid = nn.functional.gelu(convolution(grid * inside))
            scales.append(grid.permute(0, 2, 3, 1))
        logits: Tensor = self.classifier(torch.cat(scales, -1))
        return logits

    def _biaffine(self, word: Tensor) -> Tensor:
        ones = word.new_ones(*word.shape[:2], 1)
        rows, columns = (torch.cat([f(word), ones], -1) for f in (self.as_row, self.as_column))
        return torch.einsum("bxi,oij,byj->bxyo", rows, self.biaffine, columns)


def cell_mask(lengths: Tensor) -> Tensor:
    """[batch, words, words]: the cells between two real words."""
    real = torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
    return real[:, :, None] & real[:, None]


def encode_grid(entities: Iterable[Entity], size: int) -> Tensor:
    grid = torch.zeros(size, size, dtype=torch.long)
    for first, last, kind in entities:
        grid[range(first, last), range(first + 1, last + 1)] = NEXT_WORD
        grid[last, first] = FIRST_TYPE + kind
    return grid


def decode_grid(grid: Tensor) -> list[Entity]:
    """The entities whose words are all joined, from the first to the last."""
    joined = (grid.diagonal(1) == NEXT_WORD).tolist()
    ends = (grid.tril() >= FIRST_TYPE).nonzero().tolist()
    return [
        (first, last, int(grid[last, first]) - FIRST_TYPE)
        for last, first in ends
        if all(joined[first:last])
    ]
