"""Limiting a request to some of the library's species."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from leafid.core.errors import InputError
from leafid.core.records import Species
from leafid.names.genera import family_of
from leafid.names.scientific import parse_name
from leafid.service.library.mirror import Contents

NAMED = 5


@dataclass(frozen=True)
class Limit:
    """Any species that one of the names covers: a genus covers its species, and those their varieties."""

    taxa: Sequence[str] = ()
    families: Sequence[str] = ()

    def apply(self, contents: Contents) -> tuple[set[int] | None, list[str]]:
        """The ids of the species, or None without a limit; and a notice of names that cover nothing."""
        if not (self.taxa or self.families):
            return None, []
        wanted = {parse_name(name).key: name for name in self.taxa}
        wanted |= {f"family {name.casefold()}": name for name in self.families}
        chosen, unused = set(), dict(wanted)
        for species in list(contents.species.values()):
            if contents.members.get(species.id):
                for key in wanted.keys() & _covering_keys(species):
                    chosen.add(species.id)
                    unused.pop(key, None)
        names = ", ".join(name[:80] for name in list(unused.values())[:NAMED]) + " …" * (len(unused) > NAMED)
        if not chosen:
            raise InputError(
                f"The library has no references of {names}. Check the spelling, or lift the limit."
            )
        return chosen, [f"The library has no references of {names}."] if unused else []


def _covering_keys(species: Species) -> Iterable[str]:
    words = species.key.split()
    yield from (" ".join(words[: count + 1]) for count in range(len(words)))
    yield from species.synonyms
    if family := species.family or family_of(species.name):
        yield f"family {family.casefold()}"
