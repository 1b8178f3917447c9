"""Whether a unit's millimetres are real: by the size of its heads, and by a ruler."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from pydantic import BaseModel

from acceptance.audits.findings import Code, Finding
from acceptance.cohort.films import Cohort, Film, by_unit
from acceptance.cohort.units import Unit
from acceptance.scale.head_size import USUAL_SELLA_NASION_MM, sella_nasion_mm
from acceptance.scoring.metrics import mre
from models.common.arrays import Floats, finite_median
from models.common.fields import Number, Pair
from models.common.text import count

MAX_FLAGGED_SHARE = 0.1
RULER_TOLERANCE_PERCENT = 3.0
_ODD_SIZE = 0.08
RulerCheck = Literal["unverified", "verified", "wrong"]


class HeadSizes(Protocol):
    """Plausible Sella-Nasion lengths: for a unit's median, and for one film."""

    @property
    def device_sella_nasion_mm(self) -> Pair:
        """The least and the greatest median of a unit."""

    @property
    def image_sella_nasion_mm(self) -> Pair:
        """The least and the greatest length on one film."""


class Calibration(BaseModel):
    """What is known of a unit's pixel size. `suspect` is by its heads, and `scale` by a ruler."""

    median_sella_nasion_mm: Number = None
    suspect: bool = False
    mre_at_usual_head_size_mm: Number = None
    scale: RulerCheck = "unverified"
    ruler_error_percent: Number = None
    spacing_sources: dict[str, int] = {}
    orientation_sources: dict[str, int] = {}

    @property
    def in_doubt(self) -> bool:
        """Whether the heads or a ruler speak against the scale."""
        return self.suspect or self.scale == "wrong"


@dataclass(frozen=True)
class ScaleAudit:
    """What is known of one unit's scale."""

    calibration: Calibration
    findings: list[Finding]
    other_scales: list[Floats]
    """Factors, one for each film, under which a fail must also hold."""


def audit_scale(
    cohort: Cohort,
    unit: Unit,
    films: Sequence[Film],
    plausible: HeadSizes,
    errors_mm: Floats | None = None,
) -> ScaleAudit:
    """With `errors_mm` (film, landmark), a suspect unit also gets its MRE at a usual head size."""
    lengths = np.array([sella_nasion_mm(f.traced.mean_px, f.spacing_xy_mm) for f in films])
    known = lengths[np.isfinite(lengths)]
    scale, ruler_error, findings = _by_ruler(cohort, unit, films)
    median = float(np.median(known)) if len(known) else math.nan
    odd = list(_odd_heads(films, lengths, plausible.image_sella_nasion_mm))
    cause = _why_suspect(median, len(odd), len(known), plausible)
    if scale == "verified" and (copied := _on_a_copy(unit, films, heads_suspect=bool(cause))):
        scale, findings = "unverified", [copied]
    if scale != "verified" and (number := sum("spacing_xy_mm" in f.from_product for f in films)):
        message = (
            f"On {count(number, 'film')}, the pixel size is known only from the product's file."
        )
        findings.append(Code.SPACING_FROM_PRODUCT.found(message, unit.name))
    other_scales = [np.full(len(films), 1 / (1 + ruler_error / 100))] if scale == "wrong" else []
    if len(known) < len(films) / 2 and scale != "verified":
        message = "Sella and Nasion are traced on too few films to check the pixel size."
        findings.append(Code.CALIBRATION_UNCHECKED.found(message, unit.name))
    usual_mm = math.nan
    if cause:
        other_scales.append(USUAL_SELLA_NASION_MM / np.where(lengths > 0, lengths, median))
        message = f"{cause}, so the pixel size is suspect."
        if errors_mm is not None and math.isfinite(
            usual_mm := mre(errors_mm * other_scales[-1][:, None])
        ):
            message += (
                f" At a usual head size (S-N {USUAL_SELLA_NASION_MM:g} mm) the MRE would be roughly"
                f" {usual_mm:.2f} mm."
            )
        findings.append(Code.CALIBRATION_SUSPECT.found(message, unit.name))
    calibration = Calibration(
        median_sella_nasion_mm=median,
        suspect=bool(cause),
        mre_at_usual_head_size_mm=usual_mm,
        scale=scale,
        ruler_error_percent=ruler_error,
        spacing_sources=Counter(film.scale.source for film in films if film.scale),
        orientation_sources=Counter(film.orientation_source for film in films),
    )
    return ScaleAudit(calibration, findings + odd, other_scales)


def _by_ruler(
    cohort: Cohort, unit: Unit, films: Sequence[Film]
) -> tuple[RulerCheck, float, list[Finding]]:
    """The answer, the worst ruler's error in percent, and the finding."""
    rulers = [
        (r, film.scale.xy_mm) for r, film in cohort.rulers if film.unit == unit and film.scale
    ]
    if not rulers:
        return "unverified", math.nan, []
    error = max((ruler.error_percent(spacing) for ruler, spacing in rulers), key=abs)
    if abs(error) > RULER_TOLERANCE_PERCENT + 1e-9:
        message = f"By the ruler, the pixel size is off by {error:+.1f} %; the tolerance is 3 %."
        return "wrong", error, [Code.SCALE_WRONG.found(message, unit.name)]
    if uncovered := sum(
        not any(np.allclose(film.spacing_xy_mm, spacing, 0.01, 0) for _, spacing in rulers)
        for film in films
    ):
        message = (
            f"The ruler was measured at another pixel size than {count(uncovered, 'scored film')},"
            " so it cannot vouch for them."
        )
        return "unverified", error, [Code.SCALE_UNVERIFIED.found(message, unit.name)]
    message = f"The ruler confirms the pixel size, to {error:+.1f} %."
    return "verified", error, [Code.SCALE_VERIFIED.found(message, unit.name)]


def _on_a_copy(unit: Unit, films: Sequence[Film], *, heads_suspect: bool) -> Finding | None:
    """A ruler vouches for the picture that it was read on, and the points may be of another."""
    sizes = np.array([film.traced_size for film in films if film.traced_size])
    if len(sizes) and (
        abs(np.median(sizes) - 1) > RULER_TOLERANCE_PERCENT / 100
        or abs(sizes - 1).max() > _ODD_SIZE
    ):
        return Code.TRACED_ON_A_COPY.found(
            f"The tracings are {sizes.min():.2f} to {sizes.max():.2f} times the size of the heads"
            " in the films, so they seem to be made on a resized copy, for which the ruler cannot"
            " vouch.",
            unit.name,
        )
    if heads_suspect:
        message = (
            "The ruler agrees with the pixel size and the traced heads do not, so the points may be"
            " of a resized copy."
        )
        return Code.SCALE_UNVERIFIED.found(message, unit.name, mild=True)
    return None


def audit_untraced_scale(
    unit: Unit, median_mm: float | None, plausible: HeadSizes
) -> list[Finding]:
    """Check an untraced unit's scale by the bundled model's median Sella-Nasion."""
    low, high = plausible.device_sella_nasion_mm
    if median_mm is None or low <= median_mm <= high:
        return []
    message = (
        f"By the bundled model's points, the median Sella-Nasion length is {median_mm:.1f} mm,"
        f" outside {low:g} to {high:g} mm, so the pixel size is suspect."
    )
    return [Code.CALIBRATION_SUSPECT.found(message, unit.name)]


def impossible_heads(films: Sequence[Film], plausible: HeadSizes) -> dict[Film, str]:
    """Why each cannot be scored. A unit that is out of scale as a whole is left to its audit."""
    (low, high), (least, most), found = (
        plausible.image_sella_nasion_mm,
        plausible.device_sella_nasion_mm,
        {},
    )
    for group in by_unit(films).values():
        lengths = np.array([film.traced.sella_nasion_mm for film in group])
        for film, length in (
            zip(group, lengths, strict=True) if least <= finite_median(lengths) <= most else ()
        ):
            if length < low or length > high:
                found[film] = (
                    f"has a Sella-Nasion length of {length:.1f} mm, outside {low:g} to {high:g} mm."
                    " Correct its pixel size, or its tracing's units."
                )
    return found


def _odd_heads(films: Sequence[Film], lengths_mm: Floats, bounds: Pair) -> Iterator[Finding]:
    low, high = bounds
    for film, length in zip(films, lengths_mm, strict=True):
        if length < low or length > high:
            message = f"Sella-Nasion measures {length:.1f} mm, outside {low:g} to {high:g} mm."
            yield Code.CALIBRATION_SUSPECT.found(message, film.unit_name, film.label)


def _why_suspect(median_mm: float, n_odd: int, n_known: int, plausible: HeadSizes) -> str | None:
    low, high = plausible.device_sella_nasion_mm
    if median_mm < low or median_mm > high:
        return (
            f"The median traced Sella-Nasion length is {median_mm:.1f} mm, outside {low:g} to"
            f" {high:g} mm"
        )
    if n_odd > MAX_FLAGGED_SHARE * n_known:
        low, high = plausible.image_sella_nasion_mm
        return (
            f"Sella-Nasion is outside {low:g} to {high:g} mm on {n_odd} of {count(n_known, 'film')}"
        )
    return None
