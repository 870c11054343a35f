"""Contributions: taking them in, and deciding on them."""

from contextlib import suppress

from leafid.core.descriptors import VERSIONS
from leafid.core.errors import ConflictError, EmptyLibraryError, InputError, NotFoundError, UnavailableError
from leafid.core.records import Details, Review, Taxon
from leafid.core.roles import Role
from leafid.core.text import clean_text
from leafid.names.scientific import parse_name
from leafid.service.access import Links
from leafid.service.identify.answers import Prediction
from leafid.service.identify.photos import Query, predict
from leafid.service.library import curation
from leafid.service.library.describing import describe_reference, new_reference, picture_hash
from leafid.service.runtime import Service
from leafid.service.workers.pool import EMBEDDER
from leafid.store import adding, contributions, species
from leafid.store.contributions import Contribution
from leafid.store.keys import Key

SHOWN = Query(k=3)


async def contribute(
    service: Service, key: Key, data: bytes, claim: str, details: Details
) -> tuple[Contribution, bool]:
    """The contribution, and whether it is new."""
    claim = clean_text(claim)
    taxon = Taxon(parse_name(claim))
    method, most = service.settings.method, service.settings.max_pending
    sha256 = await service.compute(picture_hash, data)
    if repeated := await service.read(contributions.earlier, key.name, sha256, most_pending=most):
        return repeated, False
    (placed,) = await service.read(adding.seen_before, [(sha256, taxon.name)])
    if placed and placed.outcome is not adding.Outcome.DELETED:
        raise ConflictError(f"This picture is already in the library, as {placed.species}.")
    description = await service.run(describe_reference, data, [method], embedder=EMBEDDER)
    new = new_reference(data, sha256, description, taxon, details)
    return await service.write(contributions.add, key.name, claim, new, VERSIONS[method], most_pending=most)


async def own_contribution(service: Service, key: Key, contribution_id: int) -> Contribution:
    found = await service.read(contributions.get, contribution_id)
    if found.contributor != key.name and key.role is not Role.ADMIN:
        raise contributions.missing(contribution_id)
    return found


async def claimed_species(service: Service, listed: list[Contribution]) -> dict[int, int | None]:
    """For each contribution, the species of the library that its claim names."""
    keys = {one.id: parse_name(one.species).key for one in listed}
    known = await service.read(species.ids_by_key, set(keys.values()))
    return {contribution_id: known.get(key) for contribution_id, key in keys.items()}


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
                await service.write(contributions.set_descriptor, one, VERSIONS[method], stored[one])
            found[one] = await service.compute(predict, service.mirror.contents, [stored[one]], SHOWN, links)
    return found


async def accept(service: Service, contribution_id: int, *, taxon: Taxon | None) -> Contribution:
    """Make it a reference, of `taxon` if the claim needs correcting."""
    found = await service.read(contributions.get, contribution_id)
    contributions.check_open(found, Review.ACCEPTED)
    if found.state is Review.ACCEPTED:
        return found
    data = await service.read(contributions.picture, contribution_id, "original")
    taxon = taxon or Taxon(parse_name(found.species))
    new = await curation.prepare(service, data, found.sha256, taxon, found.details)
    return await service.write(contributions.accept, contribution_id, new)
