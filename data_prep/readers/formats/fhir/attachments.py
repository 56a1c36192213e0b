"""The text of attachments, which FHIR holds in base64, and of narratives, which are XHTML."""

import base64
from email.message import Message
from pathlib import Path

from data_prep.readers.encoding import guess_encoding
from data_prep.readers.fields import as_text
from data_prep.readers.files import unix_newlines
from data_prep.readers.formats.fhir.datatypes import Element

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_PLAIN_TYPES = ("text/plain", "text/markdown", "text/csv")


class NotText(Exception):
    """An attachment that is not read. The message says what it is."""


def attachment_text(path: Path, attachment: Element) -> str:
    stated_type = as_text(attachment.get("contentType"))
    header = Message()
    header["Content-Type"] = " ".join(stated_type.split())
    media_type = header.get_content_type()  # It is text/plain where none is stated.
    if media_type not in (*_PLAIN_TYPES, *_HTML_TYPES):
        raise NotText(media_type)
    try:
        data = base64.b64decode("".join(as_text(attachment["data"]).split()), validate=True)
    except ValueError:
        raise NotText("damaged base64") from None
    encoding = header.get_content_charset() or guess_encoding([data]).encoding
    if not encoding:
        raise NotText("binary data")
    try:
        text = unix_newlines(data.decode(encoding)).removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        raise NotText(f"text that is not in {encoding}") from None
    return html_text(path, text) if media_type in _HTML_TYPES else text.strip()


def html_text(path: Path, markup: str) -> str:
    from data_prep.readers.formats.markup import html_blocks
    from data_prep.readers.layout.rendering import render_document

    return render_document(path, "", html_blocks(path, markup)).text
