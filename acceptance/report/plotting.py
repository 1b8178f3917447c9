"""Figures as PNG, drawn with no display and no global state."""

from io import BytesIO

from matplotlib.figure import Figure

from acceptance.report.document import Picture
from acceptance.report.fonts import drawable

PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#777777")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
MARKERS = "osD^vP*X"
_WIDTH_INCHES, _DPI = 9.0, 130


def new_figure(height_inches: float) -> Figure:
    return Figure((_WIDTH_INCHES, height_inches), _DPI, layout="constrained")


def plain(text: str, most: int = 36) -> str:
    """A user's text as a label: shortened in the middle, and never read as mathematics."""
    text = drawable(" ".join(text.split()))
    if len(text) > most:
        text = f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"
    return text.replace("$", r"\$")


def to_picture(figure: Figure, description: str, name: str = "figure") -> Picture:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    buffer = BytesIO()
    figure.savefig(
        buffer, format="png", metadata={"Software": None}, pil_kwargs={"compress_level": 3}
    )
    return Picture(buffer.getvalue(), description, name)
