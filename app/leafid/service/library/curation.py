"""Looking at the library and curating it."""

from leafid.core.descriptors import VERSIONS
from leafid.core.errors import ConflictError, DeletedError, NotFoundError
from leafid.core.records import Details, NewReference, Reference, Species, Taxon
from leafid.core.text import word_finder
from leafid.names.resolving import Resolution, Via
from leafid.service.library.describing import describe_reference, new_reference, picture_hash
from leafid.service.library.mirror import Contents
from leafid.service.runtime import Service
from leafid.service.workers.pool import EMBEDDER
from leafid.store import adding, descriptors, references, species
from leafid.store.adding import Outcome


def find_species(contents: Contents, text: str = "", *, empty_too: bool = False) -> list[Species]:
    """By name, those whose names, synonyms or family hold every word of `text`."""
    holds_words = word_finder(text)
    found = (
        one
        for one in list(contents.species.values())
        if _is_listed(contents, one, empty_too)
        and holds_words((one.name, one.family, *one.common_names, *one.synonyms.values()))
    )
    return sorted(found, key=lambda one: one.key)


def public_species(contents: Contents, species_id: int) -> Species:
    one = contents.species.get(species_id)
    if one is None or not _is_listed(contents, one, empty_too=False):
        raise NotFoundError(f"There is no species {species_id}.")
    return one


def _is_listed(contents: Contents, one: Species, empty_too: bool) -> bool:
    return one.merged_into is None and (empty_too or bool(contents.members.get(one.id)))


async def resolve(service: Service, taxon: Taxon) -> Resolution:
    """What to file a picture under, and what to tell the user. Refuses a label that has several meanings."""
    found = (await service.read(species.resolve, [taxon]))[taxon]
    if found.via is Via.AMBIGUOUS:
        raise ConflictError(found.notices[0])
    return found


async def resolve_correction(service: Service, reference_id: int, taxon: Taxon) -> Resolution:
    """Likewise for a relabelling, which is refused if a synonym would lead back to where the picture is."""
    found = await resolve(service, taxon)
    reference = await service.read(references.get, reference_id)
    if found.via is Via.SYNONYM and found.species_id == reference.species_id:
        raise ConflictError(
            f"{taxon.name.scientific} is a synonym of {found.species}, where the picture is already, so "
            f"nothing was changed. If it is a species of its own, remove it from the synonyms of species "
            f"{found.species_id}, or undo their merge."
        )
    return found


async def prepare(service: Service, data: bytes, sha256: str, taxon: Taxon, details: Details) -> NewReference:
    description = await service.run(describe_reference, data, service.settings.methods, embedder=EMBEDDER)
    return new_reference(data, sha256, description, taxon, details)


async def add_reference(
    service: Service, data: bytes, taxon: Taxon, details: Details, *, revive: bool = True
) -> tuple[Reference, Outcome]:
    """The reference, searchable by now. With `revive`, uploading a deleted picture brings it back."""
    sha256 = await service.compute(picture_hash, data)
    (placed,) = await service.read(adding.seen_before, [(sha256, taxon.name)])
    if placed is None or (revive and placed.outcome is Outcome.DELETED):
        new = await prepare(service, data, sha256, taxon, details)
        (placed,) = await service.write(adding.add, [new], revive=revive)
    else:
        await service.refresh()  # another server may have added it a moment ago
    if placed.outcome in (Outcome.CONFLICT, Outcome.SHORTENED):
        raise adding.conflict(placed)
    if placed.outcome is Outcome.DELETED:
        raise DeletedError(
            f"A curator deleted this picture (reference {placed.reference_id}), and it stays so."
        )
    return await service.read(references.get, placed.reference_id), placed.outcome


async def examples(service: Service, first: dict[int, int], *, each: int) -> dict[int, list[Reference]]:
    """A few public pictures of each species in `first`, starting with the one that it names."""
    pictured = service.mirror.contents.pictured
    wanted = {}
    for species_id, reference_id in first.items():
        public = list(pictured.get(species_id, ()))
        leading = [reference_id] if reference_id in public else []
        wanted[species_id] = list(dict.fromkeys(leading + public[:each]))[:each]
    found = await service.read(references.active, [one for ids in wanted.values() for one in ids])
    return {species_id: [found[one] for one in ids if one in found] for species_id, ids in wanted.items()}


async def problems(service: Service, listed: list[Reference]) -> dict[int, str]:
    """Why some of these references cannot be searched with today's pipeline."""
    failed = service.mirror.contents.failed.values()
    ids = [one.id for one in listed if any(one.id in of_method for of_method in failed)]
    versions = [VERSIONS[method] for method in service.settings.methods]
    return await service.read(descriptors.problems, ids, versions) if ids else {}
