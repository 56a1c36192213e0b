"""Who decides whether the sources mean what a claim says.

`served.py` asks the served model, once that has passed `exam.py`. Otherwise `entailment.py` asks an
entailment model. `judge.py` has what both are given, and what they give back.
"""
