"""Read a PDF from its characters and drawn lines.

`content/` asks PDFium and OCR what is on a page. `text/` and `tables/` work out the layout from
the positions alone, so that a scan and a typeset page are read by the same rules.
"""
