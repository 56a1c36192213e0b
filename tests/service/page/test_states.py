"""Each outcome and each failure has its own words, and none costs an answer or a question."""

from playwright.sync_api import expect

from inference.engine import EngineError
from tests.support.clinic import WEEKLY
from tests.support.commands import wait_for
from tests.support.scripted import FOREVER
from tests.support.serving import echo_backend, serving

QUESTION = "How often is methotrexate taken?"


def type_size(locator):
    return locator.evaluate("(node) => parseFloat(getComputedStyle(node).fontSize)")


def wait_for_load(page, url, *, running, queued):
    wanted = {f"tcrag_running {running}.0", f"tcrag_queued {queued}.0"}
    wait_for(lambda: wanted <= set(page.request.get(f"{url}/metrics").text().splitlines()))


def test_what_no_source_covers_cannot_be_taken_for_a_checked_answer(visitor, clinic, model):
    turn = visitor.turn
    visitor.page.goto(clinic())
    model.will_answer("reversed", "Apixaban is reversed with protamine [1].")
    visitor.ask("How is apixaban reversed?")
    visitor.sees_no_checked_answer()
    expect(turn.locator(".draft")).to_contain_text(
        visitor.reads("Do not act on it", "请勿据此处置")
    )
    assert type_size(turn.locator("h3")) > type_size(turn.locator(".answer"))
    expect(turn.locator(".card")).to_have_css("border-style", "dashed")
    expect(turn.locator(".verdict")).to_contain_text(visitor.reads("Not in the", "资料中未找到"))
    expect(turn.locator(".mark, .sources")).to_have_count(0)
    expect(turn.locator(".read h4")).to_contain_text(visitor.reads("Read, but not", "已查阅"))
    expect(turn.locator(".read span")).to_have_text("Pharmacy bulletin · Anticoagulants · 2024")

    model.will_answer("methotrexate", f"{WEEKLY} The starting dose of methotrexate is 75 mg.")
    visitor.ask("How often is methotrexate taken, and at what dose?")
    verdicts = visitor.reads(["✓Supported", "✕Contradicted"], ["✓有资料支持", "✕与资料不符"])
    expect(turn.locator(".verdict")).to_have_text(verdicts)
    visitor.sees_no_checked_answer()
    expect(turn.locator(".failed blockquote")).to_contain_text("is 7.5 mg")
    turn.locator(".failed button").click()
    expect(visitor.dialog.locator(".against mark")).to_contain_text("is 7.5 mg")
    visitor.page.keyboard.press("Escape")

    model.will_answer("reversed", "The sources do not say, so I cannot answer.")
    visitor.ask("How is edoxaban reversed?")
    expect(turn).to_contain_text(visitor.reads("could not answer", "无法依据资料作答"))
    visitor.sees_no_checked_answer()

    model.will(("Conclusion", "How old is the child?"))
    visitor.ask("What is the dose for this child?")
    visitor.sees("A question for you", "需要您补充信息")
    assert "do not rely on it.) Apixaban is reversed" in model.last_prompt


def test_converging_under_a_monitor_that_checks_no_claim_is_not_checked(visitor, url):
    visitor.page.goto(url)
    visitor.ask("Normal? #one")
    visitor.sees("Not checked against the sources", "未对照资料核查")
    expect(visitor.turn.locator(".draft .answer")).to_have_text("It is normal #one [2].")
    expect(visitor.turn.locator(".sources")).to_have_count(0)
    visitor.turn.locator(".mark").click()
    expect(visitor.dialog).to_contain_text(visitor.reads("not found to support", "未被认定"))


def test_waiting_working_busy_and_stopped(visitor, engine):
    page = visitor.page
    with serving(echo_backend(engine), concurrency=1, queue=1) as url:
        page.goto(url)
        other_client = """() => void fetch("v1/ask", {
            method: "POST",
            headers: {"Content-Type": "application/json"},
            body: '{"question": "Normal? #hold"}',
        }).then((reply) => { window.replies = [...(window.replies ?? []), reply]; })"""
        page.evaluate(other_client)
        wait_for(lambda: engine.holding == 1)
        visitor.ask("Normal? #mine")
        visitor.sees("Waiting in the queue…", "正在排队…")
        visitor.ask("And this?")
        expect(visitor.alert).to_contain_text(visitor.reads("still being answered", "仍在处理"))
        visitor.button("Stop", "停止").click()
        visitor.sees("Stopped", "已停止")
        expect(visitor.box).to_have_value("And this?")

        wait_for_load(page, url, running=1, queued=0)
        page.evaluate(other_client)
        wait_for_load(page, url, running=1, queued=1)
        visitor.button("Try again", "重试").click()
        visitor.sees("The service is busy", "服务繁忙")

        engine.released.set()
        wait_for_load(page, url, running=0, queued=0)
        engine.released.clear()
        visitor.box.fill("Normal? #hold")
        visitor.button("Ask", "提问").dblclick()
        visitor.sees("Working…", "正在处理…")
        wait_for(lambda: engine.holding == 1)
        visitor.button("Stop", "停止").dblclick()  # "Try again" comes under the pointer.
        visitor.sees("Stopped", "已停止")
        wait_for(lambda: engine.cancelled == 1)
        expect(visitor.box).to_have_value("Normal? #hold")
        expect(visitor.turns).to_have_count(2)
    visitor.button("Try again", "重试").click()
    visitor.sees("The connection was lost", "连接已中断")


def test_a_model_that_hangs_times_out(visitor, clinic, model):
    visitor.page.goto(clinic(max_seconds=0.1))
    model.will(("Thought", FOREVER))
    visitor.ask(QUESTION)
    visitor.sees("Timed out", "已超时")
    expect(visitor.button("Try again", "重试")).to_be_visible()


def test_no_mistake_erases_the_answer_or_the_question(visitor, clinic, model, tmp_path):
    page = visitor.page
    page.goto(clinic(service={"max_body_bytes": 2000}))
    model.will_answer("methotrexate", WEEKLY)
    visitor.box.fill(QUESTION)
    visitor.button("Ask", "提问").dblclick()
    visitor.sees_a_checked_answer()
    assert len(visitor.sent) == 1
    expect(visitor.alert).to_be_hidden()

    visitor.ask(" ")
    expect(visitor.alert).to_have_text(visitor.reads("Type a question first.", "请先输入问题。"))
    visitor.box.fill("And warfarin?")
    (tmp_path / "notes.json").write_text("{}")
    visitor.open_trace(tmp_path / "notes.json")
    expect(visitor.alert).to_contain_text(visitor.reads("notes.json is not a trace", "不是本页"))

    model.will(("Thought", EngineError("The model server went away.")))
    visitor.box.press("Enter")
    visitor.sees("Failed", "处理失败")
    expect(visitor.turn.locator(".said")).to_contain_text("went away")
    visitor.open_options()
    visitor.field("Dated from", "起始日期").fill("last spring")
    visitor.box.press("Enter")
    visitor.sees("The question was not accepted", "无法处理该问题")
    visitor.open_options()
    visitor.field("Dated from", "起始日期").clear()
    visitor.field("Patient's context", "患者信息").fill("Well. " * 400)
    visitor.box.press("Enter")
    visitor.sees("Too long", "内容过长")
    expect(visitor.box).to_have_value("And warfarin?")

    visitor.open_options()
    visitor.field("Patient's context", "患者信息").clear()
    model.will_answer("warfarin", "Warfarin is reversed with vitamin K.")
    visitor.box.press("Enter")
    visitor.sees_a_checked_answer()
    expect(visitor.page.locator(".answer")).to_contain_text(["once a week", "vitamin K"])
    expect(visitor.turns).to_have_count(2)
    assert [question for question, _ in visitor.sent[-1]["history"]] == [QUESTION]


def test_no_key_a_wrong_key_and_one_with_a_dash_each_have_their_words(visitor, clinic, model):
    page = visitor.page
    page.goto(clinic(key="open-sesame"))
    visitor.ask(QUESTION)
    visitor.sees("This service needs a key", "本服务需要密钥")

    def enter(key):
        expect(visitor.field("API key", "API 密钥")).to_be_focused()
        page.keyboard.insert_text(key)
        page.keyboard.press("Enter")

    hints = {
        "open-barley": visitor.reads("Check it, and", "请核对后"),
        "open–sesame": visitor.reads("such as a long dash", "长破折号"),
    }
    for key, hint in hints.items():
        enter(key)
        expect(visitor.turn).to_contain_text(hint)
        visitor.sees("That key was not accepted", "密钥无效")
    model.will_answer("methotrexate", WEEKLY)
    enter("open-sesame")
    visitor.sees_a_checked_answer()
    expect(visitor.turns).to_have_count(1)
    assert "sesame" not in str(page.context.storage_state())


def test_a_filter_outside_the_keys_own_is_not_allowed(visit, clinic, monkeypatch):
    monkeypatch.setenv("WARD_KEY", "the-pharmacy-key")
    keys = {"ward": {"variable": "WARD_KEY", "filter": {"folder": "pharmacy"}}}
    visitor = visit()
    visitor.page.goto(clinic(service={"keys": keys}))
    visitor.button("Add a filter", "添加筛选条件").click()
    expect(visitor.alert).to_have_text("This service needs a key")
    visitor.page.keyboard.insert_text("the-pharmacy-key")
    visitor.button("Add a filter", "添加筛选条件").click()
    visitor.field("Filter by", "筛选字段").select_option("folder")
    visitor.field("Value", "筛选值").fill("endocrine")
    visitor.ask(QUESTION)
    visitor.sees("Not allowed", "没有权限")


def test_the_language_holds_for_errors_and_after_a_reload(visitor, url):
    page = visitor.page
    page.goto(url)
    visitor.ask(" ")
    visitor.button("中文", "English").click()
    visitor.language = visitor.reads("zh", "en")
    expect(visitor.alert).to_have_text(visitor.reads("Type a question first.", "请先输入问题。"))
    page.reload()
    visitor.ask("Normal? #crash")
    visitor.sees("Failed", "处理失败")
    expect(page.locator("html")).to_have_attribute("lang", visitor.reads("en", "zh-Hans"))
    assert page.evaluate("({...localStorage})") == {"tcrag.language": visitor.language}


def test_a_connection_that_falls_silent_is_given_up(visit, url, engine):
    visitor = visit()
    visitor.install_clock()
    visitor.page.goto(url)
    visitor.ask("Normal? #hold")
    wait_for(lambda: engine.holding == 1)
    expect(visitor.turn.locator(".popped")).to_have_count(1)
    visitor.page.clock.fast_forward("01:01")
    visitor.sees("The connection was lost", "连接已中断")
    wait_for(lambda: engine.cancelled == 1)


def test_a_new_conversation_stops_the_question_and_keeps_none_of_it(visit, url, engine):
    visitor = visit()
    visitor.page.goto(url)
    visitor.ask("Normal? #hold")
    wait_for(lambda: engine.holding == 1)
    visitor.button("New conversation", "新对话").click()
    wait_for(lambda: engine.cancelled == 1)
    expect(visitor.button("Ask", "提问")).to_be_enabled()
    expect(visitor.box).to_be_empty()
    assert "#hold" not in visitor.page.content()
