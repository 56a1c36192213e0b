"""The generated pages of the manual say what the code says."""

import argparse
import ast
import re
import shlex
from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
from pydantic import Field

from configs import Recipe
from configs.loader import setting_names
from configs.schema import Section
from docs.generate import DOCS, PAGES, commands, python, settings, variables
from docs.generate.markdown import Undescribed
from docs.generate.source import Definition
from tcrag import cli
from tcrag.help import EXAMPLES
from tests.support.commands import ROOT

# torchrun and the shell set these.
NOT_FOR_THE_USER = {"RANK", "PATH"}


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_current(name):
    is_current = (DOCS / name).read_text(encoding="utf-8") == PAGES[name]()
    assert is_current, f"docs/{name} is out of date. Run `make docs`."


def test_every_setting_stands_under_its_full_name():
    page = (DOCS / "settings.md").read_text(encoding="utf-8").replace(".NAME.", ".")
    assert [name for name in setting_names(Recipe) if f"`{name}`" not in page] == []


def test_the_environment_variables_are_those_that_the_code_reads():
    packages = [path.parent for path in ROOT.glob("*/__init__.py")]
    shipped = [each for each in packages if each.name not in ("benchmarks", "docs", "tests")]
    code = "".join(path.read_text("utf-8") for each in shipped for path in each.rglob("*.py"))
    read = set(re.findall(r'(?:environ\.get|getenv)\("(\w+)"', code))
    read |= set(re.findall(r'environ\["(\w+)"\](?! = )', code))
    read |= set(re.findall(r'"([A-Z_]+_KEY)"', code))  # A key is read through its constant.
    advice = "Mend docs/generate/variables.yaml, and run `make docs`."
    assert read - NOT_FOR_THE_USER - variables.ENVIRONMENT.keys() == set(), advice
    assert [name for name in variables.ENVIRONMENT if f'"{name}"' not in code] == [], advice


def test_the_makefile_reads_every_make_variable_that_is_described():
    makefile = commands.MAKEFILE.read_text(encoding="utf-8")
    assert [name for name in variables.MAKE if f"$({name})" not in makefile] == []


class Dosing(Section):
    share: Annotated[float, Field(gt=0, le=0.5)] | None = None
    """The share of
    the dose. See docs/agent.md#profiles.
    """

    route: Literal["oral", "iv"] = "oral"
    """The route."""

    undescribed: int = 0


def test_a_setting_shows_its_bounds_and_the_recipes_that_differ_and_needs_a_description():
    shipped = {"ward": {"share": 0.25, "route": "oral"}}
    found = settings.settings_of(Dosing, "dosing.", shipped)
    assert next(found) == settings.Setting(
        name="dosing.share",
        type="number > 0 and ≤ 0.5, or `null`",
        values="Default: `null`. In ward: `0.25`.",
        description="The share of the dose. See [agent.md](agent.md#profiles).",
    )
    assert next(found).head == "**`dosing.route`** (`oral` or `iv`). Default: `oral`."
    with pytest.raises(Undescribed, match=r"dosing\.undescribed has no description.*make docs"):
        next(found)


def test_a_flag_needs_a_description():
    parser = argparse.ArgumentParser()
    parser.add_argument("--dose", nargs="+", metavar="MG")
    with pytest.raises(Undescribed, match=r"tcrag give --dose MG \.\.\. has no description"):
        commands.arguments_table("give", parser)


def test_a_make_variable_needs_a_description_even_if_another_variable_reads_it():
    makefile = 'FLAGS = --dose "$$DOSE"\ngive: ## Give it\n\tgive $(FLAGS)\n'
    with pytest.raises(Undescribed, match="DOSE"):
        commands.targets_table(makefile)


@dataclass
class Order:
    drug: str


def test_a_public_field_needs_a_description():
    with pytest.raises(Undescribed, match=r"Order\.drug has no description"):
        python.member_blocks(Order)


@pytest.mark.parametrize(
    ("docstring", "problem"),
    [
        (None, "give has no description"),
        ("Give `drug`.", "The argument mg of give has no description"),
        ("Give `drug`, so many `mg`.\n\nArgs:\n    route: How.", "describes the argument route"),
    ],
)
def test_a_functions_docstring_has_to_fit_its_arguments(docstring, problem):
    [function] = ast.parse("def give(drug, *, mg=5): pass").body
    with pytest.raises(Undescribed, match=problem):
        python.function_blocks("give", Definition(function, docstring))


def test_the_help_has_the_example_on_one_line_even_in_a_narrow_terminal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    with pytest.raises(SystemExit):
        cli.main(["ask", "--help"])
    printed = capsys.readouterr().out
    example = printed.partition("example:\n")[2].splitlines()[0]
    assert shlex.split(example) == ["tcrag", "ask", *shlex.split(EXAMPLES["ask"].arguments)]
    assert "section.key=value" in printed and "docs/agent.md" in printed
