"""Doses and other figures. A judge of meaning takes 250 mg for 250 micrograms, so they are read.

`reading.py` finds them in a text, and `comparing.py` holds a claim's against those of the sources.
"""
