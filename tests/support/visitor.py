"""Someone at the page, in one language."""

from playwright.sync_api import expect

SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 740}}
LOCALES = {"en": "en-GB", "zh": "zh-CN"}
SCROLLS_SIDEWAYS = """[...document.querySelectorAll("html, aside, #scroller, .card")]
    .some((each) => each.scrollWidth > each.clientWidth)"""


class Visitor:
    def __init__(self, page, language):
        self.page = page
        self.language = language
        self.sent = []  # These are the bodies of the requests to /v1/ask.
        self.turns = page.get_by_role("article")
        self.turn = self.turns.last
        self.box = page.locator("#question")
        self.alert = page.locator("#error[role=alert]")
        self.dialog = page.get_by_role("dialog")
        self.faults = []
        self.has_own_clock = False
        self._listeners = {
            "request": self._note_request,
            "console": self._note_message,
            "pageerror": self._note_error,
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)

    def leave(self):
        """The tab keeps nothing that its next `goto` would not drop."""
        if self.page.evaluate(SCROLLS_SIDEWAYS):
            self.faults.append("something is wider than the screen")
        self.page.evaluate("localStorage.clear()")
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def install_clock(self):
        """It cannot be taken out again, so the tab is not reused."""
        self.has_own_clock = True
        self.page.clock.install()

    def _note_error(self, error):
        self.faults.append(error)

    def _note_message(self, said):
        if "Security Policy" in said.text:
            self.faults.append(said.text)

    def _note_request(self, request):
        if "//127.0.0.1:" not in request.url:
            self.faults.append(request.url)
        if request.url.endswith("/v1/ask"):
            self.sent.append(request.post_data_json)

    def reads(self, english, chinese):
        return chinese if self.language == "zh" else english

    def button(self, english, chinese):
        return self.page.get_by_role("button", name=self.reads(english, chinese), exact=True)

    def field(self, english, chinese):
        return self.page.get_by_label(self.reads(english, chinese), exact=True)

    def ask(self, question):
        self.box.fill(question)
        self.box.press("Enter")

    def open_options(self):
        if not self.page.locator("#context").is_visible():
            self.page.locator("#options summary").click()

    def open_trace(self, path):
        self.open_options()
        with self.page.expect_file_chooser() as choosing:
            self.button("Open trace", "打开记录").click()
        choosing.value.set_files(path)

    def sees(self, english, chinese):
        """The heading of the last turn, which must be on the screen."""
        heading = self.turn.get_by_role("heading", level=3)
        expect(heading).to_have_text(self.reads(english, chinese))
        expect(heading).to_be_in_viewport()
        expect(self.page.get_by_role("status")).to_contain_text(self.reads(english, chinese))

    def sees_a_checked_answer(self):
        self.sees("Checked against the sources", "已对照资料核查")

    def sees_no_checked_answer(self):
        self.sees("No checked answer", "暂无通过核查的回答")
