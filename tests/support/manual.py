"""Read the commands that the manual shows."""

import re
import shlex
import subprocess

from tests.support.commands import ROOT


def tcrag_commands(line):
    """A make line gives those that its recipes would run, with its variables filled in."""
    words = shlex.split(line.partition(" > ")[0], comments=True)
    if words[0] != "make":
        return [words[1:]] if words[0].endswith("tcrag") else []
    variables = dict(word.split("=", 1) for word in words if "=" in word)
    dry = ["make", "-n", "--no-print-directory", *words[1:]]
    printed = subprocess.check_output(dry, cwd=ROOT, text=True).replace("\\\n", " ")
    filled = re.sub(r"\$([A-Z]+)", lambda name: variables[name[1]], printed)
    return [shlex.split(rest) for rest in re.findall(r"\.venv/bin/tcrag (.*)", filled)]
