"""Open WebUI's requests for a chat's title, its tags, and the like.

It sends them to the chat's model, each as one message from a template. No model is asked here, and
a reply holds only the user's own words, so imitating a template gets nobody an unchecked answer.
"""

import json
import re

from agent.trace.text import shorten
from service.chat.conversation import Conversation

_OPENING = "### Task:"
_WANTED_KEY = re.compile(r'\{\s*"(title|tags|follow_ups|queries|text)"\s*:')
_QUESTION = re.compile(r"^USER: (.+)", re.MULTILINE)
_TITLE_WIDTH = 60


def reply_to_side_task(conversation: Conversation) -> str | None:
    """The JSON that the template asks for, or None if this is a real question."""
    task, tag, chat = conversation.question.partition("<chat_history>")
    if conversation.history or not tag or not task.startswith(_OPENING):
        return None
    wanted = _WANTED_KEY.search(task)
    if wanted is None:
        return None
    questions = _QUESTION.findall(chat)
    values = {
        "title": shorten(questions[0], _TITLE_WIDTH) if questions else "",
        "tags": [],
        "follow_ups": [],
        "queries": questions[-1:],  # These are for Open WebUI's own search, where that is on.
        "text": "",  # This would complete what the user is typing.
    }
    key = wanted[1]
    return json.dumps({key: values[key]}, ensure_ascii=False)
