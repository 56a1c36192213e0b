"""How many tokens are drafted at each load, since speculation stops paying in a full batch."""

from collections.abc import Mapping

# Each entry has the fewest and the most sequences in a step, and the tokens to draft for each.
Schedule = tuple[tuple[int, int, int], ...]

# A step reads every weight once, however many tokens it holds. So more tokens cost next to nothing
# until computing takes as long as reading. An H100 computes 989 TFLOP and reads 3.35 TB a second.
# A weight has 2 bytes and takes 2 FLOP a token, so that point is near 295 tokens. It is the same
# for any tensor-parallel size, and in fp8, which halves both times.
_FREE_TOKENS = 256


def default_schedule(tokens: int, sequences: int) -> Schedule:
    """Draft as many of `tokens` as a GPU can check in a step at next to no cost."""
    best = {}
    for load in [*range(1, min(sequences, _FREE_TOKENS)), sequences]:
        # Each sequence has one token of its own in the step.
        best[load] = max(min(tokens, _FREE_TOKENS // load - 1), 0)
    return schedule_of(best)


def schedule_of(best: Mapping[int, int]) -> Schedule:
    """`best` has the tokens to draft for up to so many sequences. vLLM keeps the last beyond it."""
    entries: list[tuple[int, int, int]] = []
    fewest = 1
    for most, tokens in sorted(best.items()):
        if entries and entries[-1][2] == tokens:
            fewest = entries.pop()[0]
        entries.append((fewest, most, tokens))
        fewest = most + 1
    return tuple(entries)


def in_words(schedule: Schedule) -> str:
    """Such as "4 token(s) for up to 51 sequences, 3 up to 64, and 0 beyond"."""
    (_, first_most, first_tokens), *middle, (_, _, last_tokens) = schedule
    parts = [f"{first_tokens} token(s) for up to {first_most} sequences"]
    parts += [f"{tokens} up to {most}" for _, most, tokens in middle]
    return f"{', '.join(parts)}, and {last_tokens} beyond"
