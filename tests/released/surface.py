"""The public surface as a set of one-line facts. A later release may only add to them."""

import argparse
import asyncio
import dataclasses
import inspect
import re
import shlex
import subprocess
import typing
from importlib import import_module

from pydantic import BaseModel

from configs import Recipe
from configs.schema import ServiceSettings
from service.app import create_app
from service.mcp_server import create_mcp
from tcrag import Agent, cli
from tests.support.commands import ROOT
from tests.support.serving import EchoEngine, echo_backend

MAKE_VARIABLES = "RECIPE DATA EXCLUDE MODEL VLLM QUESTIONS KB URL OUT TRACES METHODS SET ARGS"


def python_names():
    for package in ("tcrag", "agent", "configs"):
        module = import_module(package)
        for name in module.__all__:
            yield from _described(f"{package}.{name}", getattr(module, name))
    for name in vars(Agent(EchoEngine())):
        if not name.startswith("_"):
            yield f"an Agent has {name}"


def _described(name, thing):
    yield name
    if inspect.isfunction(thing):
        yield from _parameters(name, thing)
    if not inspect.isclass(thing):
        return
    if issubclass(thing, BaseModel):
        yield from (f"{name}.{field}" for field in thing.model_fields)
    elif inspect.isfunction(vars(thing).get("__init__")) and typing.Protocol not in thing.__bases__:
        yield from _parameters(name, thing)
    if dataclasses.is_dataclass(thing):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing))
    for member, value in vars(thing).items():
        if not member.startswith(("_", "model_")):
            yield from _described(f"{name}.{member}", value)


def _parameters(name, function):
    parameters = inspect.signature(function).parameters.values()
    named = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
    required = [each.name for each in named if each.default is each.empty]
    yield f"{name} needs only ({', '.join(required)})"
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        yield f"{name} is async"
    for position, parameter in enumerate(parameters):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name} takes {parameter.name} at position {position}"
        if parameter.default is not parameter.empty:
            yield f"{name} takes {parameter.name}={parameter.default!r}"


def commands():
    for name in cli._COMMANDS:
        parser = argparse.ArgumentParser()
        import_module(f"tcrag.commands.{name}").configure(parser)
        required = [action.dest for action in parser._actions if action.required]
        yield f"tcrag {name} needs only ({', '.join(required)})"
        for action in parser._actions:
            for flag in action.option_strings or [action.metavar]:
                count = "one" if action.nargs is None else action.nargs
                yield f"tcrag {name} {flag} takes {count}"
                yield from (f"tcrag {name} {flag} {choice}" for choice in action.choices or ())


def make_variables():
    """Each target's command, and each variable that reaches it."""
    names = MAKE_VARIABLES.split()
    for target in re.findall(r"^([a-z-]+):.*## ", (ROOT / "Makefile").read_text(), re.M):
        yield f"make {target}"
        dry = ["make", "-n", target, *(f"{name}=$${name}" for name in names)]
        printed = subprocess.check_output(dry, cwd=ROOT, text=True).replace("\\\n", " ")
        for arguments in re.findall(r"\.venv/bin/(?:tcrag|python -m) (.*)", printed):
            command, *words = shlex.split(arguments)
            for before, word in zip([command, *words], words, strict=False):
                if "$" in word:
                    flag = f"{before} " if before.startswith("--") else ""
                    yield f"make {target} gives {command} {flag}{word}"


def settings(section=Recipe, prefix=""):
    for name, field in section.model_fields.items():
        yield f"setting {prefix}{name}"
        for kind in _kinds(field.annotation):
            if inspect.isclass(kind) and issubclass(kind, BaseModel):
                yield from settings(kind, f"{prefix}{name}.")
            elif isinstance(kind, str | int):
                yield f"setting {prefix}{name}={kind}"


def _kinds(annotation):
    yield annotation
    for argument in typing.get_args(annotation):
        yield from _kinds(argument)


def routes():
    backend = echo_backend(EchoEngine())
    spec = create_app(backend, ServiceSettings()).openapi()
    for path, methods in spec["paths"].items():
        for method, operation in methods.items():
            yield f"{method.upper()} {path}"
            if body := operation.get("requestBody"):
                reference = body["content"]["application/json"]["schema"]["$ref"]
                schema = spec["components"]["schemas"][reference.rpartition("/")[2]]
                yield from _fields(f"{method.upper()} {path}", schema)
    for tool in asyncio.run(create_mcp(backend, ServiceSettings()).list_tools()):
        yield from _fields(f"MCP {tool.name}", tool.input_schema)
        yield from (f"MCP {tool.name} gives {key}" for key in tool.output_schema["properties"])


def _fields(name, schema):
    yield f"{name} needs only ({', '.join(schema.get('required', ()))})"
    yield from (f"{name} takes {field}" for field in schema["properties"])


def manual_commands():
    """Every line of the manual's shell examples."""
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for block in re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
            yield from re.split(r"\n| && ", block.strip())


def manual_modules():
    """The modules whose files the manual names."""
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    for path in re.findall(r"\b(\w+/[\w/]+)\.py\b", manual):
        if (ROOT / f"{path}.py").exists() and not path.startswith(("examples", "tests")):
            yield path.replace("/", ".")


def environment_variables():
    """Those that the manual names, and that the code reads."""
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    packages = [path.parent for path in ROOT.glob("*/__init__.py") if path.parent.name != "tests"]
    code = "".join(path.read_text("utf-8") for each in packages for path in each.rglob("*.py"))
    for name in re.findall(r"\b[A-Z]+(?:_[A-Z]+)+\b", manual):
        if f'"{name}"' in code:
            yield f"variable {name}"


PARTS = (python_names, commands, make_variables, settings, routes, environment_variables)
