"""One model of a laid-out document, and one renderer that turns it into text.

A format only says what it sees, as the blocks of `blocks.py`. What a font, a raised digit or a
footnote means is decided here, once for all formats.
"""
