import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from data_prep.corpus.packing.packer import best_fit
from data_prep.corpus.packing.pieces import PIECE
from data_prep.corpus.packing.rounds import fit_in_rounds


def pieces_of(lengths, copies):
    pieces = np.zeros(len(lengths), PIECE)
    pieces["length"] = lengths
    pieces["start"] = pieces["key"] = np.arange(len(lengths))
    return np.repeat(pieces, copies)


@given(st.lists(st.tuples(st.integers(1, 64), st.integers(1, 9)), min_size=1, max_size=30))
def test_every_copy_is_packed_once_and_single_pieces_as_by_best_fit(documents):
    lengths, copies = zip(*documents, strict=True)
    pieces = pieces_of(lengths, copies)
    sequences = fit_in_rounds(pieces, 64)
    assert sorted(np.concatenate(sequences)) == list(range(len(pieces)))
    assert max(pieces["length"][sequence].sum() for sequence in sequences) <= 64
    assert fit_in_rounds(pieces_of(lengths, 1), 64) == best_fit(lengths, 64)


def test_no_sequence_holds_a_document_twice_and_little_room_is_lost():
    lengths = np.random.default_rng(0).integers(20, 120, 2000)
    for copies in ([6] * 2000, [100] * 3 + [1] * 1997):
        pieces = pieces_of(lengths, copies)
        sequences = fit_in_rounds(pieces, 512)
        assert all(len(set(pieces["start"][each])) == len(each) for each in sequences)
        assert pieces["length"].sum() > 0.95 * 512 * len(sequences)


def test_copies_share_a_sequence_rather_than_leave_it_nearly_empty():
    assert len(fit_in_rounds(pieces_of([10], [100]), 500)) == 2
