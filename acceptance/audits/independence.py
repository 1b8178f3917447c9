"""Whether the test is independent: of itself, of the model's training, and of the predictions."""

import hashlib
from collections.abc import Sequence
from functools import cache

import numpy as np

from acceptance.cases import Case, Clinic
from acceptance.metrics import radial_errors_mm
from acceptance.result import Finding
from acceptance.text import count
from models.arrays import Floats
from models.card import Training

COINCIDENT_MM = 0.01
MAX_COINCIDENT_PERCENT = 20.0


def patient_digest(patient_id: str, salt: str, birth_date: str = "") -> str:
    """Salted, slow, and cut to 20 bits, so that many pairs of ID and birth date share each one.

    A chance match only leaves an image out of a test, which is the safe side.
    """
    secret = f"{patient_id.casefold()} {birth_date}".encode("utf-8", "replace")
    return hashlib.scrypt(secret, salt=salt.encode(), n=2**13, r=8, p=1, dklen=3).hex()[:5]


def identities(case: Case) -> set[tuple[str, str]]:
    """Each of the case's IDs with its birth date, which may be empty."""
    return {(name, case.header.birth_date if case.header else "") for name in case.patient_ids}


def leave_out_duplicates(clinic: Clinic) -> None:
    unseen = [case.traced_px.tobytes() for case in clinic.cases if case.usable and not case.digest]
    if repeats := len(unseen) - len(set(unseen)):
        clinic.note(
            "identical_tracings",
            f"{count(repeats, 'tracing')} the same as another, point for point. If an image is"
            " listed twice, delete one, or add --images so that it is counted once.",
        )
    first_with: dict[str, Case] = {}
    for case in clinic.cases:
        if not (case.usable and case.digest):
            continue
        first = first_with.setdefault(case.digest, case)
        if first is not case:
            case.left_out = f"has the same pixels as {first.label}, and is counted once."
            clinic.note("duplicate_image", f"It {case.left_out}", case)
            # Whatever the IDs say, the two are one person.
            for other in [other for other in clinic.cases if other.patient == case.patient]:
                other.patient = first.patient


def seen_in_training(cases: Sequence[Case], training: Training) -> dict[Case, tuple[str, str]]:
    """A finding's code and the reason, for each case that the card says the model has seen."""
    images, patients = set(training.image_digests), set(training.patient_digests)
    known = {case.patient for case in cases if case.digest in images}
    if patients:
        digest = cache(lambda name, born: patient_digest(name, training.patient_salt, born))
        known |= {
            case.patient
            for case in cases
            for name, born in identities(case)
            if {digest(name, born), digest(name, "")} & patients
        }
    return {
        case: (
            ("training_image", "is one of the model's training images, and is left out.")
            if case.digest in images
            else (
                "training_patient",
                "is of a patient that the model was trained on, and is left out.",
            )
        )
        for case in cases
        if case.usable and case.patient in known
    }


def audit_circularity(device: str, cases: Sequence[Case], predicted_px: Floats) -> list[Finding]:
    """One tracer who started from the predictions taints the mean, so each is checked too."""
    coincident = traced = 0
    for case, predicted in zip(cases, predicted_px, strict=True):
        tracings = np.concatenate([case.by_tracer_px, case.traced_px[None]])
        # Many tracing programs round an imported point to a whole pixel.
        copies = np.stack([predicted, np.rint(predicted)])[:, None]
        errors = radial_errors_mm(copies, tracings, case.spacing_xy_mm)
        coincident += int((errors <= COINCIDENT_MM).any((0, 1)).sum())
        traced += int(case.is_traced.sum())
    if 100 * coincident <= MAX_COINCIDENT_PERCENT * traced:
        return []
    message = (
        f"{100 * coincident / traced:.0f} % of the traced points coincide with the predictions, so "
        "the tracing seems to have started from them, which flatters the model."
    )
    return [Finding(code="circular_truth", message=message, device=device, blocks_pass=True)]
