"""Identification: photos of one plant to a ranking of the library's species."""

import asyncio
import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from leafid.core.errors import EmptyLibraryError, InputError, LeafidError
from leafid.core.types import Box, Method, Position, Verdict, View
from leafid.names.genera import known_genus
from leafid.search.confidence import WEIGHED
from leafid.search.genus import likely_genus
from leafid.search.location import NEARBY_WEIGHT
from leafid.search.ranking import Ranking
from leafid.service.access import Links
from leafid.service.identify.answers import (
    Answer,
    Genus,
    ItemError,
    Location,
    Occurrence,
    Photo,
    Picture,
    Prediction,
    Result,
    SimilarReference,
)
from leafid.service.identify.limits import Limit
from leafid.service.library.mirror import Contents
from leafid.service.runtime import Service
from leafid.service.workers.pool import EMBEDDER, JobFuture
from leafid.vision.pipeline import Description, describe

MAX_PHOTOS = 5
STAGES = ("decode", "segment", "describe")
DIGITS = 4
NO_LIMIT = Limit()


@dataclass(frozen=True, kw_only=True)
class Query:
    k: int = 5
    method: Method | None = None
    """None is the library's default."""
    shape_weight: float | None = None
    position: Position | None = None
    crops: Sequence[Box | None] = ()
    """Empty, or one for each photo."""
    limit: Limit = NO_LIMIT
    outline: bool = False
    similarities: bool = False


async def identify(service: Service, photos: Sequence[bytes], query: Query, links: Links) -> Answer:
    started = time.monotonic()
    if not 1 <= len(photos) <= MAX_PHOTOS:
        raise InputError(f"Give one to {MAX_PHOTOS} photos of one plant, not {len(photos)}.")
    if query.crops and len(query.crops) != len(photos):
        raise InputError(
            "Send one `crop` for each photo, in their order. An empty one means the whole photo."
        )
    await service.require_described(query.method or service.settings.method)
    contents = service.mirror.contents
    method = usable_method(contents, query)
    service.check_room()
    crops = query.crops or [None] * len(photos)
    futures = [
        service.pool.schedule(describing_job(contents, data, query, crop))
        for data, crop in zip(photos, crops, strict=True)
    ]
    try:
        outcomes = await asyncio.gather(*map(_outcome, futures))
    finally:
        for future in futures:
            future.cancel()
    if any(isinstance(found, Description) and found.view is View.FOLIAGE for found in outcomes):
        await service.require_described(method, for_foliage=True)
    waited = futures[0].waited
    return await service.compute(answer, contents, outcomes, query, links, started=started, waited=waited)


def usable_method(contents: Contents, query: Query) -> Method:
    method = query.method or next(iter(contents.indexes))
    if method not in contents.indexes:
        raise InputError(f"This server runs with LEAFID_METHOD=histograms, so it cannot use `{method}`.")
    if not len(contents.indexes[method]):
        raise EmptyLibraryError(
            "The library has no references yet. Add some with `leafid import PATH` or POST /admin/references."
        )
    return method


def describing_job(contents: Contents, data: bytes, query: Query, crop: Box | None) -> partial[Description]:
    method = usable_method(contents, query)
    return partial(
        describe,
        data,
        [method],
        embedder=EMBEDDER if method is Method.COMBINED else None,
        with_picture=contents.indexes[method].needs_pictures,
        crop=crop,
        outline=query.outline,
    )


def answer(
    contents: Contents,
    outcomes: Sequence[Description | LeafidError],
    query: Query,
    links: Links,
    *,
    started: float,
    waited: float,
) -> Answer:
    """Rank by the photos that could be described, and report on each. Times are `time.monotonic` seconds."""
    described = [found for found in outcomes if isinstance(found, Description)]
    if not described:
        raise _refusal([found for found in outcomes if isinstance(found, LeafidError)])
    searching, method = time.monotonic(), usable_method(contents, query)
    taken_at = next((one.position for one in described if one.position), None)
    among, ignored = query.limit.apply(contents)
    descriptors = [one.descriptors[method] for one in described]
    found = predict(contents, descriptors, query, links, taken_at=taken_at, among=among)
    now = time.monotonic()
    timing = {
        "queue": 1000 * waited,
        **{stage: sum(one.timing_ms[stage] for one in described) for stage in STAGES},
        "search": 1000 * (now - searching),
        "total": 1000 * (now - started),
    }
    photos = [_photo(index, outcome) for index, outcome in enumerate(outcomes)]
    return Answer(
        **dict(found),
        photos=photos,
        notices=[*_notices(photos), *ignored],
        timing_ms={stage: round(ms, 2) for stage, ms in timing.items()},
    )


def predict(
    contents: Contents,
    descriptors: Sequence[bytes],
    query: Query,
    links: Links,
    *,
    taken_at: Position | None = None,
    among: Collection[int] | None = None,
) -> Prediction:
    method = usable_method(contents, query)
    ranges = contents.ranges
    position = (query.position or taken_at) if len(ranges) else None
    k = max(query.k, WEIGHED)  # all with a score: only those count towards a genus, or gain by a position
    visual = contents.indexes[method].search(descriptors, k=k, shape_weight=query.shape_weight, among=among)
    located = ranges.apply(visual, position, k=k) if position else None
    ranking = located.ranking if located else visual
    results = []
    for at, species_id in enumerate(ranking.species_ids[: query.k].tolist()):
        species = contents.species[species_id]
        similarities = {
            name: round(float(values[at]), DIGITS) for name, values in ranking.similarities.items()
        }
        results.append(
            Result(
                rank=at + 1,
                species=species.name,
                species_id=species.id,
                authorship=species.authorship,
                family=species.family,
                common_names=list(species.common_names),
                gbif_key=species.gbif_key,
                score=round(float(ranking.scores[at]), DIGITS),
                visual_score=round(float(located.visual_scores[at]), DIGITS) if located else None,
                location=_occurrence(float(located.weights[at])) if located else None,
                reference=_similar(contents, species_id, int(ranking.reference_ids[at]), links),
                similarities=similarities if query.similarities else None,
            )
        )
    verdict = located.verdict if located else ranking.verdict
    location = Location(source="request" if query.position else "photo", visual_verdict=visual.verdict)
    return Prediction(
        verdict=verdict,
        method=method,
        results=results,
        genus=None if verdict is Verdict.MATCH else _genus(contents, ranking),
        unknown=round(float(ranking.unknown), DIGITS),
        location=location if located else None,
    )


def _genus(contents: Contents, ranking: Ranking) -> Genus | None:
    genera = [known_genus(contents.species[each].name) for each in ranking.species_ids[:WEIGHED].tolist()]
    found = likely_genus(ranking, genera)
    return Genus(name=found[0], score=round(found[1], DIGITS)) if found else None


def _occurrence(weight: float) -> Occurrence:
    if math.isnan(weight):
        return Occurrence(records="none", weight=None)
    return Occurrence(records="nearby" if weight >= NEARBY_WEIGHT else "elsewhere", weight=round(weight, 2))


def public_picture(
    contents: Contents, species_id: int, links: Links, *, preferred: int | None = None
) -> Picture | None:
    reference_id = contents.pictured_reference(species_id, preferred)
    if reference_id is None:
        return None
    entry = contents.references.get(reference_id)  # it may have been deleted this very moment
    return Picture(id=reference_id, url=links.picture(reference_id), credit=entry.credit if entry else None)


def _similar(contents: Contents, species_id: int, reference_id: int, links: Links) -> SimilarReference:
    if shown := public_picture(contents, species_id, links, preferred=reference_id):
        return SimilarReference(id=reference_id, url=shown.url, credit=shown.credit)
    return SimilarReference(id=reference_id, url=None, credit=None)


async def _outcome(future: JobFuture[Description]) -> Description | LeafidError:
    try:
        return await asyncio.wrap_future(future)
    except InputError as error:
        return error.with_traceback(None)  # its frames would keep the upload alive


def _refusal(errors: Sequence[LeafidError]) -> LeafidError:
    if len({str(error) for error in errors}) == 1:
        return errors[0]
    return type(errors[0])(" ".join(f"Photo {index + 1}: {error}" for index, error in enumerate(errors)))


def _photo(index: int, outcome: Description | LeafidError) -> Photo:
    if isinstance(outcome, LeafidError):
        return Photo(index=index, error=ItemError(code=outcome.code, detail=str(outcome)))
    return Photo(
        index=index,
        view=outcome.view,
        width=outcome.size[0],
        height=outcome.size[1],
        leaves=outcome.leaves,
        touches_frame=outcome.touches_frame,
        outline=outcome.outline,
    )


def _notices(photos: Sequence[Photo]) -> list[str]:
    notices = []
    for photo in photos:
        which = f"Photo {photo.index + 1}" if len(photos) > 1 else "The photo"
        if photo.error:
            notices.append(f"{which} was not used. {photo.error.detail}")
        elif photo.leaves and photo.leaves > 1:
            notices.append(
                f"{which} shows several leaves, and the main one was used. Crop it to pick another."
            )
    return notices
