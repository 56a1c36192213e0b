import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

from tcrag_core.chat.pieces import PieceEncoder
from tests.support.tiny import NOTES

QWEN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
AS_BYTES = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
PARTS = ["The", "A", "dose", "It's", "mg", "0.5", "每日", "é", "\u0301", "😀", *" .。，,\n\"'"]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=30).map("".join)


def trained(pre_tokenizer):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizer
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=1500, initial_alphabet=alphabet, show_progress=False)
    texts = [path.read_text(encoding="utf-8") for path in sorted(NOTES.iterdir())]
    tokenizer.train_from_iterator("\n".join(texts).splitlines(), trainer)
    return tokenizer


@pytest.mark.parametrize(
    ("pre_tokenizer", "takes_pieces"),
    [
        (pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(QWEN), "isolated"), AS_BYTES]), True),
        (pre_tokenizers.ByteLevel(add_prefix_space=False), True),
        (pre_tokenizers.ByteLevel(add_prefix_space=True), False),
        (pre_tokenizers.Metaspace(), False),
        (AS_BYTES, False),
        (None, False),
    ],
)
def test_the_ids_are_those_of_the_whole_text(pre_tokenizer, takes_pieces):
    tokenizer = trained(pre_tokenizer)
    encoder = PieceEncoder(tokenizer)
    assert encoder.takes_pieces == takes_pieces

    @settings(max_examples=150, deadline=None, derandomize=True)
    @given(TEXTS)
    def check(text):
        assert list(encoder.encode(text)) == tokenizer.encode(text).ids

    check()


@pytest.mark.parametrize("token", ["i.v.", AddedToken("Take", rstrip=True)])
def test_an_added_token_is_never_parted(token):
    tokenizer = trained(pre_tokenizers.ByteLevel(add_prefix_space=False))
    tokenizer.add_tokens([token])
    assert (
        list(PieceEncoder(tokenizer).encode("Take it i.v.")) == tokenizer.encode("Take it i.v.").ids
    )
