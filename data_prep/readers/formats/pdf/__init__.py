"""Read a PDF from its characters and drawn lines.

`content/` asks PDFium and OCR what is on a page. `text/` and `tables/` work out the layout from
the positions alone, so that a scan and a typeset page are read by the same rules.

Text:

- Letter-spaced text is closed up, a drop capital joins its word, and a turned page is set upright.
- A sentence is whole past its column's footnotes.
- A box or table that prose wraps round is read after the paragraph beside it. Framed or shaded
  boxes side by side, as on a slide, are read one after another.
- A hyphen at the end of a line is dropped in `hypo-kalaemia`. It is kept in `anti-TNF`, in `5-10
  mg`, and in words that the document hyphenates elsewhere.
- A running head is kept once. A line that holds a dose is never taken for one.
- Form fields and typed notes are read in place.
- Hidden text is invisible, white, painted over or off the page.

Tables:

- The grid comes from the file's tags, its rules and shading, or the alignment of its text. Headings
  may be turned on end.
- Where a table runs on, each page or column gets the caption, the header and the open drug label. A
  cell that clearly breaks off, as at `every`, is made whole. A row that the break cuts is warned of
  only where the tags or the wording show it.
- In a printed spreadsheet, a number stays apart from the next cell's text if a heading starts at
  that edge.
- In a tagged table, a blank cell stays blank unless the tags or the rules show a merge. If its row
  has a label of its own, a warning says that it may be merged with the cell above.
- Two tables side by side, and a scanned table with no upright rules, are warned of as unclear. So
  is a flow chart, but only where square boxes stand apart or straddle one another.
"""
