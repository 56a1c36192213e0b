"""What kind of thing an English word names, by its stem or from a short model-written list."""

import re

from tcrag_core.text.terms.proper_names import BRANDS
from tcrag_core.text.terms.term import Kind


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


# PubMed obeys these in any letter case, so they are never sent.
OPERATORS = _listed("and or not")
# These head the parts of a case note, and are fillers even in capitals.
NOTE_LABELS = _listed("cc dob dx hpi hx id meds mrn pmh pmhx rx")
# A search needs none of these, and a service that requires every word finds less with them.
FILLERS = _listed("""
    a about after again against ago all already also although am among an another any anyone are
    around as at be because been before being best better between both but by can cannot could
    current currently did do does doing during each either else even ever following for from get
    gets getting give given giving go good got had has have having he hello help her here hers him
    his how however i if in into is it its just know known last latest let like likely make many
    may me might more most much must my near need needed needs neither new next no none nor now of
    off often ok okay on once one only other our out over own per please same say says she should
    shows since so some someone still such take taken takes taking tell than thank thanks that the
    their them then there these they this those through to too took two under until up upon us use
    used uses using versus very vs want was we well were what when where whether which while who
    whom whose why will with within without would yes yet you your
    can't doesn't don't i'm i've isn't it's shouldn't what's won't
    admitted appropriate brought came comes developed found presented presenting presents received
    receives receiving recommended reports seen started step
    age aged boy dr female girl gentleman lady male man miss mr mrs name named patient person
    people pt woman day hour month old today tomorrow week year yesterday daily twice
    clinic complaint department doctor hospital instead medical men office past physician several
    together women
    mg mcg μg ml kg mmol dl min iu mmhg
    january february march april june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
""")
ASPECTS = _listed("""
    adjust adjustment adverse alternative avoid care cause change check choice clinical common
    comparison complication continue contraindicated contraindication criteria definition diagnose
    diagnosis dosage dose dosing drug duration effect effective efficacy evidence examination
    finding first-line guidance guideline history hold indication initial interaction level limit
    management maximum mechanism medication medicine minimum monitoring normal outcome overview
    prevent prevention prognosis prophylaxis range recommendation reduce result review risk safe
    safety screening side sign start stop study switch symptom tablet target test therapy treat
    treated treatment trial work
""")
# Each of these needs the word before it: Down syndrome, heart failure, St John's wort.
HEADS = _listed("""
    anomaly arrest attack block cancer contracture deficiency disease disorder embolism failure
    fever fracture impairment infection injury insufficiency lymphoma pain palsy phenomenon sarcoma
    syndrome thyroiditis tumor tumour ulcer virus wort
""")
# A name before one of these is an eponym. Before `pain` or `cancer`, it may be the patient's.
EPONYM_HEADS = _listed("""
    anomaly contracture disease lymphoma palsy phenomenon sarcoma syndrome thyroiditis virus wort
""")
EPONYMS = _listed("""
    barrett behcet behçet brugada buruli colles lassa meniere ménière paget takotsubo wernicke
    wilms
    addison alzheimer crohn cushing down duchenne ebola graves guillain-barre guillain-barré
    hashimoto hodgkin huntington kawasaki lyme marfan parkinson raynaud sjogren sjögren zika
""")
_CONDITIONS = _listed("""
    abscess acne addiction aids allergy aneurysm angina anxiety arrhythmia ascites asthma autism
    bipolar bleed bleeding cholera covid covid-19 delirium dementia dengue depression diabetes
    eclampsia eczema epilepsy flu gout hernia herpes influenza insomnia lupus malaria measles
    migraine mumps obesity overdose pneumonia pneumothorax poisoning preeclampsia rabies scabies
    schizophrenia scurvy seizure shingles shock stroke syphilis tetanus toxicity
""")
_CONDITION_STEM = re.compile(
    r".+(?:itis|osis|[ei]asis|emia|pathy|penia|uria|algia|plegia|plasia|trophy|lysis|megaly|cardia"
    r"|rrh(?:age|o?ea)|pno?ea|phagia|philia|phobia|sepsis|ectasis|ism|tension|fibrillation)"
    r"|.{4,}oma|(?:hyper|hypo|dys).+ia|sepsis|coma|fibrillation|infarct(?:ion)?"
)
_DRUGS = _listed("""
    acetaminophen adenosine adrenaline alcohol amiodarone antibiotic anticoagulant antidepressant
    aspirin atropine baclofen bupropion calcium carbamazepine chemotherapy clozapine codeine
    colchicine contraceptive diltiazem diuretic dopamine epinephrine fentanyl haloperidol insulin
    iron isoniazid isotretinoin ketamine lamotrigine levetiracetam levodopa lithium magnesium
    methadone morphine naloxone naproxen nitrofurantoin nitroglycerin norepinephrine nsaid opioid
    paracetamol phenytoin potassium propofol rifampicin rifampin sodium steroid tamoxifen
    theophylline tramadol trimethoprim vaccine valproate verapamil vitamin
""")
# Most generic names hold one of the WHO's stems.
_DRUG_STEM = re.compile(
    r"(?:cef|ceph|sulfa|sulpha).{4,}|.*(?:statin|cillin|m[yi]cin|cycline|oxacin|penem|azole|vir"
    r"|vudine|mab|[a-z]{2}nib|parib|zomib|pril|sartan|[aoi]lol|dipine|semide|thiazide|formin"
    r"|gliptin|gliflozin|glitazone|glutide|patide|xaban|gatran|parin|farin|grel|grelor|profen|fenac"
    r"|coxib|oxicam|caine|azepam|azolam|oxetine|triptan|triptyline|pramine|apine|peridone|setron"
    r"|tidine|lukast|terol|tamol|[in]sone|olone|actone|codone|dronate|platin|taxel|rubicin|trexate"
    r"|tabine|limus|sporine?|afil|osin|purinol|xostat|fungin|zolid|quine|goxin|thyroxine|gabalin"
    r"|inhibitor|blocker|agonist|pentin|alopram|traline|faxine|fibrate|steride|tropium|thioprine|phamide"
    r"|barbital|plase)|anti.{4,}(?:ive|ic|ant|al)"
)
# These also narrow the condition that follows them: chronic kidney disease.
MODIFIERS = _listed("""
    acute adrenal aortic arterial artery atrial bacterial benign bile bladder blood bone bowel
    brain breast cardiac cell cerebral cervical chest chronic colon colorectal congenital coronary
    cystic deep diabetic gastric gestational heart hepatic hip inflammatory intestinal ischaemic
    ischemic joint kidney lactic liver lung lymphoblastic lymphocytic malignant multiple muscle
    myeloid myocardial obstructive ovarian pancreatic peptic prostate pulmonary renal respiratory
    rheumatoid septic sickle skin spinal stomach thyroid tract urinary vein venous ventricular viral
""")
_MEDICAL = _listed("""
    adult anaesthesia anesthesia breastfeeding child children cholesterol clearance contrast
    creatinine dialysis elderly glucose infant lactation neonatal newborn paediatric pediatric
    platelet pregnancy pregnant pressure surgery transplant trimester troponin
    constipation cough dizziness edema headache jaundice nausea oedema rash syncope vertigo vomiting
    dress mgus nafld nsclc nstemi siadh stemi
""")
_MEDICAL_STEM = re.compile(r".+(?:ectomy|otomy|ostomy|plasty|scopy|graphy|therapy|coccus|cyte)")
# A number or a letter after one of these is part of the name: type I, hepatitis B, trisomy 21.
NUMBERED = _listed("""
    class complex factor genotype grade group hepatitis influenza lead phase protein stage trisomy
    troponin type vitamin
""")
# Few drugs, diseases or people are called so.
ORDINARY = re.compile(r".{3,}(?:ing|ion|ment|ure|ity|ive|ous|ical|ance|ence|ness|ies|ed|ly)s?")


def is_filler(word: str) -> bool:
    return word in OPERATORS or word in FILLERS or word.removesuffix("s") in FILLERS


def kind_of(word: str) -> Kind:
    """`word` is in lower case."""
    for form in (word, word.removesuffix("s")):
        if form in ASPECTS:
            return Kind.ASPECT
        if form in _DRUGS or form in BRANDS or _DRUG_STEM.fullmatch(form):
            return Kind.DRUG
        is_listed_condition = form in _CONDITIONS or form in HEADS or form in EPONYMS
        if is_listed_condition or _CONDITION_STEM.fullmatch(form):
            return Kind.CONDITION
        is_listed = form in _MEDICAL or form in MODIFIERS or form in NUMBERED
        if is_listed or _MEDICAL_STEM.fullmatch(form):
            return Kind.MEDICAL
    return Kind.UNKNOWN
