"""What a word in Latin letters may be: a name, a word of the language, or something clinical.

The names and places are Faker's, the dictionary is simplemma's, and the lists are model-written.
"""

import importlib
import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from data_prep.corpus.text.identifiers.english import world_names
from tcrag_core.text.terms.english_words import EPONYMS, FILLERS, OPERATORS, kind_of
from tcrag_core.text.terms.proper_names import BRANDS, PEOPLE
from tcrag_core.text.terms.term import Kind

TITLES = "mr mrs ms mx miss mister master dr drs prof professor sir dame madam mdm rev"
RELATIVES = """wife husband spouse partner son daughter mother father mum mom dad brother sister
    niece nephew aunt uncle cousin grandson granddaughter grandmother grandfather grandma grandpa
    stepson stepdaughter stepmother stepfather son-in-law daughter-in-law sister-in-law
    brother-in-law mother-in-law friend neighbour neighbor boyfriend girlfriend fiance fiancee
    fiancé fiancée carer caregiver guardian roommate flatmate colleague baby child infant twin
    sons daughters parents children kids siblings brothers sisters dtr hubby"""
STAFF = """doctor nurse physician surgeon consultant registrar attending resident intern fellow
    midwife pharmacist physio physiotherapist therapist dietitian dietician interpreter chaplain
    anaesthetist anesthetist anesthesiologist radiologist pathologist cardiologist oncologist
    neurologist psychiatrist psychologist dentist podiatrist hospitalist specialist paramedic
    practitioner provider clinician technician tech sonographer worker visitor manager coordinator
    assistant aide student scribe counsellor counselor receptionist secretary educator gp pcp rn np
    embryologist audiologist urologist dermatologist gynaecologist gynecologist obstetrician
    paediatrician pediatrician geriatrician nephrologist endocrinologist rheumatologist optometrist
    haematologist hematologist gastroenterologist radiographer phlebotomist doula navigator
    cna lpn hca sho sn sw ot crna"""
PARTICLES = frozenset(
    """de del della di da dos das du la le van von der den ter al el bin binti bint ibn ben
    st ní ó mac mc""".split()  # noqa: SIM905
)
_NEVER = f"""{TITLES} {RELATIVES} {STAFF} dob mrn nhs ssn id sex gender date tel phone address re cc
    hx pmh hpi dx rx meds nkda nka icu er ct mri ecg ekg bp hr rr po iv im prn bid tid qid od bd tds
    md jr sr acct unknown unit room bed hi hello dear okay yeah yep yup nah nope okey sorry um uh ah
    hmm mm mhm oh doc allergy allergies diagnosis self team staff family center centre university
    institute college foundation association society trust pharmacy emergency health national
    service services ortho neuro gastro cardio derm psych heme onc paeds peds obs gyn gynae resp
    micro rheum endo
    dex pred vanc gent amox levo norad epi sux roc mag phos bili lytes cath tele abx dig
    feb apr jul aug sep sept oct nov dec mon tue wed fri sat covid jehovah english
    spanish"""
# These are frequent as names and as words, so only their capital and their place can tell.
_EVERYDAY = """amber angel april arch archer august autumn baker ball banks barber bass bean beard
    bell berry best bill birch bird bishop black bond booth branch brandy bridges bright brown buck
    bull burns bush butcher cannon carpenter case chambers chase cherry christian church clay colon
    combs cook cox crane cross crystal curry daisy dawn day dean destiny diamond don downs drew ed
    faith farmer field fields flowers foster fowler fox frank french frost fry fuller gamble gates
    gay gene glass golden good grace grant graves gray green gross guy hall hardy hill holder hood
    hope horn house hull hunt hunter jan joy june key king knight lamb lance lane law little long
    lord love mark marks marsh max may miles mills moody moon morrow moss noble north pace page park
    parks pat penny porter power powers price prince randy ray read rice rich rivers rose rush sandy
    savage sharp shields short small smart snow sparks stark stone strong summer swift wall walker
    walls ward waters weeks wells west white will winter wise wolf wood woods young
    ivy violet pearl dot jasper poppy hank olive ned precious blessing"""
# These are names, but by themselves they are more likely a brand, a scale or a place.
_SELDOM_PEOPLE = """allegra yasmin yaz camila errin heather alli ella sonata lyrica tanner foley
    braden norton morse glasgow gleason bristol doppler holter hickman apgar barthel homan walker
    america asia africa carolina"""
_USUAL_LOCALES = ("en_US", "en_GB")
# Faker's other locales are in other scripts, or add few names and many words.
_OTHER_LOCALES = """en en_IE en_IN en_KE en_NG en_NZ en_PK es_ES es_MX pt_BR fr_FR fr_DZ de_DE it_IT
    nl_NL pl_PL ro_RO cs_CZ hr_HR sv_SE tr_TR yo_NG tw_GH sw id_ID ja_JP zh_CN zh_TW
    da_DK no_NO fi_FI hu_HU ga_IE ha_NG ig_NG zu_ZA es_CO de_CH"""
_CLINICAL_ENDING = re.compile(
    r".{4,}(?:[ao]logy|schisis|tumou?r|ologist|amine|azine|idine|azide|phine|pressin|ases?|os(?:us|um|a)|ular|[iy]tic"
    r"|alis|orum|ium|oid|ella|bacter|oides|haler)"
    r"|.{5,}(?:[^g]ate|ide|[^vc]ic|yl|arum|aris|opine|umine)"
)
_SHORTEST_BY_STEM = 8  # Tanvir and Jasvir are no antivirals.


class Word(Enum):
    NAME = auto()  # Nguyen, Margaret
    NAME_OR_WORD = auto()  # Rose, White
    UNKNOWN = auto()  # Oyelaran, but also a new brand
    PROPER = auto()  # Boston, Hispanic, Crohn
    WORD = auto()  # table
    NEVER = auto()  # the, nurse, warfarin


class _Lexicon(NamedTuple):
    given: frozenset[str]
    family: frozenset[str]
    usual: frozenset[str]
    everyday: frozenset[str]
    seldom_people: frozenset[str]
    never: frozenset[str]
    dictionary: Mapping[str, str]


@cache
def _lexicon() -> _Lexicon:
    # This takes a moment, which a text without names does not need.
    from faker.providers.address.en_US import Provider as Places
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    locales = [*_USUAL_LOCALES, *_OTHER_LOCALES.split()]
    everyday = frozenset(_EVERYDAY.split())
    usual = _names(_USUAL_LOCALES, "first") | _names(_USUAL_LOCALES, "last") | PEOPLE
    places = {place.lower() for place in [*Places.states, *Places.countries]}
    return _Lexicon(
        given=_names(locales, "first") | frozenset(world_names.GIVEN.split()),
        family=_names(locales, "last") | frozenset(world_names.FAMILY.split()) | PEOPLE,
        usual=usual | everyday,
        everyday=everyday,
        seldom_people=frozenset(_SELDOM_PEOPLE.split()) | places,
        never=(frozenset(_NEVER.split()) | FILLERS | OPERATORS | BRANDS) - everyday,
        dictionary=DefaultDictionaryFactory().get_dictionary("en"),
    )


def _names(locales: Iterable[str], part: str) -> frozenset[str]:
    names: set[str] = set()
    for locale in locales:
        provider = importlib.import_module(f"faker.providers.person.{locale}").Provider
        for listed in (f"{part}_names", f"{part}_romanized_names"):
            names.update(name.lower() for name in getattr(provider, listed, ()))
    return frozenset(names)


@lru_cache(maxsize=200_000)
def word_of(lower: str) -> Word:
    lexicon = _lexicon()
    is_in_dictionary = lower in lexicon.dictionary
    if lower in lexicon.never:
        return Word.NEVER
    if lower in lexicon.usual:
        return Word.NAME_OR_WORD if lower in lexicon.everyday else Word.NAME
    if lower in lexicon.given or lower in lexicon.family:
        return Word.NAME_OR_WORD if is_in_dictionary or len(lower) < 3 else Word.NAME
    if lower in EPONYMS or lower in lexicon.seldom_people:
        return Word.PROPER
    has_clinical_stem = kind_of(lower) is not Kind.UNKNOWN or _CLINICAL_ENDING.fullmatch(lower)
    if has_clinical_stem and (is_in_dictionary or len(lower) >= _SHORTEST_BY_STEM):
        return Word.NEVER
    if is_in_dictionary:
        return Word.WORD
    if (lower.startswith(("o'", "mc")) and len(lower) > 4) or world_names.PINYIN.fullmatch(lower):
        return Word.NAME
    if "-" in lower:
        return _compound(lower)
    return Word.PROPER if lower.capitalize() in lexicon.dictionary else Word.UNKNOWN


def _compound(lower: str) -> Word:
    """Min-jun and Smith-Jones are names, and Follow-up is not."""
    parts = [part for part in lower.split("-") if part not in PARTICLES]
    words = [word_of(part) for part in parts]
    # The syllables of a Korean or a Chinese name are often short words.
    are_syllables = len(parts) == 2 and all(len(part) <= 5 for part in parts)
    if len(parts) > 2:
        return Word.WORD
    if lower.startswith(("al-", "el-", "abu-", "abd-")) or lower.endswith(
        world_names.KOREAN_ENDINGS
    ):
        return Word.NAME
    if Word.NAME in words:
        return Word.NAME if words[-1] not in (Word.WORD, Word.NEVER) else Word.UNKNOWN
    if are_syllables and words[-1] in (Word.UNKNOWN, Word.NAME_OR_WORD):
        return Word.WORD if Word.NEVER in words else Word.UNKNOWN
    return Word.WORD if Word.WORD in words or Word.NEVER in words else Word.UNKNOWN


def is_given(lower: str) -> bool:
    is_listed = lower.partition("-")[0] in _lexicon().given
    is_east_asian = lower.endswith(world_names.KOREAN_ENDINGS) or world_names.PINYIN.fullmatch(
        lower
    )
    return is_listed or (bool(is_east_asian) and word_of(lower) is Word.NAME)


def is_family(lower: str) -> bool:
    return lower.rpartition("-")[2] in _lexicon().family


def is_usual(lower: str) -> bool:
    """Whether it is one of the most frequent names in English, also if it is a word."""
    return lower in _lexicon().usual


def is_seldom_a_person(lower: str) -> bool:
    return lower in _lexicon().seldom_people or lower in EPONYMS
