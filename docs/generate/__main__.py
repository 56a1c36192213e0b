import sys

from docs.generate import DOCS, PAGES
from docs.generate.markdown import Undescribed

for name, page in PAGES.items():
    try:
        text = page()
    except Undescribed as error:
        sys.exit(str(error))
    (DOCS / name).write_text(text, encoding="utf-8", newline="\n")
    print(f"wrote docs/{name}")
