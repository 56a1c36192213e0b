"""One model of a laid-out document, and one renderer that turns it into text.

A format only says what it sees, as the blocks of `blocks.py`. What a font, a raised digit or a
footnote means is decided here, once for all formats.

- Raised text becomes `10⁹`, or `^(a)` where Unicode has no raised form.
- Lowered text becomes plain, as in `B12`, since people search for that. Beside a digit it stays
  lowered: `1¹/₂`.
- A Kangxi radical in place of a character becomes the ordinary character.
- A footnote follows its paragraph, or goes into its row. TeX stays as it is written.
- A Word file's page headers and footers are read once, at the end. Its text boxes follow their
  paragraph, and a slide's notes follow the slide.
"""
