"""Species names as people write them, reduced to one spelling."""

import re
import unicodedata

from leafid.core.errors import InputError
from leafid.core.records import Name
from leafid.core.text import clean_text

MAX_NAME_LENGTH = 300
HYBRID = "×"

_RANKS = {
    "subsp": "subsp.",
    "ssp": "subsp.",
    "subspecies": "subsp.",
    "nothosubsp": "nothosubsp.",
    "var": "var.",
    "variety": "var.",
    "varietas": "var.",
    "nothovar": "nothovar.",
    "subvar": "subvar.",
    "f": "f.",
    "fo": "f.",
    "forma": "f.",
    "cv": "cv.",
}
_QUALIFIERS = frozenset({"sp", "spp", "cf", "aff", "agg"})
# Lower-case words that belong to an author citation. Other lower-case words belong to the name.
_AUTHOR_PARTICLES = frozenset(
    {"&", "et", "al.", "and", "ex", "in", "f.", "fil.", "auct.", "hort.", "non", "emend.", "sensu", "bis"}
    | {"de", "del", "della", "den", "der", "da", "di", "do", "dos", "du", "la", "le", "ter", "van", "von"}
)
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_CULTIVAR = re.compile(r"""(?<= )['"‘“](\w.*?)['"’”](?= |$)""")
_AUTHOR_WORD = re.compile(r"[(\[]?(?:d['’])?[^\W\d_][\w.'’&,()\]-]*")
_YEAR = re.compile(r"\(?(?:1[789]|20)\d\d\)?")
_LATIN_ENDING = re.compile(r"(?:a|ae|um|us|is|i|ense|ens|ans|ides|ale|are|stre|forme|ex|ix|ox|or|go|do|on)$")


def parse_name(text: str) -> Name:
    """Split a name from its authors. Text that is no botanical name is kept as it stands.

    >>> parse_name("ACER_RUBRUM L.")
    Name(scientific='Acer rubrum', authorship='L.', key='acer rubrum')
    """
    if len(text) > MAX_NAME_LENGTH:
        raise InputError(f"The species name is longer than {MAX_NAME_LENGTH} characters.")
    text = clean_text(text.replace("_", " "))
    if not text:
        raise InputError("The species name is empty. Give a name such as 'Acer rubrum'.")
    scientific, authorship = _botanical(text) or (text, None)
    if scientific != text and _botanical(scientific) not in (None, (scientific, None)):
        scientific, authorship = text, None  # a name as it is shown must find its species again
    return Name(scientific, authorship, _key(scientific))


def looks_binomial(text: str) -> bool:
    """Whether the text starts like a Latin binomial, as opposed to a folder name like `Old scans`."""
    words = [word for word in text.replace("_", " ").lower().split() if word not in ("x", HYBRID)]
    return (
        len(words) > 1
        and all(_WORD.fullmatch(word) for word in words[:2])
        and _LATIN_ENDING.search(words[1]) is not None
    )


def _key(scientific: str) -> str:
    """Accents on Latin letters are no part of a name: `Isoëtes` is `Isoetes`."""
    decomposed = unicodedata.normalize("NFD", scientific.casefold())
    return unicodedata.normalize("NFC", re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", decomposed))


def _botanical(text: str) -> tuple[str, str | None] | None:
    cultivar = _CULTIVAR.search(text)
    if cultivar:
        text = text[: cultivar.start()] + text[cultivar.end() :]
    words = text.replace(HYBRID, f" {HYBRID} ").split()
    parts: list[str] = []
    if len(words) > 2 and words[0] in ("x", "X", HYBRID):
        parts, words = [HYBRID], words[1:]
    if not words or not _WORD.fullmatch(words[0]):
        return None
    parts.append(words[0].capitalize())
    authors = _read_epithets(words[1:], parts, one_case=text.isupper() or text.istitle())
    if authors is None:
        return None
    cited = authors[-1:] == ["L"] or any(sign in word for word in authors for sign in ".(&,")
    if authors[-1:] == ["Group"] or not (cited or looks_binomial(" ".join(parts))):
        parts, authors = parts + authors, []  # a cultivar group, or a name like Tree of Heaven
    if cultivar:
        parts.append(f"'{cultivar[1]}'")
    return " ".join(parts), " ".join(authors) or None


def _read_epithets(words: list[str], parts: list[str], *, one_case: bool) -> list[str] | None:
    """Append what follows the genus to `parts`, and return the authors; None if it is no botanical name."""
    authors: list[str] = []
    epithets: list[str] = []
    expects_epithet = True
    for index, word in enumerate(words):
        following = words[index + 1] if index + 1 < len(words) else ""
        bare = word.lower().removesuffix(".")
        if bare in ("x", HYBRID) and _WORD.fullmatch(following.removesuffix(".")):
            parts.append(HYBRID)
            expects_epithet = True
        elif bare in _QUALIFIERS or bare == "cv":  # what follows tells this taxon from the next
            parts.append(f"{bare}.")
            parts += words[index + 1 :]
            break
        elif bare in _RANKS and epithets and _names_a_rank(word, following, after_author=bool(authors)):
            parts.append(_RANKS[bare])
            expects_epithet = True
        elif expects_epithet and parts[-1] == HYBRID and epithets and word.istitle() and following:
            parts.append(word)  # the second parent's genus in a hybrid formula
        elif expects_epithet and _WORD.fullmatch(word):
            if authors and word.lower() not in epithets:  # an autonym keeps its species' authors
                authors = []
            epithets.append(word.lower())
            parts.append(word.lower() if len(word) > 1 else word)
            expects_epithet = False
        elif _is_author(word, authors, in_binomial=looks_binomial(" ".join(parts)), one_case=one_case):
            authors.append(word)
            expects_epithet = False
        elif _WORD.fullmatch(word) and not authors:
            parts.append(word.lower() if len(word) > 1 else word)
        else:
            return None
    return authors


def _names_a_rank(word: str, following: str, *, after_author: bool) -> bool:
    """After an author, `f.` may be "filius", as in `Hook. f. ex Benth.`"""
    if not _WORD.fullmatch(following) or following in _AUTHOR_PARTICLES or following.lower() in _RANKS:
        return False
    return following.islower() or not (after_author and word.lower() == "f.")


def _is_author(word: str, authors: list[str], *, in_binomial: bool, one_case: bool) -> bool:
    """Doubt goes to the name: taking `Oak` in `Northern Red Oak` for an author would merge two species."""
    if authors and (word in _AUTHOR_PARTICLES or word.rstrip("),") in _AUTHOR_PARTICLES):
        return True
    if _YEAR.fullmatch(word):
        return bool(authors)
    if not _AUTHOR_WORD.fullmatch(word) or any(c.isdigit() for c in word):
        return False
    if word.islower():
        return word == "l." or (in_binomial and word in _AUTHOR_PARTICLES)
    if authors or "." in word:
        return True
    if one_case and looks_binomial(f"genus {word}"):  # a trinomial: ACER RUBRUM TRILOBUM
        return False
    return (in_binomial or not one_case) and (len(word) > 1 or word == "L")


_GENUS = re.compile(r"(?:× )?[A-Z][a-zë-]+(?= |$)")


def genus_of(name: str) -> str:
    """The first word of a name that is written as a botanical one."""
    found = _GENUS.match(name)
    return found[0] if found else ""
