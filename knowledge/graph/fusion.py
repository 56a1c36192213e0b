"""Decide which rows of which files mean the same entity."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

_AMBIGUOUS = -1


@dataclass
class Card:
    """What is known of an entity beside its edges. Most entities have none."""

    aliases: dict[str, None] = field(default_factory=dict)  # an ordered set
    facts: dict[tuple[str, str], None] = field(default_factory=dict)
    places: dict[int, str] = field(default_factory=dict)  # file -> the first row that told of it


class Entities:
    """One id is one entity, and so is one name, unless kinds or ids in one file tell them apart.

    An alias stands for an entity only while no other has it as a name or an alias. Aliases are
    too loose to chain: acute and chronic appendicitis may both list `appendicitis`.
    """

    def __init__(self) -> None:
        self.names: list[str] = []
        self.kinds: list[str] = []
        self.cards: dict[int, Card] = {}
        self._identified_in: list[int] = []  # the file that gave each its id, or -1
        self._by_id: dict[str, int] = {}
        self._by_name: dict[str, int] = {}
        self._namesakes: dict[str, list[int]] = {}
        self._by_alias: dict[str, int] = {}

    def declare(
        self, identity: str, name: str, kind: str, aliases: list[str], file: int, folder: str
    ) -> int:
        key, identity = _fold(name), identity and _scoped(identity, folder)
        entity = self._by_id.get(identity)
        if entity is None:
            matches = (*self._named(key), *self._mutual_aliases(key, aliases))
            fitting = (
                match
                for match in matches
                if not (identity and self._identified_in[match] == file)
                and (not kind or self.kinds[match].casefold() in ("", kind.casefold()))
            )
            entity = next(fitting, None)
        if entity is None:
            entity = self._add(name, key)
        if identity:
            self._by_id[identity], self._identified_in[entity] = entity, file
        self.kinds[entity] = self.kinds[entity] or kind
        self._by_name.setdefault(key, entity)
        for alias in (name, *aliases):
            if (alias_key := _fold(alias)) != _fold(self.names[entity]):
                self.cards.setdefault(entity, Card()).aliases[alias] = None
                known = self._by_alias.setdefault(alias_key, entity)
                self._by_alias[alias_key] = entity if known == entity else _AMBIGUOUS
        return entity

    def resolve(self, end: str, folder: str) -> int:
        """The entity that an edge means by an id or a name; a new one if there is none."""
        if self._by_id and (entity := self._by_id.get(_scoped(end, folder))) is not None:
            return entity
        key = _fold(end)
        if (entity := self._by_name.get(key)) is not None:
            return entity
        entity = self._by_alias.get(key, _AMBIGUOUS)
        return self._add(end, key) if entity == _AMBIGUOUS else entity

    def _add(self, name: str, key: str) -> int:
        entity = len(self.names)
        self.names.append(name)
        self.kinds.append("")
        self._identified_in.append(-1)
        if self._by_name.setdefault(key, entity) != entity:
            self._namesakes.setdefault(key, []).append(entity)
        return entity

    def _named(self, key: str) -> list[int]:
        """At most 20 are tried, so that a table of one repeated name stays quick."""
        return (
            [self._by_name[key], *self._namesakes.get(key, ())[:19]] if key in self._by_name else []
        )

    def _mutual_aliases(self, key: str, aliases: list[str]) -> Iterator[int]:
        """The entity that lists this name as an alias, if this row lists that one's name too."""
        entity = self._by_alias.get(key, _AMBIGUOUS)
        if entity != _AMBIGUOUS and _fold(self.names[entity]) in map(_fold, aliases):
            yield entity


def _fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _scoped(identity: str, folder: str) -> str:
    """`DOID:9352` holds everywhere, also inside `Disease::DOID:9352`. `17` holds in its folder."""
    if ":" not in identity:
        return f"{folder}\0{identity}"
    local = identity.rpartition("::")[2]
    return local if ":" in local else identity
