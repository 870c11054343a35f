"""Which species each label means, and on what evidence."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from leafid.core.records import Name, Species, Taxon
from leafid.names.genera import known_genus
from leafid.names.keys import common_name_key, name_key
from leafid.names.scientific import marked_keys, split_below_species, written_out

NAMED_CANDIDATES = 10


class Via(StrEnum):
    ACCEPTED_NAME = "accepted name"
    SYNONYM = "synonym"
    COMMON_NAME = "common name"
    SPELLING = "spelling"
    """The same words, with or without a rank or a cultivar's quotes; or the name with its known author."""
    AMBIGUOUS = "ambiguous"
    NEW = "new"


@dataclass(frozen=True)
class Resolution:
    via: Via
    species: str
    """The name that the library shows, or will show. For an ambiguous label, the label."""
    species_id: int | None
    """None if the species is not stored yet, or in doubt."""
    taxon: Taxon
    """What to store: under a name that leads to the species, and without other species' names as synonyms."""
    notices: tuple[str, ...]
    """What the user must be told. For an ambiguous label, the question."""


class _Target(NamedTuple):
    name: Name
    id: int | None


class _Route(NamedTuple):
    via: Via
    target: _Target
    notices: tuple[str, ...] = ()


def resolve_labels(
    taxa: Iterable[Taxon], known: Iterable[Species], *, literal: bool = False
) -> dict[Taxon, Resolution]:
    """Resolve labels that come together, against the known species and against each other.

    With `literal`, only accepted names and synonyms lead anywhere, and any other label is a new species.
    """
    by_key: defaultdict[str, list[Taxon]] = defaultdict(list)
    for taxon in dict.fromkeys(taxa):
        by_key[taxon.name.key].append(taxon)
    index = _Index(known)
    routes = {}
    for group in sorted(by_key.values(), key=lambda group: _doubt(group, index)):
        name = group[0].name
        route = index.follow(name) or (None if literal else index.infer(name)) or index.new(name)
        if route.via in (Via.NEW, Via.ACCEPTED_NAME):
            route = route._replace(notices=(*route.notices, *_spellings(group, route.target)))
        if route.via is not Via.AMBIGUOUS:
            index.learn(route.target, group)
        routes[name.key] = route
    # Synonyms come last, so that none takes a name that is some picture's label.
    return {taxon: _resolution(taxon, routes[key], index) for key, group in by_key.items() for taxon in group}


class _Index:
    def __init__(self, known: Iterable[Species]) -> None:
        self.by_name: dict[str, _Target] = {}
        self.by_cited_name: defaultdict[str, set[_Target]] = defaultdict(set)
        self.by_common_name: defaultdict[str, set[_Target]] = defaultdict(set)
        self.longer: dict[str, _Target] = {}
        """By a species' key, a name that adds unmarked words to it."""
        for one in known:
            target = _Target(Name(one.name, one.authorship, one.key), one.id)
            self.by_name |= dict.fromkeys((one.key, *one.synonyms), target)
            self._note(target, one.authorship, one.common_names)
            if shorter := _unmarked_species(target.name):
                self.longer[shorter] = target

    def learn(self, target: _Target, taxa: Sequence[Taxon]) -> None:
        for taxon in taxa:
            own_author = taxon.name.authorship if taxon.name.key == target.name.key else None
            self._note(target, own_author, taxon.common_names)

    def _note(self, target: _Target, authorship: str | None, common_names: Iterable[str]) -> None:
        if authorship:
            self.by_cited_name[f"{target.name.key} {name_key(authorship)}"].add(target)
        for common_name in common_names:
            self.by_common_name[common_name_key(common_name)].add(target)

    def follow(self, name: Name) -> _Route | None:
        target = self.by_name.get(name.key)
        if target is None:
            return None
        if target.name.key == name.key:
            return _Route(Via.ACCEPTED_NAME, target)
        return _Route(Via.SYNONYM, target, _filed(name, target, "a synonym of it"))

    def infer(self, name: Name) -> _Route | None:
        cited = self.by_cited_name.get(name.key, set())
        called = self.by_common_name.get(common_name_key(written_out(name)), set())
        candidates = sorted(called | cited | self._marked_otherwise(name), key=lambda target: target.name.key)
        if not candidates:
            return None
        # `Magnolia` may be the common name of one magnolia, or stand for any of them.
        genus = known_genus(name.scientific) == name.scientific
        if len(candidates) > 1 or genus:
            meanings = [target.name.scientific for target in candidates[:NAMED_CANDIDATES]]
            meanings += ["…"] * (len(candidates) > NAMED_CANDIDATES) + [f"{name.scientific} sp."] * genus
            question = f"'{name.scientific}' may mean {' or '.join(meanings)}: give the name that is meant."
            return _Route(Via.AMBIGUOUS, _Target(name, None), (question,))
        (target,) = candidates
        if called:
            return _Route(Via.COMMON_NAME, target, _filed(name, target, "a common name of it"))
        reason = "its name followed by its authorship" if cited else "another way to write it"
        return _Route(Via.SPELLING, target, _filed(name, target, reason))

    def _marked_otherwise(self, name: Name) -> set[_Target]:
        """`Pinus nigra laricio` for `Pinus nigra subsp. laricio`, and the reverse."""
        below = split_below_species(name)
        if below is None:
            return set()
        keys = [f"{below.species} {below.words}"] if below.mark else marked_keys(below)
        return {self.by_name[key] for key in keys if key in self.by_name}

    def new(self, name: Name) -> _Route:
        target = self.by_name[name.key] = _Target(name, None)
        other = self.longer.get(name.key) or self.by_name.get(_unmarked_species(name) or "")
        if other is None:
            return _Route(Via.NEW, target)
        notice = (
            f"'{name.scientific}' is kept apart from {other.name.scientific}. "
            "If the added words are an author, give them as the authorship, or merge the two."
        )
        return _Route(Via.NEW, target, (notice,))


def _unmarked_species(name: Name) -> str | None:
    """The key of the species, if the name goes on after it with neither a rank nor quotes."""
    below = split_below_species(name)
    return below.species if below and not below.mark else None


def _doubt(group: Sequence[Taxon], index: _Index) -> tuple[bool, ...]:
    """Labels that may lead to others are resolved after those."""
    name = group[0].name
    return (
        name.key not in index.by_name,
        known_genus(name.scientific) in (None, name.scientific),
        _unmarked_species(name) is not None,
        not any(taxon.common_names for taxon in group),
    )


def _resolution(taxon: Taxon, route: _Route, index: _Index) -> Resolution:
    name, target = taxon.name, route.target
    if route.via is Via.AMBIGUOUS:
        return Resolution(route.via, name.scientific, None, taxon, route.notices)
    notices = list(route.notices)
    synonyms = []
    for synonym in taxon.synonyms:
        owner = index.by_name.setdefault(synonym.key, target)
        if owner == target:
            synonyms.append(synonym)
        else:
            notices.append(
                f"'{synonym.scientific}' is not made a synonym of {target.name.scientific}, "
                f"since it is a name of another species, {owner.name.scientific}."
            )
    if route.via is Via.NEW:  # whichever spelling is stored first, the species gets the name given here
        name = name._replace(scientific=target.name.scientific)
    elif route.via in (Via.COMMON_NAME, Via.SPELLING):
        name = target.name
    stored = replace(taxon, name=name, synonyms=tuple(synonyms))
    return Resolution(route.via, target.name.scientific, target.id, stored, tuple(notices))


def _spellings(group: Sequence[Taxon], target: _Target) -> list[str]:
    """A notice if the labels of one species differ in more than case, accents and full stops.

    A bare name beside the stored one says nothing new: it has no word that could have been misread.
    """
    names = [taxon.name for taxon in group]
    if any(
        name.authorship or name_key(name.scientific) != name_key(target.name.scientific) for name in names
    ):
        names.append(target.name)
    labels = {common_name_key(written_out(name)): f"'{written_out(name)}'" for name in reversed(names)}
    if len(labels) == 1:
        return []
    return [f"{' and '.join(sorted(labels.values()))} are taken for one species, {target.name.scientific}."]


def _filed(name: Name, target: _Target, reason: str) -> tuple[str]:
    return (f"'{name.scientific}' is filed under {target.name.scientific}, as {reason}.",)
