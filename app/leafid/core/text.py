"""Users' text, made safe to store and to show."""

import unicodedata

_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian and in Indian scripts


def clean_text(text: str) -> str:
    """One line in composed Unicode, without control characters or anything a database cannot store."""
    if not text.isprintable():
        joiners = "" if text.translate(dict.fromkeys(map(ord, _JOINERS))).isascii() else _JOINERS
        text = "".join(c for c in text if c.isprintable() or c.isspace() or c in joiners)
    return " ".join(unicodedata.normalize("NFC", text).split())
