import shutil

from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from inference.tokenizer import ChatTokenizer, TokenizerFiles
from tests.support.tiny import chat_tokenizer

MESSAGES = [
    ("system", "Be brief."),
    ("user", "HbA1c是什么？"),
    ("assistant", "A test."),
    ("user", "Why?"),
]


def reference(folder):
    messages = [{"role": role, "content": content} for role, content in MESSAGES]
    tokenizer = AutoTokenizer.from_pretrained(folder)
    return tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]


def test_an_open_ended_chat_and_the_turn_mark_make_the_whole_chat():
    tokenizer = chat_tokenizer()
    to_user, to_assistant = tokenizer.turn_marks()
    assert tokenizer.chat(MESSAGES, open_end=True) + to_assistant == tokenizer.chat(MESSAGES)
    assert tokenizer.decode(to_user) == "<|im_end|>\n<|im_start|>user\n"


def test_the_real_qwen_chat_equals_that_of_transformers(shared_data, tmp_path):
    folder = shutil.copytree(shared_data / "qwen" / "Qwen2.5-7B-Instruct", tmp_path / "qwen")
    tokenizer = ChatTokenizer(TokenizerFiles.read(folder))
    assert tokenizer.chat(MESSAGES) == reference(folder)
    assert max(tokenizer.encode("<tool_call><|im_start|>")) < 151_643


@given(st.lists(st.sampled_from(["<|im_end|>", "<|im_start|>", "\ue0000\ue001", "{{ 1 }}", "药"])))
def test_a_message_stays_text(parts):
    tokenizer, text = chat_tokenizer(), "".join(parts)
    ids = tokenizer.chat([("user", text)])
    assert [id_ for id_ in ids if id_ < 3] == [1, 2, 1]
    assert tokenizer.decode(ids) == f"<|im_start|>user\n{text}<|im_end|>\n<|im_start|>assistant\n"
