"""Tell the user what a run trains on, before it starts."""

from configs import Recipe
from pretrain.replay import replay_of_run
from pretrain.rows import replay_rounds, sources_left_out, training_mix
from tcrag_core.output.progress import detail, warn
from tcrag_core.output.tables import Table

_MANY_ROUNDS = 4
_HEADER = ["Source", "Kind", "Share", "Tokens", "Predicted", "Documents"]


def say_mix(recipe: Recipe) -> None:
    rows = []
    for name, source in training_mix(recipe).items():
        counts = (source["tokens"], source["predicted_tokens"], source["documents"])
        share = f"{source['share']:.2%}"
        rows.append([name, source["kind"], share, *(f"{count:,}" for count in counts)])
    detail(Table("One epoch trains on:", _HEADER, rows).markdown())
    warn_of_sources_left_out(recipe)
    if replay_of_run(recipe):
        _say_rounds(replay_rounds(recipe))


def warn_of_sources_left_out(recipe: Recipe) -> None:
    limit = recipe.pretrain.max_tokens
    left_out = sources_left_out(recipe) if limit else []
    if left_out:
        warn(
            f"pretrain.max_tokens trains on the corpus's first {limit:,} tokens, which hold "
            f"nothing from {', '.join(left_out)}. Raise it, or set it to null to train on all."
        )


def _say_rounds(rounds: float) -> None:
    if rounds == 0:
        warn("pretrain.max_tokens leaves no room for a row of the replay.")
    elif rounds < 1:
        detail(f"{rounds:.0%} of the replay's rows are enough for its share of the training.")
    elif rounds > 1:
        detail(f"To fill its share, the replay is trained on {rounds:.2f} times in each epoch.")
    if rounds > _MANY_ROUNDS:
        warn(
            "the model may learn the replay by heart. Raise pretrain.replay.max_chats, or lower "
            "pretrain.replay.share."
        )
