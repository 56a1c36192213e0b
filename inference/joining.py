"""What joins the messages of a chat that is encoded piece by piece, for any tokenizer."""

from inference.engine import Tokenizer
from inference.tokenizer import ChatTokenizer, Mark, Marks


class Joiner:
    """Only a `ChatTokenizer` has marks that differ by position, or adds a space to a text."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        to_user, to_assistant = (Mark(tuple(ids)) for ids in tokenizer.turn_marks())
        self._fixed_marks = Marks(to_reply=to_assistant, to_said=to_assistant, to_user=to_user)

    def marks(self, number: int) -> Marks:
        """Those around the assistant's reply of this number, from 1."""
        if isinstance(self._tokenizer, ChatTokenizer):
            return self._tokenizer.marks(number)
        return self._fixed_marks

    def encode(self, text: str) -> list[int]:
        """A text that follows other tokens."""
        if isinstance(self._tokenizer, ChatTokenizer):
            return self._tokenizer.encode_sequel(text)
        return self._tokenizer.encode(text)
