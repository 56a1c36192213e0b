"""XML files: MedQuAD, FDA drug labels (SPL), and any other as records or prose."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree
from lxml.etree import _Element as Element

from data_prep.readers.document import Document, Record, Unreadable, join_parts, make_document
from data_prep.readers.files import file_stem, read_text
from data_prep.readers.formats.json_records import nested_records
from data_prep.readers.formats.markup import INLINE, children, one_line, plain_text, tag

_BOOKKEEPING = {"id", "qid", "lang", "space", "class", "style", "schemalocation"}
_SPL = "{urn:hl7-org:v3}"


def xml_content(path: Path) -> Iterator[Document | Record]:
    text = read_text(path).lstrip()
    if not text:
        return
    root = _parse(path, text)
    if root.tag == f"{_SPL}document":
        yield _drug_label(path, root)
    elif focus := children(root, "focus", "doctitle-focus"):
        yield from _medquad(path, root, one_line(focus[0]))
    elif isinstance(value := _value(root), str):
        yield make_document(path, file_stem(path), value)
    else:
        yield from nested_records(path, value)


def _parse(path: Path, text: str) -> Element:
    if re.search(r"<!ENTITY\s", text):
        raise Unreadable(path, "it declares XML entities, which are not expanded. Remove its DTD")
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True
    )
    try:
        return etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise Unreadable(path, f"not valid XML: {error.msg}") from None


def _medquad(path: Path, root: Element, focus: str) -> Iterator[Document]:
    aliases = [one_line(element) for element in root.iter() if tag(element) == "synonym"]
    pairs = (element for element in root.iter() if tag(element) in ("qapair", "pair"))
    for number, pair in enumerate(pairs, 1):
        texts = ["".join(map(str, e.itertext())) for e in children(pair, "question", "answer")]
        if len(texts) > 1 and texts[-1].strip():
            lines = (" ".join(line.split()) for text in texts for line in text.split("\n"))
            text = "\n".join(line for line in lines if line)
            yield make_document(path, focus, text, f"question {number}", aliases)


def _drug_label(path: Path, root: Element) -> Document:
    products = root.findall(f".//{_SPL}manufacturedProduct/{_SPL}name")[:1]
    generics = root.findall(f".//{_SPL}genericMedicine/{_SPL}name")[:1]
    title = " ".join([*map(one_line, products), *(f"({one_line(e)})" for e in generics)])
    return join_parts(path, title or file_stem(path), _label_sections(root))


def _label_sections(root: Element) -> Iterator[tuple[str, str]]:
    yield "", "\n".join(map(plain_text, children(root, "title")))
    for section in root.iter(f"{_SPL}section"):
        texts = children(section, "title", "text")
        texts += section.findall(f"{_SPL}excerpt/{_SPL}highlight/{_SPL}text")
        lineage = (section, *section.iterancestors(f"{_SPL}section"))
        titles = [one_line(title) for each in lineage for title in children(each, "title")]
        codes = [code.get("displayName", "") for code in children(section, "code")]
        yield f"§ {next(filter(None, titles + codes), '')}", "\n".join(map(plain_text, texts))


def _value(element: Element) -> Any:
    """The element as JSON would hold it. Text with markup inside it stays one string."""
    inner = [child for child in element if tag(child)]
    attributes = {str(k).rpartition("}")[2]: str(v) for k, v in element.attrib.items()}
    own_text = any((text or "").strip() for text in (element.text, *(c.tail for c in inner)))
    if own_text or (inner and all(tag(child) in INLINE - {"code", "content"} for child in inner)):
        text = plain_text(element) if inner else (element.text or "").strip()
        text = " ".join([text, *(attributes.pop(k) for k in ("unit", "units") if k in attributes)])
        telling = {k: v for k, v in attributes.items() if k.lower() not in _BOOKKEEPING}
        return telling | {"text": text} if telling else text
    attributes.pop("schemaLocation", None)
    grouped: dict[str, list[Any]] = {}
    for child in inner:
        grouped.setdefault(child.tag.rpartition("}")[2], []).append(_value(child))
    return attributes | {name: v[0] if len(v) == 1 else v for name, v in grouped.items()}
