"""Add files to any of a knowledge base's collections."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from configs.schema import Columns
from knowledge.encyclopedia import encyclopedia
from knowledge.graph.building import GRAPH
from knowledge.records.building import RECORDS
from knowledge.store.catalog import Catalog
from knowledge.store.staging import index_collection
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn


def index_as(
    collection: str,
    catalog: Catalog,
    paths: Sequence[str | Path],
    columns: Columns | None = None,
    prune: bool = False,
) -> dict[str, Any]:
    """Add `paths` to the named collection. `prune` removes the files that no longer exist.

    In every collection, the files that older readers read are read again.
    """
    readings = catalog.readings()
    report: dict[str, Any] = {}
    if paths or prune or collection in readings:
        report = _index(collection, catalog, paths, columns, prune)
    others = {}
    for other, reading in readings.items():
        if other != collection and reading.is_due:
            try:
                others[other] = _index(other, catalog, [], columns, prune=False)
            except TcragError as error:
                warn(f"the {other} could not be read again: {error}")
    return report | {"other_collections": others}


def _index(
    collection: str,
    catalog: Catalog,
    paths: Sequence[str | Path],
    columns: Columns | None,
    prune: bool,
) -> dict[str, Any]:
    if collection == "documents":
        from knowledge.documents.indexing import index_documents  # LanceDB takes seconds to import

        return index_documents(catalog, paths, columns, prune="deleted" if prune else "nothing")
    staged_collections = {
        "graph": GRAPH,
        "records": RECORDS,
        "encyclopedia": encyclopedia(catalog.settings, columns),
    }
    return index_collection(catalog, staged_collections[collection], paths, prune)
