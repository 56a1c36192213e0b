"""From placed words to paragraphs in reading order."""
