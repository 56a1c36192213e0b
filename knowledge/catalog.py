"""A knowledge base's manifest: its settings, and the published state of each collection.

Readers see only what the manifest names. A writer works beside that and publishes last, so a
run that is killed changes nothing for them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from configs.schema import KnowledgeSettings
from knowledge.embedding import can_run_locally
from tcrag_core.errors import TcragError
from tcrag_core.manifest import Format, Manifest, sole_writer
from tcrag_core.progress import warn

KNOWLEDGE_BASE = Format("knowledge base", 1)
_FIXED = {"embedder", "chunk_tokens", "chunk_overlap"}  # these shaped what is stored
_RECORDED = _FIXED


def recorded_settings(folder: Path) -> dict[str, Any]:
    """The settings that the knowledge base was built with; empty if there is none yet."""
    manifest = KNOWLEDGE_BASE.read(folder)
    return manifest.inputs if manifest and manifest.results else {}


def require_same(folder: Path, settings: KnowledgeSettings, keys: set[str]) -> None:
    recorded = recorded_settings(folder)
    for key in sorted(keys & recorded.keys()):
        if recorded[key] != getattr(settings, key):
            raise TcragError(
                f"{folder} was built with knowledge.{key}={recorded[key] or 'null'}, and cannot be "
                f"used with {getattr(settings, key)}. Use the first, or index into a new folder."
            )


class Catalog:
    """A knowledge base that this process alone is writing."""

    def __init__(self, folder: Path, manifest: Manifest, settings: KnowledgeSettings) -> None:
        self.folder, self.settings, self._manifest = folder, settings, manifest

    def published(self, collection: str) -> dict[str, Any]:
        return dict(self._manifest.results.get(collection, {}))

    def publish(self, collection: str, state: dict[str, Any]) -> None:
        results = self._manifest.results | {collection: state}
        self._manifest = replace(self._manifest, results=results, complete=True)
        self._manifest.write(self.folder)


@contextmanager
def writing(folder: Path, settings: KnowledgeSettings) -> Iterator[Catalog]:
    with sole_writer(folder):
        earlier = KNOWLEDGE_BASE.claim(folder)
        out_of_reach = settings.embedder and not (settings.embedder_url or can_run_locally())
        if out_of_reach and not recorded_settings(folder).get("embedder"):
            warn("indexing for full-text search alone: install the `local` extra for vectors too")
            settings = settings.model_copy(update={"embedder": None})
        require_same(folder, settings, _FIXED)
        collections = earlier.results if earlier else {}
        inputs = settings.model_dump(mode="json", include=_RECORDED)
        manifest = KNOWLEDGE_BASE.manifest(inputs, collections, complete=bool(collections))
        manifest.write(folder)
        yield Catalog(folder, manifest, settings)
