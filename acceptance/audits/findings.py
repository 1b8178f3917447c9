"""The one table of finding codes. docs/findings.md explains each; a code is never renamed."""

from enum import StrEnum, auto

from pydantic import BaseModel

from models.common.fields import Text

_FIX_CALIBRATION = (
    "Fix the calibration: measure the ruler in an image, then correct the pixel size on the unit "
    "or give the measured one, and run again."
)


class Finding(BaseModel):
    """Something about the inputs that bears on the verdict, for one image, one unit or the run."""

    code: str
    message: Text
    device: Text | None = None
    image: Text | None = None
    blocks_pass: bool = False


class Code(StrEnum):
    # The scale
    CALIBRATION_SUSPECT = auto()
    CALIBRATION_UNCHECKED = auto()
    SCALE_VERIFIED = auto()
    SCALE_WRONG = auto()
    SCALE_UNVERIFIED = auto()
    SPACING_OVERRIDDEN = auto()
    SPACING_FROM_PRODUCT = auto()
    TRACED_ON_A_COPY = auto()

    # The films
    NO_TRACINGS = auto()
    DEVICE_UNKNOWN = auto()
    DEVICE_UNNAMED = auto()
    STATIONS_MERGED = auto()
    DETAILS_FROM_PRODUCT = auto()
    ONE_PATIENT_ID = auto()
    DUPLICATE_IMAGE = auto()
    TRAINING_IMAGE = auto()
    TRAINING_PATIENT = auto()
    FACES_LEFT = auto()
    ORIENTATION_CONFLICT = auto()
    TURNED = auto()
    WINDOW_SATURATED = auto()
    FOR_PROCESSING = auto()

    # The tracings
    CIRCULAR_TRUTH = auto()
    TRACERS_NOT_INDEPENDENT = auto()
    TRACERS_DISAGREE = auto()
    IDENTICAL_TRACINGS = auto()
    TRACING_ZERO = auto()
    TRACING_FRAME_UNKNOWN = auto()
    TRACING_NORMALISED = auto()
    TRACING_IN_MM = auto()
    TRACING_AXES_SWAPPED = auto()
    TRACING_Y_UPWARD = auto()
    TRACING_OUTSIDE_IMAGE = auto()
    TRACING_SIDES_DIFFER = auto()
    TRACING_LABELS_EXCHANGED = auto()
    TRACING_MISCOUNTED = auto()
    TRACING_REPEATED_LABEL = auto()
    TRACING_UNUSUAL = auto()

    # The product's answers
    PREDICTIONS_FRAME_SUSPECT = auto()
    LABELS_SUSPECT = auto()
    PAIRING_SUSPECT = auto()
    POINTS_OMITTED = auto()
    RADIUS_UNDERCOVERS = auto()
    NOT_RECOGNISED = auto()
    MEASUREMENT_AMBIGUOUS = auto()
    MEASUREMENT_CONVENTION = auto()
    MEASUREMENT_UNAVAILABLE = auto()
    LENGTHS_WITHHELD = auto()
    ADAPTATION_PATIENT = auto()
    ADAPTATION_UNCONFIRMED = auto()

    # What was read and not used
    MATCHED_LOOSELY = auto()
    UNKNOWN_LANDMARKS = auto()
    NUMBERED_LANDMARKS = auto()
    NAMES_SUGGESTED = auto()
    CRITERIA_QUERIED = auto()
    INPUT_NOT_USED = auto()
    FILES_IGNORED = auto()
    UNTRACED_POINTS = auto()
    UNTRACED_IMAGES = auto()
    UNTRACED_PREDICTIONS = auto()

    def found(
        self,
        message: str,
        device: str | None = None,
        image: str | None = None,
        *,
        mild: bool = False,
    ) -> Finding:
        """A finding about a single image, or a `mild` one, never rules out a pass."""
        blocks = self in _BLOCKING and image is None and not mild
        return Finding(
            code=self.value, message=message, device=device, image=image, blocks_pass=blocks
        )


_BLOCKING: dict[str, str] = {
    Code.CALIBRATION_SUSPECT: _FIX_CALIBRATION,
    Code.SCALE_WRONG: _FIX_CALIBRATION,
    Code.CALIBRATION_UNCHECKED: "Trace Sella and Nasion on every image, or give --ruler.",
    Code.SCALE_UNVERIFIED: "Give --ruler once for each pixel size in use on this unit.",
    Code.CIRCULAR_TRUTH: "Trace again blind, without seeing the program's points.",
    Code.SPACING_FROM_PRODUCT: "Verify the pixel size with --ruler, or give your own.",
    Code.TRACED_ON_A_COPY: "Say what the points were made on, with --gt-scale, and run again.",
    Code.PREDICTIONS_FRAME_SUSPECT: "State the frame as named above, and run again.",
    Code.LABELS_SUSPECT: (
        "Check the matching above, give it with --landmark-names, and run again."
    ),
    Code.PAIRING_SUSPECT: "Check which image each row belongs to, in both files, and run again.",
    Code.TRACERS_DISAGREE: "Correct the tracing that is at fault, or leave it out, and run again.",
    Code.NO_TRACINGS: "Trace 20 to 30 of this unit's cephalograms, each of a different patient.",
    Code.DEVICE_UNKNOWN: "Put right the skipped images, and run again.",
}
"""A code rules out a pass by having a remedy here, so none can do so without one."""


MISREADINGS = {
    Code.PREDICTIONS_FRAME_SUSPECT,
    Code.LABELS_SUSPECT,
    Code.PAIRING_SUSPECT,
    Code.TRACED_ON_A_COPY,
}
"""The errors come from how the files were read, so they rule out a fail as well."""


def remedy_for(finding: Finding) -> str:
    """What to do about a finding that rules out a pass."""
    return _BLOCKING[finding.code]
