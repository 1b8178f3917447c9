"""The figures of one device, or of all. None stands for one that could not be measured."""

from pydantic import BaseModel, Field

from models.common.values import Number, Pair, Text

OVERALL = "Overall"
"""Stands in place of a device's name for the figures over all devices."""


class BesideTracers(BaseModel):
    """Mean distances in mm or in the measurement's unit, on the films with several tracings."""

    n_patients: int
    product_to_tracers: float
    between_tracers: float
    difference_ci: Pair | None
    """The interval of `product_to_tracers` less `between_tracers`."""


class GrossErrors(BaseModel):
    """How many patients have a point that is over `mm` from every tracer's."""

    mm: float
    n_patients: int
    """The patients with at least one such point."""
    most_percent: float
    """The largest share of patients with one that this sample cannot rule out."""


class LandmarkSummary(BaseModel):
    """One landmark's distance from the traced point, in mm. Intervals are 95 %."""

    name: Text
    offered: bool = True
    """False if the product never gives it."""
    n_traced: int
    """This includes the points on unscored films."""
    n_scored: int
    n_patients: int
    mean_mm: Number
    ci_mm: Pair | None
    offset_mm: tuple[Number, Number]
    """Mean of predicted less traced: x towards the face, y downward."""
    offset_sd_mm: tuple[Number, Number]
    offset_correlation: Number = None
    """The correlation of the offsets along x with those along y."""
    n_gross_patients: int = 0
    tracers: BesideTracers | None = None


class MeasurementSummary(BaseModel):
    """The product's value less the tracing's, in `unit`."""

    name: Text
    unit: str
    n_images: int
    n_patients: int
    bias: Number
    mean_absolute_error: Number
    mean_absolute_error_ci: Pair | None
    limits_of_agreement: Pair | None
    smallest_change: Number = None
    """Between two films of a patient, the least change that the scatter would rarely give alone."""
    n_patients_changing_class: int | None
    """By ISBI's classes; None for a measurement that has none."""
    n_patients_tracers_differ: int | None = None
    """Those whom two tracers put in different classes; None with one tracer."""
    n_gross_patients: int = 0
    """The patients with a value that is over three times the limit from every tracer's."""
    n_traced: int = 0
    offered: bool = True
    landmarks: list[Text] = []
    """The landmarks that it is taken from."""
    default_limit: float = 2.0
    approximate: Text | None = None
    """The stand-in point or plane that the tracings' value uses."""
    tracers: BesideTracers | None = None


class SkeletalClass(BaseModel):
    """The patients whom the product's ANB puts in another skeletal class than the tracing's."""

    class_1_anb: Pair
    """The lowest and the highest ANB of Class I."""
    n_patients: int
    n_changed: int
    """Real changes of class."""
    n_on_a_boundary: int
    """Further patients, whose class changes only because they lie within 1° of a boundary."""
    n_tracers_differ: int | None
    """Those whom two tracers put in different classes; None with one tracer."""


class Agreement(BaseModel):
    """How far the clinic's own tracers lie from each other."""

    n_images: int
    mean_mm: float
    median_mm: float
    within_2_mm_percent: float


class Summary(BaseModel):
    """MRE, SDR, GD and the tracers' agreement are over the 19 landmarks; intervals are 95 %."""

    n_images: int
    n_patients: int
    n_unscored: int
    n_landmarks: int = 19
    """How many of the 19 were both traced and offered."""
    partial: bool = False
    """Fewer than all were, so the MRE compares with no other, and there is no GD."""
    measurements_only: bool = False
    """The product gave no points on the films."""
    mre_mm: Number
    sd_mm: Number
    """The SD of the errors of all scored points."""
    sd_between_patients_mm: Number = None
    """The SD of the patients' own mean errors."""
    mre_ci_mm: Pair | None
    sdr_percent: dict[str, Number]
    sdr_ci_percent: dict[str, Pair | None]
    sdr_curve_percent: dict[str, Number]
    gd_percent: Number
    gd_ci_percent: Pair | None
    gd_is_approximate: bool = False
    """The in-domain MRE is not known to be in true millimetres."""
    radius_coverage_percent: Number
    """Share of traced points inside the model's own 90 % radius."""
    radius_coverage_ci_percent: Pair | None
    tracer_agreement: Agreement | None
    gross_errors: GrossErrors | None = None
    gross_patients: dict[tuple[str, str], set[int]] = Field(default={}, exclude=True)
    """By kind and name of item, who has a gross error that no systematic offset explains."""
    disputed_films: dict[str, set[str]] = Field(default={}, exclude=True)
    """By landmark, the untraced films with a dispute, where disputes are taken for errors."""
    n_screened: int = Field(default=0, exclude=True)
    """How many untraced films were screened for those disputes."""
    landmarks: list[LandmarkSummary]
    """The 19, and then any other that both the tracings and the product give."""
    measurements: list[MeasurementSummary]
    skeletal_class: SkeletalClass | None = None

    @property
    def kind_judged(self) -> str:
        """The kind of item that the product itself gives: "landmark" or "measurement"."""
        return "measurement" if self.measurements_only else "landmark"

    @property
    def has_two_tracers(self) -> bool:
        """Whether any film was traced or measured by more than one person."""
        if self.tracer_agreement:
            return True
        return any(measurement.tracers for measurement in self.measurements)
