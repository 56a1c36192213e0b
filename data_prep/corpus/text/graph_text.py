"""A graph as prose: one document for each entity, with its facts and what it is linked to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from sys import intern

from data_prep.readers.document import Document, make_document
from data_prep.readers.graph_rows import parse_graph
from data_prep.readers.reading import Reader
from tcrag_core.text.language import is_chinese

_ITEMS_A_SENTENCE = 12
_PREPOSITIONS = {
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
    facts: dict[tuple[str, str], None] = field(default_factory=dict)  # ordered, without repeats
    links: dict[str, dict[str, None]] = field(default_factory=dict)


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
                        entity.name, alias = name, "别名" if is_chinese(name) else "other names"
                        entity.facts |= dict.fromkeys(map(tuple, facts))
                        if aliases:
                            entity.links.setdefault(alias, {}).update(dict.fromkeys(aliases))
                    case ["edge", head, relation, tail, place]:
                        entity = entities.setdefault(head, _Entity(path, place, head))
                        entity.links.setdefault(intern(relation), {})[intern(tail)] = None
                    case ["label", abbreviation, relation]:
                        labels[abbreviation] = relation
    for entity in entities.values():
        sentences = [_fact(entity.name, label, text) for label, text in entity.facts]
        for relation, tails in entity.links.items():
            names = [entities[tail].name if tail in entities else tail for tail in tails]
            for start in range(0, len(names), _ITEMS_A_SENTENCE):
                some = names[start : start + _ITEMS_A_SENTENCE]
                sentences.append(sentence(entity.name, labels.get(relation, relation), some))
        if sentences:
            text = ("" if is_chinese(sentences[0]) else " ").join(sentences)
            yield make_document(entity.path, "", text, entity.place)


def sentence(head: str, relation: str, tails: Sequence[str]) -> str:
    if is_chinese(relation) or is_chinese(head):
        return f"{head}的{relation}{'包括' if len(tails) > 1 else '是'}{'、'.join(tails)}。"
    *others, last = tails
    separator = "; " if any("," in tail for tail in tails) else ", "
    listed = f"{separator.join(others)} and {last}" if others else last
    words = relation.replace("_", " ").strip() or "is linked to"
    first, final = words.lower().split()[0], words.lower().split()[-1]
    verb = (first.endswith(("s", "ed")) and words != "other names") or first in ("may", "can")
    if verb or final in ("of", "by", "to", "in", "with", "for"):
        return f"{head} {_PREPOSITIONS.get(words, words)} {listed}."
    return f"{head} has the {words} {listed}."


def _fact(name: str, label: str, text: str) -> str:
    chinese, text = is_chinese(name), text.rstrip("。.;； ")
    if not label:
        return f"{name}：{text}。" if chinese else f"{name}: {text}."
    return (
        f"{name}的{label}：{text}。"
        if chinese
        else f"The {label.replace('_', ' ')} of {name} is {text}."
    )
