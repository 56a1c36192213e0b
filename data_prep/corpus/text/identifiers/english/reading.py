"""Read one name in Latin letters from a given place, and tell where it ends."""

import re
from typing import NamedTuple

from data_prep.corpus.text.identifiers.english.lexicon import (
    PARTICLES,
    TITLES,
    Word,
    is_given,
    is_usual,
    word_of,
)
from data_prep.corpus.text.identifiers.spans import one_of
from tcrag_core.text.terms.english_words import EPONYM_HEADS, EPONYMS
from tcrag_core.text.terms.proper_names import COMPOUND

LETTER = "A-Za-zÀ-ÖØ-öø-žơưȘ-țḀ-ỿ"
_LETTERS = f"[{LETTER}]{{1,30}}+"
TOKEN = re.compile(rf"{_LETTERS}(?:(?:-|'(?!(?i:s|ll|ve|re|d|t|m)\b)){_LETTERS}){{0,3}}")
# IgA and KwikPen are no names, while McBride, DeShawn and O'Neil are.
_SYMBOL = re.compile(
    r"(?!Ma?c|D[aeiu]|L[ae]|Van|Jo|Mary|Ann|Fitz)[A-Za-z]*(?:[a-z][A-Z]|[A-Z]{2}[a-z])"
)
_TITLE = re.compile(rf"(?i)(?:{one_of(TITLES)}|doctor|nurse|sister)(?:\. ?| )")
_SPACE = re.compile(r" [\"“(](?=[A-Z][a-z]+[\"”)] [A-Z])|[\"”)] (?=[A-Z][a-z])| ")
_AFTER_INITIAL = re.compile(r"\. ?| ")
_HEADS = """disorder sign reflex test score scale criteria classification class grade stage staging
    level catheter cath tube drain line procedure operation repair maneuver manoeuvre position
    fracture tumor tumour cyst ulcer esophagus oesophagus node body bodies cell triad law rule index
    formula equation method technique stain solution lactate monitor murmur pouch fundoplication
    incision hernia neuroma encephalopathy aphasia ataxia dystrophy muscular anemia anaemia dementia
    chorea coma depression anxiety inventory questionnaire fall_risk fall_scale angina fever
    diverticulum gland duct canal capsule area membrane ligament tendon bundle patches fiber fibre
    sound angle space lamp brace collar boot frame lift valve shunt filter bag mask needle forceps
    diet protocol stool contraction respiration breathing pupil spot lesion effect trial study
    tubercle gag blade retractor clamp speculum splint sling stocking suture stitch flap approach
    view pattern reaction phenomena factor deformity malformation granulomatosis ring nodule reagent
    hallucination wave rhythm block tear bleed plaque score sarcoma lymphoma thyroiditis
    hospital clinic center centre medical memorial university institute college foundation school
    infirmary ward unit house health pharmacy practice surgery general county street road avenue"""
# A name before one of these is an eponym, or names a place.
_EPONYM_END = re.compile(
    r"(?:'s?)?(?:[ –-](?-i:[A-Z])[a-z]{2,20}(?:'s)?)??"
    rf"[ -]{one_of(' '.join([_HEADS, *EPONYM_HEADS]))}s?\b(?!:)"
    r"|(?:'s?)? [a-z]{2,20}(?:ectomy|otomy|ostomy|plasty|pexy|scope|rrhaphy)\b"
    r"| (?:treadmill|risk|balance|activity|sleepiness) (?:score|scale)"
    r"| ?(?:综合[征症]|[征病氏术法]|试验|评分|量表|分[级型期]|畸形|细胞)",
    re.IGNORECASE,
)
_FULL_EPONYMS = """braxton_hicks charles_bonnet austin_flint graham_steell marcus_gunn lou_gehrig
    argyll_robertson ramsay_hunt pierre_robin treacher_collins cornelia_de_lange ivor_lewis
    jackson_pratt mallory_weiss reed_sternberg hill_sachs salter_harris von_willebrand
    virchow_robin mary_joseph tommy_john jod_basedow wolff_parkinson kayser_fleischer"""
_FULL_EPONYM = re.compile(rf"(?i){one_of(_FULL_EPONYMS)}\b")
_NAMED_AFTER = """tetralogy circle pouch loop ampulla sphincter bundle ligament angle islets foramen
    canal triangle organ space duct crypts"""
_EPONYM_START = re.compile(rf"(?i){one_of(_NAMED_AFTER)} of \Z")
_POSSESSED_DISEASE = re.compile(r"(?i)'s? [a-z]{2,20}(?:itis|osis|oma|pathy)\b")
_FIELD_END = re.compile(
    r"\.?(?:[ \t]{0,8}(?:$|[\n,;|()<\"\t])|\. | {2}| [\d–—-]| [A-Za-z]{1,20} ?[:#]| (?i:dob|mrn))"
)
_NOTE_WORD = re.compile(r" (?:pain|history|note|summary|\d+(?:\.\d+)? ?(?:mg|mcg|g|units))\b")
_BRAND_ENDINGS = """Plus Forte Retard Flex Duo Extra Ultra Rapid Depot Chrono Comp Mite Advance
    XR XL CR HFA ODT"""
BRAND_ENDING = re.compile(rf" {one_of(_BRAND_ENDINGS)}\b")
_SHORT_SURNAMES = ("He", "Do", "So", "An", "Oh", "To")
_SHORT_NAMES = (*_SHORT_SURNAMES, "Son", "Man", "My")
_MOST_TOKENS = 6


class Token(NamedTuple):
    start: int
    end: int
    written: str
    lower: str
    word: Word

    @property
    def is_initial(self) -> bool:
        return len(self.written) == 1

    @property
    def has_case(self) -> bool:
        """Whether it is written as a name is, and neither as `smith` nor as `SMITH`."""
        return not self.written.islower() and not self.written.isupper()


Name = list[Token]


def token_at(text: str, start: int) -> Token | None:
    found = TOKEN.match(text, start)
    if found is None or text[found.end() : found.end() + 1].isdigit():
        return None
    lower = found[0].lower()
    word = word_of(lower)
    if _SYMBOL.match(found[0]):
        word = Word.NEVER
    return Token(start, found.end(), found[0], lower, word)


def words_of(name: Name) -> Name:
    """The name without its initials, and without the `van` or `de` before its last word."""
    words = [token for token in name if not token.is_initial]
    return [token for token in words[:-1] if not _is_particle(token)] + words[-1:]


def _is_particle(token: Token) -> bool:
    return token.lower in PARTICLES and token.written != "Ben"


def after_titles(text: str, start: int) -> int:
    for _ in range(2):
        title = _TITLE.match(text, start)
        start = title.end() if title else start
    return start


def read_name(text: str, start: int) -> Name:
    """The words from `start` on that may be one name. The caller judges the first of them."""
    name: Name = []
    token = token_at(text, start)
    while token and len(name) < _MOST_TOKENS and _goes_on(text, name, token):
        name.append(token)
        may_have_stop = token.is_initial or token.written == "St"
        gap = (_AFTER_INITIAL if may_have_stop else _SPACE).match(text, token.end)
        token = token_at(text, gap.end()) if gap else None
    while len(name) > 1 and _dangles(text, name[-1]):
        name.pop()
    return name


def _dangles(text: str, last: Token) -> bool:
    """The L of `John Smith L knee` is no initial, and a name does not end in `van`."""
    if last.is_initial:
        return not ends_a_field(text, last.end) and not text.startswith(".", last.end)
    return last.lower in PARTICLES and last.written.islower()


def _goes_on(text: str, name: Name, token: Token) -> bool:
    if token.is_initial:
        after = text[token.end : token.end + 1]
        is_capital = token.written.isupper() and token.written != "I"
        return after == "." or (is_capital and after not in ("/", "'", "-"))
    if token.lower in PARTICLES:
        return True
    words = [each for each in name if not each.is_initial and not _is_particle(each)]
    if name and name[-1].is_initial:
        opens_a_sentence = token.word is Word.WORD and text[name[-1].end] == "." and bool(words)
        if opens_a_sentence or (token.written.islower() and name[-1].written.isupper()):
            return False
    if not words:
        return token.word is not Word.NEVER or token.written in _SHORT_SURNAMES
    return _follows(text, words, token)


def _follows(text: str, words: Name, token: Token) -> bool:
    last = words[-1]
    is_label = text.startswith(":", token.end)
    # A given name wants a surname, and so even a word of the dictionary may be one.
    is_after_given = is_given(last.lower) and (len(words) == 1 or last.word is Word.NAME)
    wants_surname = is_after_given or (len(words) == 1 and last.word is Word.UNKNOWN)
    if token.written.islower():
        return last.written.islower() and _follows_without_case(text, token, wants_surname)
    if token.written.isupper():
        if is_label or (len(token.lower) < 4 and last.has_case):
            return token.word is Word.NAME and not is_label
        return _follows_without_case(text, token, wants_surname)
    is_last = not is_label and ends_a_field(text, token.end)
    if token.word is Word.NEVER:
        return token.written in _SHORT_NAMES and is_last
    if token.word is Word.NAME:
        return True
    if _NOTE_WORD.match(text, token.end) or BRAND_ENDING.match(text, token.end):
        return False
    if token.word is Word.WORD:
        is_surname = wants_surname and len(words) == 1 and not is_label
        return is_surname and not _EPONYM_END.match(text, last.end)
    return token.word is not Word.NAME_OR_WORD or wants_surname or is_last


def _follows_without_case(text: str, token: Token, wants_surname: bool) -> bool:
    if token.word is Word.NAME:
        return len(token.lower) > 3 or is_usual(token.lower) or wants_surname
    if not wants_surname or _NOTE_WORD.match(text, token.end):
        return False
    if token.word is Word.NAME_OR_WORD:
        is_usual_name = is_usual(token.lower) and token.lower not in ("will", "may")
        return is_usual_name or ends_a_field(text, token.end)
    return token.word in (Word.UNKNOWN, Word.PROPER) and len(token.lower) > 4


def ends_a_field(text: str, end: int) -> bool:
    return _FIELD_END.match(text, end) is not None


def opens_a_sentence(text: str, start: int) -> bool:
    before = text[max(0, start - 4) : start].rstrip(' "*-')
    return not before or before[-1] in ".!?:\n|"


def _is_a_bare_eponym(text: str, name: Name) -> bool:
    """Notes leave out the word `disease`, as in `father Parkinson's` and `has Braxton Hicks`."""
    if _FULL_EPONYM.match(text, name[0].start):
        return True
    if len(name) > 1 or name[0].lower not in EPONYMS:
        return False
    return text.startswith("'", name[0].end) or text.endswith((" has ", " had "), 0, name[0].start)


def is_eponym(text: str, name: Name) -> bool:
    start = name[0].start
    if text.endswith(" of ", 0, start) and _EPONYM_START.search(text, max(0, start - 16), start):
        return True
    last = name[-1]
    if _is_a_bare_eponym(text, name):
        return True
    has_a_disease = not is_given(last.lower) and _POSSESSED_DISEASE.match(text, last.end)
    return bool(has_a_disease or _EPONYM_END.match(text, last.end) or COMPOUND.match(text, start))
