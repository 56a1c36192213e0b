"""Tell a brand that no list has from a person, by the way the text uses the word."""

import re

from data_prep.corpus.text.identifiers.english.lexicon import Word, is_usual
from data_prep.corpus.text.identifiers.english.reading import BRAND_ENDING, Name, words_of
from data_prep.corpus.text.identifiers.spans import Note, one_of

_GIVING = """on take takes took taking taken start started starting restart restarted commence
    commenced stop stopped stopping discontinue discontinued continue continued continues hold
    withhold prescribe prescribed prescribing use uses used using try tried trial increase increased
    reduce reduced decrease taper wean titrate add added administer administered apply applied
    inject injected refill received receiving switch switched_to switched_from changed_to
    allergic_to allergy_to intolerant_of reaction_to response_to responded_to treated_with
    mg_of dose_of doses_of course_of trial_of cycle_of cycles_of effects_of refill_of asked_about
    gave_baby drug_called medicine_called medication_called"""
_FORMS = """tablet tablets tab tabs capsule capsules pill pills injection injections infusion drip
    cream ointment gel patch drops spray inhaler syrup suspension pen dressing vaccine dose doses
    dosage therapy level levels allergy toxicity overdose side_effects daily nightly weekly once
    twice bid bd tid tds qid qds prn po iv compliant compliance adherence out_of_stock refill
    refills prescription makes_me is_making gives_me helps causes caused is_causing interacts
    may_cause can_cause"""
_FATES = """prescribed discontinued withheld held tolerated administered dispensed titrated tapered
    increased reduced added approved indicated contraindicated effective ineffective refilled
    on_hold too_strong"""
_AMONG_DRUGS = (
    r"(?:,| and| is) (?:his|her|my|your|the|an?) (?:(?:other|new) )?"
    r"(?:pill|tablet|med|medicine|medication|drug|inhaler)s?\b"
)
_WORD = "[a-z][a-z-]{2,30}"
_GIVEN_AS_A_DRUG = re.compile(rf"\b{one_of(_GIVING)} (?=({_WORD})(?!'s))")
_USED_AS_A_DRUG = re.compile(
    rf"\b({_WORD}+)(?= \(?\d[\d./]{{0,8}} ?(?:mg|mcg|g|ml|units?|%|puffs?)(?![a-z])"
    rf"| {one_of(_FORMS)}\b|{_AMONG_DRUGS}"
    rf"| (?:(?:is|was|remains|feels|been|has|be|will|well|not|poorly) ){{0,3}}{one_of(_FATES)}"
    r"(?:[.,;]| (?:at|to|by|for|in|due|because|and|today|last|on)\b|$))"
)
_WITHIN = 400


def is_a_remedy(note: Note, name: Name) -> bool:
    """Whether the name, here or close by, is taken, prescribed or dosed as only a drug is."""
    words = words_of(name)
    if not words or len(words) < len(name):
        return False
    if words[0].word is Word.UNKNOWN and BRAND_ENDING.match(note.text, words[0].end):
        return True
    if any(token.word is Word.NAME and is_usual(token.lower) for token in words):
        return False
    if len(words) > 1 and any(token.word is Word.NAME for token in words):
        return False
    around = max(0, name[0].start - _WITHIN), name[-1].end + _WITHIN
    given = _GIVEN_AS_A_DRUG.findall(note.lower, *around)
    used = _USED_AS_A_DRUG.findall(note.lower, *around)
    return words[0].lower in given or words[-1].lower in used
