"""Bing, Google and other engines through a SearXNG instance. Only its snippets are read."""

from typing import Any

from knowledge.online.service import MAX_PAGES, Service, plain_query, ranked_chunks
from knowledge.tool import Passage
from tcrag_core.text.language import is_chinese

_FORBIDDEN = "which means that `json` is missing from search.formats in its settings.yml"


class SearXNG:
    def __init__(self, url: str, contact: str | None) -> None:
        # Its burst limit is 15 requests in 20 s. With the limiter on, it also allows only four
        # JSON requests an hour, so an instance for tcrag needs `server.limiter: false`.
        self._service = Service("SearXNG", url.rstrip("/").removesuffix("/search"), 0.7, contact)

    def candidates(self, query: str, k: int) -> list[Passage]:
        if not (words := plain_query(query)):
            return []
        request = {"q": words, "format": "json", "language": "zh" if is_chinese(query) else "en"}
        results: dict[str, Any] = {}
        with self._service.parsing():
            for page in range(1, MAX_PAGES + 1):
                reply = self._service.json("/search", request | {"pageno": page}, _FORBIDDEN)
                fresh = {r["url"]: r for r in reply["results"] if r["url"] not in results}
                if not (fresh or results) and (down := reply.get("unresponsive_engines")):
                    names = "; ".join(f"{engine}: {why}" for engine, why in down)
                    raise self._service.error(f"its engines did not answer ({names})")
                results |= fresh
                if not fresh or len(results) >= k:
                    break
            return [
                passage
                for rank, (url, result) in enumerate(results.items())
                if url.startswith(("http://", "https://"))
                for passage in ranked_chunks(
                    result.get("title") or "", result.get("content") or "", url, rank
                )
            ]
