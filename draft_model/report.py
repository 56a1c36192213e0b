"""What distillation has gained, as text."""

from typing import Any

from tcrag_core.output.tables import Table

_HEADER = ["Replies", "Questions", "Tokens", "Accepted before", "After", "Fewer rejected"]
_LANGUAGES = {"en": "English", "zh": "Chinese"}


def acceptance_text(results: dict[str, Any]) -> str:
    """`results` are those of a draft run. The first release stored none by action or language."""
    lines = [
        f"Draft acceptance: {results['acceptance_before']:.1%} before, "
        f"{results['acceptance_after']:.1%} after (expected, over {results['validation_tokens']:,} "
        f"tokens of {results['questions']:,} held-out questions)"
    ]
    for name in ("before", "after"):
        figures = results[name]
        low, high = figures["interval"]
        length = f"{figures['accepted_length']:.2f}"
        if low < high:  # One document gives no interval.
            length += f" ({low:.2f} to {high:.2f})"
        by_position = " ".join(f"{share:.0%}" for share in figures["by_position"])
        lines.append(f"  {name:<6}  accepted length {length}; by position {by_position}")
    lines.append(f"  Best number of speculative tokens: {results['speculative_tokens']}")
    if "by_action" in results:
        lines += ["", _table(results).markdown(), ""]
    return "\n".join(lines)


def saving_text(saving: dict[str, Any]) -> str:
    """Such as `31.2% (27.0% to 35.4%)`."""
    low, high = saving["interval"]
    if low < high:
        return f"{saving['share']:z.1%} ({low:z.1%} to {high:z.1%})"
    return f"{saving['share']:z.1%}"


def _table(results: dict[str, Any]) -> Table:
    rows = [_row("All", results)]
    for action, comparison in results["by_action"].items():
        rows.append(_row(f"Action: {action}", comparison))
    for language, comparison in results["by_language"].items():
        rows.append(_row(f"Language: {_LANGUAGES.get(language, language)}", comparison))
    title = f"With {results['speculative_tokens']} token(s) drafted at a time, and 95% intervals"
    return Table(title, _HEADER, rows)


def _row(name: str, comparison: dict[str, Any]) -> list[str]:
    return [
        name,
        f"{comparison['questions']:,}",
        f"{comparison['validation_tokens']:,}",
        f"{comparison['acceptance_before']:.1%}",
        f"{comparison['acceptance_after']:.1%}",
        saving_text(comparison["fewer_rejected"]),
    ]
