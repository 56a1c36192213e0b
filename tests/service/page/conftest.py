"""A real Chromium. A test with a `visitor` runs on both screens, in both languages."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tcrag import open_tools
from tcrag.cli import main
from tests.support.clinic import PROTOCOLS, ClinicModel, clinic_backend
from tests.support.serving import serving
from tests.support.visitor import LOCALES, SCREENS, Visitor

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=30_000)


# Playwright holds this thread's event loop while it runs, so it must end with its module.
@pytest.fixture(scope="module")
def browser():
    found = shutil.which("chromium") or shutil.which("google-chrome")
    if not found:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=QUIET)


@pytest.fixture(scope="module")
def idle_tabs():
    """By screen and language. To open a window costs more than most tests, so each is reused."""
    return {}


@pytest.fixture
def visit(browser, idle_tabs):
    """Whatever a test does, no script fails, no other host is asked and nothing overflows."""
    visitors = {}

    def visitor_at(screen="desktop", language="en"):
        page = idle_tabs.pop((screen, language), None) or browser.new_page(
            viewport=SCREENS[screen], is_mobile=screen == "phone", locale=LOCALES[language]
        )
        visitors[screen, language] = Visitor(page, language)
        return visitors[screen, language]

    yield visitor_at
    for kind, visitor in visitors.items():
        visitor.leave()
        if visitor.has_own_clock:
            visitor.page.close()
        else:
            idle_tabs[kind] = visitor.page
    assert not [fault for visitor in visitors.values() for fault in visitor.faults]


@pytest.fixture(params=["desktop-en", "desktop-zh", "phone-en", "phone-zh"])
def visitor(request, visit):
    return visit(*request.param.split("-"))


@pytest.fixture(scope="session")
def protocols(tmp_path_factory):
    """The tools of a real knowledge base."""
    folder = tmp_path_factory.mktemp("clinic")
    for name, text in PROTOCOLS.items():
        path = folder / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    no_models = ["knowledge.embedder=null", "knowledge.reranker=null"]
    assert main(["index", str(folder / "files"), "--kb", str(folder / "kb"), *no_models]) == 0
    return open_tools(folder / "kb")


@pytest.fixture
def model():
    return ClinicModel()


@pytest.fixture
def clinic(model, protocols):
    """Starts the service, and returns its address."""
    with ExitStack() as running:

        def start(*functions, key=None, service=None, **settings):
            backend = clinic_backend(model, protocols, functions, **settings)
            return running.enter_context(serving(backend, key, **(service or {})))

        yield start
