"""Bing, Google and other engines through a SearXNG instance. Only its snippets are read."""

from typing import Any

from knowledge.online.service import MAX_PAGES, Service, plain_query, ranked_chunks
from knowledge.tool import Passage
from tcrag_core.text.language import is_chinese

_FORBIDDEN_HINT = "which means that `json` is missing from search.formats in its settings.yml"


class SearXNG:
    def __init__(self, url: str, contact: str | None) -> None:
        # Its burst limit is 15 requests in 20 s. With the limiter on, it also allows only four
        # JSON requests an hour, so an instance for tcrag needs `server.limiter: false`.
        home = url.rstrip("/").removesuffix("/search")
        self._service = Service("SearXNG", home, per_second=0.7, contact=contact)

    def candidates(self, query: str, k: int) -> list[Passage]:
        words = plain_query(query)
        if not words:
            return []
        language = "zh" if is_chinese(query) else "en"
        passages = []
        with self._service.parsing():
            results = self._search(words, language, k)
            for rank, (url, result) in enumerate(results.items()):
                if url.startswith(("http://", "https://")):
                    title = result.get("title") or ""
                    snippet = result.get("content") or ""
                    passages += ranked_chunks(title, snippet, url, rank)
        return passages

    def _search(self, words: str, language: str, wanted: int) -> dict[str, Any]:
        """The results by their URLs, best first."""
        results: dict[str, Any] = {}
        for page in range(1, MAX_PAGES + 1):
            request = {"q": words, "format": "json", "language": language, "pageno": page}
            reply = self._service.json("/search", request, _FORBIDDEN_HINT)
            listed = {result["url"]: result for result in reply["results"]}
            fresh = {url: result for url, result in listed.items() if url not in results}
            results |= fresh
            silent_engines = reply.get("unresponsive_engines")
            if not results and silent_engines:
                reasons = "; ".join(f"{engine}: {reason}" for engine, reason in silent_engines)
                raise self._service.error(f"its engines did not answer ({reasons})")
            if not fresh or len(results) >= wanted:
                break
        return results
