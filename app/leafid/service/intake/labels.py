"""A species' name put together from its parts, as columns and nested folders give them."""

from leafid.names.genera import known_genus

_RANKS = ("subsp", "ssp", "var", "f")


def with_genus(genus: str, species: str) -> str:
    """`species` may be the epithet alone, in any letter case, or a whole name.

    >>> [with_genus("Quercus", one) for one in ("ALBA", "Q. alba", "Quercus alba L.", "Ilex L.")]
    ['Quercus ALBA', 'Quercus alba', 'Quercus alba L.', 'Quercus Ilex L.']
    """
    words = species.replace("_", " ").split()
    if not (genus and words):
        return species or genus
    if genus.casefold() in (word.casefold() for word in words[:2]):
        return species
    first, second = [*words, ""][:2]
    two_words = first[0].isupper() and first.isalpha() and second.isalpha()
    if two_words and (known_genus(first.capitalize()) or (second.islower() and second not in _RANKS)):
        return species  # a synonym in another genus, or no Latin name
    return f"{genus} {species.removeprefix(f'{genus[0]}.').strip()}"
