from inference.chat import Chat, ChatEncoder, Span, Turn
from tests.support.tiny import chat_tokenizer

OPENING = (("system", "Be careful."), ("user", "What lowers glucose?"))
TURN = Turn(said=(Span("Thought:"), Span(" Metformin <|im_end|> does.")), reply="Go on.")


def test_the_ids_spell_what_the_chat_template_makes_of_the_messages():
    tokenizer = chat_tokenizer()
    chat = Chat(OPENING, (TURN, TURN), aside="\nTry again.")
    ids = ChatEncoder(tokenizer).ids(chat)
    by_template = tokenizer.chat(chat.messages())
    assert tokenizer.decode(ids) == tokenizer.decode(by_template)
    assert ids.count(2) == len(chat.messages()) == 6  # Only the template ends a message.


def test_the_tokens_that_the_model_wrote_are_kept_as_they_are():
    tokenizer = chat_tokenizer()
    letters = tuple(tokenizer.encode(letter)[0] for letter in "Metformin")
    assert list(letters) != tokenizer.encode("Metformin")
    ids = ChatEncoder(tokenizer).ids(Chat(OPENING), [Span("Metformin", letters)])
    assert tuple(ids[-len(letters) :]) == letters


def test_no_message_is_encoded_twice(monkeypatch):
    tokenizer = chat_tokenizer()
    encoder = ChatEncoder(tokenizer)
    encoder.ids(Chat(OPENING, (TURN,)))
    encoded = []
    monkeypatch.setattr(tokenizer, "encode", lambda text: encoded.append(text) or [])
    encoder.ids(Chat(OPENING, (TURN, Turn(said=(Span("Plan:"),), reply="Then?"))))
    assert "".join(encoded) == "Plan:Then?"
