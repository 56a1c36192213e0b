import pytest

from agent import Citation
from agent.checking.judges.signs import word_signs
from agent.checking.texts import sentences_of


def is_about_something_else(claim, passage):
    sources = sentences_of(passage, Citation(1, "", passage, ""))
    [sentence] = sentences_of(claim)
    return bool(word_signs(sentence, sources, sources, question=[])["other_subject"])


@pytest.mark.parametrize(
    ("passage", "right", "wrong"),
    [
        (
            "Avoid simvastatin with clarithromycin or erythromycin. Azithromycin is a safe choice.",
            "Clarithromycin and erythromycin are no safe choice beside simvastatin.",
            "Avoid simvastatin with azithromycin or erythromycin.",
        ),
        (
            "Test patients with hepatic disease.",
            "Test patients with liver disease.",
            "Test patients with kidney disease.",
        ),
        (
            "The neuropathies are a clinical syndrome with pain.",
            "The neuropathy brings pain.",
            "The myopathy brings pain.",
        ),
        ("Screen adults who smoke.", "Adults who smoke are screened.", "All adults are screened."),
        ("高危孕妇应补钙。", "高危的孕妇要补钙。", "所有孕妇都要补钙。"),
        ("将药液外涂于患处。", "把药液涂在患处。", "把药液注射到患处。"),
        ("向关节腔注射药物。", "把药物打进关节腔。", "把药物打进静脉。"),
    ],
)
def test_a_paraphrase_keeps_its_subject_and_a_near_copy_does_not(passage, right, wrong):
    assert not is_about_something_else(right, passage)
    assert is_about_something_else(wrong, passage)
