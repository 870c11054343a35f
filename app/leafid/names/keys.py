"""The forms in which names are compared."""

import re
import unicodedata


def name_key(text: str) -> str:
    """Letter case and accents on Latin letters are no part of a name: `Isoëtes` is `Isoetes`."""
    decomposed = unicodedata.normalize("NFD", text.casefold())
    return unicodedata.normalize("NFC", re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", decomposed))


def common_name_key(text: str) -> str:
    """Nor are spaces and punctuation part of a common name: `Douglas-fir` is `Douglas fir`."""
    return re.sub(r"[\s_.,'’-]", "", name_key(text))
