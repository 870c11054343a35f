"""A species' name put together from its parts, as columns and nested folders give them."""

import re

from leafid.names.genera import HYBRID, known_genus

RANK = r"(?:subsp|ssp|var|f|cv)\.? "


def plain_words(name: str) -> list[str]:
    """Without the signs of a hybrid."""
    return [word for word in re.split(rf"[\s_{HYBRID}]+", name) if word.lower() not in ("", "x")]


def with_genus(genus: str, species: str) -> str:
    """`species` may be the epithet alone, in any letter case, or a whole name.

    >>> [with_genus("Quercus", one) for one in ("ALBA", "Q. alba", "Quercus alba L.", "Ilex L.")]
    ['Quercus ALBA', 'Quercus alba', 'Quercus alba L.', 'Quercus Ilex L.']
    """
    words = plain_words(species)
    if not (genus and words):
        return species or genus
    if genus.casefold() in (word.casefold() for word in words[:2]):
        return species
    first, second = [*words, ""][:2]
    two_words = first[0].isupper() and first.isalpha() and second.isalpha()
    if two_words and (
        known_genus(first.capitalize()) or (second.islower() and not re.match(RANK, f"{second} "))
    ):
        return species  # a synonym in another genus, or no Latin name
    return f"{genus} {species.removeprefix(f'{genus[0]}.').strip()}"
