"""What is said of the changes that a model does not stand."""

from collections.abc import Sequence

from acceptance.stress.changes import BY_NAME
from acceptance.stress.result import Tried
from models.common.text import joined

PROVISIONAL = (
    "A question about the scale is open, so the millimetres here are provisional, and so is what"
    " is concluded from them."
)


def change_in_words(name: str, level: float) -> str:
    """Name a change at a level.

    >>> change_in_words("position_down", 6)
    'position down (6 % down)'
    """
    change = BY_NAME[name]
    if not change.level_is:
        return change.title
    return f"{change.title} ({level:g} {change.level_is})"


def diagnosis(changes: Sequence[Tried], limit_mm: float) -> list[str]:
    """Say which ordinary changes move the points too far, and what to train with.

    Args:
        changes: Every change at every level.
        limit_mm: How far an ordinary change may move the points on average.

    Returns:
        Two or three paragraphs.
    """
    worst = _worst_ordinary_levels(changes, limit_mm)
    failing = [tried for tried in worst if tried.moves_too_far(limit_mm)]
    if failing:
        shifts = "; ".join(_shift_in_words(tried) for tried in failing)
        remedies = [BY_NAME[tried.name].advice for tried in failing]
        paragraphs = [
            f"{len(failing)} of the {len(worst)} ordinary changes move the points by over"
            f" {limit_mm:g} mm on average, or lose them: {shifts}.",
            f"Train with {joined(remedies)}.",
        ]
    else:
        paragraphs = [
            f"No ordinary change moves the points by over {limit_mm:g} mm on average. The most is"
            f" {_shift_in_words(worst[0])}."
        ]
    undone = [_shift_in_words(tried) for tried in changes if not BY_NAME[tried.name].advice]
    paragraphs.append(
        f"Not counted, since a reader can undo them from a film's tags: {joined(undone)}."
    )
    return paragraphs


def _worst_ordinary_levels(changes: Sequence[Tried], limit_mm: float) -> list[Tried]:
    """Each change at its worst ordinary level, with the worst change first."""

    def badness(tried: Tried) -> tuple[bool, float]:
        return tried.moves_too_far(limit_mm), tried.shift_mm or 0

    ordinary = [tried for tried in changes if tried.ordinary]
    worst: dict[str, Tried] = {}
    for tried in sorted(ordinary, key=badness, reverse=True):
        worst.setdefault(tried.name, tried)
    return list(worst.values())


def _shift_in_words(tried: Tried) -> str:
    shift = f"{change_in_words(tried.name, tried.level)} by {tried.shift_mm or 0:.1f} mm"
    if tried.lost_percent:
        return f"{shift}, and loses {tried.lost_percent:g} % of them"
    return shift
