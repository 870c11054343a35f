"""The JSON of Pl@ntNet's API, version 2. What the library does not know is empty."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from leafid.core.records import GbifKey, Reference, Species
from leafid.names.genera import genus_of
from leafid.service.identify.answers import Result, on_request


class Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Rank(Shape):
    scientific_name_without_author: str
    scientific_name_authorship: str
    scientific_name: str

    @classmethod
    def of(cls, name: str | None, authorship: str | None = None, **more: object) -> Self:
        names = {
            "scientific_name_without_author": name or "",
            "scientific_name_authorship": authorship or "",
            "scientific_name": " ".join(filter(None, (name, authorship))),
        }
        return cls.model_validate(names | more)


class NamedRank(Rank):
    common_names: list[str] = []


class SpeciesRank(NamedRank):
    genus: Rank
    family: Rank


class Date(Shape):
    timestamp: int = Field(description="When the picture joined the library, in milliseconds since 1970")
    string: str


class RelatedImage(Shape):
    organ: str = "leaf"
    author: str
    license: str
    date: Date
    url: dict[str, str] = Field(description="`o`, `m` and `s` are all the cut-out leaf")
    citation: str

    @classmethod
    def of(cls, reference: Reference, url: str) -> Self:
        author, licence = reference.details.author or "", reference.details.licence or ""
        day = datetime.fromtimestamp(reference.created_at, UTC)
        return cls(
            author=author,
            license=licence,
            date=Date(timestamp=int(1000 * reference.created_at), string=f"{day:%B} {day.day}, {day.year}"),
            url=dict.fromkeys("oms", url),
            citation=", ".join(filter(None, (author, licence))),
        )


class Identifier(Shape):
    id: str


class Candidate(Shape):
    score: float
    species: SpeciesRank
    images: list[RelatedImage] | None = on_request("With `include-related-images`")
    gbif: Identifier | None
    powo: None = None

    @classmethod
    def of(cls, result: Result, images: list[RelatedImage] | None) -> Self:
        species = SpeciesRank.of(
            result.species,
            result.authorship,
            genus=Rank.of(genus_of(result.species)),
            family=Rank.of(result.family),
            common_names=result.common_names,
        )
        gbif = Identifier(id=str(result.gbif_key)) if result.gbif_key else None
        return cls(score=result.score, species=species, images=images, gbif=gbif)


class GenusScore(Shape):
    score: float
    genus: NamedRank


class FamilyScore(Shape):
    score: float
    family: NamedRank


class OtherResults(Shape):
    genus: list[GenusScore]
    family: list[FamilyScore]

    @classmethod
    def of(cls, results: Sequence[Result], limit: int) -> Self:
        """Sums over every species of the library."""

        def summed(names: list[str]) -> list[tuple[float, NamedRank]]:
            sums: defaultdict[str, float] = defaultdict(float)
            for name, result in zip(names, results, strict=True):
                sums[name] += result.score
            best = sorted(filter(None, sums), key=lambda name: -sums[name])[:limit]
            return [(round(min(sums[name], 1), 5), NamedRank.of(name)) for name in best]

        genera = summed([genus_of(result.species) for result in results])
        families = summed([result.family or "" for result in results])
        return cls(
            genus=[GenusScore(score=score, genus=rank) for score, rank in genera],
            family=[FamilyScore(score=score, family=rank) for score, rank in families],
        )


class Echo(Shape):
    project: str
    images: list[str]
    organs: list[str]
    include_related_images: bool
    no_reject: bool
    type: str | None


class PredictedOrgan(Shape):
    image: str
    filename: str
    organ: str
    score: float = Field(description="1 where a leaf was found and used, else 0; no other organ is detected")


class Identification(Shape):
    query: Echo
    predicted_organs: list[PredictedOrgan]
    language: str
    prefered_referential: str
    best_match: str
    results: list[Candidate]
    other_results: OtherResults | None = on_request("With `detailed`")
    version: str
    remaining_identification_requests: int = Field(description="There is no quota, so it never falls")


class Project(Shape):
    id: str
    title: str
    description: str
    species_count: int


class ListedSpecies(Shape):
    id: str
    scientific_name_without_author: str
    scientific_name_authorship: str
    genus: str
    family: str
    common_names: list[str]
    gbif_id: GbifKey | None
    powo_id: None = None
    iucn_category: None = None

    @classmethod
    def of(cls, species: Species) -> Self:
        return cls(
            id=str(species.id),
            scientific_name_without_author=species.name,
            scientific_name_authorship=species.authorship or "",
            genus=genus_of(species.name),
            family=species.family or "",
            common_names=list(species.common_names),
            gbif_id=species.gbif_key,
        )
