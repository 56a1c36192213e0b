import pytest

from data_prep.readers.reading import read_documents


@pytest.fixture
def read(tmp_path):
    """Save `content` under `name`, and read it."""

    def documents(name, content, columns=None):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_documents(tmp_path / name, columns))

    return documents


@pytest.fixture
def texts(read):
    return lambda *arguments: [document.text for document in read(*arguments)]
