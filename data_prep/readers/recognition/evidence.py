"""The passages that a benchmark's record gives with its question."""

import html
from typing import Any

from data_prep.readers.fields import Fields, as_text, strings
from data_prep.readers.recognition.items import Evidence


def evidence_of(fields: Fields) -> tuple[Evidence, ...]:
    if not fields.has_column("context", "finaldecision", "snippets"):
        return ()
    passages = [*_abstract(fields), *_paragraphs(fields.get("context")), *_snippets(fields)]
    return tuple(passage for passage in passages if passage.text)


def _abstract(fields: Fields) -> list[Evidence]:
    """PubMedQA's. `LONG_ANSWER` is the abstract's conclusion, and would give the label away."""
    if fields.get("finaldecision") is None:
        return []
    abstract = fields.get("contexts")
    context = fields.get("context")
    if abstract is None and isinstance(context, dict):  # The hub's copy has it one level down.
        abstract = Fields(context).get("contexts")
    return [Evidence(title="", text=as_text(abstract))]


def _paragraphs(context: Any) -> list[Evidence]:
    """Those of HotpotQA and 2WikiMultihopQA."""
    if not isinstance(context, list):
        return []
    paragraphs = []
    for item in context:
        match item:
            case [str(title), list(sentences)]:
                paragraphs.append(Evidence(html.unescape(title), " ".join(strings(sentences))))
    return paragraphs


def _snippets(fields: Fields) -> list[Evidence]:
    """BioASQ's."""
    snippets = fields.get("snippets")
    if not isinstance(snippets, list):
        return []
    return [
        Evidence("", as_text(snippet.get("text")), address=as_text(snippet.get("document")))
        for snippet in snippets
        if isinstance(snippet, dict)
    ]
