"""The words before and after a name in English. All but `DEGREE` read lower case."""

import re

from data_prep.corpus.text.identifiers.english.lexicon import RELATIVES, STAFF, TITLES
from data_prep.corpus.text.identifiers.spans import COLON, one_of

_OWNERS = """patient patient's pt pt's first last family given middle maiden person my his her full
    legal preferred client resident child child's baby's mother's father's contact member caller"""
NAME_LABEL = re.compile(
    rf"\b(?:{one_of(_OWNERS)} ?name|surname|forenames?|name of (?:patient|child))(?:\(s\))?"
    rf"(?:{COLON}|(?: is|'s) )"
    rf"|(?<![a-z])(?<!drug )(?<!brand )(?<!generic )(?<!trade )(?P<bare>name){COLON}"
)
DETAILS = re.compile(
    r"\b(?:dob|mrn|ssn|nhs|date of birth|birth ?date|(?:sex|gender|phone|tel) ?:|age ?: ?\d)"
)

# What comes before a name. An unnamed branch of `CUE` is a weak cue.
_SPEAKERS = "patient doctor nurse pt caller clinician"
_FIELDS = """re cc to from attn author signed countersigned cosigned signature cosigner contact nok
    informant witness referrer performer recorder requester asserter subject client insured kin
    guarantor referring admitting proxy poa by present attendees operator for"""
_ROLES = """patient pt next_of_kin nok proxy poa caller dear name's goes_by née nee to_be_called
    signed attn w/o s/o d/o spoke_with spoke_to spoken_to spoken_with speaking_with speaking_to
    talked_to d/w s/w s/b handover_to handover_from handed_over_to report_to report_given_to
    phoned paged notified ask_for hi hello thanks thank_you good_morning good_afternoon
    good_evening rounded_on call_from message_from note_from letter_from email_from call_me i'm
    i_am explained_to client visit_to reassured asked counselled counseled educated my_names"""
_DONE = """seen signed reviewed dictated transcribed referred accompanied examined assessed written
    prepared completed verified reported performed authored attended visited witnessed approved
    cosigned co-signed entered documented brought_in collected checked authorised authorized
    interpreted read ordered requested driven found given administered cared_for note advised"""
_SIGNED = "checked verified witnessed dictated reviewed approved prescriber dispenser"
_TALKED = """reviewed seen attended came checked confirmed agreed verified consulted liaised talked
    chatted arrived staying stays living met discussed speak talk discuss lives live visit"""
_WEAK = """this_is im it's its hey morning afternoon evening bye called named informed
    updated met saw see seeing reviewed referring per regarding re about told contacted up_with
    under care_of advised md dw sr"""
_CLOSINGS = "sincerely faithfully regards truly wishes"
_PERSON = one_of(f"{RELATIVES} {STAFF}")
_REMARK = r"(?: ?\([a-z ]{1,20}\))?"
CUE = re.compile(
    rf"\b(?:(?P<title>{one_of(TITLES)}(?:\. ?| ))"
    rf"|(?P<speaker>{one_of(_SPEAKERS)}{_REMARK}{COLON})"
    rf"|(?P<field>(?:{one_of(f'{_FIELDS} {_SIGNED}')}|{_PERSON}){_REMARK}{COLON}|s/ (?<=/s/ ))"
    rf"|(?P<role>(?:{_PERSON}|{one_of(_ROLES)})(?:'s name is| is called| is| of|,)? [(\"“]?"
    rf"|{one_of(_DONE)} by |{one_of(_TALKED)} with |{one_of(_CLOSINGS)},?\s{{1,8}}"
    r"|(?:your (?:full |last |first )?(?:sur)?name|am i speaking|who is calling)"
    r"[^?\n]{0,40}\?\s{1,3}(?:\w{1,12}: )?)"
    rf"|{one_of(_WEAK)},? )",
    re.ASCII,
)
INTRODUCED = re.compile(
    r",? (?:here|speaking|calling|from|one of|your|the|and i|today|in clinic)\b"
)

# What comes after a name.
_DEGREES = """m.d d.o rn np pa-c phd mbbs mbchb mrcp frcs frcp mrcgp facp facc pharmd lcsw msw lpn
    cna crna aprn fnp dnp dpt bsn rph dds cnm slp otr fy1 fy2 pgy rgn rmn lvn"""
# Without its comma, the MD of `Becker MD` is a muscular dystrophy.
DEGREE = re.compile(
    rf",? \(?(?i:{one_of(_DEGREES)})(?![A-Za-z])|, (?:MD|md|DO|RD|PA|PT|OT|RT)\b(?! ?\d)"
)
AGE_AFTER = re.compile(
    r"[ ,.(-]{1,3}(?:(?:is |was )?an? (?:(?:very )?[a-z]{1,20} )?|is |aged? )?"
    r"\d{1,3}(?:[ -]?(?:(?:years?|yrs?|months?|weeks?|days?)[ -]old|y/?o|y\.o)|[ /y]?[mf]\b)"
)
DETAILS_AFTER = re.compile(
    AGE_AFTER.pattern
    + r"|[ ,.(-]{1,4}(?:dob|d\.o\.b|mrn|nhs|date of birth|born|aged? \d|bed \d|room \d|[wsd]/o)"
    r"|[ ,.(|]{1,4}\d\d?[/.-]\d\d?[/.-]19\d\d"
    r"|, \d\d,| \((?:s?he|they)/|,? \((?:\d\d|[mf], ?\d\d?)\)"
    r"|(?:, | \(| - |\n)(?:(?:his|her|the|my|our|pt's|patient's) )?"
    rf"(?:(?:staff|charge|ward|district|practice|social|clinical) )?{_PERSON}\b(?!:)"
    rf"|, (?:the|our|his|her|an?) (?:[a-z]{{2,20}} ){{1,2}}{_PERSON}\b"
)
_VERBS = """said says states stated reports reported denies denied complains complained lives lived
    slept ate asked asks feels felt tells told called phoned rang visited attended presents fell
    presented returns returned agreed agrees declined declines refused wants wishes understands
    describes takes took came comes walked mobilised mobilized tolerated underwent smokes drinks
    woke was_admitted was_discharged was_seen was_brought was_referred was_diagnosed was_born
    will_call will_visit will_bring will_pick will_drive will_stay will_collect will_return is_aware
    is_worried is_happy is_keen has_agreed at_bedside and_his and_her brought thinks noticed ran
    went saw found forgot missed stopped needs likes enjoys prefers admits mentioned explained
    requested continues_to completed consented spoke arrived wished knows would_like"""
_STATES = """comfortable doing feeling keen alert pleasant taking able unable due_for settled
    confused drowsy sleeping eating drinking pregnant allergic afebrile happy worried anxious aware
    awake independent retired married widowed mobile mobilising mobilizing breastfeeding recovering
    struggling tolerating complaining resting staying living coming unwell tired agitated
    orientated oriented tearful ready reviewed assessed transferred started_on advised"""
_HIS = f"{RELATIVES} pain mood wound bloods blood_pressure appetite weight care results symptoms"
ACTS = re.compile(
    rf"(?: {one_of(_VERBS)}|'s {one_of(_HIS)}| (?:is|was|has been|remains|seems|appears)"
    rf"(?: (?:now|still|very|not|more|currently))? (?:{one_of(_STATES)}|well(?![ -][a-z]+ed)))\b"
)
# A drug does these too, so they make no person of a word that no list has.
_OF_A_DRUG = """stopped needs completed continues_to requested tolerated came went ran fell missed
    found returned took takes was_reviewed was_assessed is_ready is_due_for"""
ACTS_AS_A_DRUG = re.compile(
    rf" {one_of(_OF_A_DRUG)}\b(?! (?:his|her|by|home|in|to)\b)"
    r"| (?:denied|declined|refused)(?:[.,;]| by)"
)
TOPICS = ("re", "subject", "for")
IS_OR_ACTS = re.compile(rf"{ACTS.pattern}| (?:is|was|has|had|will|[a-z]{{3,12}}ing)\b")
SUBJECT = re.compile(
    rf"{IS_OR_ACTS.pattern}|'s\b|[,:]| (?:and|does|did|can|remains|[a-z]{{2,12}}ed)\b"
)
HAS_OR_WILL = re.compile(r" (?:has|will|remains|is on)\b[^\n]{0,80}?\b(?:he|she|his|her)\b")
ADDRESSED = re.compile(r", (?:\w{2,6} ){0,3}your?\b")

# What speaks for or against a word that has no cue.
PERSONAL = re.compile(r"\b(?:he|she|his|her|him|pt|my|dob|mrn|patient)\b")
NO_PERSON_BEFORE = re.compile(
    r"\b(?:st\.?|saint|san|santa|los|las|new|fort|costa|mount|lake|port"
    r"|vitamin|hepatitis|type|group|stage|grade|class|an?) \Z"
)
THING_BEFORE = re.compile(
    r"\b(?:in|the|of|on|as|from|takes|took|take|taking|started|start|given|uses|using|has) \Z"
)
DRUGS_BEFORE = re.compile(r"\b(?:medications?|meds|drugs|rx|allerg\w+) ?:|\d ?(?:mg|mcg)[^.\n]*\Z")
PREPOSITION_BEFORE = re.compile(r"\b(?:for|with|by|to) \Z")
CLAUSE_GOES_ON = re.compile(
    r"[.,;)?]|$| (?:that|in|on|at|to|from|who|about|re|today|tomorrow|this|and)\b"
)
DEPARTMENT_AFTER = re.compile(
    r" (?:from|in) (?:the )?(?:pharmacy|lab|physio|palliative|social|reception|[a-z]{2,20}logy)\b"
)
UNIT_BEFORE = re.compile(r"(?:[a-z]/|\d{1,2}(?<![\d:]\d\d) )\Z")
RESULT_AFTER = re.compile(r"(?:'s)? (?:\d{1,2}(?![\d:]| ?[ap]m)|(?:i{2,3}|iv)\b|positive|negative)")
GRADE_AFTER = re.compile(r" (?:(?:[0-5]|i{2,3}|iv)[ab]?(?:[.,;](?!\d)|$)|positive|negative)")
DOSE_AFTER = re.compile(r" \(?\d[\d./]{0,8} ?(?:mg|mcg|g|ml|units?|%|puffs?)| (?:daily|bid|prn)\b")
DAY_OF_MONTH = re.compile(r"(?<=\d )(?:jan|april|may|june|august)|(?:jan|april|may|june|august) \d")
