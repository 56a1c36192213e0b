"""Find duplicates and benchmark questions. `verdicts.py` decides which documents stay.

Questions, repetition and similarity are judged on units: words, single Han characters, and the
signs `+`, `<` and `>`, without case, width or punctuation.

A question of 20 words or 40 Han characters is found if 75% of its runs of three units stand close
together. A shorter one must stand whole. It must also have most of its options after it, in any
order, or be 8 words or 16 characters long, or be a line of its own of 3 words or 6 characters. With
other options after it, it is another question. Answers play no part.

MinHash only proposes documents that share about half of their runs of three units. One is dropped
only if a kept one has all its words, in the same order and with none between them. So the rule
needs no list of drugs. A copy may differ in these ways:

- In case, width, wrapping, bullets and punctuation. Both stay if a number, a sign or a unit differs
  (`1.5` and `15`, `mIU` and `MIU`), if the punctuation has moved, or if a comma after a negation is
  gone.
- In a note that is only an address, a page number or a labelled date. Both stay if each has a
  header or footer of its own in free text.
- By lacking the first lines or breaking off, if half of the text is left. Both stay if the line
  before the copy has a negation, or if only the last few words differ (`5 mg` and `5 mg/kg`).

When duplicates are ranked, a source with a share counts as weight 1, and a rewrite never displaces
an original. A fuller copy in a source of less weight stays. Chats and the documents of graphs are
duplicates only if they are equal.
"""
