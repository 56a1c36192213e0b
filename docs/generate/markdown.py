"""The pieces of Markdown that the three pages share."""

import inspect
import re
import textwrap
from collections.abc import Iterable, Sequence

_NOTICE = "<!-- `make docs` writes this page from the code. Edit the code, not this file. -->"
_PAGE_IN_A_DOCSTRING = re.compile(r"\bdocs/([\w/-]+\.md)(#[\w-]+)?")


class Undescribed(Exception):
    """Something that a page has to show has no description, or one that does not fit it."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem} Mend that in the code, and then run `make docs`.")


def described(name: str, description: str | None) -> str:
    """The description as Markdown, with one line for each paragraph or list item."""
    if not description or not description.strip():
        raise Undescribed(f"{name} has no description.")
    unwrapped = re.sub(r"(?<=\S)\n *(?=\S)(?!- )", " ", inspect.cleandoc(description))
    return _PAGE_IN_A_DOCSTRING.sub(r"[\1](\1\2)", unwrapped)


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join([_NOTICE, *(block.strip() for block in blocks)]) + "\n"


def code(text: str, language: str) -> str:
    return f"```{language}\n{text}\n```"


def item(head: str, text: str) -> str:
    """A list item. Its text becomes one paragraph, unless it has a list of its own."""
    if "\n- " not in text:
        text = text.replace("\n\n", " ")
    return "- " + textwrap.indent(f"{head}{text}", "  ").lstrip()


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [_row(headings), "|---" * len(headings) + "|"]
    lines += [_row(row) for row in rows]
    return "\n".join(lines)


def _row(cells: Sequence[str]) -> str:
    escaped = [cell.replace("|", r"\|") for cell in cells]
    return f"| {' | '.join(escaped)} |"


def link_to_heading(text: str, heading: str) -> str:
    return f"[{text}](#{anchor_of(heading)})"


def anchor_of(heading: str) -> str:
    """GitHub makes an anchor of a heading's letters, digits, underscores and hyphens."""
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
