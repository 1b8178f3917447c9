"""Whether a device's millimetres are real: by the size of its heads, and by a ruler."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from acceptance.cases import NO_SPACING, Case, Clinic
from acceptance.criteria import Criteria
from acceptance.metrics import USUAL_SELLA_NASION_MM, at_usual_head_size, mre, sella_nasion_mm
from acceptance.result import Calibration, Finding
from acceptance.text import count
from models.arrays import Floats
from models.errors import InputError

MAX_FLAGGED_SHARE = 0.1
RULER_TOLERANCE_PERCENT = 3.0
HEAD_SIZE_CAVEAT = (
    "The head-size check catches only gross errors of scale. Verify each device's pixel size "
    "against the ruler in an image, with --ruler."
)


@dataclass(frozen=True)
class Ruler:
    description: str
    spacing_xy_mm: Floats
    error_percent: float
    """By how much that pixel size overstates the distance."""


@dataclass(frozen=True)
class ScaleAudit:
    calibration: Calibration
    findings: list[Finding]
    other_scales: list[Floats]
    """Factors, one for each image, under which a fail must also hold."""


def measure_rulers(rulers: Sequence[str], clinic: Clinic) -> dict[str, list[Ruler]]:
    """Each ruler, under the device of its image."""
    traced = {case.key: case for case in clinic.cases}
    measured = defaultdict(list)
    for ruler in rulers:
        name, *fields = ruler.rsplit(",", 5)
        try:
            x1, y1, x2, y2, true_mm = numbers = [float(field) for field in fields]
            if not all(map(math.isfinite, numbers)) or true_mm <= 0 or (x1, y1) == (x2, y2):
                raise ValueError
        except ValueError:
            raise InputError(
                f"--ruler {ruler}",
                "is not two different points and a distance",
                "Write IMAGE,X1,Y1,X2,Y2,MM with the points in pixels.",
            ) from None
        found = clinic.index.find(name.strip()).names
        case = (traced.get(found[0]) or clinic.untraced.get(found[0])) if len(found) == 1 else None
        if not case or not case.device:
            raise InputError(
                f"--ruler {ruler}", "does not name one cephalogram", "Give its path below --images."
            )
        if not case.spacing:
            raise InputError(f"--ruler {ruler}", "names an image with no pixel size", NO_SPACING)
        if case.size_wh and not all(
            -1 <= v <= size for v, size in zip(numbers, case.size_wh * 2, strict=False)
        ):
            raise InputError(
                f"--ruler {ruler}", "has a point outside the image", "Give stored pixels."
            )
        measured_mm = math.hypot(*(case.spacing_xy_mm * (x2 - x1, y2 - y1)))
        description = ",".join([case.label if case.tracings else clinic.label(case.key), *fields])
        measured[case.device].append(
            Ruler(description, case.spacing_xy_mm, 100 * (measured_mm / true_mm - 1))
        )
    return measured


def audit_scale(
    device: str,
    cases: Sequence[Case],
    errors_mm: Floats,
    rulers: Sequence[Ruler],
    criteria: Criteria,
) -> ScaleAudit:
    lengths = np.array([sella_nasion_mm(case.traced_px, case.spacing_xy_mm) for case in cases])
    known = lengths[np.isfinite(lengths)]
    calibration = Calibration(
        spacing_sources=Counter(case.spacing.source for case in cases if case.spacing),
        orientation_sources=Counter(case.orientation_source for case in cases),
    )
    audit = ScaleAudit(calibration, [], [])

    def report(code: str, message: str, *, blocks: bool = True, image: str | None = None) -> None:
        audit.findings.append(
            Finding(code=code, message=message, device=device, image=image, blocks_pass=blocks)
        )

    if rulers:
        calibration.ruler_error_percent = error = max((r.error_percent for r in rulers), key=abs)
        uncovered = sum(
            not any(
                np.allclose(case.spacing_xy_mm, r.spacing_xy_mm, rtol=0.01, atol=0) for r in rulers
            )
            for case in cases
        )
        if abs(error) > RULER_TOLERANCE_PERCENT + 1e-9:
            calibration.scale = "wrong"
            audit.other_scales.append(np.full(len(cases), 1 / (1 + error / 100)))
            report(
                "scale_wrong",
                f"By the ruler, the pixel size is off by {error:+.1f} %; the tolerance is 3 %.",
            )
        elif uncovered:
            report(
                "scale_unverified",
                "The ruler was measured at another pixel size than"
                f" {count(uncovered, 'scored image')}, so it cannot vouch for them.",
            )
        else:
            calibration.scale = "verified"
            report(
                "scale_verified",
                f"The ruler confirms the pixel size, to {error:+.1f} %.",
                blocks=False,
            )
    if len(known) < len(cases) / 2 and calibration.scale != "verified":
        report(
            "calibration_unchecked",
            "Sella and Nasion are traced on too few images to check the pixel size.",
        )
    if not len(known):
        return audit

    calibration.median_sella_nasion_mm = median = float(np.median(known))
    low, high = criteria.image_sella_nasion_mm
    flagged = np.flatnonzero((lengths < low) | (lengths > high)).tolist()
    smallest, largest = criteria.device_sella_nasion_mm
    cause = None
    if not smallest <= median <= largest:
        cause = (
            f"The median traced Sella-Nasion length is {median:.1f} mm, outside {smallest:g} to"
            f" {largest:g} mm"
        )
    elif len(flagged) > MAX_FLAGGED_SHARE * len(known):
        cause = (
            f"Sella-Nasion is outside {low:g} to {high:g} mm on {len(flagged)} of"
            f" {count(len(known), 'image')}"
        )
    if cause:
        factors = at_usual_head_size(
            np.ones((len(cases), 1)), np.where(lengths > 0, lengths, median)
        )[:, 0]
        calibration.suspect = True
        audit.other_scales.append(factors)
        usual = mre(errors_mm * factors[:, None])
        message = f"{cause}, so the pixel size is suspect."
        if math.isfinite(usual):
            calibration.mre_at_usual_head_size_mm = usual
            message += (
                f" At a usual head size (S-N {USUAL_SELLA_NASION_MM:g} mm) the MRE would be roughly"
                f" {usual:.2f} mm."
            )
        report("calibration_suspect", message)
    for index in flagged:
        message = f"Sella-Nasion measures {lengths[index]:.1f} mm, outside {low:g} to {high:g} mm."
        report("calibration_suspect", message, blocks=False, image=cases[index].label)
    return audit
