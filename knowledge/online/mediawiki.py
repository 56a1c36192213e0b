"""Wikipedia, or any other wiki with MediaWiki's Action API."""

import html
import re
from typing import Any

from knowledge.online.service import MAX_PAGES, Service, plain_query, ranked_chunks
from knowledge.tool import Passage

_PAGE_SIZE = 20  # TextExtracts returns no more introductions at once
_FORBIDDEN_HINT = "set knowledge.contact_email"


class MediaWiki:
    def __init__(self, api_url: str, contact: str | None) -> None:
        # Wikimedia asks for requests in series, and for a User-Agent that says whom to contact.
        self._service = Service("MediaWiki", api_url, per_second=3, contact=contact)

    def candidates(self, query: str, k: int) -> list[Passage]:
        words = plain_query(query)
        if not words:
            return []
        passages = []
        with self._service.parsing():
            for rank, page in enumerate(self._search(words, k)):
                passages += self._chunks(page, rank)
        return passages

    def _search(self, words: str, wanted: int) -> list[dict[str, Any]]:
        """The wiki's pages, best first. The parts of one page may come in several replies."""
        request = _search_request(words, size=min(max(wanted, 5), _PAGE_SIZE))
        pages: dict[str, dict[str, Any]] = {}
        continuation: dict[str, Any] = {}
        for _ in range(MAX_PAGES):
            reply = self._service.json("", request | continuation, _FORBIDDEN_HINT)
            if "error" in reply:
                raise self._service.error(f"{reply['error']['code']}: {reply['error']['info']}")
            found = reply.get("query", {})
            snippets = found.get("search", [])
            extracts = sorted(found.get("pages", []), key=lambda page: page.get("index", 0))
            for page in (*snippets, *extracts):
                pages.setdefault(page["title"], {}).update(page)
            continuation = reply.get("continue", {})
            if not continuation:
                break
            has_all_extracts = "excontinue" not in continuation
            if len(pages) >= wanted and has_all_extracts:
                break
        return list(pages.values())

    def _chunks(self, page: dict[str, Any], rank: int) -> list[Passage]:
        snippet = html.unescape(re.sub(r"</?span[^<>]*>", "", page.get("snippet", "")))
        url = page.get("fullurl") or f"{self._service.url}, page {page['title']}"
        return ranked_chunks(page["title"], page.get("extract") or snippet, url, rank)


def _search_request(words: str, size: int) -> dict[str, Any]:
    return {
        "action": "query",
        "format": "json",
        "formatversion": 2,
        # Search, and give each page's URL and its introduction as plain text.
        "generator": "search",
        "gsrsearch": words,
        "gsrlimit": size,
        "prop": "extracts|info",
        "inprop": "url",
        "exintro": 1,
        "explaintext": 1,
        "exlimit": "max",
        # The same search again gives snippets, for a wiki that lacks TextExtracts.
        "list": "search",
        "srsearch": words,
        "srlimit": size,
        "srprop": "snippet",
    }
