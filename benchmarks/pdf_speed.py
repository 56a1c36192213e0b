"""Measure how many pages of a text PDF are read in a second of one core, without OCR.

Usage: python -m benchmarks.pdf_speed PDF...
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import pypdfium2

from data_prep.readers.formats.pdf.reading import pdf_document

_REPEATS = 3


def seconds_to_read(path: Path) -> float:
    """The least CPU time of a few readings, since other work on the machine only adds to it."""
    times = []
    for _ in range(_REPEATS):
        start = time.process_time()
        pdf_document(path)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PDF")
    for path in parser.parse_args().paths:
        with pypdfium2.PdfDocument(path) as pdf:
            pages = len(pdf)
        with patch("data_prep.readers.ocr.is_installed", return_value=False):
            seconds = seconds_to_read(path)
        print(f"{path.name}: {pages} pages in {seconds:.2f} s, {pages / seconds:.0f} a second")


if __name__ == "__main__":
    main()
