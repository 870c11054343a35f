"""The counts of a period as a curator reads them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date, timedelta

from pydantic import BaseModel, Field

from leafid.core.records import Species
from leafid.core.types import Verdict
from leafid.service.runtime import Service
from leafid.store import usage
from leafid.store.usage import Ending

LISTED_SPECIES = 10


class SpeciesCount(BaseModel):
    species_id: int
    species: str
    requests: int


class UsageCounts(BaseModel):
    verdicts: dict[str, int] = Field(description="For `match`, `uncertain` and `unknown`")
    refusals: dict[str, int] = Field(description="By the error's `code`")
    named: list[SpeciesCount] = Field(description="The species that were most often a `match`")
    unsure: list[SpeciesCount] = Field(description="Those that were most often first, but `uncertain`")


class UsageDay(UsageCounts):
    day: date


class Usage(BaseModel):
    total: UsageCounts
    days: list[UsageDay] = Field(description="Those with a request, the latest first")


async def recent_usage(service: Service, days: int) -> Usage:
    """Of so many days up to today, by the server's clock."""
    await service.write(lambda database: service.usage.save())
    counts = await service.read(usage.since, date.today() - timedelta(days - 1))
    return await service.compute(_by_day, counts, service.mirror.contents.species)


def _by_day(counts: Counter[Ending], species: Mapping[int, Species]) -> Usage:
    by_day = defaultdict[date, Counter[Ending]](Counter)
    for ending, requests in counts.items():
        by_day[ending.day][ending] = requests
    days = [UsageDay(day=day, **dict(_summed(by_day[day], species))) for day in sorted(by_day, reverse=True)]
    return Usage(total=_summed(counts, species), days=days)


def _summed(counts: Counter[Ending], species: Mapping[int, Species]) -> UsageCounts:
    outcomes = Counter[str]()
    firsts = defaultdict[str, Counter[int]](Counter)
    for (_, outcome, species_id), requests in counts.items():
        outcomes[outcome] += requests
        if species_id in species:
            firsts[outcome][_after_merges(species_id, species)] += requests

    def most_often(verdict: Verdict) -> list[SpeciesCount]:
        return [
            SpeciesCount(species_id=species_id, species=species[species_id].name, requests=requests)
            for species_id, requests in firsts[verdict].most_common(LISTED_SPECIES)
        ]

    verdicts = {verdict.value: outcomes.pop(verdict, 0) for verdict in Verdict}
    return UsageCounts(
        verdicts=verdicts,
        refusals=dict(outcomes.most_common()),
        named=most_often(Verdict.MATCH),
        unsure=most_often(Verdict.UNCERTAIN),
    )


def _after_merges(species_id: int, species: Mapping[int, Species]) -> int:
    while into := species[species_id].merged_into:
        species_id = into
    return species_id
