"""The page of the Python API, from the signatures and docstrings of the exported names."""

import ast
import inspect
import re
import sys
from enum import StrEnum
from importlib import import_module
from typing import Any, Literal, get_args, get_origin

from docstring_parser import Docstring, DocstringStyle, parse

from configs.schema import Section
from docs.generate.markdown import Undescribed, code, described, document, item, link_to_heading
from docs.generate.source import Definition, definitions_in_class, definitions_in_module

PACKAGES = ("tcrag", "agent", "configs")

_INTRODUCTION = """
# Python API

This page describes every name that `tcrag`, `agent` and `configs` export, the everyday ones \
first. Most programs need only these three:

```python
from tcrag import Agent, open_engine, open_tools

agent = Agent(open_engine(url="http://127.0.0.1:8000"), open_tools("kb"))
result = agent.ask("When is metformin stopped?")
print(result.status, result.answer, result.notices)
```

[The agent tutorial](tutorials/agent.md) walks through such a program.
"""
# An exported name that no group lists goes into the last one.
_GROUPS = {
    "Ask a question": ["Agent", "Options", "open_engine", "open_tools", "TcragError"],
    "Read a result": ["Result", "Claim", "Quote", "Citation", "Event", "Usage", "Scores"],
    "Check an answer": ["Verifier", "Check"],
    "Add a tool": ["tool", "mcp_tools", "ToolCall", "FunctionTool", "Tool", "Passage"],
    "Load settings": ["AgentSettings", "KnowledgeSettings", "load_recipe", "save_recipe", "Recipe"],
    "Write a monitor": ["Measure", "Monitor", "Moment"],
    "Write a policy": ["Policy", "ModelPolicy", "Move"],
}
# Callers meet these types, but have no need to import them.
_NOT_EXPORTED = {
    "Options": "agent.asking",
    "Usage": "agent.result",
    "Scores": "agent.monitors.paper",
}
_HEADINGS = {"tool": "The `tool` decorator"}  # It would otherwise share its anchor with `Tool`.
_ALIASES = {"Move": "agent.moves"}  # A union does not know the module that defines it.
_SIGNATURE_WIDTH = 88

Function = ast.FunctionDef | ast.AsyncFunctionDef


def page() -> str:
    homes = dict(_NOT_EXPORTED)
    for package in reversed(PACKAGES):  # A name is imported from the first package that has it.
        homes |= dict.fromkeys(import_module(package).__all__, package)
    groups = {title: list(names) for title, names in _GROUPS.items()}
    listed = {name for names in groups.values() for name in names}
    last_group = list(groups.values())[-1]
    last_group += sorted(homes.keys() - listed)

    overview = []
    sections = []
    for title, names in groups.items():
        links = [link_to_heading(f"`{name}`", _heading(name)) for name in names]
        overview.append(f"- **{title}:** {', '.join(links)}")
        sections.append(f"## {title}")
        for name in names:
            sections += _exported(name, homes[name])
    return document([_INTRODUCTION, "\n".join(overview), *sections])


def _heading(name: str) -> str:
    return _HEADINGS.get(name, f"`{name}`")


def _exported(name: str, home: str) -> list[str]:
    thing = getattr(import_module(home), name)
    definition = definitions_in_module(_ALIASES.get(name) or thing.__module__)[name]
    blocks = [f"### {_heading(name)}"]
    if name not in _NOT_EXPORTED:
        blocks.append(f"`from {home} import {name}`")
    if inspect.isfunction(thing):
        return blocks + function_blocks(name, definition)
    if inspect.isclass(thing):
        return [*blocks, described(name, definition.docstring), *member_blocks(thing)]
    alias = code(ast.unparse(definition.node), "python")
    return [*blocks, alias, described(name, definition.docstring)]


def member_blocks(kind: type) -> list[str]:
    """The constructor, then the fields and properties, and then each public method."""
    constructor = []
    fields = []
    methods = []
    is_settings = issubclass(kind, Section)
    for key, member in definitions_in_class(kind).items():
        name = f"{kind.__name__}.{key}"
        node = member.node
        if key == "__init__":
            constructor = function_blocks(kind.__name__, member)
        elif key.startswith("_"):
            continue
        elif isinstance(node, Function) and _is_property(node):
            head = f"**`{key}`** ({_type_of(node.returns, kind)}, read-only). "
            fields.append(item(head, _property_text(name, member)))
        elif isinstance(node, Function):
            methods += [f"#### `{name}`", *function_blocks(name, member)]
        elif isinstance(node, ast.AnnAssign) and not is_settings and not _is_class_variable(node):
            head = f"**`{key}`** ({_type_of(node.annotation, kind)}{_default_of(node)}). "
            fields.append(item(head, described(name, member.docstring)))

    blocks = constructor
    if is_settings:
        blocks.append(_link_to_settings(kind))
    if fields:
        blocks.append("\n".join(fields))
    return blocks + methods


def _link_to_settings(kind: type) -> str:
    section = kind.__name__.removesuffix("Settings").lower()
    if kind.__name__.endswith("Settings"):
        return f"Its keywords and fields are the [`{section}` settings](settings.md#{section})."
    return "Its fields are the [settings](settings.md), as in `recipe.agent.max_steps`."


def _is_property(node: Function) -> bool:
    return "property" in [ast.unparse(decorator) for decorator in node.decorator_list]


def _is_class_variable(node: ast.AnnAssign) -> bool:
    return ast.unparse(node.annotation).startswith("ClassVar")


def _property_text(name: str, member: Definition) -> str:
    docstring = _parsed(member)
    sentences = [described(name, docstring.description)]
    return " ".join(sentences + _raises(name, docstring))


def _type_of(annotation: ast.expr | None, owner: type) -> str:
    """The type as it is written, with a `Literal` or a `StrEnum` replaced by its values."""
    assert annotation, "mypy requires annotations"
    names: dict[str, Any] = vars(sys.modules[owner.__module__])

    def spelled_out(word: re.Match[str]) -> str:
        meaning = names.get(word[0])
        if get_origin(meaning) is Literal:
            return " | ".join(map(repr, get_args(meaning)))
        if isinstance(meaning, type) and issubclass(meaning, StrEnum):
            return " | ".join(repr(member.value) for member in meaning)
        return word[0]

    written = re.sub(r"\w+", spelled_out, ast.unparse(annotation))
    return f"`{written}`"


def _default_of(node: ast.AnnAssign) -> str:
    default = node.value
    if isinstance(default, ast.Call) and ast.unparse(default.func) == "field":
        options = {keyword.arg: ast.unparse(keyword.value) for keyword in default.keywords}
        if "default_factory" in options:
            return f", default `{options['default_factory']}()`"
        return f", default `{options['default']}`" if "default" in options else ""
    return f", default `{ast.unparse(default)}`" if default else ""


def function_blocks(name: str, definition: Definition) -> list[str]:
    node = definition.node
    assert isinstance(node, Function)
    docstring = _parsed(definition)
    blocks = [code(_signature(name, node), "python"), described(name, docstring.description)]
    _require_arguments_described(name, node, docstring)
    arguments = []
    for argument in docstring.params:
        text = described(f"The argument {argument.arg_name} of {name}", argument.description)
        arguments.append(item(f"**`{argument.arg_name}`**: ", text))
    if arguments:
        blocks.append("\n".join(arguments))
    if docstring.returns:
        blocks.append(f"Returns: {described(name, docstring.returns.description)}")
    return blocks + _raises(name, docstring)


def _parsed(definition: Definition) -> Docstring:
    return parse(definition.docstring or "", DocstringStyle.GOOGLE)


def _raises(name: str, docstring: Docstring) -> list[str]:
    sentences = []
    for error in docstring.raises:
        sentences.append(f"Raises `{error.type_name}`: {described(name, error.description)}")
    return sentences


def _require_arguments_described(name: str, node: Function, docstring: Docstring) -> None:
    """An argument stands under `Args:`, or the text names it in backticks."""
    text = " ".join((docstring.description or "").split())
    if "takes the same arguments as" in text:
        return
    taken = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)} - {"self"}
    listed = {argument.arg_name.lstrip("*") for argument in docstring.params}
    missing = sorted(taken - listed - set(re.findall(r"`(\w+)`", text)))
    if missing:
        raise Undescribed(f"The argument {missing[0]} of {name} has no description.")
    removed = sorted(listed - taken)
    if removed:
        raise Undescribed(f"{name} describes the argument {removed[0]}, but does not take it.")


def _signature(name: str, node: Function) -> str:
    parameters = _parameters(node.args)
    start = f"async {name}" if isinstance(node, ast.AsyncFunctionDef) else name
    end = ""
    if node.returns and node.name != "__init__":
        end = " -> " + ast.unparse(node.returns).strip("'")
    one_line = f"{start}({', '.join(parameters)}){end}"
    if len(one_line) <= _SIGNATURE_WIDTH:
        return one_line
    lines = "".join(f"    {parameter},\n" for parameter in parameters)
    return f"{start}(\n{lines}){end}"


def _parameters(arguments: ast.arguments) -> list[str]:
    positional = [*arguments.posonlyargs, *arguments.args]
    no_defaults = [None] * (len(positional) - len(arguments.defaults))
    parameters = list(map(_parameter, positional, [*no_defaults, *arguments.defaults]))
    if arguments.vararg:
        parameters.append(f"*{ast.unparse(arguments.vararg)}")
    elif arguments.kwonlyargs:
        parameters.append("*")
    parameters += map(_parameter, arguments.kwonlyargs, arguments.kw_defaults)
    if arguments.kwarg:
        parameters.append(f"**{ast.unparse(arguments.kwarg)}")
    return [parameter for parameter in parameters if parameter != "self"]


def _parameter(argument: ast.arg, default: ast.expr | None) -> str:
    if default is None:
        return ast.unparse(argument)
    return f"{ast.unparse(argument)} = {ast.unparse(default)}"
