"""Each message that docs/errors.md quotes is one that the code can print."""

import ast
import re
import tomllib
from functools import cache

from tests.support.commands import ROOT

_FILLED_IN = "\0"


def messages_in(source):
    """The strings of a module, without its docstrings. An f-string is one string."""
    messages = []
    waiting = [ast.parse(source)]
    while waiting:
        node = waiting.pop()
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node, ast.JoinedStr):
            parts = [p.value if isinstance(p, ast.Constant) else _FILLED_IN for p in node.values]
            messages.append("".join(parts))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            messages.append(node.value)
        elif not is_docstring:
            waiting += ast.iter_child_nodes(node)
    return messages


@cache
def sources():
    """The text of each module, and of each file of English wordings."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    paths = []
    for package in project["tool"]["importlinter"]["root_packages"]:
        paths += (ROOT / package).rglob("*.py")
        paths += (ROOT / package).rglob("en.yaml")
    return {path: path.read_text(encoding="utf-8") for path in paths}


def is_quoted_from(quote, messages):
    """`…` stands for any text within one message."""
    pattern = ".+".join(re.escape(part) for part in quote.split("…"))
    return any(re.search(pattern, message, re.DOTALL) for message in messages)


def is_in_the_code(quote):
    """Parsing every module would take seconds, so only those with all the words are parsed."""
    words = sorted(re.findall(r"\w+", quote), key=len, reverse=True)
    for path, text in sources().items():
        if not all(word in text for word in words):
            continue
        messages = messages_in(text) if path.suffix == ".py" else [text]
        if is_quoted_from(quote, messages):
            return True
    return False


def test_every_quoted_message_is_in_the_code():
    page = (ROOT / "docs/errors.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| (?!You see)(.*?) \|", page, re.MULTILINE)
    assert len(cells) > 40
    assert [cell for cell in cells if not is_in_the_code(cell.strip("`"))] == []


def test_a_docstring_a_comment_and_the_halves_of_two_messages_do_not_count():
    source = '"""No disk."""\n# No key.\nfail(f"Port {port} is " "not free")\nfail("or taken")'
    messages = messages_in(source)
    assert is_quoted_from("Port … is not free", messages)
    for quote in ("No disk", "No key", "Port … or taken", "Port is not free"):
        assert not is_quoted_from(quote, messages)
