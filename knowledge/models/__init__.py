"""The embedder and the reranker, in this process or behind a server. Start at `reranking.py`."""
