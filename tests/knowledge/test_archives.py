import pytest

from tests.stored.sample import FILES
from tests.support.archives import zipped

RECORDS = {name: text for name, text in FILES.items() if name.startswith("records/")}


@pytest.mark.parametrize(
    ("collection", "members", "query", "source"),
    [
        ("documents", {"b/c.md": "# Gout\n\nIt hurts."}, "gout", "a.zip/b/c.md, § Gout"),
        ("encyclopedia", {"b/c.md": "# Gout\n\nIt hurts."}, "gout", "a.zip/b/c.md, § Gout"),
        ("graph", {"b/c.csv": FILES["graph.csv"]}, "metformin", "a.zip/b/c.csv, row 2"),
        ("records", RECORDS, "401.9", "a.zip/records/ADMISSIONS.csv, hadm_id 10"),
    ],
)
def test_every_collection_takes_an_archive_and_cites_its_members(
    space, collection, members, query, source
):
    space.write("a.zip", zipped(members | {"d.exe": ""}))
    assert list(space.index(collection)["unreadable"]) == [f"{space.files}/a.zip/d.exe"]
    assert f"{space.files}/{source}" in space.search(query, collection)[-1].source


def test_a_newer_archive_costs_only_its_changed_members_and_a_damaged_one_prunes_none(space):
    space.write("a.zip", zipped({"a.txt": "Gout.", "b.txt": "Give 9 mg.", "c.txt": "Flu."}))
    space.index()
    space.write("a.zip", zipped({"a.txt": "Gout.", "b.txt": "Give 5 mg."}))
    report = space.index("documents", "--prune")
    assert (report["files_changed"], report["files_pruned"]) == (1, 1)
    space.write("a.zip", b"cut")
    space.write("d.txt", "Acne.")
    assert space.index("documents", "--prune")["files_pruned"] == 0
    assert space.texts("give") == ["b\nGive 5 mg."]


@pytest.mark.parametrize("collection", ["documents", "encyclopedia"])
def test_the_report_keeps_the_notices_of_the_readers(space, collection):
    space.write("a.zip", zipped({"a.txt": "Give 5 µg.".encode("cp1252")}))
    [notice] = space.index(collection)["notices"][f"{space.files}/a.zip/a.txt"]
    assert "cp1252" in notice
