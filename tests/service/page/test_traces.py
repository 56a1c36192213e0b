"""The stack, the plot, saved traces, and how passages are named and marked."""

import json
import tarfile

from playwright.sync_api import expect

from agent.checking.tables import with_rows_as_sentences
from tests.support.commands import ROOT
from tests.support.mock_vllm import MockVllm
from tests.support.serving import MARKUP, serving, wards_backend


def test_by_keyboard_ask_see_a_pop_and_open_a_citation_with_markup_as_text(visitor, url, engine):
    page = visitor.page
    page.goto(url)
    expect(visitor.field("Question", "问题")).to_be_focused()
    page.keyboard.insert_text(f"Normal? {MARKUP} #hold")
    page.keyboard.press("Enter")
    expect(page.locator(".stack s")).to_contain_text(MARKUP)  # The model is still held.
    expect(page.locator(".stack")).to_be_hidden()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    reason = visitor.reads("Backtrack by the gate: not relevant", "回溯 由证据筛查执行: 与问题无关")
    expect(page.get_by_text(reason)).to_be_visible()

    engine.released.set()
    expect(page.locator(".answer")).to_have_text("It is normal #hold [2].")
    expect(page.get_by_role("img")).to_have_accessible_name("stack_ppl: ∞, ∞, ∞, ∞, 1.1; σ = 2")
    expect(page.get_by_text(visitor.reads("not medical advice", "不构成医疗建议"))).to_be_visible()
    for key in ("Shift+Tab", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(visitor.dialog).to_contain_text(f"5 to 12 cmH2O. {MARKUP}")
    assert page.locator("img").count() == 0 and page.title() == "tcrag"
    page.keyboard.press("Escape")
    expect(visitor.button("Open passage 2", "打开资料 2")).to_be_focused()


def test_saved_and_released_traces_open_and_are_no_history(visitor, url, tmp_path):
    page = visitor.page
    page.goto(url)
    visitor.ask(f"{'x' * 100} #doubt")
    visitor.sees_no_checked_answer()
    live = visitor.turn.locator(".card").inner_html()
    with page.expect_download() as saving:
        visitor.button("Save trace", "保存记录").click()
    saved = saving.value.path().read_text("utf-8")
    for count, encoding in enumerate(["utf-8-sig", "utf-16"], start=2):
        (tmp_path / "trace.json").write_text(saved, encoding)
        visitor.open_trace(tmp_path / "trace.json")
        expect(visitor.turns).to_have_count(count)
        assert visitor.turn.locator(".card").inner_html() == live

    with tarfile.open(ROOT / "tests/stored/v1.tar.xz") as released:
        released.extract("trace.json", tmp_path, filter="data")
    visitor.open_trace(tmp_path / "trace.json")
    visitor.sees("Not checked against the sources", "未对照资料核查")
    expect(visitor.turn.locator(".answer")).to_have_text("It is normal.")
    expect(visitor.turn.locator(".stack > li")).to_have_count(3)

    visitor.ask("Normal? #two")
    expect(visitor.turn.locator(".answer")).to_contain_text("#two")
    assert [question for question, _ in visitor.sent[-1]["history"]] == [f"{'x' * 100} #doubt"]


def test_a_broken_trace_is_refused_whole(visit, url, tmp_path):
    visitor = visit()
    visitor.page.goto(url)
    asked = {"question": "Normal?", "stream": False}
    trace = visitor.page.request.post(f"{url}/v1/ask", data=asked).json()
    changes = [
        {"version": 2},
        {"status": "checked"},
        {"question": None},
        {"trace": trace["trace"][2:]},  # It opens with a pop.
        {"claims": [{"verdict": "supported"}]},
    ]
    texts = [json.dumps(trace)[:100], "", "[]", *(json.dumps(trace | each) for each in changes)]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.json").write_text(text)
        visitor.open_trace(tmp_path / f"{number}.json")
        expect(visitor.alert).to_contain_text(f"{number}.json is not a trace")
    expect(visitor.turns).to_have_count(0)


def test_metadata_stays_text_and_follows_the_language(visit, engine):
    visitor = visit()
    with serving(wards_backend(engine)) as url:
        visitor.page.goto(url)
        visitor.ask("Normal? #one")
        names = ["cvp.md · 2012", f"cvp.md · 2025 · edition {MARKUP}"]
        expect(visitor.turn.locator(".read span")).to_have_text(names)
        visitor.button("中文", "English").click()
        visitor.turn.locator(".mark").click()
        expect(visitor.dialog).to_have_accessible_name(f"[2] cvp.md · 2025 · 版本 {MARKUP}")
        expect(visitor.dialog).to_contain_text("ward: icu")
        assert visitor.page.locator("img").count() == 0


def test_each_kind_of_source_is_named_without_the_servers_folders(visit, url):
    page = visit().page
    page.goto(url)
    names = {
        "/srv/kb/sepsis.pdf, page 3": "sepsis.pdf · page 3",
        "/srv/v1.2/St. Mary, east/a.b.md, § Dose, mg/kg": "a.b.md · Dose, mg/kg",
        r"C:\kb\doses.xlsx, row 12": "doses.xlsx · row 12",
        "graph: gout (/srv/kb/edges.csv, row 2)": "graph: gout (edges.csv, row 2)",
        "cohort in /srv/a.csv, /srv/b.csv": "cohort in a.csv, b.csv",
        "https://example.org/wiki/Gout.html": "https://example.org/wiki/Gout.html",
        "fridge log": "fridge log",
    }
    name_all = """async (sources) => {
        const { nameOf } = await import("./page/passages.js");
        return sources.map((source) => nameOf({ source }));
    }"""
    assert page.evaluate(name_all, list(names)) == list(names.values())


def test_a_quote_is_found_in_its_passage_as_the_check_has_read_it(visit, url):
    page = visit().page
    page.goto(url)
    header = "| Drug | Oral | IV |\n|---|---|---|\n"
    row = "| Morphine | 30 mg | 10 mg |"
    table = f"{header}| Morphine | 10 mg | 30 mg |\n{row}\n| Oxycodone | 20 mg | 10 mg |"
    cases = [
        ("Give 5 mg daily.", "Wait. Give 5 mg\ndaily [12]. Rest.", "Give 5 mg\ndaily [12]."),
        ("每日一次，口服。", "😀注意。每日一\n次，口服。", "每日一\n次，口服。"),
        ("5 mg.", "Adults 0.5  mg. 5 mg. Then stop.", "5 mg."),
        ("Use [2, 6] mg.", "Use [1, 5] mg. Use [2, 6] mg.", "Use [2, 6] mg."),
        (with_rows_as_sentences(header + row).strip(), table, row),
        ("Give 50 mg.", "Give 5 mg.", None),
    ]
    mark_all = """async (cases) => {
        const { placeOf } = await import("./page/marking.js");
        return cases.map(([sentence, text]) => {
            const place = placeOf(sentence, text);
            return place && text.slice(...place);
        });
    }"""
    assert page.evaluate(mark_all, [list(each) for each in cases]) == [each[2] for each in cases]


def test_a_passage_on_one_line_gets_its_heading_and_its_rows_back(visit, url):
    page = visit().page
    page.goto(url)
    rows = ["| Drug | Oral | IV |", "|---|---|---|", "| Morphine | | 10 mg |", "| | 5 mg | |"]
    lines = ["Pain: Adults: Opioids", "Opioids differ 😀.", *rows, "Review daily."]
    restore = """async (text) => {
        const { withLines } = await import("./page/lines.js");
        return withLines(text, { title: "Pain", section: "Opioids" });
    }"""
    assert page.evaluate(restore, " ".join(lines)) == "\n".join(lines)


def test_another_site_cannot_make_the_browser_ask(visit, url, engine):
    page = visit().page
    with MockVllm() as another_site:
        page.goto(another_site.url)
    send = """url => fetch(url, {method: "POST", mode: "no-cors", body: '{"question": "Why?"}'})"""
    with page.expect_response(f"{url}/v1/ask") as reply:
        page.evaluate(send, f"{url}/v1/ask")
    assert reply.value.status == 403 and not engine.prompts
    page.goto(url)
