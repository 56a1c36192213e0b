"""What older readers stored is read again, and only the chunks that changed are embedded."""

import asyncio
import json
from pathlib import Path

import httpx
import pytest

from data_prep.readers import ocr
from data_prep.readers.document import make_document
from data_prep.readers.formats import Format
from service.backend import Backend
from service.showing.markdown import unescaped
from tcrag import AgentSettings, open_engine, open_tools
from tcrag.cli import main
from tests.stored.sample import FILES, HERE, unpack
from tests.support.mock_vllm import MockVllm
from tests.support.serving import serving

ADVICE = "Run `tcrag index --kb"
COLUMNS = "data.columns.text=[advice]"


@pytest.fixture
def old(tmp_path, monkeypatch):
    """The first release's knowledge base, with its ledgers pointed at this folder."""
    monkeypatch.chdir(unpack(HERE / "v1.tar.xz", tmp_path))
    documents = Path("kb/documents/files.json")
    [name] = json.loads(documents.read_text())["files"]
    for ledger in [documents, *Path("kb").glob("*/*/sources.json")]:
        ledger.write_text(ledger.read_text().replace(name.partition("/files/")[0], str(tmp_path)))


def restore_files():
    changed = {
        "notes/heart.md": "# Heart\n\nGive 5 µg.",
        "gout.md": "# Gout\n\nGive 7 µg.",
        "graph.csv": "head,relation,tail\nmetformin,treats,prediabetes\n",
        "records/D_ICD_DIAGNOSES.csv": "icd9_code,long_title\n4019,High pressure\n",
    }
    for name, text in (FILES | changed).items():
        Path("files", name).parent.mkdir(parents=True, exist_ok=True)
        Path("files", name).write_text(text)


def found(tool, query):
    tools = {each.name: each for each in open_tools("kb")}
    return asyncio.run(tools[tool].search(query, 3))[-1]


def test_a_search_an_answer_and_the_service_all_say_to_index_again(old, capsys):
    assert main(["search", "metformin", "--kb", "kb", "--tool", "graph"]) == 0
    out, err = capsys.readouterr()
    assert ADVICE in out and f"{ADVICE} kb`" in err
    with MockVllm() as model:
        assert main(["ask", "Furosemide?", "--kb", "kb", "--url", model.url]) == 0
        assert ADVICE in capsys.readouterr().out
        settings = AgentSettings(entailment_model=None)
        backend = Backend(lambda: open_engine(url=model.url), lambda: open_tools("kb"), settings)
        with serving(backend) as url, httpx.Client(trust_env=False, timeout=60) as client:
            chat = {"model": "tcrag", "messages": [{"role": "user", "content": "呋塞米怎么用？"}]}
            reply = client.post(f"{url}/v1/chat/completions", json=chat).json()
            passages = client.post(f"{url}/v1/search", json={"query": "heart"}).json()
    assert "请运行 `tcrag index" in unescaped(reply["choices"][0]["message"]["content"])
    assert ADVICE in passages[0]["notice"]


@pytest.mark.parametrize("paths", [[], ["files/questions.csv"]])
def test_any_run_reads_every_collection_again_and_cites_files_as_before(old, paths, capsys):
    restore_files()
    assert main(["index", *paths, "--kb", "kb"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert set(report["other_collections"]) == {"graph", "encyclopedia", "records"}
    heart = found("documents", "heart")
    assert "5 µg" in heart.text and heart.source == "files/notes/heart.md, § Heart"
    gout = found("encyclopedia", "gout")
    assert "7 µg" in gout.text and gout.source == "files/gout.md, § Gout"
    assert found("graph", "metformin").text == "metformin treats prediabetes"
    assert "High pressure" in found("records", "401.9").text
    assert not heart.notice and ADVICE not in capsys.readouterr().err

    assert main(["index", "--kb", "kb"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["files_changed"], report["other_collections"]) == (0, {})


def test_a_file_that_is_gone_or_unreadable_keeps_its_passages_and_its_warning(old, capsys):
    restore_files()
    Path("files/notes/heart.md").write_bytes(bytes(range(256)))
    Path("files/graph.csv").unlink()
    Path("more.csv").write_text("head,relation,tail\naspirin,treats,pain\n")
    assert main(["index", "more.csv", "--kb", "kb", "--as", "graph"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["outdated"] == [str(Path("files/graph.csv").resolve())]
    assert "graph.csv: it is no longer there" in err and "heart.md: it holds binary" in err
    assert found("graph", "metformin").text == "metformin treats diabetes"
    assert found("documents", "atrial fibrillation").notice
    assert not found("encyclopedia", "gout").notice

    assert main(["index", "--kb", "kb", "--as", "graph", "--prune"]) == 0
    assert not found("graph", "aspirin").notice


def test_a_run_that_could_read_nothing_again_changes_nothing_for_an_evaluation(old):
    assert main(["kb", "compact", "--kb", "kb"]) == 0
    before = json.loads(Path("kb/manifest.json").read_text())["results"]
    assert main(["index", "--kb", "kb"]) == 0
    assert json.loads(Path("kb/manifest.json").read_text())["results"] == before


def test_only_changed_chunks_are_embedded_after_an_edit_or_newer_readers(
    space, embedder, monkeypatch
):
    settings = embedder.settings
    rows = ["Acne itches.", "Gout hurts.", "Give 9 mg."]
    space.write("a.csv", "\n".join(["text", *rows]))
    space.index(settings=settings)
    space.write("a.csv", "\n".join(["text", *rows[:2], "Give 5 mg."]))
    space.index(settings=settings)
    assert embedder.texts == [*rows, "Give 5 mg."]

    monkeypatch.setattr("knowledge.store.readings.READERS_VERSION", 99)
    assert space.index(settings=settings)["files_changed"] == 1
    assert len(embedder.texts) == 4
    assert space.texts("toe")[0] == "Gout hurts."


def as_the_first_release_stored(space, collection, monkeypatch, *settings):
    with monkeypatch.context() as patch:
        patch.setattr("knowledge.store.readings.READERS_VERSION", 1)
        space.index(collection, *settings)


def test_columns_that_were_left_out_stay_out(space, monkeypatch):
    space.write("a.csv", "advice,patient\nGout needs rest.,Zebulon\n")
    as_the_first_release_stored(space, "documents", monkeypatch, COLUMNS)
    other = [space.write("b.txt", "Acne.")]
    report = space.index(paths=other)
    assert "data.columns" in report["unreadable"][str(space.files / "a.csv")]
    assert space.index("documents", COLUMNS, paths=other)["outdated"] == []

    monkeypatch.setattr("knowledge.store.readings.READERS_VERSION", 99)
    assert space.index(paths=other)["files_changed"] == 2
    assert space.texts("gout") == ["Gout needs rest."]


@pytest.mark.parametrize("collection", ["documents", "encyclopedia"])
def test_installing_ocr_has_pdfs_read_again_once(space, monkeypatch, collection):
    def content(self, path):
        yield make_document(path, "Gout", "Scanned." if ocr.is_installed() else "Stamp.")

    monkeypatch.setattr(Format, "content", content)
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    space.write("a.pdf", "")
    text = [space.write("b.txt", "")]
    space.index(collection)
    monkeypatch.setattr(ocr, "is_installed", lambda: True)
    assert space.index(collection, paths=text)["files_changed"] == 1
    assert "Gout\nScanned." in space.texts("gout", collection)
    assert space.index(collection)["files_changed"] == 0
