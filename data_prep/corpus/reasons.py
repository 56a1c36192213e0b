"""Why a document is dropped. The work files hold a reason as its place in this list."""

REASONS = (
    "",
    "empty",
    "garbled",
    "repetition",
    "contaminated",
    "exact_duplicate",
    "near_duplicate",
    "sampled_out",
    "not_a_chat",
    "too_long",
    "original_held_out",
    "original_dropped",
    "original_missing",
)
KEPT = REASONS.index("")
