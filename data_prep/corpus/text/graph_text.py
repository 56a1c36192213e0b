"""A graph as prose: one document for each entity, with its facts and what it is linked to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from sys import intern

from data_prep.readers.document import Document, make_document
from data_prep.readers.graph_rows import parse_graph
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
}


@dataclass
class _Entity:
    path: Path
    place: str
    name: str
    # A dict of None is a set that keeps its order.
    facts: dict[tuple[str, str], None] = field(default_factory=dict)  # (label, text)
    links: dict[str, dict[str, None]] = field(default_factory=dict)  # the tails, by relation

    def link(self, relation: str, tail: str) -> None:
        self.links.setdefault(intern(relation), {})[intern(tail)] = None


def graph_documents(files: Sequence[Path], reader: Reader) -> Iterator[Document]:
    """The files are read together, since one may name the ids and relations of another."""
    entities: dict[str, _Entity] = {}
    labels: dict[str, str] = {}
    for path in files:
        with reader.attempt(path):
            for row in parse_graph(path):
                match row:
                    case ["node", identity, name, _, aliases, facts, place]:
                        entity = entities.setdefault(identity or name, _Entity(path, place, name))
                        entity.name = name
                        for label, text in facts:
                            entity.facts[label, text] = None
                        for alias in aliases:
                            entity.link("别名" if is_chinese(name) else "other names", alias)
                    case ["edge", head, relation, tail, place]:
                        entity = entities.setdefault(head, _Entity(path, place, head))
                        entity.link(relation, tail)
                    case ["label", abbreviation, relation]:
                        labels[abbreviation] = relation
    for entity in entities.values():
        sentences = list(_sentences(entity, entities, labels))
        if sentences:
            separator = "" if is_chinese(sentences[0]) else " "
            yield make_document(entity.path, "", separator.join(sentences), entity.place)


def _sentences(
    entity: _Entity, entities: dict[str, _Entity], labels: dict[str, str]
) -> Iterator[str]:
    for label, text in entity.facts:
        yield _fact_sentence(entity.name, label, text)
    for relation, tails in entity.links.items():
        label = labels.get(relation, relation)
        names = [entities[tail].name if tail in entities else tail for tail in tails]
        for start in range(0, len(names), _ITEMS_PER_SENTENCE):
            yield _link_sentence(entity.name, label, names[start : start + _ITEMS_PER_SENTENCE])


def _fact_sentence(name: str, label: str, text: str) -> str:
    text = text.rstrip("。.;； ")
    if is_chinese(name):
        return f"{name}的{label}：{text}。" if label else f"{name}：{text}。"
    if label:
        return f"The {label.replace('_', ' ')} of {name} is {text}."
    return f"{name}: {text}."


def _link_sentence(head: str, relation: str, tails: Sequence[str]) -> str:
    if is_chinese(relation) or is_chinese(head):
        verb = "包括" if len(tails) > 1 else "是"
        return f"{head}的{relation}{verb}{'、'.join(tails)}。"
    words = relation.replace("_", " ").strip() or "is linked to"
    if _reads_as_verb(words):
        return f"{head} {_VERB_PHRASES.get(words, words)} {_listed(tails)}."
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
