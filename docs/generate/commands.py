"""The page of commands, from their argument parsers and from the Makefile."""

import argparse
import re
import textwrap
from pathlib import Path

from docs.generate.markdown import Undescribed, code, described, document, link_to_heading, table
from docs.generate.variables import MAKE, variables_table
from tcrag.cli import build_parsers
from tcrag.help import EXAMPLES
from tcrag.options import SETTINGS_HINT

MAKEFILE = Path(__file__).resolve().parents[2] / "Makefile"

_INTRODUCTION = """
# Commands

This page lists every `tcrag` command with its arguments, and then the \
[Make targets](#make-targets). `tcrag COMMAND --help` prints the same for one command. In a \
checkout, the program is `.venv/bin/tcrag`.

A command that has `--recipe` also takes any [setting](settings.md) as `section.key=value`:

```sh
tcrag ask "When is metformin stopped?" --kb kb --url http://127.0.0.1:8000 agent.max_steps=4
```

Results go to standard output, and progress and warnings to standard error. A mistake in the input \
exits with status 2 and a message that says what to do. An interrupted command exits with 130. \
`tcrag --version` prints the version.
"""
_ABOUT_MAKE = """
In a checkout, a target first installs what it needs into `.venv`, and then runs its command. Give \
it variables like this:

```sh
make pretrain DATA=corpus/ RECIPE=laptop SET="pretrain.epochs=2"
```
"""
_USAGE_WIDTH = 88
_NO_BREAK = "\N{NO-BREAK SPACE}"
_TARGET = re.compile(r"^([a-z-]+):.*## (.*)\n((?:\t.*\n)*)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^(\w+) :?= (.*)", re.MULTILINE)
_VARIABLE = re.compile(r"\$[($]([A-Z_]+)")


def page() -> str:
    _, parsers = build_parsers()
    overview = []
    sections = []
    for name, parser in parsers.items():
        title = f"`tcrag {name}`"
        description = described(f"tcrag {name}", parser.description)
        summary = description.partition(". ")[0].removesuffix(".")
        overview.append((link_to_heading(title, title), summary))
        sections += [f"## {title}", description, *_command(name, parser)]
    return document(
        [
            _INTRODUCTION,
            table(("Command", "What it does"), overview),
            *sections,
            "## Make targets",
            _ABOUT_MAKE,
            targets_table(MAKEFILE.read_text(encoding="utf-8")),
            "## Make variables",
            variables_table(MAKE),
        ]
    )


def _command(name: str, parser: argparse.ArgumentParser) -> list[str]:
    if name not in EXAMPLES:
        raise Undescribed(f"tcrag {name} has no example in tcrag/help.py.")
    example = EXAMPLES[name]
    blocks = [code(_usage(name, parser), "text"), arguments_table(name, parser)]
    if parser.epilog and parser.epilog != SETTINGS_HINT:  # The introduction gives that hint.
        blocks.append(parser.epilog)
    blocks.append(f"See [{example.page}]({example.page}). An example:")
    blocks.append(code(f"tcrag {name} {example.arguments}", "sh"))
    return blocks


def _arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    """argparse has no public way to list a parser's arguments, or its exclusive groups."""
    return [action for action in parser._actions if action.dest != "help"]


def arguments_table(name: str, parser: argparse.ArgumentParser) -> str:
    rows = []
    for action in _arguments(parser):
        written = _written(action)
        text = described(f"tcrag {name} {written}", action.help) % vars(action)
        if action.choices and action.option_strings:
            text += ". One of " + ", ".join(f"`{choice}`" for choice in action.choices)
        rows.append((f"`{written}`", _as_a_sentence(text)))
    return table(("Argument", "Meaning"), rows)


def _as_a_sentence(text: str) -> str:
    """A first word with capitals of its own, such as vLLM, stays as it is."""
    if text.split()[0].islower():
        text = text[0].upper() + text[1:]
    return text.replace("*", r"\*") + "."


def _usage(name: str, parser: argparse.ArgumentParser) -> str:
    alternatives = {}
    for group in parser._mutually_exclusive_groups:
        for action in group._group_actions:
            alternatives[action] = " | ".join(map(_written, group._group_actions))

    parts = []
    for action in _arguments(parser):
        written = alternatives.get(action, _written(action))
        is_optional_flag = action.option_strings and not action.required
        part = f"[{written}]" if is_optional_flag else written
        if part not in parts:
            parts.append(part)
    if any(action.dest == "recipe" for action in _arguments(parser)):
        parts.append("[section.key=value ...]")

    # A line may break between two arguments, but not inside one.
    line = " ".join(part.replace(" ", _NO_BREAK) for part in parts)
    wrapped = textwrap.fill(
        f"tcrag {name} {line}", _USAGE_WIDTH, subsequent_indent="    ", break_on_hyphens=False
    )
    return wrapped.replace(_NO_BREAK, " ")


def _written(action: argparse.Action) -> str:
    """An argument as it is typed, such as `--exclude BENCHMARK ...`."""
    value = str(action.metavar or action.dest.upper())
    if action.choices and not action.option_strings:
        value = "{" + ",".join(action.choices) + "}"
    values = {None: value, 0: "", "?": f"[{value}]", "*": f"[{value} ...]", "+": f"{value} ..."}
    return " ".join([*action.option_strings, values[action.nargs]]).strip()


def targets_table(makefile: str) -> str:
    joined = makefile.replace("\\\n", " ")
    assigned = dict(_ASSIGNMENT.findall(joined))
    rows = []
    for target, description, recipe in _TARGET.findall(joined):
        used = _variables_in(recipe, assigned)
        unknown = ", ".join(sorted(used - MAKE.keys()))
        if unknown:
            raise Undescribed(f"docs/generate/variables.yaml lacks the Make variable {unknown}.")
        variables = ", ".join(f"`{name}`" for name in MAKE if name in used)
        rows.append((f"`make {target}`", description, variables))
    return table(("Target", "What it does", "Variables"), rows)


def _variables_in(text: str, assigned: dict[str, str]) -> set[str]:
    """The user's variables that the text reads, also through those that the Makefile assigns."""
    found = set()
    for name in _VARIABLE.findall(text):
        if name in assigned:
            found |= _variables_in(assigned[name], assigned)
        else:
            found.add(name)
    return found
