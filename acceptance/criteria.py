"""The limits that a unit is judged by."""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic import Strict as Exactly

from acceptance import migrations
from acceptance.analyses.choice import common_measurements
from acceptance.analyses.definitions import Analysis, Measure, measures_of, standard_analyses
from acceptance.analyses.measurements import CLASS_1_ANB, SKELETAL_ANGLES
from acceptance.scale.head_size import POSSIBLE_MEDIAN_MM, POSSIBLE_ON_A_FILM_MM
from acceptance.stored import validated
from models.card import Strict
from models.common.errors import InputError
from models.common.files import read_toml
from models.common.messages import Message, Setting, manual_page, public
from models.landmarks import KEY_LANDMARKS, LANDMARKS, known_name, with_nearest

Limit = Annotated[PositiveFloat, Exactly()]
Degrees = Annotated[float, Field(ge=-15, le=15), Exactly()]
Percent = Annotated[float, Field(ge=0, le=100), Exactly()]

_LANDMARKS_MM = dict.fromkeys(KEY_LANDMARKS, 2.0)
_SDR_PERCENT = {"4.0": 90.0}
CRITERIA_VERSION = 2
ANGLE_LIMIT = 2.0
GROSS_PERCENT = 10.0
POOLED_GROSS_PERCENT = 25.0
PROVENANCE = (
    "The paper supplies only the 2 mm threshold and the four landmarks A, B, N and Me. The other "
    "limits are this project's defaults, which a file of criteria changes."
)


def _none_if_false(given: Any) -> Any:
    """TOML has no None."""
    return None if given is False else given


class Criteria(Strict):
    """The limits for each unit. Whatever is not named keeps its default, inside a table too.

    The fields are the keys of a file of criteria, which docs/verdict.md explains.

    Raises:
        pydantic.ValidationError: A key is not known, or a value is not possible.

    Example:
        >>> criteria = Criteria(mre_mm=1.5, landmarks_mm={"Gonion": 3.0})
        >>> criteria.limit_mm("Go"), criteria.limit_mm("A")
        (3.0, 2.0)
    """

    criteria_version: Literal[1, 2] = 2
    """1 drops the limits on angles, gross errors and further landmarks, and `tracers_basis`."""
    min_patients: Annotated[int, Field(ge=2), Exactly()] = 10
    """Needed for a pass or a fail."""
    mre_mm: Limit = 2.0
    """On the mean distance from the traced points, over the 19 landmarks."""
    gd_percent: Annotated[float, Exactly()] | None = None
    """On how much larger the MRE is than on the model's own data."""
    other_landmarks_mm: Limit = 4.0
    """On the mean error of each of the 19 that is not in `landmarks_mm`."""
    rely_mm: Limit = 2.0
    """In the scope, on the mean error of those. Where only `other_landmarks_mm` is named, that."""
    class_1_anb: tuple[Degrees, Degrees] = CLASS_1_ANB
    """The lowest and the highest ANB of skeletal Class I."""
    max_unscored_percent: Percent = 5.0
    """Of the traced films, and of any one landmark's traced points."""
    device_sella_nasion_mm: tuple[Limit, Limit] = POSSIBLE_MEDIAN_MM
    """The plausible range of a unit's median Sella-Nasion length."""
    image_sella_nasion_mm: tuple[Limit, Limit] = POSSIBLE_ON_A_FILM_MM
    """The same for a single film."""
    sdr_percent: dict[str, Percent] = _SDR_PERCENT
    """The least share of points within each distance in mm."""
    landmarks_mm: dict[str, Limit] = _LANDMARKS_MM
    """On a landmark's mean error, met by the upper end of its interval."""
    measurements: dict[str, Limit] = Field(default_factory=dict)
    """Limits on the mean absolute error, in each measurement's own unit."""
    limit_skeletal_angles: Annotated[bool, Exactly()] = True
    """SNA, SNB and ANB have a limit of 2° each, unless `measurements` gives another."""
    limit_further_landmarks: Annotated[bool, Exactly()] = True
    """`other_landmarks_mm` also holds for any landmark beyond the 19 that is tested."""
    may_be_absent: tuple[str, ...] = ()
    """Landmarks and measurements with a limit that a product need not offer."""
    gross_mm: Limit = 6.0
    """A point this far from every tracer's is a gross error."""
    gross_percent: Annotated[Percent | None, BeforeValidator(_none_if_false)] = GROSS_PERCENT
    """On the share of patients with a gross error at any one item. False or None turns it off."""
    tracers_basis: Annotated[bool, Exactly()] = True
    """A close case is met where the product is as near to two tracers as they are to each other."""
    looks: Annotated[tuple[Annotated[int, Field(ge=2), Exactly()], ...], Field(max_length=10)] = ()
    """The numbers of patients at which a unit will be judged, fixed beforehand. Empty means one."""
    judged_once: tuple[str, ...] = ()
    """The units whose tracings were all at hand at once, so that `looks` does not hold for them."""
    retest_months: Annotated[int, Field(ge=1, le=120), Exactly()] = 12
    """Sets the retest date in the report."""

    @model_validator(mode="before")
    @classmethod
    def _with_the_angles_limits(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = migrations.criteria(given)
        named = given.get("measurements", {})
        if given.get("limit_skeletal_angles", True) and isinstance(named, dict):
            return given | {"measurements": dict.fromkeys(SKELETAL_ANGLES, ANGLE_LIMIT) | named}
        return given

    @model_validator(mode="before")
    @classmethod
    def _with_a_named_limit_in_the_scope(cls, given: Any) -> Any:
        if isinstance(given, dict) and "other_landmarks_mm" in given:
            return {"rely_mm": given["other_landmarks_mm"]} | given
        return given

    @field_validator("looks")
    @classmethod
    def _rising(cls, looks: tuple[int, ...]) -> tuple[int, ...]:
        if list(looks) != sorted(set(looks)):
            raise ValueError("give each number of patients once, the smallest first")
        return looks

    def for_device(self, name: str) -> "Criteria":
        """The criteria that one device is judged by."""
        if name in self.judged_once:
            return self.model_copy(update={"looks": ()})
        return self

    @property
    def n_looks(self) -> int:
        """How many times a device may be judged."""
        return max(len(self.looks), 1)

    @property
    def confidence_percent(self) -> float:
        """The intervals' confidence level, which rises with the number of interim analyses."""
        return 100 - 5 / self.n_looks

    def is_too_many_unscored(self, n_unscored: int, n_in_all: int) -> bool:
        """Whether so many films or points with no score are over the allowed share."""
        return 100 * n_unscored > self.max_unscored_percent * n_in_all

    def limit_mm(self, landmark: str) -> float | None:
        """The limit on a landmark's mean error, or None if it has none."""
        if landmark in self.landmarks_mm:
            return self.landmarks_mm[landmark]
        if landmark in LANDMARKS or self.limit_further_landmarks:
            return self.other_landmarks_mm
        return None

    def limit_of(self, measure: Measure) -> float:
        """The limit on a measurement's mean error: the one given here, or else its own."""
        return self.measurements.get(measure.name, measure.limit)

    def limit_to_rely_mm(self, landmark: str) -> float:
        """The limit on a landmark's mean error within which it is relied on."""
        return self.landmarks_mm.get(landmark, min(self.rely_mm, self.other_landmarks_mm))

    @field_validator("device_sella_nasion_mm", "image_sella_nasion_mm", "class_1_anb")
    @classmethod
    def _ordered(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[0] >= bounds[1]:
            raise ValueError("give the lower bound first")
        return bounds

    @field_validator("sdr_percent")
    @classmethod
    def _thresholds(cls, limits: dict[str, float]) -> dict[str, float]:
        if not all(0 < float(threshold) < 1000 for threshold in limits):
            raise ValueError('keys are distances in mm, in quotes, such as "2.0"')
        return _SDR_PERCENT | {str(float(threshold)): rate for threshold, rate in limits.items()}

    @field_validator("landmarks_mm")
    @classmethod
    def _landmarks(cls, limits: dict[str, float]) -> dict[str, float]:
        named: dict[str, float] = {}
        for name, limit in limits.items():
            symbol = _symbol(name)
            if symbol in named:
                raise ValueError(f"{symbol} is given twice")
            named[symbol] = limit
        return _LANDMARKS_MM | named

    @field_validator("may_be_absent")
    @classmethod
    def _absent(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        with_a_limit = {*SKELETAL_ANGLES, *info.data.get("measurements", ())}
        return tuple(name if name in with_a_limit else _symbol(name) for name in names)


def measures_named(names: Iterable[str], chosen: Sequence[Analysis]) -> list[Measure]:
    """Raises ValueError for a name that no analysis has."""
    known = measures_of([*chosen, *standard_analyses()])
    for name in names:
        if name not in known:
            (nearest,) = difflib.get_close_matches(name[:60], known, 1, 0)
            raise ValueError(f"'{name}' is no measurement; the nearest is '{nearest}'")
    return [known[name] for name in names]


def _symbol(name: str) -> str:
    symbol = known_name(name)
    if not symbol:
        raise ValueError(f"{with_nearest(name)} is no landmark")
    return symbol


def read_criteria(path: Path) -> Criteria:
    """Open a TOML file of limits."""
    remedy = Message(
        "Correct it. The keys are {keys}; see {page}.",
        keys=public(", ".join(Criteria.model_fields)),
        page=manual_page("verdict"),
    )
    content = read_toml(path, remedy)
    version = ("criteria_version", CRITERIA_VERSION)
    return validated(content, Criteria, version, path, "valid criteria", remedy)


def measures_for(criteria: Criteria, analyses: Sequence[Analysis]) -> dict[str, Measure]:
    """ISBI's eight, then the clinic's measurements, and then any other that the criteria name."""
    try:
        named = measures_named(criteria.measurements, analyses)
    except ValueError as error:
        remedy = Message("Correct it, or give its {analysis}.", analysis=Setting("analysis"))
        raise InputError(Setting("criteria"), str(error), remedy) from None
    isbi = standard_analyses()[0]
    return measures_of([isbi, *(analyses or common_measurements()), Analysis("", "", tuple(named))])
