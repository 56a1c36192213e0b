"""PubMed, through NCBI's E-utilities."""

import os
from collections.abc import Iterator
from itertools import islice

from lxml import etree

from data_prep.readers.formats.medical_xml.pubmed import ARTICLE_TAGS, Article, read_article
from knowledge.online.service import MAX_PAGES, Service, plain_query, ranked_chunks
from knowledge.tool import Passage

_PAGE_SIZE = 200  # NCBI asks for POST above 200 ids


class PubMed:
    def __init__(self, url: str, contact: str | None) -> None:
        key = os.environ.get("NCBI_API_KEY")
        per_second = 10 if key else 3  # These are NCBI's limits.
        self._service = Service("PubMed", url, per_second=per_second, contact=contact)
        common = {"db": "pubmed", "tool": "tcrag", "email": contact, "api_key": key}
        self._common_params = {name: value for name, value in common.items() if value}

    def candidates(self, query: str, k: int) -> list[Passage]:
        words = plain_query(query)
        if not words:
            return []
        articles = {}
        with self._service.parsing():
            pmids = self._search(words, max(k, 5))
            for start in range(0, len(pmids), _PAGE_SIZE):
                for article in self._fetch(pmids[start : start + _PAGE_SIZE]):
                    articles[article.pmid] = article
        passages = []
        for rank, pmid in enumerate(pmids):
            if pmid in articles:
                article = articles[pmid]
                url = f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/"
                passages += ranked_chunks(article.title, article.text, url, rank)
        return passages

    def _search(self, words: str, wanted: int) -> list[str]:
        pmids: list[str] = []
        for start in islice(range(0, wanted, _PAGE_SIZE), MAX_PAGES):
            request = {
                "term": words,
                "sort": "relevance",
                "retmode": "json",
                "retstart": start,
                "retmax": min(_PAGE_SIZE, wanted - start),
            }
            reply = self._service.json("/esearch.fcgi", self._common_params | request)
            problem = reply.get("error") or reply["esearchresult"].get("ERROR")
            if problem:
                raise self._service.error(str(problem)[:200])
            result = reply["esearchresult"]
            pmids += [str(int(pmid)) for pmid in result["idlist"]]  # An id must be a number.
            if len(pmids) >= int(result["count"]):
                break
        return pmids

    def _fetch(self, pmids: list[str]) -> Iterator[Article]:
        request = {"id": ",".join(pmids), "retmode": "xml"}
        body = self._service.get("/efetch.fcgi", self._common_params | request)
        root = etree.fromstring(body, etree.XMLParser(resolve_entities=False, no_network=True))
        problem = root.findtext(".//ERROR")
        if problem:
            raise self._service.error(problem[:200])
        for element in root.iter(*ARTICLE_TAGS):
            yield read_article(element)
