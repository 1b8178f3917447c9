"""What to do about a verdict."""

from collections.abc import Sequence

from acceptance.result import Finding
from acceptance.text import count
from acceptance.verdict import Judgement

_FIX_CALIBRATION = (
    "Fix the calibration: measure the ruler in an image, then correct the pixel size on the unit "
    "or give it in a spacing_mm column, and run again."
)
_BY_CODE = {
    "calibration_suspect": _FIX_CALIBRATION,
    "scale_wrong": _FIX_CALIBRATION,
    "calibration_unchecked": (
        "Trace Sella and Nasion on every image, or verify the scale with --ruler."
    ),
    "scale_unverified": "Give --ruler once for each pixel size in use on this unit.",
    "circular_truth": "Trace again blind, without seeing the program's points.",
    "no_tracings": "Trace 20 to 30 of this unit's cephalograms, each of a different patient.",
}


def next_steps(
    judgement: Judgement, findings: Sequence[Finding], finetune_command: str | None
) -> list[str]:
    if judgement.verdict == "pass":
        return ["Keep this report, and test again after a software update or a service visit."]
    steps = list(dict.fromkeys(_BY_CODE[f.code] for f in findings if f.blocks_pass))
    blocked = bool(steps)
    if judgement.too_many_unscored:
        steps.append("Put right the skipped images or missing points, and run again.")
    if judgement.verdict == "fail":
        steps.append("Do not rely on these landmarks on this unit; check and correct every point.")
        steps.append(
            "Fine-tune on about 20 traced images of this unit, then test again on other patients:"
            f" {finetune_command}"
            if finetune_command
            else "Send this report to the maker of the software, or test another product."
        )
    elif judgement.more_images and not blocked:
        steps.append(
            f"Trace about {count(judgement.more_images, 'more image')}, each of a new patient."
        )
    elif not steps:
        steps.append(
            "A figure is missing, or so near its limit that more images are unlikely to decide "
            "it. Check the landmarks named above by eye."
        )
    return steps
