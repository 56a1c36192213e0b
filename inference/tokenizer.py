"""The tokenizer that engines use. It lives in `tcrag_core.chat`, since the corpus needs it too."""

from tcrag_core.chat.template import Message
from tcrag_core.chat.tokenizer import ChatTokenizer, Mark, Marks
from tcrag_core.chat.tokenizer_files import TokenizerFiles

__all__ = ["ChatTokenizer", "Mark", "Marks", "Message", "TokenizerFiles"]
