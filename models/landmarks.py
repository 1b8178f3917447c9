"""The 19 landmarks of the ISBI 2015 challenge, in its order, and the names they go by."""

import difflib
import re
import unicodedata

_NAMES: dict[str, tuple[str, ...]] = {
    "S": ("Sella", "Sella turcica"),
    "N": ("Nasion", "Na"),
    "Or": ("Orbitale", "Orb"),
    "Po": ("Porion", "Por"),
    "A": ("Subspinale", "Point A", "A point", "Ss"),
    "B": ("Supramentale", "Point B", "B point", "Sm"),
    "Pog": ("Pogonion", "Pg", "Hard tissue Pogonion"),
    "Me": ("Menton",),
    "Gn": ("Gnathion",),
    "Go": ("Gonion",),
    "LIT": (
        "Lower incisor tip", "L1 tip", "L1", "Incision inferius", "Lower incisal incision",
        "Lower incisor edge", "Ii",
    ),
    "UIT": (
        "Upper incisor tip", "U1 tip", "U1", "Incision superius", "Upper incisal incision",
        "Upper incisor edge", "Is",
    ),
    "Ls": ("Labrale superius", "Upper lip", "UL"),
    "Li": ("Labrale inferius", "Lower lip", "LL"),
    "Sn": ("Subnasale",),
    "Pog'": (
        "Soft tissue Pogonion", "sPog", "Pg'", "Pogonion'", "Soft Pogonion", "Soft tissue Pog",
        "Soft Pog", "ST Pog", "ST Pogonion", "Pog soft", "Pogonion soft tissue", "Pogonion soft",
        "Pog s", "Pog prime",
    ),
    "PNS": ("Posterior nasal spine",),
    "ANS": ("Anterior nasal spine",),
    "Ar": ("Articulare", "Art"),
}  # fmt: skip

LANDMARKS: tuple[str, ...] = tuple(_NAMES)
FULL_NAMES: dict[str, str] = {symbol: names[0] for symbol, names in _NAMES.items()}
INDEX: dict[str, int] = {symbol: index for index, symbol in enumerate(LANDMARKS)}
KEY_LANDMARKS: tuple[str, ...] = ("A", "B", "N", "Me")
"""The four that the paper holds to the 2 mm threshold."""

_PRIMES = str.maketrans(dict.fromkeys("`\u2019\u2018\u00b4\u2032\u02b9\u02bc\u2035", "'"))


def _key(name: str) -> str:
    # Only separators are dropped: any other mark may be what tells soft tissue from bone.
    text = unicodedata.normalize("NFKC", name.translate(_PRIMES)).casefold()
    return re.sub(r"[\s_.\-\u2013()]+", "", text)


_BY_KEY = {_key(name): symbol for symbol, names in _NAMES.items() for name in (symbol, *names)}


def canonical_name(name: str) -> str | None:
    """The symbol for a landmark's symbol, number (1 to 19) or common name; None if unknown.

    >>> [canonical_name(name) for name in ("point a", "16", "Pog`", "Pogonion (Pog)", "Co")]
    ['A', "Pog'", "Pog'", 'Pog', None]
    """
    if number := re.fullmatch(r"\s*0*([0-9]{1,2})(?:[.,]0+)?\s*", name):
        position = int(number[1])
        return LANDMARKS[position - 1] if 1 <= position <= len(LANDMARKS) else None
    if symbol := _BY_KEY.get(_key(name)):
        return symbol
    if both := re.fullmatch(r"([^()]+)\(([^()]+)\)\s*", name):
        first, second = (canonical_name(part) for part in both.groups())
        return first if first == second else None
    return None


def nearest_name(name: str) -> str:
    """The landmark spelled most like `name`, as a hint for a person and never as a match."""
    symbol = _BY_KEY[difflib.get_close_matches(_key(name)[:60], _BY_KEY, n=1, cutoff=0)[0]]
    return f"{FULL_NAMES[symbol]} ({symbol})"
