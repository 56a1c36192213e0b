"""Evidence that no search found: the patient's context, instructions, and the results of tools.

`evidence.py` sorts the passages by what they may support. `reports.py` finds the parts of an
answer that only report on the patient, which are all that a chart can bear out.
"""
