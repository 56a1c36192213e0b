"""The few things that every package shares, none of which is about medicine.

Start at `errors.py`, which has the one error that a user sees. `storage/` writes files safely,
`system/` deals with the machine, `text/` with outside text, and `output/` with what people read.
"""
