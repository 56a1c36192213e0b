from hypothesis import given
from hypothesis import strategies as st

from data_prep.corpus.packing.packer import best_fit


def test_a_piece_goes_into_the_fullest_sequence_that_holds_it():
    assert best_fit([7, 6, 3, 4], capacity=10) == [[0, 2], [1, 3]]


@given(st.lists(st.integers(1, 32), max_size=80))
def test_every_piece_is_packed_once_and_no_two_sequences_could_merge(lengths):
    sequences = best_fit(lengths, capacity=32)
    assert sorted(index for sequence in sequences for index in sequence) == [*range(len(lengths))]
    sizes = sorted(sum(lengths[index] for index in sequence) for sequence in sequences)
    assert all(size <= 32 for size in sizes)
    assert len(sizes) < 2 or sizes[0] + sizes[1] > 32
