"""A traced image on its way through a run, and the clinic that holds them all."""

from dataclasses import dataclass, field

import numpy as np

from acceptance.images.header import Header, Spacing
from acceptance.names import NameIndex
from acceptance.result import Finding, Skipped
from acceptance.tracings.records import Tracing
from models.arrays import Array, Floats
from models.landmarks import INDEX, LANDMARKS

NO_SPACING = "Give --spacing MM, or a spacing_mm column."


@dataclass(eq=False)
class Case:
    key: str
    """The path below --images, or the tracing's name for it where there is no such file."""
    label: str
    """What the outputs call it: the tracings' name for it, or a code."""
    tracings: list[Tracing] = field(default_factory=list)
    header: Header | None = None
    device: str | None = None
    patient_ids: tuple[str, ...] = ()
    """From the `patient` column and from the tags."""
    patient: int = 0
    spacing: Spacing | None = None
    by_tracer_px: Floats = field(default_factory=lambda: np.empty((0, len(LANDMARKS), 2)))
    faces_left: bool = False
    orientation_source: str = "assumed"
    digest: str | None = None
    unscored: str | None = None
    """Why it could not be scored; this counts against its device."""
    left_out: str | None = None
    """Why it is left out on purpose; this does not."""

    @property
    def usable(self) -> bool:
        return self.unscored is None and self.left_out is None

    @property
    def size_wh(self) -> tuple[int, int] | None:
        stated = (tracing.size_wh for tracing in self.tracings if tracing.size_wh)
        return self.header.size_wh if self.header else next(stated, None)

    @property
    def spacing_xy_mm(self) -> Floats:
        assert self.spacing, "only a case with a pixel size is scored"
        return np.array(self.spacing.xy_mm)

    @property
    def traced_px(self) -> Floats:
        """Each landmark's mean over the tracers who placed it; NaN where none did."""
        placed = np.isfinite(self.by_tracer_px).sum(0)
        return np.asarray(np.nansum(self.by_tracer_px, 0) / np.where(placed, placed, np.nan))

    @property
    def is_traced(self) -> Array:
        """Which of the 19 landmarks any tracer placed."""
        traced = np.zeros(len(LANDMARKS), bool)
        for tracing in self.tracings:
            traced[[INDEX[symbol] for symbol, point in tracing.points.items() if point.placed]] = (
                True
            )
        return traced


class Labels:
    """Names for files in the outputs. Codes are given out in order of first mention."""

    def __init__(self, anonymize: bool) -> None:
        self.anonymize = anonymize
        self._codes: dict[str, dict[str, str]] = {}

    def __call__(self, name: str, kind: str = "image") -> str:
        if not self.anonymize:
            return name
        codes = self._codes.setdefault(kind, {})
        return codes.setdefault(name, f"{kind}-{len(codes) + 1:04}")


@dataclass
class Clinic:
    label: Labels
    index: NameIndex
    has_images: bool
    cases: list[Case] = field(default_factory=list)
    untraced: dict[str, Case] = field(default_factory=dict)
    """The folder's other cephalograms, by path."""
    untraced_devices: dict[str, int] = field(default_factory=dict)
    """Devices with cephalograms but no tracing, and how many."""
    findings: list[Finding] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    """Files that were not traced and could not have been used."""

    def note(self, code: str, message: str, case: Case | None = None) -> None:
        device, image = (case.device, case.label) if case else (None, None)
        self.findings.append(Finding(code=code, message=message, device=device, image=image))
