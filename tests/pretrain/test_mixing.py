import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pretrain.mixing import mixed_counts

LENGTHS = st.lists(st.integers(2, 64), min_size=1, max_size=200).map(np.array)


@pytest.mark.parametrize(
    ("limit", "may_repeat", "expected"),
    [
        (None, True, (90, 10)),
        (None, False, (90, 4)),
        (5000, True, (45, 5)),
        (9500, True, (86, 9)),
        (200, True, (1, 1)),
        (150, True, (1, 0)),
    ],
)
def test_a_tenth_of_rows_of_100_tokens(limit, may_repeat, expected):
    corpus, replay = np.full(90, 100), np.full(4, 100)
    assert mixed_counts(corpus, replay, share=0.1, limit=limit, may_repeat=may_repeat) == expected


@given(LENGTHS, LENGTHS, st.floats(0.01, 0.9), st.none() | st.integers(128, 20_000))
def test_the_limit_holds_and_so_does_the_share_to_within_a_row(corpus, replay, share, limit):
    corpus_rows, replay_rows = mixed_counts(
        corpus, replay, share=share, limit=limit, may_repeat=True
    )
    replay_tokens = np.resize(replay, replay_rows).sum()
    total = corpus[:corpus_rows].sum() + replay_tokens
    assert total <= limit if limit else corpus_rows == len(corpus)
    assert abs(replay_tokens - share * total) <= 2 * 64
