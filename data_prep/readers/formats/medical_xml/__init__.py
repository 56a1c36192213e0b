"""Medicine's own XML: JATS, PubMed, FDA drug labels and MedQuAD.

JATS and drug labels are rewritten with HTML's tags, so that one reader handles all their tables,
lists, exponents and footnotes.
"""
