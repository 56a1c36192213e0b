"""The one table reader. A format gives it a grid, and it gives rows that each stand alone.

Start at `reading.py`.

The reader goes by merges, bold type, marked headers, where the amounts stand, and the common words
of headers in `cues.py`. It knows these layouts:

- A caption, or titles above the header, hold for each row. A caption is the numbered or title-like
  line above the table. In a document that mostly puts them below, it is the numbered line there. In
  a spreadsheet, the sheet's name and the titles are the record's `title`.
- A second part under `续表` or `continued` belongs to the same table.
- Several header rows give one name for each column: `Adult Daily limit: 40 mg`.
- A row of units puts the unit after each value.
- Merged cells, and `〃`, `同上`, `ditto` or `as above`, are written out in each row.
- A band is a row of one cell, such as a drug's name. It heads the rows under it.
- An indented label keeps the label above it, such as its drug.
- Labels down the side, or a column for each drug, give `Drug: Veltrazine; Adult dose: 40 mg`.
- A table within a cell gives its rows, parted by `|`.
- A second table, below or beside the first, has its own header. Where it is unclear whether a row
  starts one, the reader warns and keeps the grid.
"""
