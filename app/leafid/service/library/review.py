"""Contributions: taking them in, and deciding on them."""

from contextlib import suppress

from sqlalchemy import Connection

from leafid.core.descriptors import VERSIONS
from leafid.core.errors import ConflictError, EmptyLibraryError, InputError, NotFoundError, UnavailableError
from leafid.core.records import Details, Name, Review, Taxon
from leafid.core.roles import Role
from leafid.core.text import clean_text
from leafid.names.resolving import Resolution
from leafid.names.scientific import parse_name
from leafid.service.access import Links
from leafid.service.identify.answers import Prediction
from leafid.service.identify.photos import Query, predict
from leafid.service.library import curation
from leafid.service.library.describing import derived, describe_reference, new_reference, picture_hash
from leafid.service.library.mirror import credit
from leafid.service.runtime import Service
from leafid.service.workers.pool import EMBEDDER
from leafid.store import adding, contributions, species
from leafid.store.contributions import Claim, Contribution
from leafid.store.keys import Key

SHOWN = Query(k=3)
UNNAMED = Taxon(Name("", None, ""))


async def contribute(
    service: Service, key: Key, data: bytes, claim: Claim, details: Details
) -> tuple[Contribution, bool]:
    """The contribution, and whether it is new. Sending a pending one again corrects it."""
    claim = claim._replace(species=clean_text(claim.species))
    taxon = _taxon_of(claim.species)
    method, most = service.settings.method, service.settings.max_pending
    sha256 = await service.compute(picture_hash, data)
    found = await service.read(contributions.earlier, key.name, sha256, most_pending=most)
    if found is None:
        (placed,) = await service.read(adding.seen_before, [(sha256, taxon.name)])
        if placed and placed.outcome is not adding.Outcome.DELETED:
            raise ConflictError(f"This picture is already in the library, as {placed.species}.")
        description = await service.run(describe_reference, data, [method], embedder=EMBEDDER)
        new = new_reference(data, sha256, description, taxon, details)
        version = VERSIONS[method]
        found, created = await service.write(
            contributions.add, key.name, claim, new, version, most_pending=most
        )
        if created:
            return found, True
    found = await service.write(contributions.amend, found.id, claim, details)
    if claim.species and _taxon_of(found.species).name.key != taxon.name.key:  # decided, so too late
        await _check_filed_as(service, found, (await curation.resolve(service, taxon)).taxon)
    return found, False


def _taxon_of(claimed: str) -> Taxon:
    return Taxon(parse_name(claimed)) if claimed else UNNAMED


async def _check_filed_as(service: Service, decided: Contribution, taxon: Taxon) -> None:
    """Raise unless the contribution has become a reference of this species."""
    contributions.check_open(decided, Review.ACCEPTED)
    (placed,) = await service.read(adding.seen_before, [(decided.sha256, taxon.name)])
    if placed is None or placed.outcome is adding.Outcome.DELETED:
        raise ConflictError(
            f"Contribution {decided.id} was accepted, and its reference has since been deleted."
        )
    if placed.outcome is not adding.Outcome.EXISTING:
        raise ConflictError(
            f"Contribution {decided.id} has already been accepted, and is filed as {placed.species}. "
            f"To make it {taxon.name.scientific}, a curator must relabel reference {placed.reference_id}."
        )


async def own_contribution(service: Service, key: Key, contribution_id: int) -> Contribution:
    found = await service.read(contributions.get, contribution_id)
    if found.contributor != key.name and key.role is not Role.ADMIN:
        raise contributions.missing(contribution_id)
    return found


async def claimed_species(service: Service, listed: list[Contribution]) -> dict[int, int | None]:
    """For each contribution with a claim, the species of the library that it names."""
    claims = {one.id: _taxon_of(one.species) for one in listed if one.species}
    labels = await service.read(species.resolve, set(claims.values()))
    return {contribution_id: labels[claim].species_id for contribution_id, claim in claims.items()}


async def predictions(service: Service, listed: list[Contribution], links: Links) -> dict[int, Prediction]:
    """What today's library makes of each pending photo, where it can tell."""
    method = service.settings.method
    pending = [one.id for one in listed if one.state is Review.PENDING]
    stored = await service.read(contributions.descriptors, pending, VERSIONS[method])
    found = {}
    for one in pending:
        with suppress(EmptyLibraryError, InputError, NotFoundError, UnavailableError):
            if one not in stored:  # it came before an upgrade
                data = await service.read(contributions.picture, one, "original")
                description = await service.run(describe_reference, data, [method], embedder=EMBEDDER)
                stored[one] = description.descriptors[method]
                await service.write(contributions.set_derived, one, VERSIONS[method], derived(description))
            found[one] = await service.compute(predict, service.mirror.contents, [stored[one]], SHOWN, links)
    return found


async def accept(
    service: Service,
    contribution_id: int,
    *,
    taxon: Taxon | None,
    seen_claim: str | None,
    seen_credit: str | None,
) -> tuple[Contribution, Resolution]:
    """Make it a reference, of `taxon` if the claim needs correcting. Refuse if the curator saw otherwise."""
    found, data = await service.read(_with_original, contribution_id)
    if seen_claim is not None and clean_text(seen_claim) != found.species:
        raise contributions.amended_meanwhile(found)
    if seen_credit is not None and data is not None and seen_credit != (credit_of(found) or ""):
        raise contributions.amended_meanwhile(found)
    if not (taxon or found.species):
        raise InputError("The contributor does not know the species. Name it to accept the photo.")
    label = await curation.resolve(service, taxon or _taxon_of(found.species))
    if data is None:
        await _check_filed_as(service, found, label.taxon)
        return found, label
    new = await curation.prepare(service, data, found.sha256, label.taxon, found.details)
    return await service.write(contributions.accept, found, new), label


def credit_of(contribution: Contribution) -> str | None:
    """What accepting it would publish."""
    return credit(contribution.details.author, contribution.details.licence)


def _with_original(connection: Connection, contribution_id: int) -> tuple[Contribution, bytes | None]:
    """In one transaction, since a decision erases the photo."""
    found = contributions.get(connection, contribution_id)
    pending = found.state is Review.PENDING
    return found, contributions.picture(connection, contribution_id, "original") if pending else None
