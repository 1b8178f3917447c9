"""The small language in which a measurement is defined. docs/analyses.md describes it.

Points are complex numbers in millimetres, on an upright head that faces right, with y down.
A formula is parsed and walked; it is never run as Python.
"""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from models.common.arrays import Array, Floats
from models.landmarks import LandmarkSet, known_name

_PRIME, _LONGEST = "_prime", 400
PLANES = {
    "FH": "line(Po, Or)",
    "SN": "line(S, N)",
    "PP": "line(PNS, ANS)",
    "MP": "line(Go, Me)",
    "OP": "line(mid(UMT, LMT), mid(UIT, LIT))",
    "U1": "line(UIA, UIT)",
    "L1": "line(LIA, LIT)",
}


@dataclass(frozen=True)
class Line:
    """A directed line through two points, each a complex number x + iy."""

    start: Array
    end: Array

    @property
    def direction(self) -> Array:
        """The vector of length 1 from start to end, or NaN where they coincide."""
        return np.asarray((self.end - self.start) / abs(self.end - self.start))


def _turn(first: Line, second: Line) -> Floats:
    return np.asarray(np.angle(second.direction * first.direction.conj(), deg=True))


def _below(point: Array, line: Line) -> Floats:
    return np.asarray(((point - line.start) * line.direction.conj()).imag)


# By name and the kinds of the arguments: p for a point, l for a line and n for a number.
_FUNCTIONS: dict[tuple[str, str], tuple[str, Callable[..., Any]]] = {
    ("line", "pp"): ("l", Line),
    ("mid", "pp"): ("p", lambda a, b: (a + b) / 2),
    ("distance", "pp"): ("n", lambda a, b: abs(b - a)),
    ("turn", "ll"): ("n", _turn),
    ("angle", "ll"): ("n", lambda a, b: abs(_turn(a, b))),
    ("angle", "ppp"): ("n", lambda a, at, b: abs(_turn(Line(at, a), Line(at, b)))),
    ("below", "pl"): ("n", _below),
    ("ahead", "pl"): ("n", lambda point, line: -_below(point, line)),
    ("along", "ppl"): ("n", lambda a, b, line: ((b - a) * line.direction.conj()).real),
    ("side", "pp"): ("n", lambda a, b: np.where((b - a).real < 0, -1.0, 1.0)),
    ("abs", "n"): ("n", abs),
    ("only_if", "nnnn"): (
        "n",
        lambda n, test, low, high: np.where((low <= test) & (test <= high), n, np.nan),
    ),
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def _parse(text: str) -> ast.expr:
    return ast.parse(text.replace("'", _PRIME).replace("\u2019", _PRIME).strip(), mode="eval").body


class Formula:
    """A measurement's parsed formula. Text that is not one raises ValueError with the cause.

    >>> Formula("angle(S, N, A) - angle(S, N, B)").landmarks
    ('S', 'N', 'A', 'B')
    """

    def __init__(self, text: str) -> None:
        if len(text) > _LONGEST:
            raise ValueError(f"is longer than {_LONGEST} characters")
        try:
            self._tree = _parse(text)
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError("cannot be parsed") from None
        names: dict[str, None] = {}
        if self._walk(lambda name: np.array(names.setdefault(name) or 0j))[0] != "n" or not names:
            raise ValueError("must give a number from landmarks")
        self.landmarks = tuple(names)
        self.key = ast.dump(self._tree)

    def __call__(self, points_mm: Floats, landmarks: LandmarkSet) -> Floats:
        """Measure points (..., landmark, xy), giving NaN if one is missing or two coincide."""
        values = self._walk(_looking_up(points_mm, landmarks))[1]
        return np.where(np.isfinite(values), values, np.nan)

    def lines(self, points_mm: Floats, landmarks: LandmarkSet) -> list[Line]:
        """Return the lines that a drawing of the measurement needs, in the points' frame."""
        drawn: list[Line] = []
        self._walk(_looking_up(points_mm, landmarks), drawn)
        return drawn

    def _walk(
        self, point: Callable[[str], Array], drawn: list[Line] | None = None
    ) -> tuple[str, Any]:
        with np.errstate(all="ignore"):
            return _value(self._tree, point, [] if drawn is None else drawn)


def _looking_up(points_mm: Floats, landmarks: LandmarkSet) -> Callable[[str], Array]:
    def point(name: str) -> Array:
        if (row := landmarks.position(name)) is None:
            return np.full(points_mm.shape[:-2], complex(np.nan, np.nan))
        return np.asarray(points_mm[..., row, 0] + 1j * points_mm[..., row, 1])

    return point


def _value(node: ast.expr, point: Callable[[str], Array], drawn: list[Line]) -> tuple[str, Any]:
    """Its kind and its value."""

    def number(part: ast.expr) -> Any:
        kind, value = _value(part, point, drawn)
        if kind != "n":
            raise ValueError(f"does arithmetic on {ast.unparse(part)}, which is no number")
        return value

    match node:
        case ast.Constant(value=int() | float() as value) if abs(value) < 1e9:
            return "n", np.float64(value)
        case ast.Name(id=name) if name in PLANES:
            return _value(_parse(PLANES[name]), point, drawn)
        case ast.Name(id=name):
            name = name.replace(_PRIME, "'")
            return "p", point(known_name(name) or name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return "n", -number(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return "n", _OPERATORS[type(op)](number(left), number(right))
        case ast.Call(func=ast.Name(id=name), args=[_, *_] as arguments, keywords=[]):
            kinds, values = zip(*(_value(part, point, drawn) for part in arguments), strict=True)
            if found := _FUNCTIONS.get((name, "".join(kinds))):
                if name in ("line", "distance", "angle") and set(kinds) == {"p"}:
                    drawn += [Line(*ends) for ends in pairwise(values)]
                return found[0], found[1](*values)
    shown = ast.unparse(node).replace(_PRIME, "'")
    raise ValueError(f"has {shown}, which is no known function with arguments of the right kind")
