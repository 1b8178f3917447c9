"""A traced radiograph, and a data set of them."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from acceptance.tracings.records import Tracing
from models.common.arrays import Floats
from models.common.errors import InputError
from models.landmarks import ALL_LANDMARKS, LANDMARKS

IMAGE_SUFFIXES = {".png", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff"}


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    dataset: str
    split: str
    device: str
    image: Path | None
    spacing_xy_mm: tuple[float, float]
    tracings_px: Mapping[str, Floats]
    """Points by tracer: the 19, or all 29."""

    @property
    def paper_tracing(self) -> str:
        """The paper's ground truth: the senior's on ISBI, the mean of the tracers elsewhere."""
        return "senior" if self.dataset == "isbi" else "mean"

    def points_px(self, tracing: str, count: int = len(LANDMARKS)) -> Floats:
        """The first `count` of the 29: one tracer's, or for "mean" the mean of all."""
        tracers = self.tracings_px if tracing == "mean" else [tracing]
        points = np.mean([self.tracings_px[name] for name in tracers], axis=0)[:count]
        return np.concatenate([points, np.full((count - len(points), 2), np.nan)])


def truth_of(
    cases: Sequence[Case], tracing: str, count: int = len(LANDMARKS)
) -> tuple[Floats, Floats]:
    """Traced points (case, landmark, 2) and pixel sizes (case, 2)."""
    return (
        np.stack([case.points_px(tracing, count) for case in cases]),
        np.array([case.spacing_xy_mm for case in cases]),
    )


@dataclass(frozen=True)
class Inventory:
    """What the study's pages say about a copy of a data set."""

    summary: str
    is_subset: bool
    """Whether it lacks images that the paper used."""
    devices: tuple[str, ...]
    devices_with_images: tuple[str, ...]
    tracings_fingerprint: str


@dataclass(frozen=True)
class DataSet:
    name: str
    root: Path
    cases: tuple[Case, ...]
    """Every traced case, with an image or not."""

    def with_images(self, *splits: str) -> list[Case]:
        """The usable cases of those splits, or of all."""
        found = [c for c in self.cases if c.image and (not splits or c.split in splits)]
        if not found:
            raise InputError(
                self.root,
                f"holds no {self.name} image of the split {' or '.join(splits)}",
                "Check that the download is complete.",
            )
        return found

    def summary(self) -> str:
        parts = []
        for split in dict.fromkeys(case.split for case in self.cases):
            cases = [case for case in self.cases if case.split == split]
            missing = sum(case.image is None for case in cases)
            note = f" ({missing} more are traced but have no image)" if missing else ""
            parts.append(f"{split} {len(cases) - missing}{note}")
        return f"{self.name}: {', '.join(parts)}"

    def inventory(self) -> Inventory:
        usable = [case for case in self.cases if case.image]
        traced = [(c.name, c.spacing_xy_mm, c.points_px(c.paper_tracing).tolist()) for c in usable]
        return Inventory(
            self.summary(),
            any(not case.image and case.split != "test2" for case in self.cases),
            tuple(sorted({case.device for case in self.cases})),
            tuple(sorted({case.device for case in usable})),
            hashlib.sha256(repr(traced).encode()).hexdigest()[:16],
        )


def images_by_stem(paths: Iterable[Path]) -> dict[str, Path]:
    return {path.stem: path for path in sorted(paths) if path.suffix.lower() in IMAGE_SUFFIXES}


def complete_points(tracing: Tracing) -> Floats:
    """All 29, of which only the 19 must be there."""
    points = tracing.array(ALL_LANDMARKS)
    if np.isnan(points[: len(LANDMARKS)]).any():
        raise InputError(
            tracing.source,
            f"'{tracing.image}' lacks some of the 19 landmarks",
            "Download it again.",
        )
    return points
