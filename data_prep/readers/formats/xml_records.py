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
_TEXT_MARKUP = INLINE - {"code", "content"}  # In XML, those two usually name fields.
_SPL = "{urn:hl7-org:v3}"


def xml_content(path: Path) -> Iterator[Document | Record]:
    text = read_text(path).lstrip()
    if not text:
        return
    root = _parse(path, text)
    if root.tag == f"{_SPL}document":
        yield _drug_label(path, root)
        return
    focus = children(root, "focus", "doctitle-focus")
    if focus:
        yield from _medquad(path, root, one_line(focus[0]))
        return
    value = _value(root)
    if isinstance(value, str):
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
        parts = children(pair, "question", "answer")
        texts = ["".join(map(str, part.itertext())) for part in parts]
        is_answered = len(texts) > 1 and texts[-1].strip()
        if is_answered:
            lines = [" ".join(line.split()) for line in "\n".join(texts).split("\n")]
            text = "\n".join(line for line in lines if line)
            yield make_document(path, focus, text, f"question {number}", aliases)


def _drug_label(path: Path, root: Element) -> Document:
    product = root.find(f".//{_SPL}manufacturedProduct/{_SPL}name")
    generic = root.find(f".//{_SPL}genericMedicine/{_SPL}name")
    names = []
    if product is not None:
        names.append(one_line(product))
    if generic is not None:
        names.append(f"({one_line(generic)})")
    title = " ".join(names) or file_stem(path)
    return join_parts(path, title, _label_sections(root))


def _label_sections(root: Element) -> Iterator[tuple[str, str]]:
    yield "", "\n".join(map(plain_text, children(root, "title")))
    for section in root.iter(f"{_SPL}section"):
        texts = children(section, "title", "text")
        texts += section.findall(f"{_SPL}excerpt/{_SPL}highlight/{_SPL}text")
        yield f"§ {_section_name(section)}", "\n".join(map(plain_text, texts))


def _section_name(section: Element) -> str:
    """Its own title, or that of the nearest section round it, or else the name of its code."""
    names = []
    for enclosing in (section, *section.iterancestors(f"{_SPL}section")):
        names += [one_line(title) for title in children(enclosing, "title")]
    names += [code.get("displayName", "") for code in children(section, "code")]
    return next((name for name in names if name), "")


def _value(element: Element) -> Any:
    """The element as JSON would hold it. Text with markup inside it stays one string."""
    inner = [child for child in element if tag(child)]
    attributes = {_local_name(name): str(value) for name, value in element.attrib.items()}
    loose_texts = [element.text, *(child.tail for child in inner)]
    has_own_text = any(text and text.strip() for text in loose_texts)
    only_markup = inner and all(tag(child) in _TEXT_MARKUP for child in inner)
    if has_own_text or only_markup:
        text = plain_text(element) if inner else (element.text or "").strip()
        return _with_attributes(text, attributes)

    attributes.pop("schemaLocation", None)
    grouped: dict[str, list[Any]] = {}
    for child in inner:
        grouped.setdefault(_local_name(child.tag), []).append(_value(child))
    fields: dict[str, Any] = attributes
    for name, values in grouped.items():
        fields[name] = values[0] if len(values) == 1 else values
    return fields


def _with_attributes(text: str, attributes: dict[str, str]) -> str | dict[str, str]:
    """A unit joins the text. Any other attribute that says something becomes a field beside it."""
    for name in ("unit", "units"):
        if name in attributes:
            text += f" {attributes.pop(name)}"
    fields = {name: value for name, value in attributes.items() if name.lower() not in _BOOKKEEPING}
    if fields:
        return fields | {"text": text}
    return text


def _local_name(name: object) -> str:
    """A tag's or an attribute's name without its namespace."""
    return str(name).rpartition("}")[2]
