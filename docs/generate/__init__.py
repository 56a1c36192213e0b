"""Write docs/settings.md, docs/commands.md and docs/python.md from the code. Run `make docs`.

Each page has a module with a `page()`. Nothing here uses argparse's formatted help or the repr of
a type, since those differ between Python versions and terminals.
"""

from pathlib import Path

from docs.generate import commands, python, settings

DOCS = Path(__file__).resolve().parents[1]
PAGES = {"settings.md": settings.page, "commands.md": commands.page, "python.md": python.page}
