"""The one result. The terminal, HTML, PDF, JSON and CSV are views of it and compute nothing.

None stands for a figure that could not be measured.
"""

import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field, InstanceOf, model_validator

from acceptance import migrations
from acceptance.catalog.inventory import Inventory
from acceptance.criteria import Criteria
from acceptance.findings import Finding
from acceptance.messages import FilmLabel, Sentence, WithMessages
from acceptance.products.base import Correction
from acceptance.products.offsets import Gain
from acceptance.questions import Question
from acceptance.scoring.agreement import MethodAgreement
from acceptance.scoring.metrics import SDR_THRESHOLDS_MM
from acceptance.scoring.references import InDomainReference, PaperDevice, PaperFigure
from acceptance.scoring.summary import Summary
from acceptance.signals import Signals, UnwatchedDevice
from acceptance.spec import Kind, RunSpec
from acceptance.stored import read_json, validated
from acceptance.stress.result import OtherDevice
from acceptance.tables.frames import Frame
from acceptance.verdict.audits.calibration import Calibration
from acceptance.verdict.blanks import Blanks
from acceptance.verdict.checks import Check
from acceptance.verdict.clinic_measurements import ClinicMeasurement
from acceptance.verdict.decision import Verdict
from acceptance.verdict.recommendation import Recommendation
from acceptance.verdict.scope import ScopeItem
from acceptance.verdict.second_opinion.disputes import SecondOpinion
from acceptance.verdict.subgroups import Subgroup
from models.card import ModelCard
from models.common.arguments import checked_call
from models.common.errors import ArgumentError
from models.common.values import Number, Pair, Text
from models.landmarks import LANDMARKS

if TYPE_CHECKING:
    from pandas import DataFrame

SCHEMA_VERSION = 2
_NOWHERE = None, None


class Skipped(BaseModel):
    """A film that was not scored, and why."""

    image: FilmLabel
    reason: Sentence
    device: Text | None = None
    counts_as_unscored: bool = False
    unanswered: bool = False
    """The film and its tracing are sound, and the product gave no usable answer for it."""


class DeviceResult(Summary):
    """One X-ray device: its figures, and the verdict on them."""

    name: Text
    key: str | None = None
    """Identifies the equipment from run to run, as its name cannot. The first release has none."""
    recommendation: Recommendation | None = None
    """Whether to use the product on it. Results up to 0.3.0 have none."""
    recommendation_text: Sentence | None = None
    """The same in a sentence or two, with what to check and for whom it does not hold."""
    check_by_hand: list[Text] = Field(default_factory=list)
    """The items that are not shown to be reliable, by name. Empty with "use"."""
    points_to_check: int | None = None
    """For a usable product that gives points: how many to check on each film."""
    excluded: list[Text] = Field(default_factory=list)
    """The kinds of patient for whom the product does worse, or who are not covered."""
    more_patients: int | None = None
    """With "trace_more": how many, unless more patients would not help."""
    stop_rule: Sentence | None = None
    """For a usable product: how many gross errors in daily use would show that it has changed."""
    clinic_measurements: list[ClinicMeasurement] = Field(default_factory=list)
    """The measurements that the clinic uses, in its own order."""
    n_unanswered: int = 0
    """The traced films for which the product has no row, or only a blank one."""
    verdict: Verdict
    qualifications: list[Text] = Field(default_factory=list)
    """What must be read with the verdict: loosened limits, or a test of fewer landmarks."""
    reasons: list[Sentence]
    next_steps: list[Sentence]
    headline: Text = ""
    """The scope in a few sentences."""
    scope: list[ScopeItem] = Field(default_factory=list)
    """What to rely on and what to check. The first release has none."""
    checks: list[Check]
    """The limits that a pass needs."""
    provisional: list[Text] = Field(default_factory=list)
    """The landmarks and measurements, and "MRE", whose errors an open question could change."""
    covers: Text = ""
    """Who was in the sample, in a sentence."""
    subgroups: list[Subgroup] = Field(default_factory=list)
    blanks: Blanks | None = None
    """What the product left blank on the untraced films."""
    second_opinion: SecondOpinion | None = None
    adaptation_gain: Gain | None = None
    """What `ceph-adapt` would gain on these films."""
    diagnosis: OtherDevice | None = None
    """Why a model fails here, where it does well on another of the devices."""
    unadapted_verdict: Verdict | None = None
    """With an adaptation: the verdict on the product's own points, for all traced patients."""
    unadapted_recommendation: Recommendation | None = None
    unadapted_recommendation_text: Sentence | None = None
    unadapted_stop_rule: Sentence | None = None
    unadapted_mre_mm: Number = None
    unadapted_headline: Text = ""
    unadapted_scope: list[ScopeItem] = Field(default_factory=list)
    inventory: Inventory | None = None
    calibration: Calibration
    paper: PaperDevice | None
    worst_images: list[FilmLabel]
    signals: Signals | None = None
    """What `ceph-monitor` compares later films with. The first release has none."""


class ScoredPoint(BaseModel):
    """One landmark on one film. Points are (x, y) in stored pixels; None where there is none."""

    traced_px: Pair | None
    predicted_px: Pair | None
    error_mm: Number
    radius_px: Number

    @property
    def status(self) -> Literal["untraced", "scored", "omitted"]:
        """Whether the point was not traced, was scored, or was left out by the product."""
        if not self.traced_px:
            return "untraced"
        return "scored" if self.predicted_px else "omitted"


class ScoredFilm(BaseModel):
    """Each list holds the 19 landmarks in order; points are (x, y) in stored pixels."""

    image: FilmLabel
    device: Text
    digest: str | None = None
    """Of its pixels. None with no film file, and in an anonymised result."""
    date: datetime.date | None = None
    """When it was taken. None with no such tag, and in an anonymised result."""
    spacing_xy_mm: Pair | None
    """Its scale. None for a film that has none, of which only the angles are judged."""
    spacing_source: str
    """Where that came from. acceptance/scale/scales.py says which source goes before which."""
    faces_left: bool
    quarter_turns: int = 0
    """Those that stand it upright, anticlockwise. `faces_left` is said of it upright."""
    orientation_source: str
    mre_mm: Number
    traced_px: list[Pair | None]
    predicted_px: list[Pair | None]
    error_mm: list[Number]
    radius_px: list[Number] | None
    further_points: dict[Text, ScoredPoint] = {}
    """Any other landmark that both the tracings and the product give."""
    measurements: dict[Text, tuple[Number, Number]]
    """Traced, then predicted."""
    tracers_measurements: dict[Text, list[Number]] = {}
    """Each tracer's own value, where there are several."""
    repeated_measurements: dict[Text, tuple[Number, Number]] = {}
    """One tracer's value, and then that of their repeated tracing."""
    factors: dict[Text, Text] = {}
    """Its subgroups, such as its age band."""
    patient: int
    """Numbers the patients of this run; it is no ID."""
    path: Path | None = Field(default=None, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        return migrations.scored_film(stored) if isinstance(stored, dict) else stored

    def points(self) -> dict[str, ScoredPoint]:
        """Every landmark by name, the 19 first."""
        radii = self.radius_px or [None] * len(LANDMARKS)
        rows = zip(LANDMARKS, self.traced_px, self.predicted_px, self.error_mm, radii, strict=True)
        return {
            name: ScoredPoint(traced_px=traced, predicted_px=found, error_mm=mm, radius_px=radius)
            for name, traced, found, mm, radius in rows
        } | self.further_points


class InputFile(BaseModel):
    """A file that was read, with its SHA-256."""

    name: Text
    sha256: str


HIDDEN_PATH = "FILE"
"""What an anonymised result records in the place of the path of a file of names."""


class Reading(BaseModel):
    """How a run read its films and its product's points. The fields are those of a `RunSpec`."""

    spacing: Pair | None = None
    group_by: list[str] = []
    any_view: bool = False
    encoding: str | None = None
    landmark_names: Text | None = None
    """The path of the product's file of names, or `HIDDEN_PATH`."""
    predictions_frame: Frame = Field(default_factory=Frame)
    ruler_pitch: list[Text] = []
    pixel_aspect: list[Text] = []
    confirm: list[Text] = []
    """Only those about a device. What was confirmed of one file says nothing of the next."""


class Record(BaseModel):
    """What was tested, and how."""

    date: datetime.datetime
    site: Text | None
    synthetic: bool
    subject: InputFile
    """The product: the model, or the file of predictions."""
    subject_kind: Kind
    card: ModelCard | None
    provider: str | None
    tracings: list[InputFile]
    criteria: Criteria
    flags: list[Sentence]
    """Those that changed how the inputs were read, for a person to see."""
    reading: Reading
    """The same as values, for the monitor to read new films in the same way."""
    anonymized: bool
    ignore_window: bool
    seed: int
    versions: dict[str, str]
    scale: Literal["ruler", "tags"]
    """Whether rulers were read."""
    product: Text | None = None
    """Its name and version, as the user gave them."""
    adaptation: InputFile | None = None
    analyses: list[Text] = []
    answers: list[Sentence] = []
    """The user's answers to questions."""
    notes: list[Sentence] = []
    retest_by: datetime.date | None = None
    function: Text | None = None
    """The name of the function in `subject`, if the product is one."""
    correction: Correction | None = None
    """A card under which the model is far better than under its own, if one was found."""

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        return migrations.record(stored) if isinstance(stored, dict) else stored

    @property
    def title(self) -> str:
        """What the verdict is on."""
        name = self.product or self.subject.name
        return adapted_title(name) if self.adaptation else name


def adapted_title(product: str) -> str:
    """What a product is called once an adaptation has moved its points."""
    return f"{product}, adapted to your definitions"


class Movement(BaseModel):
    """The systematic change in a product's answer for one landmark or measurement, in `unit`."""

    name: Text
    kind: Literal["landmark", "measurement"]
    unit: str
    films: Literal["same", "new"]
    """On films that both runs scored; or on new patients, by the offset from the tracing."""
    n_patients: int
    shift: float
    """Now less before; for a landmark, the length of `shift_xy_mm`."""
    interval: Pair
    shift_xy_mm: Pair | None
    """Towards the face, and downward."""
    mean_distance: Number
    """On the same films, whatever the direction."""
    clear: bool
    """It stands out even among all that were compared."""


class ItemDifference(BaseModel):
    """The second error less the first, in `unit`, as a mean over patients."""

    name: Text
    kind: Literal["mre", "landmark", "measurement"]
    unit: str
    n_patients: int
    difference: float
    interval: Pair | None
    p: float
    """Of a paired t test, before allowing for the number of comparisons."""
    matters: float
    """The least difference that matters."""
    outcome: Literal[
        "better",
        "slightly better",
        "no difference that matters",
        "too few patients to say",
        "left out too often to say",
        "depends on an open question",
    ]
    better: Text | None = None
    """Named only after allowing for the number of comparisons."""


class DeviceChange(BaseModel):
    """One device, now less before. The paired figures are on the films that both runs scored."""

    name: Text
    recommendation_before: Recommendation | None = None
    """None for a device that was absent, and in a baseline of 0.3.0 or earlier."""
    recommendation_now: Recommendation | None = None
    verdict_before: Verdict | None
    verdict_now: Verdict | None
    mre_before_mm: Number
    mre_now_mm: Number
    change_mm: Number
    n_scored_before: int | None = None
    """The films that the baseline scored. None in a result of 0.3.0 or earlier."""
    n_paired_images: int
    paired_change_mm: Number
    paired_change_ci_mm: Pair | None
    change_ci_mm: Pair | None = None
    """Of `change_mm`, where the runs have under half of the films in common."""
    movements: list[Movement] = []
    items: list[ItemDifference] = []
    """The change in each error on the same films. `better` is "before" or "now"."""
    worse: list[Text] = []
    """What has really worsened."""
    lost: list[Text] = []
    """The landmarks and measurements that it gave before, and leaves out on one film or more."""
    is_without_adaptation: bool = False
    """Only one of the two tests has an adaptation, so this is of the product's own points."""
    not_compared: Sentence | None = None
    """Why a worsening cannot be ruled out, although none may have been shown."""
    n_no_longer_answered: int = 0
    """The films that the baseline scored, and for which the product now gives no answer."""
    n_unanswered_before: int | None = 0
    """None if the baseline does not say why its unscored films were not scored."""
    n_unanswered_now: int = 0
    """The traced films with no answer, which the MRE leaves out."""
    in_appendix: list[Text] = []
    """The measurements that the clinic neither uses nor limits."""


class Baseline(BaseModel):
    """What changed since the result of `date`."""

    date: datetime.datetime
    product: Text | None = None
    """The name and version of the product in that result, if they were given."""
    notes: list[Sentence]
    devices: list[DeviceChange]


class Result(WithMessages):
    """One product on one clinic's films, as result.json holds it.

    Errors are in mm at the pixel size in use. Points are (x, y) in stored pixels: x is the column
    and y the row, from 0 at the centre of the top left pixel.
    """

    schema_version: Literal[1, 2] = 2
    """The version of this format."""
    verdict: Verdict
    """The worst of the devices': pass, fail or inconclusive."""
    reasons: list[Sentence]
    """Why it is not a pass."""
    qualifications: list[Text] = []
    """What must be read with the verdict: loosened limits, or a test of fewer landmarks."""
    unadapted_verdict: Verdict | None = None
    """With an adaptation: the verdict on the product's own points."""
    unadapted: "Result | None" = None
    """With an adaptation: the whole result on the product's own points, from 0.4.0 on."""
    overall: Summary
    """The figures over all devices."""
    devices: list[DeviceResult]
    """The figures and the verdict of each device."""
    left_out: list[UnwatchedDevice] = []
    """The devices that were not tested, by which the monitor knows that they are not new."""
    findings: list[Finding]
    """What was noticed about the inputs."""
    questions: list[Question] = []
    """What only the user can settle. The conclusions here hold under every answer."""
    skipped: list[Skipped]
    """The films that were not scored."""
    in_domain: InDomainReference | None
    """The MRE that GD is taken against."""
    paper: list[PaperFigure]
    """The paper's figures, for comparison."""
    human_reference_mm: float
    """How far apart the paper's two tracers are."""
    baseline: Baseline | None = None
    """What changed since an earlier result."""
    agreement: list[MethodAgreement] = []
    """The product's measurements against the reference's, as agreement.csv has them."""
    between_tracers: list[MethodAgreement] = []
    """The same for the second tracer against the first."""
    within_tracers: list[MethodAgreement] = []
    """The same for a repeated tracing against that tracer's first."""
    record: Record
    """What was tested, and how."""
    images: list[ScoredFilm]
    """Every scored film with its points."""
    spec: InstanceOf[RunSpec] | None = Field(default=None, exclude=True, repr=False)
    """The run that gave it, for test.toml. None once it has been read from a file."""

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        return migrations.result(stored) if isinstance(stored, dict) else stored

    def _parts_with_sentences(self) -> list[Any]:
        return [value for name, value in self if name not in ("images", "unadapted")]

    @property
    def is_survey(self) -> bool:
        """There were no tracings."""
        return not self.record.tracings

    @property
    def has_traced_points(self) -> bool:
        """The reference gave landmarks, and not only measured values."""
        return any(any(film.traced_px) for film in self.images)

    def to_frame(self, rows: Literal["points", "devices", "scope"] = "points") -> "DataFrame":
        """The result as a pandas table.

        Args:
            rows: "points" gives a row for each film and landmark, as errors.csv has. "devices"
                gives those of devices.csv, and "scope" one for each item on each device.

        Raises:
            CephError: `rows` is none of those.

        Example:
            >>> result.to_frame("devices")[["device", "mre_mm"]]  # doctest: +SKIP
        """
        from pandas import DataFrame

        if rows == "points":
            return DataFrame(point_rows(self), columns=POINT_COLUMNS)
        if rows == "devices":
            return DataFrame(map(device_row, self.devices))
        if rows == "scope":
            return DataFrame(
                {"device": device.name, **dict(item)}
                for device in self.devices
                for item in device.scope
            )
        raise ArgumentError("rows", f"cannot be {rows!r}", 'Give "points", "devices" or "scope".')


POINT_COLUMNS = [
    "image", "device", "landmark", "error_mm", "traced_x_px", "traced_y_px", "predicted_x_px",
    "predicted_y_px", "spacing_x_mm", "spacing_y_mm", "spacing_source", "status", "radius_px",
]  # fmt: skip


def point_rows(result: Result) -> Iterator[tuple[object, ...]]:
    """Yield a row of POINT_COLUMNS for each film and landmark."""
    for film in result.images:
        scale = (*(film.spacing_xy_mm or _NOWHERE), film.spacing_source)
        for name, point in film.points().items():
            traced = point.traced_px or _NOWHERE
            predicted = point.predicted_px or _NOWHERE
            place = (film.image, film.device, name, point.error_mm, *traced, *predicted)
            yield (*place, *scale, point.status, point.radius_px)


def device_row(device: DeviceResult) -> dict[str, object]:
    """Return a device's row of devices.csv, by column."""

    def of(record: BaseModel, *names: str) -> dict[str, object]:
        return {name: getattr(record, name) for name in names}

    low, high = device.mre_ci_mm or _NOWHERE
    return {
        "device": device.name,
        **of(device, "verdict", "n_images", "n_patients", "n_unscored", "mre_mm", "sd_mm"),
        "mre_ci_low_mm": low,
        "mre_ci_high_mm": high,
        **{f"sdr_{mm}_percent": device.sdr_percent[str(mm)] for mm in SDR_THRESHOLDS_MM},
        **of(device, "gd_percent", "radius_coverage_percent"),
        **of(device.calibration, "median_sella_nasion_mm", "mre_at_usual_head_size_mm", "scale"),
        "reasons": " ".join(device.reasons),
        "key": device.key,
        "qualifications": " ".join(device.qualifications),
        "headline": device.headline,
        "recommendation": device.recommendation,
        "check_by_hand": "; ".join(device.check_by_hand),
    }


class SubgroupDifference(BaseModel):
    """Two products' differences among the patients at one level of one factor."""

    factor: Text
    level: Text
    items: list[ItemDifference]


class Difference(BaseModel):
    """`second` less `first`, on the points that both were scored on."""

    device: Text | None
    first: Text
    second: Text
    n_images: int
    difference_mm: Number
    ci_mm: Pair | None
    better: Text | None
    """Named only where the whole interval is on its side, and nothing is `withheld`."""
    mre: ItemDifference | None = None
    items: list[ItemDifference] = []
    """Every landmark and measurement that both give."""
    subgroups: list[SubgroupDifference] = []
    withheld: Sentence | None = None
    """The finding that keeps either from being named as better."""
    dropped_films: dict[Text, int] = {}
    """By product, the films that only the other answered, if too many to call it better."""
    in_appendix: list[Text] = []
    """The measurements that the clinic neither uses nor limits."""


class Comparison(WithMessages):
    """Several products on the same films, as comparison.json holds it."""

    schema_version: Literal[1, 2] = 2
    """The version of this format."""
    verdict: Verdict
    """The worst of the results' verdicts."""
    results: dict[Text, Result]
    """By the product's name."""
    differences: list[Difference]
    """For each pair of products, the difference of their MREs in mm: by device, and overall."""
    spec: InstanceOf[RunSpec] | None = Field(default=None, exclude=True, repr=False)
    """The run that gave it, for test.toml. None once it has been read from a file."""

    def _parts_with_sentences(self) -> list[Any]:
        return list(self.differences)


@checked_call
def read_result(path: str | Path) -> Result | Comparison:
    """Open a result.json or a comparison.json of this release or an earlier one.

    Args:
        path: The file.

    Returns:
        A `Comparison` if it holds several products, and otherwise a `Result`.

    Raises:
        CephError: The file cannot be read, is of another kind, or is of a later release.

    Example:
        >>> read_result("ceph-report/result.json").verdict  # doctest: +SKIP
        'pass'
    """
    path = Path(path)
    remedy = "Give a result.json or comparison.json that ceph-accept wrote."
    content = read_json(path, "a result", remedy)
    version = ("schema_version", SCHEMA_VERSION)
    if isinstance(content, dict) and "results" in content:
        return validated(content, Comparison, version, path, "a comparison", remedy)
    return validated(content, Result, version, path, "a result", remedy)
