"""Telling an author citation from other words after a name, such as a cultivar or a place.

`Aiton` and `Gala` look alike, so a citation needs evidence: an abbreviation, initials, `ex`, or a surname in
`botanists.txt`. That list leaves out botanists such as Sweet and Small, whose names are everyday words.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from importlib.resources import files

from leafid.names.keys import name_key

_LINKS = frozenset({"&", "et", "and", "ex", "in", "emend.", "emend"})
_PARTICLES = frozenset(
    {"de", "del", "della", "den", "der", "da", "di", "do", "dos", "du", "la", "le", "ter", "van", "von"}
)
_SUFFIXES = frozenset({"f.", "f", "fil.", "fil", "bis", "al.", "al", "jr.", "jr"})
_NO_AUTHORS = frozenset(
    {"dr.", "mr.", "mrs.", "ms.", "mme.", "prof.", "st.", "mt.", "no.", "nr.", "auct.", "cv.", "sp.", "spp."}
    | {"cf.", "aff.", "agg.", "var.", "subsp.", "ssp.", "juv."}
)
_SURNAME = re.compile(r"[^\W\d_]+(?:(?:\.-|[.'’-])[^\W\d_]+)*\.?")
_INITIALS = re.compile(r"(?:[^\W\d_]\.-?)+")
_YEAR = re.compile(r"(?:1[789]|20)\d\d")


class _Part(Enum):
    AUTHOR = auto()
    """Abbreviated, or a known botanist."""
    WORD = auto()
    """An author only where the citation needs one."""
    INITIAL = auto()
    PARTICLE = auto()
    LINK = auto()
    SUFFIX = auto()
    OTHER = auto()


def citation_length(words: Sequence[str], *, any_case: bool, by_surname: bool) -> int:
    """How many of the first words are a citation.

    With `any_case`, small letters say nothing against an author. With `by_surname`, a botanist's is evidence.

    >>> citation_length(["(Suckow)", "Borkh.", "Gala"], any_case=False, by_surname=True)
    2
    """
    parts = [_part(word, any_case=any_case) for word in words]
    length = 0
    needs_author, in_brackets, evidence = True, False, False
    for at, (word, part) in enumerate(zip(words, parts, strict=True)):
        before = parts[at - 1] if at else None
        after = parts[at + 1] if at + 1 < len(parts) else None
        if word[0] in "([" and at > 0 and not in_brackets:  # a basionym's authors come first
            break
        in_brackets = in_brackets or word[0] in "(["
        closes = word.rstrip(",")[-1:] in (")", "]")
        if part is _Part.WORD:
            fits = (needs_author and at > 0) or in_brackets or (at == 0 and _is_linked(word, after))
        elif part is _Part.SUFFIX:
            fits = at > 0
        elif part is _Part.LINK:
            fits = at > 0 and (word.lower() != "in" or after in (_Part.AUTHOR, _Part.INITIAL))  # `in sun`
        elif part in (_Part.INITIAL, _Part.PARTICLE):
            fits = needs_author or in_brackets
        else:
            fits = part is _Part.AUTHOR
        if not fits:
            break
        if part is _Part.AUTHOR:
            # `Marshall` is an author, but `Marshall Seedless` is a cultivar. So is `Cab. Sauvignon`.
            is_whole = in_brackets or after not in (_Part.WORD, _Part.OTHER)
            if "." in word:
                evidence = evidence or is_whole or _is_botanist(word.strip("()[],."))
            else:
                evidence = evidence or (is_whole and by_surname)
        evidence = evidence or word in ("ex", "al.") or (before is _Part.INITIAL and part is not _Part.SUFFIX)
        in_brackets = in_brackets and not closes
        is_open = part in (_Part.INITIAL, _Part.PARTICLE, _Part.LINK) and not closes
        # The authors of a basionym, in brackets, are followed by those of the new combination.
        needs_author = is_open or word.endswith(",") or (closes and not length)
        if evidence and not (is_open or in_brackets):
            length = at + 1
    return length


def _is_linked(word: str, after: _Part | None) -> bool:
    return after is _Part.LINK or word.endswith(",")


def _part(word: str, *, any_case: bool) -> _Part:
    bare = word.strip("()[],")
    lower = bare.lower()
    if lower in _LINKS:
        return _Part.LINK
    if lower in _PARTICLES:
        return _Part.PARTICLE
    if bare in _SUFFIXES or (any_case and lower in _SUFFIXES) or _YEAR.fullmatch(bare):
        return _Part.SUFFIX
    if lower in ("l.", "hort.") or _is_botanist(bare):
        return _Part.AUTHOR
    if lower in _NO_AUTHORS or not _SURNAME.fullmatch(bare) or (bare.islower() and not any_case):
        return _Part.OTHER
    if _INITIALS.fullmatch(bare) and lower not in ("l.f.", "h.b.k.", "b.s.p."):
        return _Part.INITIAL
    return _Part.AUTHOR if "." in bare else _Part.WORD


def _is_botanist(word: str) -> bool:
    return name_key(word.replace("’", "'")) in _botanists()


@cache
def _botanists() -> frozenset[str]:
    """Surnames and abbreviations. A folder's name often lacks the full stop, which Windows drops."""
    return frozenset(name_key((files("leafid.names") / "botanists.txt").read_text("utf-8")).split())
