"""The font of the figures and the PDF: DejaVu Sans, which comes with matplotlib."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font


def font_path(*, bold: bool = False) -> str:
    return str(Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' * bold}.ttf"))


@cache
def _covered() -> frozenset[int]:
    return frozenset(FT2Font(font_path()).get_charmap())


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def drawable(text: str, substitute: Callable[[str], str] = code_point) -> str:
    """Replace what the font lacks; as empty boxes, two devices' names could look the same."""
    return (
        text
        if text.isascii()
        else "".join(c if c == "\n" or ord(c) in _covered() else substitute(c) for c in text)
    )
