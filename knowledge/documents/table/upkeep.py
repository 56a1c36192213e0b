"""Keep a table quick to search, at a cost that follows what changed.

A write adds a fragment of rows, and a deletion only marks rows. A search reads in full the
fragments that no index covers, so those are indexed once there are a few, as a further segment of
each index. Only when much has changed is the table rewritten.

That happens when over a fifth of its rows are deleted, when it has doubled, or after about 1,300
small updates. Earlier versions stay for at least a day, for readers that have them open. Until
`tcrag kb compact`, removed text may thus stay in an old version or among an index's terms.
"""

from datetime import datetime, timedelta

from lance import LanceDataset

from knowledge.documents.table import vector_index
from knowledge.documents.terms import FULL_TEXT

_MAX_UNINDEXED_FRAGMENTS = 4
_MAX_UNINDEXED_ROWS = 128
_SEGMENT_RATIO = 4  # A segment is merged with the newer ones unless it is this many times larger.
_MAX_DELETED_SHARE = 0.2
_MAX_FRAGMENTS = 256  # A search pays for each fragment that it takes a hit from.
_HISTORY = timedelta(days=1)


def settle(dataset: LanceDataset) -> None:
    if _needs_rebuilding(dataset):
        _rebuild(dataset)
    else:
        _index_new_rows(dataset)


def forget_old_versions(dataset: LanceDataset, published: int) -> None:
    """Keep the published version, the later ones, and each that was the newest in the last day."""
    versions = dataset.versions()
    now = datetime.now(versions[0]["timestamp"].tzinfo)
    old = [each["version"] for each in versions if now - each["timestamp"] > _HISTORY]
    oldest_in_use = min(published, max(old, default=0))
    unused = [version for version in old if version < oldest_in_use]
    if unused:
        dataset.cleanup_old_versions(versions=unused)


def _needs_rebuilding(dataset: LanceDataset) -> bool:
    sizes = [fragment.metadata.physical_rows for fragment in dataset.get_fragments()]
    deleted_rows = sum(sizes) - dataset.count_rows()
    indexed_columns = {index.field_names[0] for index in dataset.describe_indices()}
    return (
        not {"terms", "labels"} <= indexed_columns
        or deleted_rows > _MAX_DELETED_SHARE * sum(sizes)
        or len(sizes) > _MAX_FRAGMENTS
        or vector_index.is_due(dataset)
    )


def _rebuild(dataset: LanceDataset) -> None:
    for index in dataset.describe_indices():
        dataset.drop_index(index.name)
    dataset.optimize.compact_files(materialize_deletions_threshold=0)
    dataset.create_scalar_index("terms", "INVERTED", **FULL_TEXT)
    dataset.create_scalar_index("labels", "LABEL_LIST")
    vector_index.build(dataset)


def _index_new_rows(dataset: LanceDataset) -> None:
    # 1. Leave the new rows as they are while a search hardly notices them.
    indexes = dataset.describe_indices()
    sizes = {each.fragment_id: each.metadata.physical_rows for each in dataset.get_fragments()}
    indexed = {n for index in indexes for segment in index.segments for n in segment.fragment_ids}
    new_sizes = [size for fragment, size in sizes.items() if fragment not in indexed]
    if len(new_sizes) <= _MAX_UNINDEXED_FRAGMENTS and sum(new_sizes) <= _MAX_UNINDEXED_ROWS:
        return

    # 2. Join their fragments now. Once they are indexed, that would rewrite the indexes too.
    dataset.optimize.compact_files(excluded_fragment_ids=sorted(indexed & sizes.keys()))

    # 3. Add a segment to each index.
    for index in indexes:
        segment_rows = [sum(sizes.get(n, 0) for n in each.fragment_ids) for each in index.segments]
        merged = _segments_to_merge(segment_rows, new_rows=sum(new_sizes))
        dataset.optimize.optimize_indices(index_names=[index.name], num_indices_to_merge=merged)


def _segments_to_merge(segment_rows: list[int], new_rows: int) -> int:
    """How many of the newest segments to rewrite with the new rows.

    Sizes then fall by a fixed ratio from the oldest segment to the newest. So both the number of
    segments and the times that a row is indexed again grow only with the logarithm of the table.
    """
    count = 0
    for rows in reversed(segment_rows):
        if rows > _SEGMENT_RATIO * new_rows:
            break
        new_rows += rows
        count += 1
    return count
