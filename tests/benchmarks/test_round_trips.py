import pytest

from benchmarks.round_trips.meter import Trip, longest_chain


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([], 0),
        ([(0, 1), (1, 2), (3, 4)], 3),
        ([(0, 2), (0, 3), (1, 2)], 1),
        ([(0, 9), (1, 2), (3, 4), (9, 10)], 3),  # A long request lies beside two short ones.
    ],
)
def test_only_requests_that_do_not_overlap_count_as_waiting_for_each_other(spans, expected):
    trips = [Trip("write", 1, sent=sent, answered=answered) for sent, answered in spans]
    assert longest_chain(trips) == expected
