"""Measure the agent beside other methods, and calibrate its threshold.

Start at `runs.py`. It takes questions from `datasets/`, has each of `methods.py` answer them, and
passes the answers on to `scoring/` and `reporting/`. `calibration/` works from finished runs.
"""
