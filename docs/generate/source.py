"""Read definitions from their source, since Python keeps no docstring of a field."""

import ast
import inspect
import sys
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest


@dataclass(frozen=True)
class Definition:
    """A class, a function or an assignment, with the docstring inside it or under it."""

    node: ast.stmt
    docstring: str | None


@cache
def definitions_in_module(module: str) -> dict[str, Definition]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return _definitions(tree.body)


def definitions_in_class(kind: type) -> dict[str, Definition]:
    """The fields and methods, including those that it inherits from a class of its own package."""
    package = kind.__module__.partition(".")[0]
    members: dict[str, Definition] = {}
    for base in reversed(kind.__mro__):
        if base.__module__.partition(".")[0] != package:
            continue
        node = definitions_in_module(base.__module__)[base.__name__].node
        assert isinstance(node, ast.ClassDef)
        for name, member in _definitions(node.body).items():
            # A field that is declared again only for another default keeps its description.
            if member.docstring or name not in members:
                members[name] = member
    return members


def _definitions(body: list[ast.stmt]) -> dict[str, Definition]:
    """Of several definitions with one name, such as overloads, the last one counts."""
    found = {}
    for node, following in zip_longest(body, body[1:]):
        match node:
            case ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
                found[node.name] = Definition(node, ast.get_docstring(node))
            case ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]):
                found[name] = Definition(node, _text_of(following))
    return found


def _text_of(statement: ast.stmt | None) -> str | None:
    match statement:
        case ast.Expr(value=ast.Constant(value=str(text))):
            return inspect.cleandoc(text)
    return None
