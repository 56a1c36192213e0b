"""Check an answer against its passages, claim by claim. Start at `checker.py`.

`statements.py` splits the answer. `quantities/` compares its figures with those of the sources,
and one of the `judges/` decides the rest. `patient/` reads the context and the results of tools.
"""
