"""Read any source, and turn sources into a packed training corpus.

`readers/` turns files into documents, for training and for the knowledge base alike. `corpus/`
turns documents into training sequences. Start at `readers/reading.py` or `corpus/stage.py`.
"""
