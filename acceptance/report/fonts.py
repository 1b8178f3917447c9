"""The font of the figures and the PDF: DejaVu Sans, which comes with matplotlib."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font


def font_path(*, bold: bool = False) -> str:
    """Return the path of the TrueType file."""
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return str(Path(matplotlib.get_data_path(), "fonts", "ttf", name))


@cache
def _covered() -> frozenset[int]:
    return frozenset(FT2Font(font_path()).get_charmap())


def code_point(character: str) -> str:
    """Spell a character by its number, as in [U+88C5]."""
    return f"[U+{ord(character):04X}]"


def drawable(text: str, substitute: Callable[[str], str] = code_point) -> str:
    """Replace what the font lacks; as empty boxes, two units' names could look the same."""
    if text.isascii():
        return text
    return "".join(c if c == "\n" or ord(c) in _covered() else substitute(c) for c in text)
