"""Everything that a run can be told, apart from which files to read."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from acceptance.criteria import Criteria
from acceptance.tracings.frames import Frame
from models.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the `ceph-accept` flag of the same name; docs/commands.md describes them."""

    spacing: float | tuple[float, float] | None = None
    """Millimetres a pixel; a pair is (x, y)."""
    group_by: str | Sequence[str] = ()
    gt_frame: Frame = field(default_factory=Frame)
    predictions_frame: Frame = field(default_factory=Frame)
    ruler: Sequence[str] = ()
    ignore_window: bool = False
    any_view: bool = False
    anonymize: bool = False
    criteria: Criteria | str | Path | None = None
    baseline: str | Path | None = None
    provider: str | None = None
    site: str | None = None
    seed: int = 0
    synthetic: bool = False

    def __post_init__(self) -> None:
        sizes = (
            *(self.spacing_xy_mm or ()),
            self.gt_frame.mm_per_px,
            self.predictions_frame.mm_per_px,
        )
        if not all(size is None or 0 < size < math.inf for size in sizes):
            raise InputError(
                "The pixel size", "is not a positive number", "Give it in mm, such as 0.1."
            )
        if self.seed < 0:
            raise InputError("--seed", "is negative", "Give 0 or more.")

    @property
    def spacing_xy_mm(self) -> tuple[float, float] | None:
        if self.spacing is None or isinstance(self.spacing, Sequence):
            return self.spacing
        return self.spacing, self.spacing

    def reading_flags(self, *frames: str) -> list[str]:
        """The flags that read images, and the points of each of `frames`, in this way.

        >>> Settings(spacing=0.1, gt_frame=Frame("mm"), any_view=True).reading_flags("gt")
        ['--spacing 0.1', '--gt-units mm', '--any-view']
        """
        values: dict[str, object] = {
            "spacing": " ".join(map(str, dict.fromkeys(self.spacing_xy_mm or ()))),
            "group_by": (
                self.group_by if isinstance(self.group_by, str) else " ".join(self.group_by)
            ),
        }
        for name in frames:
            given = asdict(getattr(self, f"{name}_frame")).items()
            values |= {f"{name}_{key}": v for key, v in given if v != getattr(Frame(), key)}
        values |= {"ignore_window": self.ignore_window, "any_view": self.any_view}
        return [
            f"--{key.replace('_', '-')}" + ("" if value is True else f" {value}")
            for key, value in values.items()
            if value
        ]
