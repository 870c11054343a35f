"""Species names as people write them, reduced to one spelling. A word in doubt stays in the name."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from leafid.core.errors import InputError
from leafid.core.records import Name
from leafid.core.text import clean_text
from leafid.names.citations import citation_length
from leafid.names.genera import HYBRID, known_genus
from leafid.names.keys import name_key

MAX_NAME_LENGTH = 300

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
}
_QUALIFIERS = frozenset({"sp", "spp", "cf", "aff", "agg"})
_MISAPPLIED = frozenset({"auct", "non", "sensu"})
_AFTER_FILIUS = frozenset({"ex", "et", "in", "and", "non", *_RANKS})
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_CULTIVAR = re.compile(
    r""" (?:(?:cv\.?|cultivar) )?['"‘’“„](\w.*?)['"’”“](?= |$)| (?:cv\. ?|cv |cultivar )(\w.*)""",
    re.IGNORECASE,
)
_SENSE = re.compile(r" \(?(s\. ?(?:l|lat|s|str)\.?|sensu (?:lato|stricto)|nom\. cons\.)\)?$", re.IGNORECASE)
_SIGN_OF_NOTHOTAXON = re.compile(r"^× |^(\S+ )× (?=\S)")
_LATIN_ENDING = re.compile(r"(?:a|ae|um|us|is|i|ense|ens|ans|ides|ale|are|stre|forme|ex|ix|ox|or|go|do|on)$")
_BELOW_SPECIES = re.compile(
    r"(?P<species>\S+ [^\W\d_][\w-]+) "
    r"(?:(?P<mark>subsp\.|var\.|f\.) |(?P<quote>'))?(?P<words>[^×]+?)(?(quote)')"
)


class BelowSpecies(NamedTuple):
    """The parts of the key of a name that goes on after the species."""

    species: str
    mark: str
    """A rank such as `subsp.`, a quote for a cultivar, or nothing."""
    words: str


def parse_name(text: str, authorship: str | None = None) -> Name:
    """Split a name from its authors. Text that is no botanical name is kept as it stands.

    `authorship` is one that was given apart. Where the text ends with it, those words are surely authors.

    >>> parse_name("ACER_RUBRUM L.")
    Name(scientific='Acer rubrum', authorship='L.', key='acer rubrum')
    """
    if len(text) > MAX_NAME_LENGTH:
        raise InputError(f"The species name is longer than {MAX_NAME_LENGTH} characters.")
    text = clean_text(text.replace("_", " "))
    if not text:
        raise InputError("The species name is empty. Give a name such as 'Acer rubrum'.")
    authorship = clean_text(authorship or "")
    text = text.removesuffix(f" {authorship}")
    scientific, cited = _botanical(text) or (text, None)
    if scientific != text and _botanical(scientific) not in (None, (scientific, None)):
        scientific, cited = text, None  # a name as it is shown must find its species again
    # The sign before a hybrid's own name is no part of that name. Between two parents it is.
    return Name(scientific, authorship or cited, name_key(_SIGN_OF_NOTHOTAXON.sub(r"\1", scientific)))


def written_out(name: Name) -> str:
    return f"{name.scientific} {name.authorship}" if name.authorship else name.scientific


def split_below_species(name: Name) -> BelowSpecies | None:
    found = _BELOW_SPECIES.fullmatch(name.key) if known_genus(name.scientific) else None
    if found is None:
        return None
    return BelowSpecies(found["species"], found["mark"] or found["quote"] or "", found["words"])


def marked_keys(below: BelowSpecies) -> list[str]:
    """The keys that these words would have at each rank, and as a cultivar."""
    return [*_ranked_keys(below), f"{below.species} '{below.words}'"]


def occurrence_keys(name: Name) -> set[str]:
    """The keys of the taxa that grow where this one was found: a variety counts for its species too.

    A rank may be left out, as iNaturalist does. A cultivar or a doubtful name counts for itself alone.
    """
    below = split_below_species(name)
    if below is None or below.mark == "'" or not (below.mark or _WORD.fullmatch(below.words)):
        return {name.key}
    other_ranks = [f"{below.species} {below.words}"] if below.mark else _ranked_keys(below)
    return {name.key, below.species, *other_ranks}


def _ranked_keys(below: BelowSpecies) -> list[str]:
    return [f"{below.species} {rank} {below.words}" for rank in ("subsp.", "var.", "f.")]


def looks_binomial(text: str) -> bool:
    """Whether the text starts like a Latin binomial, as opposed to a folder name like `Old scans`."""
    words = [word for word in text.replace("_", " ").lower().split() if word not in ("x", HYBRID)]
    return (
        len(words) > 1
        and all(_WORD.fullmatch(word) for word in words[:2])
        and _LATIN_ENDING.search(words[1]) is not None
    )


def _botanical(text: str) -> tuple[str, str | None] | None:
    """The name and its authors, or None if the text does not start with a word."""
    cultivar = _CULTIVAR.search(text)
    if cultivar:
        text = text[: cultivar.start()] + text[cultivar.end() :]
    sense = _SENSE.search(text)
    if sense:
        text = text[: sense.start()]
    words = text.replace(HYBRID, f" {HYBRID} ").split()
    parts: list[str] = []
    if len(words) > 2 and words[0] in ("x", "X", HYBRID):
        parts, words = [HYBRID], words[1:]
    if not words or not _WORD.fullmatch(words[0]):
        return None
    parts.append(words[0].capitalize())
    authors = _read_epithets(words[1:], parts, text, before_cultivar=bool(cultivar))
    if cultivar:
        parts.append(f"'{cultivar[1] or cultivar[2]}'")
    if sense:
        authors.append(sense[1])
    return " ".join(parts), " ".join(authors).rstrip(",") or None


def _read_epithets(words: list[str], parts: list[str], text: str, *, before_cultivar: bool) -> list[str]:
    """Append what follows the genus to `parts`, and return the authors."""
    is_genus = known_genus(parts[-1]) is not None
    any_case = text.isupper() or text.islower()
    in_small = text.isupper() or (text.istitle() and not is_genus)
    cite = partial(_citation, any_case=any_case, before_cultivar=before_cultivar)
    unmarked = False
    authors: list[str] = []
    authors_end = None
    epithets: list[str] = []
    expects_epithet = True
    at = 0
    while at < len(words):
        word, following = words[at], "".join(words[at + 1 : at + 2])
        bare = word.lower().removesuffix(".")
        # After a word without a rank, only a capital tells an author: `nigrum Britton`, but `granny smith`.
        by_surname = is_genus and not (unmarked and (any_case or word.islower()))
        step = 1
        if bare in ("x", HYBRID) and _WORD.fullmatch(following.removesuffix(".")):
            parts.append(HYBRID)
            expects_epithet = True
        elif bare in _QUALIFIERS:  # what follows tells this taxon from the next
            parts += [f"{bare}.", *words[at + 1 :]]
            break
        elif epithets and _is_rank(words, at, after_author=False):
            parts.append(_RANKS[bare])
            expects_epithet = True
        elif expects_epithet and parts[-1] == HYBRID and epithets and word.istitle() and following:
            parts.append(word)  # the second parent's genus in a hybrid formula
        elif expects_epithet and _WORD.fullmatch(word):
            if word.lower() not in epithets:  # an autonym keeps its species' authors
                authors = []
            epithets.append(word.lower())
            parts.append(word.lower() if len(word) > 1 else word)
            expects_epithet = False
        elif (
            (is_genus or epithets)
            and at != authors_end
            and (cited := cite(words[at:], by_surname=by_surname))
        ):
            authors, step, authors_end = cited, len(cited), at + len(cited)
            expects_epithet = False
        elif epithets and _WORD.fullmatch(word) and (word.islower() or in_small) and word not in _MISAPPLIED:
            parts.append(word.lower() if len(word) > 1 else word)
            unmarked = True
        else:
            parts += words[at:]
            break
        at += step
    return authors


def _citation(words: list[str], *, any_case: bool, by_surname: bool, before_cultivar: bool) -> list[str]:
    """The authors that the words start with. Before a rank or a cultivar, any capitalised word is one."""
    ranks = [at for at in range(len(words)) if _is_rank(words, at, after_author=True)]
    signs = [at for at, word in enumerate(words) if word in ("x", HYBRID)]
    words = words[: min(ranks + signs, default=None)]
    is_marked = ranks or (before_cultivar and "group" not in " ".join(words).lower())
    if is_marked and by_surname and not signs and words and words[0].istitle():
        return words
    return words[: citation_length(words, any_case=any_case, by_surname=by_surname)]


def _is_rank(words: Sequence[str], at: int, *, after_author: bool) -> bool:
    """After an author, `f.` may be "filius", as in `Hook. f. ex Benth.`"""
    bare, following = words[at].lower().removesuffix("."), "".join(words[at + 1 : at + 2])
    if bare not in _RANKS or not _WORD.fullmatch(following) or following.lower() in _AFTER_FILIUS:
        return False
    return not (after_author and bare == "f" and following.istitle())
