import random
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from agent.result import Citation, Claim, Quote
from service.showing.history import as_history, without_caveats
from service.showing.markdown import literal
from service.showing.text import answer_text, source_line
from tests.support.results import CONTRADICTED, GOUT, NOTE, WRONG, result_with

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
CAUTIONS = (
    "(Not confirmed by the sources; do not rely on it.) ",
    "（未经来源证实，不可作为依据。） ",
)
PIECES = [
    *(
        "5 mg",
        "剂量",
        "eGFR <30",
        "[1]",
        "[",
        "]",
        "(",
        ")",
        "!",
        ":",
        "<",
        ">",
        "\\",
        "&",
        "`",
        "~",
    ),
    *(
        "*",
        "_",
        "#",
        "|",
        " ",
        " ",
        "\n",
        "\n\n",
        "- ",
        "    ",
        "```",
        "~~~",
        "<!--",
        "&lt;",
        "&amp;",
    ),
    *("![x](http://a.test/x.png)", "[x](javascript:x)", "\n\n[1]: http://a.test\n\n", "<1@a.test>"),
    *(
        "<img src=x>",
        "<http://a.test>",
        "<think>",
        "</think>",
        "\n<script",
        "www.a.test",
        "✗ “",
        "⚠ ",
    ),
    *("\n\n---\n\n", "**Sources**", "**来源**", "---**Notes**", "Sources:", "\u2028", "\u3000"),
]


def noise(draw):
    return "".join(draw.choices(PIECES, k=draw.randint(1, 12))).strip() or "5 mg"


def noisy_result(draw):
    """Every text that a source or the model can choose is noise."""
    metadata = {"title": noise(draw), "edition": noise(draw)}
    quote = Quote(1, noise(draw), noise(draw), metadata)
    failed = Claim(noise(draw), "contradicted", 1.0, noise(draw), against=(quote,))
    status = draw.choice(["converged", "uncertain"])
    return result_with(
        answer=noise(draw),
        status=status,
        language=draw.choice(["en", "zh"]),
        claims=(failed,) * draw.randint(0, 2) if status == "uncertain" else (),
        citations=(Citation(1, "a", NOTE, f"x{noise(draw)}", metadata),) * draw.randint(0, 2),
        notices=(noise(draw),) * draw.randint(0, 2),
    )


def tokens(text):
    for block in MARKDOWN.parse(text):
        yield block
        yield from block.children or ()


def squeezed(text):
    return "".join(text.split())


def test_a_checked_answer_is_followed_by_its_sources():
    assert answer_text(result_with()) == (
        f"{NOTE} [2]\n\n---\n\n**Sources**\n\n- [2] Gout, gout.md, Dosing (dated 2021)"
    )


def test_an_unchecked_answer_opens_with_the_warning_and_names_what_failed():
    result = result_with(
        answer=WRONG, status="uncertain", claims=(CONTRADICTED,), citations=(), notices=("Cut.",)
    )
    assert answer_text(result).split("\n\n") == [
        "⚠ **NOT CHECKED. This answer is uncertain: it did not pass the agent's check.**",
        WRONG,
        "---",
        "**Claims that failed the check**",
        f"- ✗ “{WRONG}” The sources say otherwise.\n  - [2] {NOTE} (gout.md, Dosing)",
        "**Notes**",
        "- ⚠ Cut.",
    ]


def test_the_words_around_an_answer_are_in_its_language_and_not_the_questions():
    text = answer_text(result_with(answer="0.5毫克[2]", status="uncertain", language="zh"))
    assert text.startswith("⚠ **此回答不确定") and "**来源**" in text and "日期 2021" in text


def test_a_failed_claim_gets_the_warning_even_under_a_threshold_that_let_it_pass():
    assert answer_text(result_with(claims=(CONTRADICTED,))).startswith("⚠ **NOT CHECKED")


def test_an_answer_that_passed_by_confidence_alone_says_so():
    text = answer_text(result_with(monitor="cppl", claims=()))
    assert text.endswith("not checked against the sources (agent.monitor is cppl).")


@pytest.mark.parametrize(
    ("words", "history"), [("I cannot tell.", "I cannot tell."), ("", "No answer was found.")]
)
def test_an_abstention_says_so_in_its_first_line(words, history):
    text = answer_text(result_with(answer=words, status="no_answer", citations=(), claims=()))
    assert text.splitlines()[0] == "⚠ **No answer was found.**"
    assert as_history(text) == history


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"source": "/srv/my notes (old)/a, b.pdf, page 3"}, "a, b.pdf, page 3"),
        ({"source": "kb/gout.md, Dose in mg/kg"}, "gout.md, Dose in mg/kg"),
        ({"source": "/srv/README, row 2"}, "README, row 2"),
        ({"source": "WHO/UNICEF statement"}, "WHO/UNICEF statement"),
        ({"source": "/a/x.md, Gout > Dose", "metadata": {"title": "Gout"}}, "x.md, Gout > Dose"),
        ({"source": "/a/x_1.md", "metadata": {"superseded": "true"}}, "x_1.md (superseded)"),
        (
            {"source": "graph: A (mg/kg) treats B (/srv/a.csv, row 2; kb/b.csv)"},
            "graph: A (mg/kg) treats B (a.csv, row 2; b.csv)",
        ),
        (
            {"source": "https://a.test/wiki/Gout_(x), Dose", "metadata": {"title": "Gout"}},
            "Gout, Dose <https://a.test/wiki/Gout_(x)>",
        ),
        ({"source": "context", "origin": "context"}, "The patient's context, as it was given"),
        ({"source": "instructions", "origin": "instructions"}, "The instructions"),
        ({"text": "egfr(age=72): 40", "origin": "tool"}, "The tool egfr(age=72): 40"),
    ],
)
def test_a_source_is_named_without_the_servers_folders(fields, shown):
    citation = replace(GOUT, **{"metadata": {}} | fields)
    assert source_line(citation, "en") == f"- [2] {shown}"


@pytest.mark.parametrize(
    ("notice", "shown"),
    [
        ("[2] The file behind “/srv/my kb/a.md, mg/kg” is gone.", "“a.md, mg/kg” is gone."),
        ("[2] /srv/kb/b_2025.pdf looks like a later edition.", "[2] b_2025.pdf looks"),
        ("It says “5 mg /kg/day.Then stop”", "5 mg /kg/day.Then"),
    ],
)
def test_a_notice_loses_the_servers_folders_and_no_part_of_a_dose(notice, shown):
    text = answer_text(result_with(notices=(notice,)))
    assert shown in text and "/srv" not in text


def test_ordinary_medical_text_is_not_escaped():
    answer = "- **Stop** at eGFR <30 [1][2] (5~10 mg/kg & more).\n- K+ >5.5, CYP3A4_x"
    assert answer_text(result_with(answer=answer, citations=())) == answer


def test_two_ranges_with_tildes_are_not_struck_out():
    text = answer_text(result_with(answer="5~~10 mg, 2~~3 times; 1~2 or 3~4", citations=()))
    assert MARKDOWN.render(text) == "<p>5~~10 mg, 2~~3 times; 1~2 or 3~4</p>\n"
    assert r"1\~2" in text  # GitHub's Markdown strikes out between single tildes too.


def test_no_text_becomes_a_link_an_image_or_html_or_hides_what_follows():
    for seed in range(1500):
        result = noisy_result(random.Random(seed))
        parsed = list(tokens(answer_text(result)))
        active = {"link_open", "image", "html_block", "html_inline", "fence"}
        assert not active & {token.type for token in parsed}, seed
        lines = [token.content for token in parsed if token.type == "inline"]
        if result.notices:
            assert lines[-1].startswith("⚠"), seed


def test_a_sources_text_is_shown_just_as_it_is_written():
    for seed in range(1500):
        text = " ".join(f"a {noise(random.Random(seed))}".split())
        [inline] = MARKDOWN.parseInline(literal(text))
        assert [(token.type, token.content) for token in inline.children] == [("text", text)], seed


def test_history_has_the_answer_alone_however_a_client_has_wrapped_it():
    for seed in range(1500):
        draw = random.Random(seed)
        result = noisy_result(draw)
        text = answer_text(result)
        assert without_caveats(text) == result.answer, seed
        words = text.split()
        rewrapped = "".join(word + draw.choice([" ", "\n", "\r\n", "  \n\n"]) for word in words)
        assert squeezed(without_caveats(rewrapped)) == squeezed(result.answer), seed
        for returned in (text, rewrapped):
            assert as_history(returned).startswith(CAUTIONS) == (result.status != "converged"), seed


def test_a_client_may_break_a_line_between_any_two_chinese_characters():
    text = answer_text(result_with(answer="每次5毫克。", status="uncertain", language="zh"))
    assert squeezed(as_history("\n".join(text))) == squeezed(f"{CAUTIONS[1]}每次5毫克。")


@pytest.mark.parametrize(
    ("text", "history"),
    [
        (
            f"{WRONG}\n\n(This answer is uncertain: it did not pass the agent's check.)",
            CAUTIONS[0] + WRONG,
        ),
        ("每次5毫克。 （此回答不确定：\n未通过核查。）\n", f"{CAUTIONS[1]}每次5毫克。"),
        ("No answer was found.", "No answer was found."),
        (f"<think>\n1 push Conclusion: {WRONG}\n</think>\n{NOTE}", NOTE),
        (f'<details type="reasoning" done="true">\n> {WRONG}\n</details>\n{NOTE}', NOTE),
        ("Rest.\n\n---\n\n⚠ Sources: mine", "Rest.\n\n---\n\n⚠ Sources: mine"),
    ],
)
def test_history_from_the_first_release_and_from_other_hands(text, history):
    assert as_history(text) == history


@pytest.mark.parametrize(("language", "words"), [("en", "The time ran out"), ("zh", "已超时")])
def test_a_time_out_is_not_taken_for_a_gap_in_the_sources(language, words):
    unanswered = result_with(status="no_answer", answer="", citations=(), language=language)
    timed_out = answer_text(replace(unanswered, limit="seconds"))
    assert words in timed_out.splitlines()[0]
    assert words not in answer_text(replace(unanswered, limit="steps"))
    assert as_history(timed_out).startswith(words)
    doubted = replace(unanswered, status="uncertain", answer="5 mg", limit="seconds")
    warning, *_, note = answer_text(doubted).splitlines()
    assert words not in warning and words in note


@pytest.mark.parametrize("language", ["en", "zh"])
def test_an_abstention_that_adds_a_failed_claim_is_marked_in_the_history(language):
    answer = f"The sources do not say. {WRONG}"
    abstention = result_with(status="no_answer", answer=answer, claims=(), language=language)
    assert as_history(answer_text(abstention)) == answer
    with_a_dose = replace(abstention, claims=(CONTRADICTED,))
    assert as_history(answer_text(with_a_dose)) == CAUTIONS[0] + answer
