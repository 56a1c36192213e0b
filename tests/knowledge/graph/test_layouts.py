"""Graphs as they are published, through indexing, search and the corpus's text."""

import json
from collections import Counter

import pytest

from data_prep.corpus.text.graph_text import graph_documents
from data_prep.readers.files import find_files
from data_prep.readers.graph_rows import parse_graph
from data_prep.readers.reading import Reader
from knowledge.graph.store import Graph
from tests.support.commands import SHARED

CASES = SHARED / "cases" / "files"
needs_cases = pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases is absent")
PRIMEKG = "relation,display_relation,x_index,x_id,x_type,x_name,y_index,y_id,y_type,y_name\n"


def corpus_text(path):
    return " ".join(document.text for document in graph_documents(find_files([path]), Reader()))


def kinds(space):
    [links] = (space.kb / "graph").glob("*/links.npy")
    return sorted(Graph(links.parent).database.execute("SELECT name, kind FROM entities"))


@needs_cases
@pytest.mark.parametrize(
    ("name", "edge_count", "query", "expected"),
    [
        ("graph_negated.tsv", 1, "marsh fever", ["Veltrazine treats marsh fever"]),
        ("graph_zh_head_tail_relation.csv", 2, "沼泽热", ["沼泽热 禁用 安索林"]),
        ("graph_head_tail_relation.csv", 2, "Veltrazine", ["Veltrazine treats marsh fever"]),
        ("graph_neo4j", 1, "Veltrazine", ["Veltrazine TREATS marsh fever"]),
        ("graph_cpubmed.txt", 3, "夜间寒战", ["沼泽热 临床表现 夜间寒战"]),
        ("graph_cpubmed.tsv", 3, "夜间寒战", ["沼泽热 临床表现 夜间寒战"]),
        ("graph_primekg.csv", 5, "Blue rash", ["marsh fever phenotype absent Blue rash"]),
        ("graph_primekg.csv", 5, "VLT2", ["Veltrazine enzyme VLT2"]),
        ("graph_primekg.csv", 5, "Night chills", ["Veltrazine side effect Night chills"]),
        ("graph_medical_json.json", 10, "生鱼", ["沼泽热 忌吃 生鱼"]),
        ("graph_medical_json.json", 10, "血涂片", ["沼泽热 检查 血涂片"]),
    ],
)
def test_the_shared_graphs_are_read_as_expected(space, name, edge_count, query, expected):
    assert space.index("graph", paths=[CASES / name])["relations"] == edge_count
    assert space.texts(query, "graph") == expected


@needs_cases
def test_an_ontology_is_refused_with_a_way_to_convert_it(space):
    message = space.index("graph", paths=[CASES / "graph_ontology.obo"], code=2)
    assert "convert" in message.lower()


@pytest.mark.parametrize(
    ("column", "affirmed", "denied"),
    [
        ("negated", "False", "TRUE"),
        ("Negation", "", "without"),
        ("is_negative", "0", "1"),
        ("qualifier", "-", "NOT"),
        ("qualifier", "contributes_to", "NOT|contributes_to"),
        ("polarity", "+", "-"),
        ("polarity", "positive", "negative"),
        ("assertion", "present", "absent"),
        ("label", "1", "-1"),
        ("frequency", "3/12", "0/12"),
        ("是否否定", "否", "是"),
        ("是否成立", "是", "否"),
        ("note", "first line", "Contraindicated"),
    ],
)
def test_an_edge_that_its_row_denies_is_left_out(space, capsys, column, affirmed, denied):
    rows = [f"head,relation,tail,{column}", f"Abrex,treats,pox,{affirmed}"]
    path = space.write("t.csv", "\n".join([*rows, f"Zolvan,treats,pox,{denied}"]))
    assert sum(space.index("graph")["left_out"].values()) == 1
    assert space.texts("pox", "graph") == ["Abrex treats pox"]
    assert corpus_text(path) == "Abrex treats pox."
    assert "row 3: left out of the graph" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "SUBJECT_NAME,PREDICATE,OBJECT_NAME\nAbrex,treats,pox\nZolvan,NEG_TREATS,pox\n"),
        ("t.tsv", "Abrex\ttreats\tpox\nZolvan\tNOT|treats\tpox\n"),
        (
            "t.csv",
            ":START_ID,:END_ID,:TYPE,negated:boolean\nAbrex,pox,treats,\nZol,pox,treats,true",
        ),
        (
            "t.jsonl",
            '{"subject": "Abrex", "predicate": "treats", "object": "pox"}\n'
            '{"subject": "Zolvan", "predicate": "treats", "object": "pox", "negated": true}\n',
        ),
        (
            "t.json",
            '[{"text": "x", "spo_list": [["Abrex", "treats", "pox"],'
            '{"subject": "Zolvan", "predicate": "treats", "object": "pox", "negated": true}]}]',
        ),
    ],
)
def test_a_denial_is_seen_in_every_layout(space, name, content):
    space.write(name, content)
    assert space.index("graph")["left_out"] == {"negated edge": 1}
    assert space.texts("pox", "graph") == ["Abrex treats pox"]


@pytest.mark.parametrize("last_column", ["类型", "备注", "qualifier"])
def test_a_forbidden_drug_is_not_listed_as_the_diseases_drug(space, last_column):
    denial = "NOT" if last_column == "qualifier" else "禁用"
    space.write("t.csv", f"疾病,药物,{last_column}\n霜咳,甲宁,{denial}\n霜咳,乙宁,\n")
    space.index("graph")
    assert space.texts("霜咳", "graph") == ["霜咳 药物 乙宁"]


@pytest.mark.parametrize(
    "content",
    [
        "relation,drug,disease\ntreats,Abrex,pox",
        "id,drug,disease,relationship,source\n7,Abrex,pox,treats,a trial",
        "tail,head,relation\npox,Abrex,treats",
        "target,drug,relation\npox,Abrex,treats",
        "source,entity1,entity2,relation\na trial,Abrex,pox,treats",
        "head,verb,tail\nAbrex,treats,pox",
        "实体1,实体2,关系类型\nAbrex,pox,treats",
    ],
)
def test_the_relation_may_stand_in_any_column(space, content):
    space.write("t.csv", content)
    assert space.index("graph")["relations"] == 1
    assert space.texts("pox", "graph") == ["Abrex treats pox"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "疾病,药物,人群,关系\n霜咳,甲宁,儿童,禁用", "which two of 疾病, 药物, 人群"),
        ("t.csv", "source,target,weight\nAbrex,pox,0.5", "but no relation"),
        ("t.csv", "Abrex,pox,treats\nZolvan,rash,causes", "first or the last column"),
        ("t.csv", "1,2,LINKS\n2,3,LINKS", "second column holds numbers"),
        ("t.csv", "a,b,eases\nc,d,eases\ne,f,eases\ng,h,dulls", "last column repeats"),
        ("t.csv", ":START_ID,:END_ID,since:int\n1,2,2030", "Add a :TYPE column"),
        ("t.csv", "_id,_labels,name,_start,_end,_type\n1,:Drug,Abrex,,,", "bulkImport"),
        ("t.txt", "Drugs, diseases, and signs\nFree, open, and small", "not a table of a graph"),
    ],
)
def test_unclear_columns_are_refused_with_the_cause(space, name, content, cause):
    space.write(name, content)
    assert cause in " ".join(space.index("graph", code=2).split())


def test_an_edge_of_words_among_edges_of_amounts_is_no_second_header(space):
    space.write("t.csv", "药品,关系,对象\n甲宁,剂量,5 mg\n甲宁,禁用,儿童\n乙宁,剂量,9 mg\n")
    assert space.index("graph")["relations"] == 3
    assert space.texts("儿童", "graph") == ["甲宁 禁用 儿童"]


def test_a_converted_ontology_has_its_aliases_and_parents(space):
    space.write("t.csv", 'ID,name,SYNONYMS,SubClass Of\nX:2,pox,blain,"rash, acute|fever"')
    assert space.index("graph")["relations"] == 2
    assert "pox is a rash, acute, fever" in space.texts("blain", "graph")


def test_a_gene_with_a_start_and_an_end_is_a_node(space):
    space.write("t.csv", "name,type,start,end\nABX1,gene,100,900\n")
    assert space.index("graph")["relations"] == 0
    assert kinds(space) == [("ABX1", "gene")]


def test_columns_that_an_edge_cannot_keep_are_named(space, capsys):
    corpus_text(space.write("t.csv", "head,relation,tail,season\nAbrex,treats,pox,winter\n"))
    assert "and not: season" in " ".join(capsys.readouterr().err.split())


def test_cpubmed_names_lose_their_kind_and_namesakes_stay_apart(space):
    rows = ["head_entity\trelation\ttail_entity", "霜咳@@疾病\t临床表现\t头晕@@症状"]
    path = space.write("kg.txt", "\n".join([*rows, "头晕@@疾病\t药物治疗\t甲宁@@药物"]))
    space.index("graph")
    assert kinds(space) == [("头晕", "疾病"), ("头晕", "症状"), ("甲宁", "药物"), ("霜咳", "疾病")]
    assert corpus_text(path) == "霜咳的临床表现是头晕。 头晕的药物治疗是甲宁。"


def test_primekgs_two_directions_are_one_edge_from_the_drug(space):
    rows = [
        "drug_effect,side effect,2,9,effect/phenotype,itch,1,9,drug,Abrex",
        "drug_effect,side effect,1,9,drug,Abrex,2,9,effect/phenotype,itch",
        "disease_phenotype_negative,phenotype absent,2,9,effect/phenotype,itch,3,9,disease,pox",
    ]
    path = space.write("kg.csv", PRIMEKG + "\n".join(rows))
    assert space.index("graph")["relations"] == 2
    assert kinds(space) == [("Abrex", "drug"), ("itch", "effect/phenotype"), ("pox", "disease")]
    assert corpus_text(path) == "Abrex has the side effect itch. pox does not present with itch."


def test_neo4j_id_spaces_and_typed_properties(space):
    space.write("d.csv", "id:ID(Drug),name,synonyms:string[],mg:int,x:IGNORE\n1,Abrex,Abx;Ab,5,z")
    space.write("i.csv", ":ID(Illness),name:string,:LABEL\n1,pox,Disease;Rare")
    space.write("s.csv", "sign:ID,:LABEL\nitch,Sign")
    space.write("a.csv", ":START_ID(Drug),:TYPE,:END_ID(Illness)\n1,TREATS,1")
    space.index("graph")
    assert kinds(space) == [("Abrex", ""), ("itch", "Sign"), ("pox", "Disease, Rare")]
    assert set(space.texts("Abx", "graph")) == {"Abrex\n= Abx; Ab\nmg: 5", "Abrex TREATS pox"}
    assert "Abrex TREATS pox." in corpus_text(space.files)


def test_the_corpus_keeps_the_plain_ids_of_two_graphs_apart(space):
    for folder, drug, illness in [("a", "Abrex", "pox"), ("b", "Zolvan", "gout")]:
        space.write(f"{folder}/nodes.csv", f":ID,name\n1,{drug}\n2,{illness}\n")
        space.write(f"{folder}/edges.csv", ":START_ID,:END_ID,:TYPE\n1,2,treats\n")
    assert corpus_text(space.files) == "Abrex treats pox. Zolvan treats gout."


def test_the_lists_of_medical_json_keep_their_sense_and_their_items_whole(space):
    disease = {"name": "霜咳", "not_eat": ["冷饮"], "do_eat": ["梨"], "check": ["胸部 CT，平扫"]}
    expected = "霜咳忌吃冷饮。霜咳宜吃梨。霜咳的检查是胸部 CT，平扫。"
    assert corpus_text(space.write("medical.json", json.dumps(disease))) == expected
    as_csv = "name,not_eat,do_eat,check,acompany\n霜咳,['冷饮'],['梨'],\"['胸部 CT，平扫']\",[]"
    assert corpus_text(space.write("medical.csv", as_csv)) == expected


def test_the_corpus_does_not_say_that_a_disease_has_an_absent_sign(space):
    path = space.write("t.csv", "head,relation,tail\npox,sign absent,itch\n")
    assert corpus_text(path) == "pox, sign absent: itch."


def test_a_chain_always_shows_a_negative_relation(space):
    rows = ["Abrex,studied in,pox", "Abrex,contraindication,pox", "pox,presents,itch"]
    space.write("t.csv", "\n".join(["head,relation,tail", *rows]))
    space.index("graph")
    chain = "Abrex studied in pox; Abrex contraindication pox; pox presents itch"
    assert chain in space.texts("Abrex and itch", "graph", k=20)


def test_a_long_description_is_cut_after_a_sentence(space):
    opening = "It itches. " * 53
    space.write("t.csv", f"name,description\npox,{opening}Give Abrex at 250 mg.")
    space.index("graph")
    assert space.texts("pox", "graph") == [f"pox\n{opening}…"]


@pytest.mark.parametrize(
    ("name", "node_count", "edge_count"),
    [
        ("zh_disease_kg/disease.csv", 14325, 185929),
        ("disease_ontology/description.tsv", 6574, 0),
        ("cmekg_sample/train_example.json", 0, 64),
    ],
)
def test_the_public_graphs_lose_no_rows(shared_data, name, node_count, edge_count):
    tags = Counter(row[0] for row in parse_graph(shared_data / name))
    assert (tags["node"], tags["edge"]) == (node_count, edge_count)


def test_an_edge_keeps_whom_it_is_for(tmp_path):
    (tmp_path / "a.csv").write_text("head,relation,tail,population\nZed,treats,gout,adults\n")
    edges = [row[1:4] for row in parse_graph(tmp_path / "a.csv") if row[0] == "edge"]
    assert edges == [["Zed", "treats (population: adults)", "gout"]]
