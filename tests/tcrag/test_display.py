import pytest

from tcrag.display import print_distillation


@pytest.mark.parametrize(("after", "warned"), [(0.79, True), (0.81, False)])
def test_a_draft_that_gained_nothing_is_a_warning(capsys, after, warned):
    figures = {"accepted_length": 2.3, "interval": [2.3, 2.3], "by_position": [0.7]}
    results = {"acceptance_before": 0.8, "acceptance_after": after, "speculative_tokens": 2}
    results |= {"validation_tokens": 64, "questions": 1, "before": figures, "after": figures}
    print_distillation(results)
    out, err = capsys.readouterr()
    assert ("no better than before" in err) == warned
    assert "2.30 to" not in out  # One question gives no interval.
