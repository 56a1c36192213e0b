"""Why a rewrite is dropped."""

from typing import Literal, NamedTuple

Reason = Literal[
    "server_error",
    "too_long",
    "cut_off",
    "no_question",
    "malformed",
    "refusal",
    "wrong_language",
    "copy",
    "repeat",
    "leans_on_passage",
    "no_subject",
    "quantity",
    "name",
    "opposite",
    "addition",
]
# These say nothing about the model's reply, so the next run asks for it again.
ASKED_AGAIN: tuple[Reason, ...] = ("server_error", "too_long")
# These are found before a reply is held against its passage, so new rules do not change them.
NEVER_CHECKED: tuple[Reason, ...] = (*ASKED_AGAIN, "cut_off", "no_question")


class Fault(NamedTuple):
    reason: Reason
    detail: str = ""  # This points to the words at fault.
