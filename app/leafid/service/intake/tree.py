"""Which level of a folder tree names the species, decided once for the whole tree.

Level 1 is the folders at the top, and level 0 the folder that holds them. The evidence is the list of genera.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from leafid.core.errors import InputError
from leafid.names.genera import known_genus
from leafid.names.scientific import looks_binomial
from leafid.service.intake.labels import RANK, plain_words, with_genus

LEVEL_OPTION = "--species-level"
EXAMPLES = 3

Folder = tuple[str, ...]
"""The names on the way to a folder with pictures, by level."""

# Folders that sort pictures rather than name a species.
_SORTING = re.compile(
    r"(.* )?(train(ing)?|test(ing)?|val(id(ation)?)?|data(set)?|images?|photos?|pictures?|scans?"
    r"|collection|library|herbarium|arboretum)|(19|20)\d\d( \d\d){0,2}|[a-z]+aceae"
    r"|(tree|plant|leaf|leaves|specimen|individual|sample) ?(\d+|[a-z]\b)?"
    r"|upper|lower|adaxial|abaxial|spring|summer|autumn|fall|winter"
)
_BELOW_SPECIES = re.compile(rf" (?:{RANK}|['‘\"“])")
_EPITHET = re.compile(
    r"(?:x |× ?|[A-Z]\. ?)?"
    rf"(?:(?P<small>[a-zë-]+)(?: (?:{RANK}|[^a-z]).*)?|(?P<capital>[A-Z][A-Za-zë-]+))"
)
"""`alba`, `Q. alba`, `alba L.` and `Alba`, but not `red oak`."""


class _Evidence(IntEnum):
    NONE = 0
    GENUS = 1
    """`Quercus`, but also `Victoria Park`."""
    SPECIES = 2


class FolderSpecies(NamedTuple):
    labels: dict[str, str | None]
    """By folder; None for one whose pictures lie above the species."""
    note: str


class FolderTree:
    def __init__(self, folders: Iterable[str], *, root: str = "") -> None:
        """`folders` hold the pictures: paths with forward slashes, and "" for the folder named `root`."""
        self._folders = {path: (root, *filter(None, path.split("/"))) for path in sorted(set(folders))}
        self._evidence = cache(_evidence)
        self._nested = [folder for folder in self._folders.values() if len(folder) > 1]
        self._depth = max(map(len, self._folders.values()), default=1) - 1
        self._wrappers = shared_depth(self._nested) or 1
        """How many levels, from 0 on, have only one folder."""
        self._joined: dict[tuple[str, str], tuple[str, _Evidence]] = {}
        for level in range(1, self._depth + 1):
            pairs = {(one[level - 1], one[level]) for one in self._nested if len(one) > level}
            self._joined |= _under_genera(pairs)

    def species(self, level: int | None = None, *, option: str = LEVEL_OPTION) -> FolderSpecies:
        """At the given level, or else at the evident one. A refusal names the `option` that sets it."""
        if level is None and not self._nested and not self._strongest():
            return FolderSpecies(dict.fromkeys(self._folders), "")
        chosen = self.evident_level() if level is None else level
        examples = self.examples()
        if chosen not in examples:
            cause = f"There is no folder level {level}."
            if level is None:
                cause = "It is in doubt which folders name the species, so no picture was used."
            choices = "; ".join(f"{option} {at} for {names}" for at, names in examples.items())
            raise InputError(f"{cause} Give {choices or 'pictures in folders'}.")
        note = f"Species come from folder level {chosen}: {examples[chosen]}"
        if chosen < self._depth:
            below = next("/".join(folder[1:]) for folder in self._nested if len(folder) > chosen + 1)
            note += f". Subfolders, such as {below}, count as their species"
        return FolderSpecies(self._labels(chosen), f"{note}.")

    def examples(self) -> dict[int, str]:
        """For each level, the first few species that it would give."""
        found = {level: self._names(level) for level in range(self._depth + 1)}
        return {level: _listed(names) for level, names in found.items() if any(names)}

    def has_species_names(self) -> bool:
        """Whether a folder below the root is named after a species of a known genus."""
        levels = ((folder, level) for folder in self._nested for level in range(1, len(folder)))
        return any(self._read(folder, level)[1] is _Evidence.SPECIES for folder, level in levels)

    def evident_level(self) -> int | None:
        """The level of the Latin names, or else the only one that could hold names. None in doubt."""
        strongest = self._strongest()
        if not strongest:
            return self._only_level_with_names()
        votes = {folder: self._votes(folder, strongest) for folder in self._folders.values()}
        level = max(max(own, default=0) for own in votes.values())
        if any(own not in ([], [min(level, len(folder) - 1)]) for folder, own in votes.items()):
            return None
        names = {self._read(folder, min(level, len(folder) - 1)) for folder in self._nested or votes}
        if not _most([evidence > _Evidence.NONE for _, evidence in names]):
            return self._only_level_with_names()
        return None if self._may_have_species_below(level) else level

    def _strongest(self) -> _Evidence:
        found = (self._read(one, level)[1] for one in self._folders.values() for level in range(len(one)))
        return max(found, default=_Evidence.NONE)

    def _votes(self, folder: Folder, strongest: _Evidence) -> list[int]:
        """The levels on this path that read as a species of their own. More than one is a contradiction."""
        levels: list[int] = []
        for level in range(len(folder)):
            name, evidence = self._read(folder, level)
            if evidence < strongest:
                continue
            above = _plain(self._read(folder, levels[-1])[0]) if levels else None
            if above and f"{_plain(name)} ".startswith(f"{above} "):
                if " " not in above or _BELOW_SPECIES.search(name.replace("_", " ")):
                    levels[-1] = level
            elif above and levels[-1] < self._wrappers:  # `Quercus study` around everything
                levels[-1] = level
            else:
                levels.append(level)
        return levels

    def _may_have_species_below(self, level: int) -> bool:
        """`Quercus/Red oak` may; not so if the tree's plain species have subfolders too."""
        deeper = [folder for folder in self._nested if len(folder) > level + 1]
        if level >= self._wrappers and any(self._read(one, level)[1] is _Evidence.SPECIES for one in deeper):
            return False
        return any(not _sorts(name) for folder in deeper for name in folder[level + 1 :])

    def _only_level_with_names(self) -> int | None:
        levels = [level for level in range(1, self._depth + 1) if not all(map(_sorts, self._names(level)))]
        levels = [level for level in levels if level >= self._wrappers] or levels
        return levels[0] if len(levels) == 1 else None

    def _names(self, level: int) -> list[str]:
        reaching = (folder for folder in self._folders.values() if len(folder) > level)
        return list(dict.fromkeys(self._read(folder, level)[0] for folder in reaching))

    def _read(self, folder: Folder, level: int) -> tuple[str, _Evidence]:
        joined = self._joined.get((folder[level - 1], folder[level])) if level else None
        return joined or (folder[level], self._evidence(folder[level]))

    def _labels(self, level: int) -> dict[str, str | None]:
        """Above the level, a Latin name counts too: `Ilex` beside `Acer/rubrum`, but no site `Victoria`."""
        holding_others = {
            folder[: above + 1]
            for folder in self._nested
            for above in range(level if len(folder) > level else 0)
            if not _plain(self._read(folder, level)[0]).startswith(_plain(self._read(folder, above)[0]))
        }
        labels = {}
        for path, folder in self._folders.items():
            name, evidence = self._read(folder, min(level, len(folder) - 1))
            counts = len(folder) > level or (evidence and folder not in holding_others)
            labels[path] = name if counts else None
        return labels


def shared_depth(folders: Iterable[Sequence[str]]) -> int:
    """How many names all of these paths start with."""
    levels = zip(*folders, strict=False)
    return sum(1 for _ in takewhile(lambda names: len(set(names)) == 1, levels))


def _evidence(name: str) -> _Evidence:
    words = plain_words(name)
    if not words or _sorts(name) or not known_genus(words[0].capitalize()):
        return _Evidence.NONE
    if len(words) > 1 and (words[1][0].islower() or words[1][0] in "'‘" or looks_binomial(name)):
        return _Evidence.SPECIES
    return _Evidence.GENUS


def _under_genera(pairs: Iterable[tuple[str, str]]) -> dict[tuple[str, str], tuple[str, _Evidence]]:
    """The whole names of a level of epithets, as in `Acer/rubrum`, by each folder and the one above it."""
    epithets: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for parent, child in pairs:
        found = _EPITHET.fullmatch(child.replace("_", " "))
        if not found or not parent.isalpha() or _sorts(parent) or _sorts(child):
            continue
        if found["small"] or not _evidence(child):  # `Quercus/ilex` is a species, `Victoria/Ilex` a genus
            epithets[parent][child] = found["small"] or found["capital"]
    if not _most([_evidence(parent) > _Evidence.NONE for parent in epithets]):
        return {}
    latin = [looks_binomial(f"genus {word}") for words in epithets.values() for word in words.values()]
    are_latin = 2 * sum(latin) >= len(latin)
    return {
        (parent, child): (
            with_genus(parent, child),
            _Evidence.SPECIES if are_latin and word.islower() else _Evidence.NONE,
        )
        for parent, words in epithets.items()
        for child, word in words.items()
        if are_latin or word.islower()
    }


def _most(truths: Collection[bool]) -> bool:
    return 2 * sum(truths) > len(truths)


def _sorts(name: str) -> bool:
    return _SORTING.fullmatch(_plain(name)) is not None


def _plain(name: str) -> str:
    return " ".join(re.split(r"[\W_]+", name.lower())).strip()


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:EXAMPLES]) + " and more" * (len(names) > EXAMPLES)
