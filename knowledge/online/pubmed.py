"""PubMed, through NCBI's E-utilities."""

import os
from collections.abc import Iterator
from itertools import islice

from lxml import etree

from data_prep.readers.formats.markup import one_line
from knowledge.online.service import MAX_PAGES, Service, plain_query, ranked_chunks
from knowledge.tool import Passage

_PAGE_SIZE = 200  # NCBI asks for POST above 200 ids
_RETRACTED = "D016441"  # the publication type "Retracted Publication"


class PubMed:
    def __init__(self, url: str, contact: str | None) -> None:
        key = os.environ.get("NCBI_API_KEY")
        self._service = Service("PubMed", url, 10 if key else 3, contact)  # NCBI's two limits
        common = {"db": "pubmed", "tool": "tcrag", "email": contact, "api_key": key}
        self._common = {name: value for name, value in common.items() if value}

    def candidates(self, query: str, k: int) -> list[Passage]:
        if not (words := plain_query(query)):
            return []
        with self._service.parsing():
            ids = self._search(words, max(k, 5))
            articles = {
                pmid: (title, abstract)
                for start in range(0, len(ids), _PAGE_SIZE)
                for pmid, title, abstract in self._fetch(ids[start : start + _PAGE_SIZE])
            }
        return [
            passage
            for rank, pmid in enumerate(ids)
            if pmid in articles
            for passage in ranked_chunks(
                *articles[pmid], f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/", rank
            )
        ]

    def _search(self, words: str, wanted: int) -> list[str]:
        ids: list[str] = []
        for start in islice(range(0, wanted, _PAGE_SIZE), MAX_PAGES):
            page = {"retstart": start, "retmax": min(_PAGE_SIZE, wanted - start)}
            request = {"term": words, "sort": "relevance", "retmode": "json", **page}
            reply = self._service.json("/esearch.fcgi", self._common | request)
            if problem := reply.get("error") or reply["esearchresult"].get("ERROR"):
                raise self._service.error(str(problem)[:200])
            ids += (str(int(pmid)) for pmid in reply["esearchresult"]["idlist"])
            if len(ids) >= int(reply["esearchresult"]["count"]):
                break
        return ids

    def _fetch(self, ids: list[str]) -> Iterator[tuple[str, str, str]]:
        body = self._service.get(
            "/efetch.fcgi", self._common | {"id": ",".join(ids), "retmode": "xml"}
        )
        root = etree.fromstring(body, etree.XMLParser(resolve_entities=False, no_network=True))
        if problem := root.findtext(".//ERROR"):
            raise self._service.error(problem[:200])
        for article in root.iter("PubmedArticle", "PubmedBookArticle"):
            named = (e for tag in ("ArticleTitle", "BookTitle") for e in article.iter(tag))
            title = next(map(one_line, named), "")
            if article.find(f".//PublicationType[@UI='{_RETRACTED}']") is not None:
                title = f"RETRACTED: {title}"
            parts = article.findall(".//Abstract/AbstractText")
            lines = (": ".join(filter(None, [p.get("Label"), one_line(p)])) for p in parts)
            yield article.findtext(".//PMID", ""), title, "\n".join(lines) or title
