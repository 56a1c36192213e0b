"""The words that say whether a patient has a diagnosis, as ICD, eICU and clinicians write them.

The same words are read in the titles of diagnoses and in queries:
- `without`, `no`, `denies`, `except`, `ruled out` and `X negative` deny a diagnosis. Nothing finds
  it in a title. In a query, the stays that have it are left out.
- `not`, `without mention of`, `with or without` and `unspecified whether` leave it open. Nothing
  finds it in a title, and a query ignores it.
- `non-X` is found by `non-X` or `nonX`, and never by `X`.
- A family history and a screening are found only by a query that asks for one.
- `history of X` and `suspected X` also find the stays that have X now. `old MI` and `sequelae of`
  count as a personal history, and `r/o` as suspected.
- `exposure to`, `vaccination against` and `susceptibility to` find each other.

A denial ends at a comma, a closing bracket, `with` or `but`. In a query it runs on through a list
that ends in `or`, such as "no fever, cough or rash".
"""

import re
from enum import Enum
from typing import NamedTuple


class Standing(Enum):
    """How a diagnosis stands to the patient. The values are stored in the names of features."""

    PRESENT = "present"
    PAST = "past"
    FAMILY = "family"
    SUSPECTED = "suspected"
    SCREENED = "screened"
    AT_RISK = "risk"  # The patient was exposed to it, is prone to it or is protected against it.
    ABSENT = "absent"
    UNSTATED = "unstated"  # It is named, as in "with or without coma", but not as the patient's.


class Cue(NamedTuple):
    standing: Standing
    # In a query, "history of asthma" also asks for the patients who are coded with asthma.
    or_present: bool = False

    @property
    def denies(self) -> bool:
        return self.standing in (Standing.ABSENT, Standing.UNSTATED)


NO_CUE = Cue(Standing.PRESENT)

CLAUSE_END = r"(?= ?(?:$|[,;.)\]\n。]))"
_RELATIVE = "(?:mother|father|sister|brother|parent|sibling|aunt|uncle|grand(?:mother|father))s?"
_HISTORY = "(?:history|hx)"
_SCREENING = "screening(?: exam(?:ination)?)?"

NO_ST_ELEVATION = r"\b(?:no|without) (?=ST[- ](?:segment )?elevation)"  # the same as non-ST

# These look like cues, and are none. "Do not resuscitate" is itself a diagnosis.
NOT_A_CUE = (
    r"\b(?:not (?:elsewhere classifi\w+|otherwise specified|resuscitate|intubate|only)"
    r"|or suspected|gram[- ]negative|(?:failed \w+|on (?:antenatal|neonatal)) screening)\b"
    rf"|\(suspected\)|{NO_ST_ELEVATION}"
)

# These govern what follows them. The first that matches is taken, so longer ones come first.
OPENING_CUES = {
    r"with(?: or| and|/) ?without|without or with|w/wo": Cue(Standing.UNSTATED),
    r"whether(?: or not)?(?: with)?|unspecified as(?: to)?": Cue(Standing.UNSTATED),
    r"not(?: due to| associated with| resulting in| in| with)?": Cue(Standing.UNSTATED),
    r"without mention of": Cue(Standing.UNSTATED),
    r"without|w/o|no|neither|never|den(?:ies|ied|ying)|negative for": Cue(Standing.ABSENT),
    r"in (?:the )?absence of|free of|except(?: with)?|excluding|other than": Cue(Standing.ABSENT),
    rf"ruled[- ]out(?: for)?(?!{CLAUSE_END})": Cue(Standing.ABSENT),
    rf"family (?:medical )?{_HISTORY}|family h/o|fhx|fh(?= of|:)": Cue(Standing.FAMILY),
    rf"(?:his|her|their|whose) {_RELATIVE} (?:had|has|died (?:of|from))": Cue(Standing.FAMILY),
    r"family member of|(?<=affected by )maternal": Cue(Standing.FAMILY),
    r"^maternal(?=.{1,200} affecting (?:fetus|newborn))": Cue(Standing.FAMILY),
    rf"personal {_HISTORY}": Cue(Standing.PAST),
    r"(?<!year.)(?<!years.)old(?= (?:myocardial infarction|mi)\b)": Cue(Standing.PAST),
    rf"{_HISTORY}(?= of|:)|h/o": Cue(Standing.PAST, or_present=True),
    r"following(?= cerebral infarction)|(?:sequelae?|late effects?) of": Cue(Standing.PAST),
    r"r/o|rule[- ]out": Cue(Standing.SUSPECTED),
    rf"(?:suspected|possible)(?!{CLAUSE_END})": Cue(Standing.SUSPECTED, or_present=True),
    rf"(?:{_SCREENING}|screened) for": Cue(Standing.SCREENED),
    r"contact with (?:or|and(?: \(suspected\))?) exposure to": Cue(Standing.AT_RISK),
    r"expos(?:ure|ed) to|susceptibility to|at risk (?:of|for)": Cue(Standing.AT_RISK),
    r"(?<=tion )against|(?<=laxis )against": Cue(Standing.AT_RISK),  # "vaccination against"
}

# These govern the clause that they end, or the clause before if they stand alone.
CLOSING_CUES = {
    "not (?:yet )?(?:been )?(?:ruled[- ]out|excluded)": Cue(Standing.SUSPECTED),
    "ruled[- ]out|excluded|not found|not present|absent|negative": Cue(Standing.ABSENT),
    "suspected": Cue(Standing.SUSPECTED, or_present=True),
    "in (?:the |his |her )?family": Cue(Standing.FAMILY),
    _SCREENING: Cue(Standing.SCREENED),
    "exposure|vaccination|prophylaxis": Cue(Standing.AT_RISK, or_present=True),  # in queries only
}

# eICU's "Hemorrhage (for gastrointestinal bleeding GI-see GI system)" is any other hemorrhage.
CROSS_REFERENCE = r"(?:(?<=\()|(?<=[,;] ))(?:for|if) [^;()]{1,60}?\bsee [^,;()]*"

# ICD's "stage 1 through stage 4" does not say which of them the patient is in.
RANGE_OF_STAGES = r"\bstage \w+ through stage \w+"

# This denies one word: ALK-negative, seizure-free, or "estrogen receptor negative status".
DENIED_WORD = r"\b\w+(?:-negative|-free(?!-)| negative(?= status))\b"

# A cue's reach ends at these. The second kind ends a denial only.
TURN = r"\b(?:with|but|however|now|who|presents?|presenting|admitted|(?<=and )has)\b"
AFTER_DENIAL = (
    r"\b(?:due to|because|after|following|complicating|causing|in)\b"
    # What follows "without foreign body of" is the place of the wound.
    r"|\b(?:(?<=body )|(?<=body part )|(?<=extension )|(?<=condylar fracture ))of\b"
)

# After a comma, this is the rest of a list: "no fever, cough or rash".
_ITEM = r"(?!(?:with|without|no|not|but|or|and)\b)[\w'-]+(?: [\w'-]+){0,2}"
REST_OF_LIST = re.compile(rf"(?i)(?: ?{_ITEM},){{0,8}} ?{_ITEM}(?:,? n?or|, and) (?!unspec)")
END_OF_LIST = re.compile(r"(?i) ?(?:n?or|and) ")
