"""W2NER (Li et al. 2022): entities as relations between pairs of words.

Cell (i, j) of a grid says "j is the next word of i's entity" above the diagonal, and "an entity
of this type runs from j to i" on or below it. Entities may therefore nest.
"""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

# The labels of a cell. The entity type with index t has the label FIRST_TYPE + t.
NONE = 0
NEXT_WORD = 1
FIRST_TYPE = 2

_HIDDEN = 256
_CHANNELS = 64
_POSITION = 20  # the width of the embeddings of a cell's distance and region
_DILATIONS = (1, 2, 3)
_DISTANCE_BUCKETS = 10  # in each direction, by powers of two


class Entity(NamedTuple):
    first_word: int
    last_word: int
    type_index: int


class W2NER(nn.Module):
    def __init__(self, encoder: nn.Module, width: int, types: int) -> None:
        super().__init__()
        labels = FIRST_TYPE + types
        self.encoder = encoder
        self.lstm = nn.LSTM(width, _HIDDEN // 2, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(0.2)
        self.gain = nn.Linear(_HIDDEN, _HIDDEN)
        self.shift = nn.Linear(_HIDDEN, _HIDDEN)
        self.distance = nn.Embedding(2 * _DISTANCE_BUCKETS, _POSITION)
        self.region = nn.Embedding(2, _POSITION)
        self.mix = nn.Sequential(nn.Linear(_HIDDEN + 2 * _POSITION, _CHANNELS), nn.GELU())
        self.convolutions = nn.ModuleList(
            nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=step, dilation=step, groups=_CHANNELS)
            for step in _DILATIONS
        )
        out = nn.Linear(_CHANNELS, labels)
        self.classifier = nn.Sequential(
            nn.Linear(_CHANNELS * len(_DILATIONS), _CHANNELS), nn.GELU(), out
        )
        self.as_row = nn.Sequential(nn.Linear(_HIDDEN, _CHANNELS), nn.GELU())
        self.as_column = nn.Sequential(nn.Linear(_HIDDEN, _CHANNELS), nn.GELU())
        self.biaffine = nn.Parameter(torch.zeros(labels, _CHANNELS + 1, _CHANNELS + 1))
        with torch.no_grad():
            out.bias[NONE] = 7  # About one cell in a thousand is not NONE, and e^7 is near 1000.

    def forward(self, pieces: Tensor, attended: Tensor, owner: Tensor, lengths: Tensor) -> Tensor:
        """The logits, [batch, words, words, labels]. `owner` is the word of each piece, or -1."""
        words = self._encode_words(pieces, attended, owner, lengths)
        grid_logits = self._grid_logits(words, lengths)
        return grid_logits + self._biaffine_logits(self.dropout(words))

    def _encode_words(
        self, pieces: Tensor, attended: Tensor, owner: Tensor, lengths: Tensor
    ) -> Tensor:
        """[batch, words, hidden]"""
        # 1. Encode the word pieces.
        hidden = self.encoder(input_ids=pieces, attention_mask=attended).last_hidden_state

        # 2. A word is the maximum over its pieces. Pieces of no word go to slot 0, and are dropped.
        slots = (owner + 1)[..., None].expand_as(hidden)
        pooled = hidden.new_zeros(len(pieces), int(lengths.max()) + 1, hidden.shape[-1])
        pooled = pooled.scatter_reduce(1, slots, hidden, "amax", include_self=False)[:, 1:]

        # 3. Run the LSTM over each sentence's real words.
        packed = pack_padded_sequence(
            self.dropout(pooled), lengths.cpu(), batch_first=True, enforce_sorted=False
        )
        encoded, _ = self.lstm(packed)
        words, _ = pad_packed_sequence(encoded, batch_first=True)
        return words

    def _grid_logits(self, words: Tensor, lengths: Tensor) -> Tensor:
        # 1. Pair the words by conditional layer norm: word i sets the gain and shift of word j.
        normalised = nn.functional.layer_norm(words, (_HIDDEN,))[:, None]
        shift = self.shift(words)[:, :, None]
        gain = 1 + self.gain(words)[:, :, None]
        pairs = torch.addcmul(shift, gain, normalised)  # [batch, words, words, hidden]

        # 2. Tell each cell how far apart its words are, and on which side of the diagonal it is.
        index = torch.arange(words.shape[1], device=words.device)
        offset = index[:, None] - index
        # The distances 0, 1, 2-3, 4-7 and so on fall into the buckets 0, 1, 2, 3 and so on.
        bucket = (2 * offset.abs()).clamp(min=1).log2().long().clamp(max=_DISTANCE_BUCKETS - 1)
        distance = self.distance(torch.where(offset < 0, bucket + _DISTANCE_BUCKETS, bucket))
        region = self.region((offset >= 0).long())
        place = torch.cat([distance, region], -1).expand(len(words), -1, -1, -1)
        grid = self.mix(torch.cat([pairs, place], -1))

        # 3. Convolve at growing dilations. The mask keeps padding from leaking in at the edges.
        inside = cell_mask(lengths)[:, None]
        grid = grid.permute(0, 3, 1, 2)  # [batch, channels, words, words]
        scales = []
        for convolution in self.convolutions:
            grid = nn.functional.gelu(convolution(grid * inside))
            scales.append(grid.permute(0, 2, 3, 1))

        # 4. Classify each cell from all the scales.
        logits: Tensor = self.classifier(torch.cat(scales, -1))
        return logits

    def _biaffine_logits(self, words: Tensor) -> Tensor:
        ones = words.new_ones(*words.shape[:2], 1)  # These give the product its bias terms.
        rows = torch.cat([self.as_row(words), ones], -1)
        columns = torch.cat([self.as_column(words), ones], -1)
        return torch.einsum("bxi,oij,byj->bxyo", rows, self.biaffine, columns)


def cell_mask(lengths: Tensor) -> Tensor:
    """[batch, words, words]: the cells between two real words."""
    real = torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
    return real[:, :, None] & real[:, None]


def encode_grid(entities: Iterable[Entity], size: int) -> Tensor:
    grid = torch.zeros(size, size, dtype=torch.long)
    for first, last, type_index in entities:
        grid[range(first, last), range(first + 1, last + 1)] = NEXT_WORD
        grid[last, first] = FIRST_TYPE + type_index
    return grid


def decode_grid(grid: Tensor) -> list[Entity]:
    # 1. The cells just above the diagonal say which words are joined to the next.
    joined_to_next = (grid.diagonal(1) == NEXT_WORD).tolist()

    # 2. A type in the cell (last, first), on or below the diagonal, proposes an entity.
    proposed = (grid.tril() >= FIRST_TYPE).nonzero().tolist()

    # 3. Keep each proposal whose words are all joined, from the first to the last.
    entities = []
    for last, first in proposed:
        if all(joined_to_next[first:last]):
            type_index = int(grid[last, first]) - FIRST_TYPE
            entities.append(Entity(first, last, type_index))
    return entities
