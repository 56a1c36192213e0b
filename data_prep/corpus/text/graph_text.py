"""A graph as prose: one document for each entity, with its facts and what it is linked to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from sys import intern

from data_prep.readers.document import Document, make_document
from data_prep.readers.graph_rows import parse_graph
from data_prep.readers.graphs.negation import is_negative
from data_prep.readers.reading import Reader
from tcrag_core.text.language import is_chinese

_ITEMS_PER_SENTENCE = 12
_PREPOSITIONS = ("of", "by", "to", "in", "with", "for")
_VERB_PHRASES = {
    "associates": "is associated with",
    "covaries": "covaries with",
    "interacts": "interacts with",
    "participates": "participates in",
    "localizes": "localizes to",
    "presents": "presents with",
    "associated with": "is associated with",
    "linked to": "is linked to",
    "phenotype present": "presents with",
    "phenotype absent": "does not present with",
    "expression present": "is expressed in",
    "expression absent": "is not expressed in",
    "parent-child": "is a parent or a child of",
    "ppi": "interacts with",
}
# These Chinese relations are verbs. The others are nouns, as in 痛风的症状.
_CHINESE_VERBS = ("禁用", "慎用", "忌用", "首选", "宜吃", "忌吃")

_Key = tuple[Path, str]


@dataclass
class _Entity:
    path: Path
    place: str
    name: str
    is_declared: bool = False  # A row describes it. Otherwise it is only the head of some edges.
    # A dict of None is a set that keeps its order.
    facts: dict[tuple[str, str], None] = field(default_factory=dict)  # (label, text)
    links: dict[str, dict[str, None]] = field(default_factory=dict)  # the tails, by relation

    def link(self, relation: str, tail: str) -> None:
        self.links.setdefault(intern(relation), {})[intern(tail)] = None


class _Graph:
    """Entities by their folder, and their id or else their name. Two folders may both have a 1."""

    def __init__(self) -> None:
        self.entities: dict[_Key, _Entity] = {}
        self.labels: dict[str, str] = {}  # the relation that each abbreviation stands for
        self._nodes: dict[str, list[_Entity]] = {}  # those that each id stands for in any folder

    def read(self, path: Path) -> None:
        folder = path.parent
        for row in parse_graph(path):
            match row:
                case ["node", identity, name, _, aliases, facts, place]:
                    entity = self._entity(folder, identity or name, path, place)
                    if not entity.is_declared:
                        entity.is_declared = True
                        self._nodes.setdefault(identity or name, []).append(entity)
                    entity.name = name
                    for label, text in facts:
                        entity.facts[label, text] = None
                    for alias in aliases:
                        entity.link("别名" if is_chinese(name) else "other names", alias)
                case ["edge", head, relation, tail, place]:
                    self._entity(folder, head, path, place).link(relation, tail)
                case ["label", abbreviation, relation]:
                    self.labels[abbreviation] = relation

    def name(self, folder: Path, reference: str) -> str:
        """The name of this folder's node, or else of the only node anywhere that has this id."""
        entity = self.entities.get((folder, reference))
        if entity and entity.is_declared:
            return entity.name
        names = {node.name for node in self._nodes.get(reference, [])}
        return names.pop() if len(names) == 1 else reference

    def _entity(self, folder: Path, reference: str, path: Path, place: str) -> _Entity:
        return self.entities.setdefault((folder, reference), _Entity(path, place, reference))


def graph_documents(files: Sequence[Path], reader: Reader) -> Iterator[Document]:
    """The files are read together, since one may name the ids and relations of another."""
    graph = _Graph()
    for path in files:
        with reader.attempt(path):
            graph.read(path)
    for key, entity in graph.entities.items():
        sentences = list(_sentences(graph, key))
        if sentences:
            separator = "" if is_chinese(sentences[0]) else " "
            yield make_document(entity.path, "", separator.join(sentences), entity.place)


def _sentences(graph: _Graph, key: _Key) -> Iterator[str]:
    folder, reference = key
    entity = graph.entities[key]
    name = graph.name(folder, reference)
    for label, text in entity.facts:
        yield _fact_sentence(name, label, text)
    for relation, tails in entity.links.items():
        label = graph.labels.get(relation, relation)
        names = [graph.name(folder, tail) for tail in tails]
        for start in range(0, len(names), _ITEMS_PER_SENTENCE):
            yield _link_sentence(name, label, names[start : start + _ITEMS_PER_SENTENCE])


def _fact_sentence(name: str, label: str, text: str) -> str:
    text = text.rstrip("。.;； ")
    if is_chinese(name):
        return f"{name}的{label}：{text}。" if label else f"{name}：{text}。"
    if label:
        return f"The {label.replace('_', ' ')} of {name} is {text}."
    return f"{name}: {text}."


def _link_sentence(head: str, relation: str, tails: Sequence[str]) -> str:
    if is_chinese(relation) or is_chinese(head):
        if relation in _CHINESE_VERBS:
            return f"{head}{relation}{'、'.join(tails)}。"
        verb = "包括" if len(tails) > 1 else "是"
        return f"{head}的{relation}{verb}{'、'.join(tails)}。"
    words = relation.replace("_", " ").strip() or "is linked to"
    if words.lower() in _VERB_PHRASES:
        return f"{head} {_VERB_PHRASES[words.lower()]} {_listed(tails)}."
    if _reads_as_verb(words):
        return f"{head} {words} {_listed(tails)}."
    if is_negative(words):  # "Has the symptom absent fever" would read as if it had a fever.
        return f"{head}, {words}: {_listed(tails)}."
    return f"{head} has the {words} {_listed(tails)}."


def _reads_as_verb(relation: str) -> bool:
    """`treats`, `may prevent` and `part of` can follow a name. `side effect` cannot."""
    words = relation.lower().split()
    starts_with_verb = words[0].endswith(("s", "ed")) or words[0] in ("may", "can")
    return starts_with_verb or words[-1] in _PREPOSITIONS


def _listed(names: Sequence[str]) -> str:
    """`a, b and c`."""
    if len(names) == 1:
        return names[0]
    separator = "; " if any("," in name for name in names) else ", "
    return f"{separator.join(names[:-1])} and {names[-1]}"
