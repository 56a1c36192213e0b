import pytest

from data_prep.readers import ocr
from tests.support.pdfs import Drawing, raw_pdf, read_with_notices


@pytest.fixture
def page(tmp_path):
    return Drawing(tmp_path)


@pytest.fixture
def read_raw(tmp_path):
    def read(content, **parts):
        path = tmp_path / "raw.pdf"
        path.write_bytes(raw_pdf(content, **parts))
        document, notices = read_with_notices(path)
        return document.text, notices

    return read


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)


@pytest.fixture
def with_ocr():
    if not ocr.is_installed():
        pytest.skip("the ocr extra is not installed")
