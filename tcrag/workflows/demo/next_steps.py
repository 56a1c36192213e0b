"""What to try after the demo, as commands that work on what it has made."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from configs import Recipe
from pretrain.stage import exported_model
from tcrag_core.errors import install_command
from tcrag_core.system.network import local_url


def next_steps(
    recipe: Recipe, *, recipe_name: str, overrides: Sequence[str], question: str, in_chinese: bool
) -> list[str]:
    """`recipe_name` and `overrides` are the user's, so that the commands run as the demo did."""
    kb = str(recipe.run_dir / "kb")
    model = str(exported_model(recipe))
    arguments = shlex.join(["--kb", kb, "--model", model, "--recipe", recipe_name, *overrides])
    page = f"{_program()} api {arguments}"
    lacks_the_service = not find_spec("fastapi")
    if lacks_the_service and "MAKELEVEL" in os.environ:  # `make api` installs what it needs.
        variables = [f"KB={kb}", f"MODEL={model}", f"RECIPE={recipe_name}"]
        if overrides:
            variables.append(f"SET={shlex.join(overrides)}")
        page = f"make api {shlex.join(variables)}"
    elif lacks_the_service:
        page = f"{install_command('service')} && {page}"
    suffix = ".zh.md" if in_chinese else ".md"
    return [
        "Ask another question:",
        f"  {_program()} ask {shlex.quote(question)} {arguments}",
        f"Ask in a web page, at {local_url(recipe.service.host, recipe.service.port)}:",
        f"  {page}",
        "Follow a tutorial:",
        f"  docs/tutorials/training{suffix}, to train and serve a model on your own files",
        f"  docs/tutorials/agent{suffix}, to index documents, add a tool, evaluate and deploy",
    ]


def _program() -> str:
    """The words by which this program can be started again."""
    started_as = sys.argv[0]
    if Path(started_as).name != "tcrag":
        return shlex.join([sys.executable, "-m", "tcrag"])
    return "tcrag" if shutil.which("tcrag") == started_as else shlex.quote(started_as)
