"""What every reader produces: points by film and tracer, each with where it was read."""

import math
import statistics
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from acceptance.questions import Question
from acceptance.tables.dates import Dates, Days
from acceptance.tables.film_clues import NO_CLUES, RowClues, Whose
from acceptance.tables.frames import Frame
from acceptance.tables.landmark_names import Meanings, explained, resolve
from acceptance.tables.phrases import MANUAL, file_text, place
from models.common.arrays import Floats
from models.common.errors import InputError
from models.common.messages import FilmName, Message, Setting, public
from models.landmarks import ALL_LANDMARKS, INDEX, LANDMARKS, LandmarkSet, identity, with_nearest

MOST_TRACERS = 20
SUBGROUP_PREFIX = "value in the column "
"""Starts the key in `Tracing.details` of a column that the user named as a subgroup."""

_BEYOND_ANY_COORDINATE = 1e9
_PLACEHOLDERS = {-1, -9, -99, -100, -999, -1000, -9999, -99999, 9999, 99999}
"""What programs write for both x and y of a point that was not placed."""
_MOST_FURTHER = 200
"""Landmarks beyond the 19 in one file. The fullest analyses use about a hundred."""
_MOST_NAMES_LISTED = 40
_OR_EXPLAIN = Message("or say what each means with {names}.", names=Setting("landmark_names"))


@dataclass(frozen=True, slots=True)
class Point:
    """A point in its file's own frame, with where it was read, such as "line 7"."""

    x: float
    y: float
    where: str
    radius_px: float = math.nan

    @property
    def placed(self) -> bool:
        """Whether it has both coordinates."""
        return math.isfinite(self.x) and math.isfinite(self.y)

    def differs_from(self, other: "Point") -> bool:
        """Tell whether it is in another place."""
        return (self.x, self.y) != (other.x, other.y)

    def voided(self) -> "Point":
        """Return a point that is not placed, and was read where this one was."""
        return Point(math.nan, math.nan, self.where)


@dataclass
class Tracing:
    """One tracer's points on one film, in the file's own frame."""

    source: Path
    image: str
    rater: str
    where: str
    frame: Frame | None = None
    """Set where the format itself fixes the frame."""
    size_wh: tuple[int, int] | None = None
    """The size of the picture that the tracing tool showed."""
    points: dict[str, Point] = field(default_factory=dict)
    """Those of the 19, by symbol."""
    further: dict[str, Point] = field(default_factory=dict)
    """Any others, by name."""
    details: dict[str, tuple[Any, str]] = field(default_factory=dict)
    """`patient`, `device`, `spacing_xy_mm`, `age`, `sex` and so on, each with where it was read."""
    marks: list[tuple[str, Point]] = field(default_factory=list)
    """Every point under the file's own name for it."""
    values: dict[str, float] = field(default_factory=dict)
    """The measurements, where the file is a table of those."""
    from_table: bool = False
    """It was read from a table that names its film, and not from a tracing tool's export."""
    repeated: set[str] = field(default_factory=set)
    """Those of the 19 that a tracing tool has in several places. They are left out."""
    fault: str | None = None
    """Why none of its points can be used. The readers always give a `Message`."""
    prompted: bool = False
    """The file says that the tracer started from a model's points."""
    whose: Whose | None = None
    """Set where a whole file is one film's. `image` is then that file's path, with no suffix."""
    session: str = ""
    """Tells a tracer's repeated tracing of a film from their first."""
    conflict: bool = False
    """Its fault is that two files give different answers for its film."""
    own_name: str | None = None
    """The name of its file, where that may be the film's instead of `image`."""
    numbered: bool = False
    """`image` is a number, which may end the film's name."""
    clues: RowClues = NO_CLUES
    """What a table says of its film, apart from `image`."""

    @property
    def dates(self) -> Dates:
        """The dates in its row, or else in its file and that file's name."""
        if self.whose and not any(self.clues.dates):
            return self.whose.dates
        return self.clues.dates

    def place(self, symbol: str, point: Point) -> None:
        """Set one of the 19. A second place is an error in a table, and elsewhere voids it."""
        if symbol in self.repeated:
            return
        earlier = self.points.get(symbol)
        if earlier is None or not earlier.placed:
            self.points[symbol] = point
        elif point.placed and point.differs_from(earlier):
            # In a table it is a second tracer or a mistyped image, which spoils other rows too.
            if self.from_table:
                raise self._placed_twice(symbol, earlier, point)
            self.repeated.add(symbol)
            self.points[symbol] = point.voided()

    def _placed_twice(self, symbol: str, first: Point, second: Point) -> InputError:
        if first.where == second.where:
            return InputError(self.source, f"has two columns for {symbol}", "Delete or rename one.")
        return InputError(
            self.source,
            f"{first.where} and {second.where} put {symbol} of '{self.image}' in different places",
            "Delete one. If they are two tracers', add a `rater` column or give a file for each.",
        )

    def place_further(self, name: str, point: Point) -> None:
        """Set a point beyond the 19. A label in several places, as a ruler's is, is voided."""
        earlier = self.further.setdefault(name, point)
        if point.differs_from(earlier):
            self.further[name] = point.voided()

    def describe(self, key: str, value: object, where: str) -> None:
        """Record one of `details`, and refuse a value that differs from an earlier one."""
        if value is None or value == "":
            return
        earlier, earlier_where = self.details.setdefault(key, (value, where))
        if str(earlier).casefold() == str(value).casefold():
            return
        detail, _, _ = key.partition("_")
        cause = Message(
            "{first} and {second} give '{film}' a different {detail}",
            first=place(earlier_where),
            second=place(where),
            film=FilmName(self.image),
            detail=file_text(detail) if key.startswith(SUBGROUP_PREFIX) else public(detail),
        )
        raise InputError(self.source, cause, Message("Make them agree."))

    def detail(self, key: str) -> Any:
        """Return one of `details`, or None if the file does not give it."""
        if key not in self.details:
            return None
        value, _ = self.details[key]
        return value

    def absorb(self, other: "Tracing") -> None:
        """Take the same tracer's points on this film, read under another spelling of its name."""
        if other.frame != self.frame:
            raise InputError(
                self.source, f"'{self.image}' is traced in two formats", "Give a file for each."
            )
        self.prompted |= other.prompted
        self.values = self.values | other.values
        for symbol, point in other.points.items():
            self.place(symbol, point)
        for name, point in other.further.items():
            self.place_further(name, point)

    def array(self, landmarks: LandmarkSet = LANDMARKS) -> Floats:
        """Return (landmark, xy) in the file's own frame, with NaN where no point was placed."""
        return self._arranged(landmarks)[:, :2]

    def radii_px(self, landmarks: LandmarkSet = LANDMARKS) -> Floats | None:
        """Return each landmark's radius of uncertainty in pixels, or None if the file has none."""
        radii = self._arranged(landmarks)[:, 2]
        return radii if np.isfinite(radii).any() else None

    def _arranged(self, landmarks: LandmarkSet) -> Floats:
        points = self.points | self.further
        values = np.array([(p.x, p.y, p.radius_px) for p in points.values()]).reshape(-1, 3)
        return landmarks.arrange(values, list(points))


class TracingFile:
    """The tracings of one file or folder, and whatever in it was not used."""

    def __init__(
        self, path: Path, *, predictions: bool = False, subgroups: Sequence[str] = ()
    ) -> None:
        self.path = path
        self.predictions = predictions
        self.subgroups = subgroups
        """The headings of further columns to read."""
        self.notes: list[str] = []
        """What was not used. They quote the file, and so are never shared."""
        self.questions: list[Question] = []
        """What is in doubt about how it was read."""
        self.stated_mm = False
        """A column heading says that the coordinates are millimetres."""
        self.resolved: Mapping[str, str] = {}
        """The landmark that each of the file's own names was taken for."""
        self.n_points = 0
        """How many points have been added so far."""
        self._tracings: dict[tuple[str, str, str, Days], Tracing] = {}
        self._unnamed: list[tuple[Tracing, list[Point]]] = []
        self._stripped_names: dict[str, str] = {}
        self._rater_spellings: dict[str, str] = {}
        self._further_by_identity: dict[str, str] = {}

    def count(self) -> int:
        """The number of tracings so far."""
        return len(self._tracings)

    @property
    def landmarks(self) -> LandmarkSet:
        """The 19, and every other name in the file."""
        return LandmarkSet(self._further_by_identity.values())

    @property
    def has_radii(self) -> bool:
        """Whether it gives its points a radius of uncertainty, as only a model does."""
        return any(tracing.radii_px() is not None for tracing in self.tracings)

    @property
    def tracings(self) -> list[Tracing]:
        """One tracing for each film and tracer, in the order read."""
        return list(self._tracings.values())

    def tracing(
        self, image: str, rater: str, where: str, session: str = "", **fixed: Any
    ) -> Tracing:
        """Find or start a tracer's tracing of a film. A new one takes `fixed` as further fields."""
        rater = self._first_spelling_of(rater)
        # A product's table may have a row for each of a patient's visits.
        days = fixed.get("clues", NO_CLUES).dates.days if self.predictions else frozenset()
        key = image, rater, session, days
        if key not in self._tracings:
            self._tracings[key] = Tracing(self.path, image, rater, where, session=session, **fixed)
        return self._tracings[key]

    def _first_spelling_of(self, rater: str) -> str:
        """Case, spaces, full-width letters and a closing full stop make no other tracer."""
        words = unicodedata.normalize("NFKC", rater).casefold().split()
        key = " ".join(words).rstrip(".")
        return self._rater_spellings.setdefault(key, rater.casefold())

    def add(self, tracing: Tracing, name: str, point: Point) -> None:
        """Add a point under the file's own name for it. `settle` later decides what that means."""
        stripped_name = self._stripped_names.setdefault(name, name.strip())
        tracing.marks.append((stripped_name, point))
        self.n_points += 1

    def add_in_order(self, tracing: Tracing, points: list[Point]) -> None:
        """Add points that have no names, to be numbered by their order."""
        self._unnamed.append((tracing, points))
        self.n_points += len(points)

    def settle(self, meanings: Meanings) -> None:
        """Turn the marks into landmarks, by the user's `meanings` or else by their names.

        Raises:
            UnknownNamesError: The names are not those of the 19 landmarks.
            InputError: A name could be read as the wrong one, or a point is faulty.
        """
        self._number_by_order()
        names = list(dict.fromkeys(self._stripped_names.values()))
        names_by_film = ([name for name, _ in tracing.marks] for tracing in self.tracings)
        self.resolved = resolve(names, names_by_film, meanings)
        given = explained(names, meanings)
        unexplained = [name for name in names if name not in given]
        self._refuse_other_numbering(unexplained)
        self._refuse_ambiguous_li(unexplained)
        self._refuse_unknown_names()
        for tracing in self.tracings:
            for name, point in tracing.marks:
                self._place(tracing, self.resolved[name], point)

    def _number_by_order(self) -> None:
        """Number unnamed points. A film with an unusual count is faulty, as its numbers shift."""
        if not self._unnamed:
            return
        usual = statistics.mode(len(points) for _, points in self._unnamed)
        for tracing, points in self._unnamed:
            if len(points) != usual:
                tracing.fault = Message(
                    "has {n} unnamed points where the others have {usual}",
                    n=len(points),
                    usual=usual,
                )
            for number, point in enumerate(points[:usual], 1):
                self.add(tracing, str(number), point)

    def _place(self, tracing: Tracing, name: str, point: Point) -> None:
        is_usable = all(abs(value) < _BEYOND_ANY_COORDINATE for value in (point.x, point.y))
        is_blank = math.isnan(point.x) and math.isnan(point.y)
        is_placeholder = point.x == point.y and point.x in _PLACEHOLDERS
        if name in INDEX and not (is_usable or is_blank or self.predictions):
            raise InputError(
                self.path,
                f"{point.where} lacks a usable x or y for {name}",
                "Give both, or leave both empty for a point that was not traced.",
            )
        if is_placeholder or not is_usable:
            point = point.voided()
        if name in INDEX:
            tracing.place(name, point)
            return
        further = self._further_by_identity
        if identity(name) in further or len(further) < _MOST_FURTHER:
            first_spelling = further.setdefault(identity(name), name)
            tracing.place_further(first_spelling, point)

    def _refuse_other_numbering(self, unexplained: list[str]) -> None:
        for name in unexplained:
            if self.resolved[name].isdigit():
                cause = Message(
                    "has a landmark number {number}, so its numbers are not the ISBI 1 to 19",
                    number=file_text(self.resolved[name]),
                )
                remedy = Message(
                    "Name the landmarks (S, N, Or ...) instead of numbering them, {or_explain}",
                    or_explain=_OR_EXPLAIN,
                )
                raise UnknownNamesError(self, cause, remedy)

    def _refuse_ambiguous_li(self, unexplained: list[str]) -> None:
        folded = {name.casefold() for name in unexplained}
        landmarks = set(self.resolved.values())
        is_beside_ui = "li" in folded and "ui" in folded
        may_replace_lit = "LI" in unexplained and "UIT" in landmarks and "LIT" not in landmarks
        if is_beside_ui or may_replace_lit:
            raise UnknownNamesError(
                self,
                Message("has LI, which here may be the lower incisor or Labrale inferius"),
                Message("Name the incisor tips UIT and LIT, {or_explain}", or_explain=_OR_EXPLAIN),
                in_doubt=[name for name in unexplained if name.casefold() in ("li", "ui")],
            )

    def _refuse_unknown_names(self) -> None:
        if not set(self.resolved.values()).isdisjoint(ALL_LANDMARKS):
            return
        cause = Message("holds none of the 19 landmarks")
        if self.resolved:
            names = list(self.resolved)[:_MOST_NAMES_LISTED]
            listed = ", ".join(with_nearest(name) for name in names)
            cause = Message("{cause}, only {names}", cause=cause, names=file_text(listed))
        remedy = Message(
            "Use the formats and names in {manual}, {or_explain}",
            manual=MANUAL,
            or_explain=_OR_EXPLAIN,
        )
        raise UnknownNamesError(self, cause, remedy)


class UnknownNamesError(InputError):
    """A file's landmark names are not known. Its points, in `file`, may show what they mean.

    Attributes:
        in_doubt: The names that are not known. By default that is all of them.
    """

    def __init__(
        self, file: TracingFile, cause: str, remedy: str, in_doubt: Sequence[str] | None = None
    ) -> None:
        super().__init__(file.path, cause, remedy)
        self.file = file
        self.in_doubt = list(file.resolved) if in_doubt is None else in_doubt
