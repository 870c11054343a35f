"""The species of each label, decided before anything is written, so that a dry run and an import agree."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from textwrap import shorten
from typing import TypeVar

from leafid.core.records import MAX_COMMON_NAMES, Name, Species, Taxon
from leafid.names.resolving import Resolution, Via, resolve_labels
from leafid.service.intake.files import Rejection
from leafid.service.intake.listing import Labelled, Listing

QUOTED_CHARACTERS = 80

T = TypeVar("T")


@dataclass(frozen=True)
class Filing:
    pictures: list[Labelled]
    """Each under its species' name or a stored synonym, and with all that any row says of that species."""
    bare_taxa: list[Taxon]
    species: dict[str, Taxon]
    """By the key of each name above: its species under the accepted name, as the source describes it."""
    notices: list[str]
    """Labels that were taken for another name, or for each other."""
    problems: list[Rejection]

    def species_of(self, picture: Labelled) -> Taxon:
        return self.species[picture.taxon.name.key]


def file_labels(listing: Listing, known: Collection[Species]) -> Filing:
    labels = chain((picture.taxon for picture in listing.pictures), listing.bare_taxa)
    resolved = resolve_labels(labels, known, literal=listing.exported)
    sure = {label: found for label, found in resolved.items() if found.via is not Via.AMBIGUOUS}
    notices = [notice for found in sure.values() for notice in found.notices]

    stored = {one.id: Name(one.name, None, one.key) for one in known}
    by_species: defaultdict[str, list[Resolution]] = defaultdict(list)
    for found in sure.values():
        by_species[found.species].append(found)
    species, filed_as = {}, {}
    for group in by_species.values():
        name = stored[group[0].species_id] if group[0].species_id else group[0].taxon.name
        whole = _together(name, group, notices)
        for found in group:
            species[found.taxon.name.key] = whole
            filed_as[found.taxon] = (
                replace(whole, name=found.taxon.name) if found.via is Via.SYNONYM else whole
            )

    pictures, problems = [], []
    for picture in listing.pictures:
        found = resolved[picture.taxon]
        if found.via is Via.AMBIGUOUS:
            problems.append(Rejection(picture.file.name, found.notices[0]))
        else:
            pictures.append(replace(picture, taxon=filed_as[found.taxon]))
    bare_taxa = [filed_as[sure[label].taxon] for label in listing.bare_taxa if label in sure]
    return Filing(pictures, bare_taxa, species, list(dict.fromkeys(notices)), problems)


def _together(name: Name, group: Sequence[Resolution], notices: list[str]) -> Taxon:
    """What the rows of one species say of it. Where they disagree the first counts, and a notice says so."""
    taxa = [found.taxon for found in group]
    own = [found.taxon for found in group if found.via is not Via.SYNONYM]  # a synonym has its own key
    named = [found.taxon for found in group if found.via in (Via.NEW, Via.ACCEPTED_NAME)]

    def first(what: str, values: Iterable[T | None]) -> T | None:
        given = list(dict.fromkeys(filter(None, values)))
        if len(given) > 1:
            one, other = (shorten(str(value), QUOTED_CHARACTERS) for value in given[:2])
            notices.append(f"{name.scientific} has the {what} {one} and {other}. The first is used.")
        return given[0] if given else None

    return Taxon(
        name._replace(authorship=next(filter(None, (taxon.name.authorship for taxon in named)), None)),
        first("families", (taxon.family for taxon in taxa)),
        tuple(dict.fromkeys(one for taxon in taxa for one in taxon.common_names))[:MAX_COMMON_NAMES],
        first("GBIF keys", (taxon.gbif_key for taxon in own)),
        tuple(dict.fromkeys(one for taxon in taxa for one in taxon.synonyms)),
        description=first("descriptions", (taxon.description for taxon in taxa)),
        link=first("links", (taxon.link for taxon in taxa)),
        where_it_grows=first("places", (taxon.where_it_grows for taxon in taxa)),
    )
