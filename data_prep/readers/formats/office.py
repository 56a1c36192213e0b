"""The parts of a Word, Excel or PowerPoint file, which is a zip archive of XML."""

import posixpath
import zipfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree
from lxml.etree import _Element as Element

from data_prep.readers.document import Unreadable
from data_prep.readers.files import read_office_file

# A file that was saved as Strict Open XML has the same elements under other names.
_STRICT = b"http://purl.oclc.org/ooxml/%s"
_USUAL = b"http://schemas.openxmlformats.org/%s"
_RENAMED = {
    b"wordprocessingml/main": b"wordprocessingml/2006/main",
    b"officeDocument/relationships": b"officeDocument/2006/relationships",
    b"officeDocument/math": b"officeDocument/2006/math",
    b"drawingml/main": b"drawingml/2006/main",
}
RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"


class Link(NamedTuple):
    kind: str  # such as `styles` or `image`
    part: str


class OfficeFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = read_office_file(path)
        self.archive = zipfile.ZipFile(self.data)
        self._parts = set(self.archive.namelist())

    def xml(self, part: str) -> Element:
        content = self.archive.read(part)
        for strict, usual in _RENAMED.items():
            content = content.replace(_STRICT % strict, _USUAL % usual)
        parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
        try:
            return etree.fromstring(content, parser)
        except etree.XMLSyntaxError as error:
            raise Unreadable(self.path, f"its part {part} is damaged ({error.msg})") from None

    def links(self, part: str) -> dict[str, Link]:
        """The parts within the file that `part` points to, by id. The file itself is part ``."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self._parts:
            return {}
        links = {}
        for relation in self.xml(listing):
            target = posixpath.join("/", folder, unquote(relation.get("Target", "")))
            target = posixpath.normpath(target).lstrip("/")
            if target in self._parts:
                kind = relation.get("Type", "").rpartition("/")[2]
                links[relation.get("Id", "")] = Link(kind, target)
        return links

    def linked(self, part: str, kind: str) -> list[str]:
        return [link.part for link in self.links(part).values() if link.kind == kind]
