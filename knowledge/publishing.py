"""What every writing command does: migrate, change the ledger, and publish what follows from it.

1. The command changes entries of the ledger, in memory.
2. Files are retired or restored, as the claims of all collections now say.
3. Each collection that changed is written beside its published files, and saved in the ledger.
4. The manifest is replaced, and readers see all of it at once.
5. What the new manifest does not need is deleted.

After a kill, readers still have the earlier manifest, and the next command goes on from the ledger.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from knowledge.encyclopedia import encyclopedia
from knowledge.graph.building import GRAPH
from knowledge.records.building import RECORDS
from knowledge.store import version_1
from knowledge.store.builds import build, build_name, delete_unused
from knowledge.store.catalog import COLLECTIONS, DOCUMENTS, KNOWLEDGE_BASE, Catalog, opening
from knowledge.store.reporting import report_rivals, tell_of_run
from knowledge.store.retiring import retire
from knowledge.store.run import Request, Run
from knowledge.store.staging import Collection
from knowledge.store.updating import Parser
from tcrag_core.output.progress import say, waiting

if TYPE_CHECKING:
    from knowledge.documents.stored_files import StoredFiles

_NOT_COUNTS = ("build", "version", "settings")


class Publication:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.documents: StoredFiles | None = None  # Lance is slow to import.
        if catalog.is_version_1:
            self._migrate()

    def staged(self, name: str) -> Collection:
        collections = (GRAPH, RECORDS, encyclopedia(self.catalog.settings, None))
        return next(collection for collection in collections if collection.name == name)

    def stored_documents(self) -> "StoredFiles":
        from knowledge.documents.stored_files import StoredFiles

        self.documents = self.documents or StoredFiles(self.catalog)
        return self.documents

    def index(self, parser: Parser, request: Request) -> dict[str, Any]:
        with waiting("reading and indexing the files"):
            report = Run(self.catalog, parser, request).update_ledger()
        with waiting("saving the knowledge base"):
            editions = self.publish([parser.name])
        tell_of_run(report)
        rivals = report_rivals(self.catalog.ledger.entries[parser.name])
        state = self.catalog.published(parser.name)
        counts = {key: value for key, value in state.items() if key not in _NOT_COUNTS}
        return counts | report | editions | {"rival_editions": rivals}

    def publish(self, collections: Iterable[str]) -> dict[str, Any]:
        """Publish these and any other that has changed. This reports on retired files."""
        editions = retire(self.catalog.ledger)
        names = list(dict.fromkeys([*collections, *filter(self._is_behind, COLLECTIONS)]))
        staged = [name for name in names if name != DOCUMENTS]
        states = {name: build(self.catalog, self.staged(name)) for name in staged}
        if DOCUMENTS in names:
            self.stored_documents().finish(others=states)
        else:
            self.catalog.ledger.save(states)
        self.catalog.publish(names)
        self.delete_unused(names)
        return editions

    def delete_unused(self, collections: Iterable[str]) -> None:
        for name in collections:
            entries = self.catalog.ledger.entries[name]
            delete_unused(self.catalog.folder / name, self.catalog.published(name), entries)

    def _is_behind(self, name: str) -> bool:
        ledger = self.catalog.ledger
        if ledger.has_changed(name):
            return True
        published = self.catalog.published(name)
        if name == DOCUMENTS or not published:
            return False
        published_build: str = published["build"]
        return build_name(ledger.entries[name], self.staged(name)) != published_build

    def _migrate(self) -> None:
        """Version 1 is left whole until the one manifest that names version 2 is in place."""
        catalog = self.catalog
        names = list(catalog.manifest.results)
        say(f"migrating {catalog.folder} to version {KNOWLEDGE_BASE.version}")
        for name in names:
            with opening(catalog.folder):
                if name == DOCUMENTS:
                    from knowledge.documents.migration import migrate_documents

                    migrate_documents(catalog)
                else:
                    entries = version_1.read_entries(catalog.folder, catalog.manifest, name)
                    catalog.ledger.entries[name].update(entries)
                    catalog.ledger.save({name: build(catalog, self.staged(name))})
        catalog.publish(names)
        self.delete_unused(COLLECTIONS)
