"""Text from tags, file names and tracings, made safe to show."""

import re
import unicodedata

_UNSAFE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Escape the characters that a terminal would obey or that UTF-8 cannot hold.

    >>> print(printable("scan\\x1b[2J"))
    scan\\x1b[2J
    """
    return _UNSAFE.sub(_escaped, text)


def _escaped(match: re.Match[str]) -> str:
    return ascii(match[0]).strip("'")


def count(number: int, noun: str) -> str:
    """Write "1 film" or "2 films"."""
    ending = "" if number == 1 else "s"
    return f"{number} {noun}{ending}"


def some(names: list[str], most: int = 5) -> str:
    """List the first few names, and say how many more there are."""
    listed = ", ".join(names[:most])
    if len(names) <= most:
        return listed
    return f"{listed} and {len(names) - most} more"


def folded(name: str) -> str:
    """Keep only a name's letters and digits, in lower case and without accents.

    >>> folded("Björk\u2013Jarabak")
    'bjorkjarabak'
    """
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", name).casefold())


def joined(names: list[str]) -> str:
    """List the names as a sentence does.

    >>> joined(["A", "B", "N"])
    'A, B and N'
    """
    if len(names) < 2:
        return "".join(names)
    *others, last = names
    return f"{', '.join(others)} and {last}"


def unit_in_heading(unit: str) -> str:
    """Return the unit as a heading gives it, where a measurement that has none is a ratio."""
    return unit or "ratio"


def with_unit(value: float | str, unit: str) -> str:
    """Write a value with its mm, % or °, spaced as each requires.

    >>> with_unit(2.0, "mm"), with_unit("1.50", "°")
    ('2 mm', '1.50°')
    """
    text = value if isinstance(value, str) else f"{value:g}"
    return f"{text} {unit}" if unit in ("mm", "%") else text + unit


def decimals_for(unit: str) -> int:
    """Return the decimals to show: 1 for per cent, 2 for mm or degrees, and 3 for a ratio."""
    if unit == "%":
        return 1
    return 2 if unit else 3
