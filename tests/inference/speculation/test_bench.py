from inference.speculation.bench import Load, fastest


def load(mode, concurrency, speed):
    return Load(mode, concurrency, 1, 1, speed, {}, 0, {}, None, None)


def test_speculation_is_recommended_only_where_it_is_clearly_faster_and_agrees():
    speeds = {"plain": (10, 100, 400), "ngram": (14, 103, 300), "distilled": (25, 90, 200)}
    loads = [
        load(m, n, s) for m, own in speeds.items() for n, s in zip((1, 8, 32), own, strict=True)
    ]
    assert fastest(loads, list(speeds)) == {1: "distilled", 8: "plain", 32: "plain"}
    assert fastest(loads, ["plain", "ngram"])[1] == "ngram"
