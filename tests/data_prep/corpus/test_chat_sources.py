import json
import shutil

import pytest
from datasets import load_from_disk

from agent.trace.audit_log import AuditLine
from benchmarks.corpus.public import dropped_documents
from pretrain.trainer.batches import collate
from tcrag import TcragError
from tests.stored.sample import HERE, unpack
from tests.support.corpora import notes, packed, write_records, write_texts
from tests.support.tiny import TEMPLATE, chat_tokenizer

KIND = "data.sources.chats.kind=chat"
MARKDOWN = "**Stop** it [1].\n\n| a  | b |\n|--------|---|\n12\n\n\n<b>x</b> <|im_end|> &amp;"
QUESTION = "Which enzyme does allopurinol inhibit in a man who has gout?"


def chat(*contents, examples=0):
    messages = [
        {"role": ("user", "assistant")[n % 2], "content": content}
        for n, content in enumerate(contents)
    ]
    for message in messages[1 : 2 * examples : 2]:
        message["weight"] = 0
    return {"messages": messages}


def test_only_the_replies_of_whole_sound_chats_have_a_loss(tmp_path, tiny_target, capsys):
    [long] = notes([1], words=300)
    records = [
        chat("An example?", "An example.", "And now?", MARKDOWN, examples=1),
        chat("An example?", "An example.", "And now?", MARKDOWN, examples=1),
        chat("Call me on 415-555\u200b-0132.", "I call 415-555-0132."),
        chat("First?", "It fits.", "Second?", long),
        chat(long, "Its prompt does not fit."),
        chat(QUESTION, "Xanthine oxidase."),
        chat("Go on.", "buy now " * 60),
        {"text": "This is no chat."},
    ]
    write_records(tmp_path / "data/chats/a.jsonl", records)
    write_texts(tmp_path / "data/notes/a.jsonl", ["One note.", "Another."])
    exam = write_records(tmp_path / "exam.jsonl", [{"question": QUESTION, "answer": "XO"}])
    report, corpus = packed(tmp_path, tiny_target, KIND, f"data.exclude={exam}")

    splits = load_from_disk(str(corpus))
    batch = collate([*splits["train"], *splits["validation"]])
    replies = chat_tokenizer().decode(batch.labels[batch.sources == 0].tolist())
    expected = [MARKDOWN, "I call [PHONE].", "It fits."]
    assert sorted(replies.replace(MARKDOWN, "M").split("<|im_end|>")) == ["", *expected[1:], "M"]
    assert batch.labels.tolist().count(2) == len(expected)  # The spelled <|im_end|> is text.
    assert "555" not in chat_tokenizer().decode(batch.input_ids[0].tolist())
    assert report["predicted_tokens"] == len(collate(list(splits["train"])).labels)
    note = report["sources"]["notes"]
    assert note["predicted_tokens"] == note["train_tokens"] - 1

    reasons = ["exact_duplicate", "too_long", "contaminated", "repetition", "not_a_chat"]
    assert report["dropped"] == dict.fromkeys(reasons, 1)
    assert sorted(row["reason"] for row in dropped_documents(corpus)) == sorted(reasons)
    assert "1 chat(s) lost their later turns, and 1 were dropped" in capsys.readouterr().err


def test_the_template_matters_only_to_a_corpus_with_chats(tmp_path, tiny_target, capsys):
    def set_template(template):
        config = {"eos_token": "<|im_end|>", "chat_template": template}
        (model / "tokenizer_config.json").write_text(json.dumps(config))
        capsys.readouterr()

    model = shutil.copytree(tiny_target, tmp_path / "model")
    write_records(tmp_path / "data/chats/a.jsonl", [chat("Why?", text) for text in notes(range(3))])
    _, corpus = packed(tmp_path, model)
    assert "loss_mask" not in load_from_disk(str(corpus))["train"].column_names
    set_template("")
    packed(tmp_path, model)
    assert "skipped" in capsys.readouterr().err
    with pytest.raises(TcragError, match="has no chat template"):
        packed(tmp_path, model, KIND)

    set_template(TEMPLATE)
    packed(tmp_path, model, KIND)
    set_template(f"Be brief.{TEMPLATE}")
    packed(tmp_path, model, KIND)
    assert "has another chat template" in capsys.readouterr().err


def test_chats_that_are_all_too_long_name_the_setting(tmp_path, tiny_target):
    write_records(tmp_path / "data/chats/a.jsonl", [chat("Why?", text) for text in notes(range(3))])
    with pytest.raises(TcragError, match=r"3 too_long.*data\.sequence_length \(16 tokens"):
        packed(tmp_path, tiny_target, KIND, "data.sequence_length=16")


@pytest.mark.parametrize("name", ["audit.log.1", "trace.json"])
def test_traces_are_sent_to_the_replay(tmp_path, tiny_target, name):
    file = tmp_path / "data/chats" / name
    file.parent.mkdir(parents=True)
    if name == "trace.json":
        shutil.copy(unpack(HERE / "v1.tar.xz", tmp_path / "stored") / name, file)
    else:
        line = AuditLine(time="", request_id="1", route="/", key=None, outcome="refused")
        file.write_bytes(line.encoded())
    with pytest.raises(TcragError, match=r"pretrain\.replay\.traces"):
        packed(tmp_path, tiny_target, KIND)
