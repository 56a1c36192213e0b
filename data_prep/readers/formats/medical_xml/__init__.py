"""Medicine's own XML: JATS, PubMed, FDA drug labels and MedQuAD.

JATS and drug labels are rewritten with HTML's tags, so that one reader handles all their tables,
lists, exponents and footnotes.

- JATS gives its title, abstracts, sections, lists with their labels, tables (XHTML or OASIS) with
  their captions and footnotes, figure captions, and formulas (MathML, or else TeX as written). A
  citation is written `[12]`, so that it cannot join the number before it. A table, formula or sign
  that is only a picture stands as `[picture]` and is named in a warning, as is an article with no
  full text. Articles may lie in `pmc-articleset`, OAI-PMH or another wrapper, and the source then
  names the article's id.
- PubMed gives the title and the labelled abstracts of an article or a book chapter. The text also
  has the reference and the note of a retraction or an erratum. `standing.py` lists the marks.
- In a drug label, a footnote follows the text or row that cites it. Pictures are named in a
  warning.
- Any other XML is read as records, by `../xml_records.py`.

A DTD is never loaded. Named characters such as `&micro;` and `&mgr;` come from HTML's list and
ISO's Greek names, and any other stays as written, with a warning. If a set of articles is damaged,
those before the damaged place are kept.
"""
