"""Species names that differ so little that one is probably a slip."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations

from leafid.core.records import Name, Species

SHORTEST_COMPARED = 6


def similar_names(labels: Iterable[Name], known: Iterable[Species]) -> list[tuple[str, str]]:
    """Pairs, one of them new to the library, that differ by a letter, a Latin ending or punctuation."""
    accepted = {key: species.name for species in known for key in (species.key, *species.synonyms)}
    new = {name.key: name.scientific for name in labels if name.key not in accepted}
    if not new:
        return []
    names = accepted | new
    neighbours = defaultdict(list)
    for key in names:
        for form in _forms(key):
            neighbours[form].append(key)
    pairs = {
        (min(names[first], names[second]), max(names[first], names[second]))
        for keys in neighbours.values()
        for first, second in combinations(keys, 2)
        if first in new or second in new
    }
    return sorted(pairs)


def _forms(key: str) -> set[str]:
    """Two names share a form if leaving out a letter of each makes them equal. Numbers must agree."""
    letters = re.sub(r"[\W_]", "", key)
    forms = {
        letters or key,
        "~" + re.sub(r"\W", "", re.sub(r"(?<=\w{3})(?:us|um|is|ae|ii|[aei])\b", "", key)),
    }
    if len(letters) >= SHORTEST_COMPARED and not re.search(r" \w$", key):
        forms |= {letters[:at] + letters[at + 1 :] for at in range(len(letters)) if letters[at].isalpha()}
    return forms - {"~"}
