"""Wikipedia, or any other wiki with MediaWiki's Action API."""

import html
import re
from typing import Any

from knowledge.online.service import MAX_PAGES, Service, plain_query, ranked_chunks
from knowledge.tool import Passage

_PAGE_SIZE = 20  # TextExtracts returns no more introductions at once


class MediaWiki:
    def __init__(self, api_url: str, contact: str | None) -> None:
        # Wikimedia asks for requests in series, and for a User-Agent that says whom to contact.
        self._service = Service("MediaWiki", api_url, 3, contact)

    def candidates(self, query: str, k: int) -> list[Passage]:
        if not (words := plain_query(query)):
            return []
        size = min(max(k, 5), _PAGE_SIZE)
        request = {
            **{"action": "query", "format": "json", "formatversion": 2},
            **{"generator": "search", "gsrsearch": words, "gsrlimit": size},
            **{"prop": "extracts|info", "inprop": "url", "exintro": 1, "explaintext": 1},
            # The same search again gives snippets, for a wiki that lacks TextExtracts.
            **{"list": "search", "srsearch": words, "srlimit": size, "srprop": "snippet"},
            "exlimit": "max",
        }
        pages: dict[str, dict[str, Any]] = {}
        continued: dict[str, Any] = {}
        with self._service.parsing():
            for _ in range(MAX_PAGES):
                reply = self._service.json("", request | continued, "set knowledge.contact_email")
                if "error" in reply:
                    raise self._service.error(f"{reply['error']['code']}: {reply['error']['info']}")
                found = reply.get("query", {})
                ranked = sorted(found.get("pages", []), key=lambda page: page.get("index", 0))
                for page in (*found.get("search", []), *ranked):
                    pages.setdefault(page["title"], {}).update(page)
                continued = reply.get("continue", {})
                if not continued or (len(pages) >= k and "excontinue" not in continued):
                    break
            return [p for rank, page in enumerate(pages.values()) for p in self._chunks(page, rank)]

    def _chunks(self, page: dict[str, Any], rank: int) -> list[Passage]:
        snippet = html.unescape(re.sub(r"</?span[^<>]*>", "", page.get("snippet", "")))
        url = page.get("fullurl") or f"{self._service.url}, page {page['title']}"
        return ranked_chunks(page["title"], page.get("extract") or snippet, url, rank)
