"""Users' text, made safe to store and to show, and searched."""

import unicodedata
from collections.abc import Callable, Iterable

_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian and in Indian scripts


def clean_text(text: str) -> str:
    """One line in composed Unicode, without control characters or anything a database cannot store."""
    if not text.isprintable():
        joiners = "" if text.translate(dict.fromkeys(map(ord, _JOINERS))).isascii() else _JOINERS
        text = "".join(c for c in text if c.isprintable() or c.isspace() or c in joiners)
    return " ".join(unicodedata.normalize("NFC", text).split())


def word_finder(text: str) -> Callable[[Iterable[str | None]], bool]:
    """A test of whether some fields, between them, hold every word of `text`, in either case."""
    words = _folded(text.replace("_", " ")).split()

    def holds_words(fields: Iterable[str | None]) -> bool:
        known = _folded(" ".join(filter(None, fields)))
        return all(word in known for word in words)

    return holds_words


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
