"""`tcrag rewrite`: a served model says the corpus's facts again, in other words.

`stage.py` has the steps in their order. `checking.py` decides which rewrites are kept.
"""
