"""Mask what identifies a person, and keep what is clinical. This is no legal de-identification.

Rules weigh a name's spelling against its place: the more the place speaks for a name, the less the
spelling has to. A title, a role, an age, a degree and a signature all speak for one. The rules use
Faker's names, simplemma's English dictionary, jieba's Chinese one, and model-written lists of cues,
names and eponyms. The same versions of these packages give the same result, and `constraints.txt`
pins them. The time grows in step with the text.

- A label may stand in the text, or be a JSON key, the cell before a value, or a column's header.
- Numbers may have spaces or be in full width, and Chinese may be in traditional characters.
- Chinese, North American, British, Australian and `+` phone numbers need no label.
- In a text about patients, a long number after `number`, `ID`, `#` or `号` is masked unless it
  is that of a lot, a product or a trial. So is a code in the shape of a specimen's or a
  Medicare number, a date that answers a question about birth, and what follows `家住` or `lives
  at`.
- An eponym stays even beside a person of the same name, and a drug even straight after a name or an
  address.
- A brand that no list has stays if the text uses it as a drug: `started on Norquel`, `服韦瑞德`. In
  English, one such use within 400 characters protects the other mentions, unless a title or a
  name label stands before one.
"""

from collections import Counter

from data_prep.corpus.text.identifiers.finding import find
from data_prep.corpus.text.identifiers.spans import Span

__all__ = ["KINDS_ABOUT_PATIENTS", "Span", "find", "mask"]

# In a book or an exam, Mr Hyde is no patient.
KINDS_ABOUT_PATIENTS = ("text", "dialogue", "qa", "chat")


def mask(text: str, counts: Counter[str], *, titles: bool = True) -> str:
    """Put a mark such as `[PHONE]` in place of each identifier, and count it in `counts`.

    With `titles`, the text may be about patients, so names and addresses are also looked for
    after a title or a relative, and in running text. Without it they need a label.
    """
    parts = []
    done = 0
    for span in find(text, about_patients=titles):
        parts += [text[done : span.start], f"[{span.kind}]"]
        counts[span.kind.lower()] += 1
        done = span.end
    return "".join([*parts, text[done:]])
