"""Words with capitals that name a drug, a disease or a person. The lists are model-written."""

import re

BRANDS = frozenset(
    """abilify actemra actos adderall advair advil aldactone aleve altace amaryl ambien amoxil
    ancef aricept arimidex arixtra ativan atrovent augmentin avastin avelox bactrim benadryl biaxin
    biktarvy botox brilinta brilique brufen bumex buspar calpol cardizem celebrex celexa cellcept
    cialis cipro claritin clexane clozaril concerta cordarone coreg cosentyx coumadin cozaar crestor
    cymbalta decadron depakote descovy diflucan dilantin dilaudid diovan dovato dupixent effexor
    effient eliquis enbrel entresto entyvio epclusa epilim farxiga femara flagyl flomax flonase
    forxiga fosamax fragmin genvoya glivec gleevec glucophage haldol harvoni herceptin humalog
    humira ibrance imbruvica imdur imitrex imodium imuran inderal invokana iressa januvia jardiance
    keflex keppra kerendia keytruda klonopin lamictal lanoxin lantus lasix levaquin levemir lexapro
    lipitor lixiana lopressor lovenox lyrica macrobid medrol mirena mobic motrin mounjaro multaq
    namenda naprosyn narcan neoral neurontin nexium norco norvasc novolog novorapid nurofen ocrevus
    opdivo oxycontin ozempic panadol paxil paxlovid pepcid percocet plaquenil plavix pradaxa
    pravachol prilosec prograf prolia protonix prozac pulmicort reglan remeron remicade repatha
    revlimid rinvoq risperdal ritalin rituxan rocephin roaccutane accutane rybelsus savaysa saxenda
    seretide seroquel sinemet singulair skyrizi spiriva stelara suboxone sudafed symbicort synthroid
    tagamet tagrisso tamiflu tazocin tecentriq tegretol tenormin tikosyn topamax toprol toradol
    tradjenta trelegy tresiba triumeq trulicity truvada tylenol uloric ultram valium valtrex
    veklury ventolin viagra vicodin victoza voltaren vyvanse wegovy wellbutrin xanax xarelto xeljanz
    xeloda xolair yervoy zantac zepbound zestril zetia zithromax zocor zofran zoloft zosyn zovirax
    zyloprim zyprexa zyrtec zyvox""".split()  # noqa: SIM905
)

# Each of these names one thing, though its words look like a person's or say nothing alone.
_COMPOUNDS = """arnold chiari, bence jones, birt hogg dub[eé], brown s[eé]quard, budd chiari,
    charcot marie tooth, cheyne stokes, child (?:turcotte )?pugh(?: (?:class )?[abc])?,
    churg strauss, cockcroft gault, creutzfeldt jakob, crigler najjar, dandy walker, dix hallpike,
    dubin johnson, ehlers danlos, epstein barr, fitz hugh curtis, guillain barr[eé],
    henoch sch[oö]e?nlein, jarisch herxheimer, kayser fleischer, lambert eaton, lennox gastaut,
    lesch nyhan, lewy bod(?:y|ies), li fraumeni, mallory weiss(?: tears?)?, miller fisher,
    niemann pick, osgood schlatter, osler weber rendu, ottawa (?:ankle|knee) rules?, peutz jeghers,
    prader willi, ramsay hunt, reed sternberg, rocky mountain spotted fever, salter harris,
    stevens johnson, sturge weber, swan ganz, tay sachs, von hippel lindau, von willebrand,
    waterhouse friderichsen, wells'? (?:score|criteria), wernicke korsakoff, west nile,
    red man syndrome, stiff (?:person|man) syndrome, may thurner, still'?s? disease, lee index,
    smith'?s? fracture, wiskott aldrich, wolff parkinson white,
    ziehl neelsen, zollinger ellison"""
COMPOUND = re.compile(
    r"(?i)\b(?:{})\b".format(
        "|".join(name.strip().replace(" ", "[ -]") for name in _COMPOUNDS.split(","))
    )
)

# These are taken for a person's in any letter case, unless a word such as `syndrome` follows.
PEOPLE = frozenset(
    """adam ahmed aisha alan alex ali alice amanda amy andrew angela anna anne anthony barbara ben
    betty bob brian carlos carol catherine charles chris christopher claire daniel dave david
    deborah donald dorothy edward elizabeth emily emma eric fatima george hannah harry helen henry
    ivan jack james jane jason jennifer jessica jim joe john jose joseph juan julia julie karen kate
    kevin laura linda lisa lucy margaret maria mary matthew michael michelle mike mohammed muhammad
    nancy olga olivia omar patricia patrick paul peter priya rachel rebecca richard robert ruth ryan
    samuel sandra sarah sharon sophie stephen steve steven susan thomas tim tom tony william
    anderson chen davies davis garcia gonzalez gupta hernandez huang hussain khan kim kumar lee liu
    lopez martinez nguyen o'brien patel perez rodriguez sanchez sharma singh smith taylor thompson
    wang yang zhang zhao""".split()  # noqa: SIM905
)
