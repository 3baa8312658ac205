"""How a search compares names: whatever their case and accents."""

import re
import unicodedata

MAX_CHARACTERS = 300  # a few characters unfold into many, and an index entry has a limit
ACCENTS = re.compile("[\u0300-\u036f]")
# Letters whose stroke Unicode does not treat as an accent, and the dotless i.
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ŧ": "t", "\u0131": "i", "æ": "ae", "œ": "oe"})


def search_form(name: str) -> str:
    """A name as a search compares it: "Łukasz Müller" is "lukasz muller". The ledger's index stores these."""
    if name.isascii():
        return name.lower()
    taken_apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", name).casefold())
    return ACCENTS.sub("", taken_apart).translate(PLAIN_LETTERS)[:MAX_CHARACTERS]
