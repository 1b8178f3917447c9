"""A film, with all that has been settled about it. A changed film is always a new value."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from acceptance.catalog.devices import Device
from acceptance.catalog.shape import UPRIGHT, Pose
from acceptance.images.header import Header
from acceptance.images.tone import tone_fault
from acceptance.images.worker import Request
from acceptance.scale.head_size import USUAL_SELLA_NASION_MM
from acceptance.scale.scales import Scale
from acceptance.scale.ticks import Ticks
from models.card import InputSpec
from models.common.arrays import Array, Floats
from models.common.messages import Message

FaultKind = Literal[
    "zero", "frame_unknown", "normalised", "in_mm", "axes_swapped", "y_upward", "outside_image",
    "labels_exchanged", "sides_differ", "miscounted", "repeated_label",
]  # fmt: skip


@dataclass(frozen=True)
class TracingFault:
    """Why a set of points cannot belong to its film as stated."""

    kind: FaultKind
    cause: Message
    remedy: Message
    exchanged: tuple[str, str] | None = None
    """The two landmarks whose labels seem to be exchanged, if that is the fault."""

    @property
    def reason(self) -> Message:
        """The cause and the remedy. It completes a sentence that starts "The tracing"."""
        return Message("{cause}. {remedy}", cause=self.cause, remedy=self.remedy)


@dataclass(frozen=True, eq=False)
class Traced:
    """What the tracers made of one film. The landmarks are the catalog's."""

    given: Array
    """For each landmark, whether any tracer gave a point."""
    by_tracer_px: Floats
    """(tracer, landmark, 2) in stored pixels, NaN where untraced; empty if it is unscored."""
    tracers: tuple[str, ...] = ()
    """Tells the rows of `by_tracer_px` apart, in the same way on every film."""
    values: tuple[Mapping[str, float], ...] = ()
    """For a reference with no points, each tracer's measured values."""
    repeat_px: Floats | None = None
    """(2, landmark, 2): one tracer's first tracing, and their repeat, which is never scored."""
    repeat_values: tuple[Mapping[str, float], ...] = ()
    """The same two, for a reference with no points."""
    axes: frozenset[tuple[str, str]] = frozenset()
    """The ways in which x and y ran in the tracings' files."""
    prompted: bool = False
    """A file says that its tracer started from a model's points."""
    has_radii: bool = False
    """A file gives its points a radius of uncertainty, as a model's output does."""
    repeated: tuple[str, ...] = ()
    """Landmarks that a tracer put in several places, which are taken as untraced."""
    sella_nasion_px: float = np.nan
    """In widths of a pixel: as traced, or else estimated from the other points."""
    is_on_the_film: bool = True
    """False for millimetres on a film with no scale. Such points give a shape, and no place."""
    unconfirmed: TracingFault | None = None
    """What is wrong with it, unless the picture shows that the head does lie that way."""
    fault: TracingFault | None = None
    zeros: tuple[str, ...] = ()
    """Landmarks at (0, 0), which are taken as untraced."""
    unusual_at: tuple[str, ...] = ()
    """For each tracing that is not a plausible head, the landmark most out of place."""

    def __post_init__(self) -> None:
        self.given.flags.writeable = False
        self.by_tracer_px.flags.writeable = False

    @cached_property
    def mean_px(self) -> Floats:
        """Each landmark's mean over the tracers who placed it; NaN where none did."""
        n_placed = np.isfinite(self.by_tracer_px).sum(0)
        mean: Floats = np.nansum(self.by_tracer_px, 0) / np.where(n_placed, n_placed, np.nan)
        mean.flags.writeable = False
        return mean


NOT_TRACED = Traced(np.zeros(0, bool), np.zeros((0, 0, 2)))


@dataclass(frozen=True)
class Decoding:
    """How a film's pixels are read."""

    ignore_window: bool = False
    """Use the pixels' whole range, and not the window in the tags."""
    apply_exif: bool = False
    """No points come with the film, so an EXIF rotation is applied as a viewer applies it."""
    reads_ruler: bool = False
    """The film is searched for the cephalostat's ruler, which needs it at its full size."""


@dataclass(frozen=True, eq=False)
class Film:
    """One radiograph."""

    key: str
    """Its path below the folder of films, or else the tracings' name for it."""
    label: Message
    """What the outputs call it: the tracings' name for it, or a code. `film_name` makes one."""
    header: Header | None = None
    size_wh: tuple[int, int] | None = None
    device: Device | None = None
    scale: Scale | None = None
    """None if nothing gives its pixel size. It then has angles, and no lengths."""
    listed: Scale | None = None
    """Its scale before any ruler was read, which another program may have used."""
    stated_aspect: float | None = None
    """A pixel's height over its width, if the user gave that for its device."""
    is_aspect_rough: bool = False
    """The user gave it only as an estimate."""
    decoding: Decoding = field(default_factory=Decoding)
    head_px: Floats | None = None
    """The 19 points that led the search for its ruler: the tracing's, or the bundled model's."""
    ticks: Ticks | None = None
    in_sample: bool = False
    """It has a tracing of the sample, and not one that only settles a dispute."""
    patient: int = 0
    """Numbers the patients of this catalog, from 1."""
    patient_ids: tuple[str, ...] = ()
    """From the `patient` column and from the tags."""
    factors: Mapping[str, str] = field(default_factory=dict)
    """Its level of each factor that is known: its age band, its sex, and the user's own."""
    age_years: float | None = None
    """The patient's age, by which norms are chosen. Only its band may go into a report."""
    traced: Traced = NOT_TRACED
    pose: Pose = UPRIGHT
    orientation_source: str = "assumed"
    digest: str | None = None
    saturated_percent: float = 0.0
    from_product: frozenset[str] = frozenset()
    """Which of `device`, `patient` and `spacing_xy_mm` only a product's file gave."""
    traced_size: float | None = None
    """The tracing's size over that of the head in the picture, where a ruler makes it matter."""
    repeats_tracing: bool = False
    """Its tracing is that of an earlier film, so the two count as one patient."""
    unscored: Message | None = None
    """Why it cannot be scored, with the remedy. This counts against its device."""
    duplicate_of: Message | None = None
    """The label of an earlier film with the same pixels. This one is left out, at no cost."""

    @property
    def faces_left(self) -> bool:
        """Whether the head faces left, once it is upright."""
        return self.pose.faces_left

    @property
    def tagged_pose(self) -> Pose | None:
        """How the head lies by the DICOM tags, if they say."""
        header = self.header
        if header is None or header.faces_left is None:
            return None
        return Pose(header.quarter_turns, header.faces_left)

    @property
    def usable(self) -> bool:
        """Whether it can be scored, and is no copy of another film."""
        return self.unscored is None and self.duplicate_of is None

    @property
    def why_duplicate(self) -> Message | None:
        """Why it is left out at no cost to its device, if it is."""
        if self.duplicate_of is None:
            return None
        return Message(
            "has the same pixels as {other}, and is counted once.", other=self.duplicate_of
        )

    @property
    def device_name(self) -> str | None:
        """The name of its X-ray device, if that is known."""
        return self.device.name if self.device else None

    @property
    def spacing_xy_mm(self) -> Floats:
        """A pixel's width and height in mm. Ask only a film that has a scale."""
        assert self.scale, "a film with no scale has no millimetres"
        return np.array(self.scale.xy_mm)

    @property
    def pixel_aspect(self) -> float:
        """A pixel's height over its width."""
        if self.stated_aspect:
            return self.stated_aspect
        return round(self.scale.aspect, 9) if self.scale else 1.0

    @property
    def proportions_xy(self) -> Floats:
        """What to multiply its points by in order to judge angles and shapes, scale or no scale.

        That is `spacing_xy_mm` if it has a scale. Otherwise it is the size at which its tracing
        shows a usual head, so that a tolerance in mm keeps its meaning. That is no scale, and no
        length may be reported from it.
        """
        if self.scale:
            return self.spacing_xy_mm
        in_pixel_widths: Floats = np.array([1.0, self.pixel_aspect])
        if self.traced.sella_nasion_px > 0:
            return in_pixel_widths * (USUAL_SELLA_NASION_MM / self.traced.sella_nasion_px)
        return in_pixel_widths

    @property
    def sella_nasion_mm(self) -> float:
        """The size of its traced head; NaN with no tracing or no scale."""
        if self.scale is None:
            return np.nan
        return self.traced.sella_nasion_px * self.scale.xy_mm[0]

    @cached_property
    def tone_fault(self) -> Message | None:
        """How its tags hide its picture, with the remedy. Ask only if no head is found in it."""
        return tone_fault(self.header, ignore_window=self.decoding.ignore_window)

    def request(self, specs: tuple[InputSpec, ...] = (), *, full_size: bool = False) -> Request:
        """What to ask of a decoder, so that a model sees the head upright and facing right."""
        assert self.header, "only a film with a file is decoded"
        return Request(
            self.header.path,
            specs,
            pixel_aspect=self.pixel_aspect,
            mirror=self.faces_left,
            ignore_window=self.decoding.ignore_window,
            quarter_turns=self.pose.quarter_turns,
            full_size=full_size,
            apply_exif=self.decoding.apply_exif,
        )


def note_on_tone(films: Iterable[Film]) -> Message:
    """Say if the tags hide any of these films, in which no head was found. It is empty if not."""
    fault = next((film.tone_fault for film in films if film.tone_fault), None)
    return Message("At least one film {fault}", fault=fault) if fault else Message()


def by_device(films: Iterable[Film]) -> defaultdict[Device | None, list[Film]]:
    """The films of each device, in their order."""
    groups = defaultdict(list)
    for film in films:
        groups[film.device].append(film)
    return groups


def table_of_films(films: Iterable[Film]) -> list[list[str]]:
    """List the films by their labels, as the evidence of a question."""
    rows = [[str(film.label)] for film in films]
    return [["Film"], *rows]
