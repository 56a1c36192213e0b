import pytest
from mcp.types import CallToolResult

from agent.tools import ToolFailure
from agent.tools.mcp_client.results import read_result


def read(*content, **more):
    blocks = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
    return read_result(CallToolResult.model_validate({"content": blocks, **more}), "labs")


@pytest.mark.parametrize(
    ("texts", "structured", "expected"),
    [
        (['{\n "k": 4.1\n}'], {"k": 4.1}, '{"k": 4.1}'),
        (["40"], {"result": "40"}, "40"),
        (["a", "b"], {"result": ["a", "b"]}, "a\nb"),
        ([], {"k": 4.1}, '{"k": 4.1}'),
        (['{"k": 4.1}'], {"k": 6.1}, '{"k": 4.1}\n{"k": 6.1}'),
    ],
)
def test_structured_content_is_given_unless_the_text_repeats_it(texts, structured, expected):
    assert read(*texts, structuredContent=structured) == (expected, "")


def test_a_link_or_a_binary_file_is_named_and_a_text_file_is_read():
    link = {"type": "resource_link", "name": "scan", "uri": "file:///scan.dcm"}
    binary = {"type": "resource", "resource": {"uri": "file:///a.pdf", "blob": "AAAA"}}
    note = {"type": "resource", "resource": {"uri": "file:///a.txt", "text": "No allergy."}}
    text, notice = read(link, binary, note)
    assert text.startswith("No allergy.\n") and "scan.dcm" in text
    assert notice.endswith("a link to file:///scan.dcm, the file file:///a.pdf.")


def test_an_error_is_never_evidence():
    with pytest.raises(ToolFailure, match="gave no reason"):
        read(isError=True)
