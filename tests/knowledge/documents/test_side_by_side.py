"""A search by words waits for no vector. All the notes are model-written."""

import threading

import pytest

from tcrag import TcragError

PATIENCE = 30  # Only a test that fails waits so many seconds.
NOTES = {
    "brand.txt": "Atorvastatin (Lipitor) lowers cholesterol.",
    "dose.txt": "Atorvastatin is limited to 20 mg with clarithromycin.",
    "gout.txt": "Gout is treated with colchicine.",
}


@pytest.fixture
def indexed(space, embedder):
    for name, text in NOTES.items():
        space.write(name, text)
    space.index(settings=embedder.settings)
    return space


def test_no_search_by_words_or_second_embedding_waits_for_the_first_embedding(
    indexed, embedder, monkeypatch
):
    second_is_embedded = threading.Event()
    embed = embedder.embed

    def held_back(texts, *, query=False):
        if texts == ["Lipitor"]:
            assert second_is_embedded.wait(PATIENCE)
        if "atorvastatin" in texts[0].lower():
            second_is_embedded.set()
        return embed(texts, query=query)

    monkeypatch.setattr(embedder, "embed", held_back)
    found = " ".join(indexed.texts("Lipitor", k=2))
    assert NOTES["brand.txt"] in found and NOTES["dose.txt"] in found


@pytest.mark.parametrize("failing", ["lipitor", "lipitor (atorvastatin)"])
def test_the_search_fails_if_either_embedding_does(indexed, embedder, monkeypatch, failing):
    embed = embedder.embed

    def unreliable(texts, *, query=False):
        if texts[0].lower() == failing:
            raise TcragError("the embedder is down")
        return embed(texts, query=query)

    monkeypatch.setattr(embedder, "embed", unreliable)
    with pytest.raises(TcragError, match="the embedder is down"):
        indexed.search("Lipitor")
