"""A clinic's traced images, read and audited as ceph-accept does, and split by patient."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from acceptance.audits.calibration import audit_scale
from acceptance.audits.independence import identities, leave_out_duplicates, seen_in_training
from acceptance.cases import Case as ClinicCase
from acceptance.criteria import Criteria
from acceptance.evaluation import load_clinic
from acceptance.predicting import decode_cases
from acceptance.settings import Settings
from models.card import ModelCard
from models.errors import InputError
from models.landmarks import LANDMARKS
from train.data.cache import Sample
from train.data.cases import Case


@dataclass(frozen=True)
class ClinicSamples:
    training: list[Sample]
    testing: list[Sample]
    training_identities: set[tuple[str, str]]
    scale_suspect: bool


def read_clinic(
    images: Path,
    gt: Sequence[Path],
    card: ModelCard,
    test_share: float,
    settings: Settings,
    report: Callable[[str], None],
) -> ClinicSamples:
    clinic = load_clinic(gt, images, settings)
    prepared = decode_cases(clinic, (card.input,), settings, lambda decoded: decoded.prepared[0])
    leave_out_duplicates(clinic)
    cases = [case for case in clinic.cases if case.usable]
    for case in clinic.cases:
        if not case.usable:
            report(f"Skipped: {case.label} {case.unscored or case.left_out}")
    scale = [
        finding
        for device, members in _by_device(cases).items()
        for finding in audit_scale(
            device, members, np.full((len(members), len(LANDMARKS)), np.nan), (), Criteria()
        ).findings
        if finding.blocks_pass
    ]
    for finding in [
        *scale,
        *(f for f in clinic.findings if not f.image or f.code == "tracing_unusual"),
    ]:
        report(f"[{finding.code}] {finding.image or finding.device or ''} {finding.message}")
    seen = {case.patient for case in seen_in_training(clinic.cases, card.training)}
    apart = patients_for_testing(cases, seen, test_share, settings.seed)
    if not apart:
        raise InputError(
            images,
            "has too few usable patients to train on some and test on others that the model has not"
            " seen",
            "Trace about 20 images of different patients for each device.",
        )

    def sample(case: ClinicCase) -> Sample:
        assert case.header and case.spacing and case.digest
        traced = Case(
            case.label,
            "clinic",
            "",
            str(case.device),
            case.header.path,
            case.spacing.xy_mm,
            {"mean": case.traced_px},
        )
        return Sample(
            traced, prepared[case].grey, prepared[case].to_network, case.digest, case.header.size_wh
        )

    trained = {case.patient for case in cases} - apart
    return ClinicSamples(
        [sample(case) for case in cases if case.patient in trained],
        [sample(case) for case in cases if case.patient in apart],
        {pair for case in clinic.cases if case.patient in trained for pair in identities(case)},
        bool(scale),
    )


def _by_device(cases: Sequence[ClinicCase]) -> dict[str, list[ClinicCase]]:
    groups = defaultdict(list)
    for case in cases:
        groups[str(case.device)].append(case)
    return groups


def patients_for_testing(
    cases: Sequence[ClinicCase], seen: set[int], share: float, seed: int
) -> set[int]:
    """A share of each device's patients. Someone imaged on two units is on one side for both."""
    rng = np.random.default_rng(seed)
    apart: set[int] = set()
    settled = set(seen)
    for members in _by_device(cases).values():
        patients = {case.patient for case in members}
        wanted = min(max(1, round(share * len(patients))), len(patients) - 1) - len(
            patients & apart
        )
        apart |= set(rng.permutation(sorted(patients - settled))[: max(wanted, 0)].tolist())
        settled |= patients
    return apart
