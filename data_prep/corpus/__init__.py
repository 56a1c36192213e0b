"""From documents to a packed training corpus.

`stage.py` decides whether the corpus has to be built, and `build.py` runs the steps in their
order: write and clean the `text/`, drop duplicates and test questions (`matching/`), tokenize
(`tokenizing.py`), and mix and pack (`packing/`).
"""
