"""A user's traced films, read through the catalog and audited as ceph-accept does."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from acceptance.catalog.catalog import Catalog
from acceptance.catalog.film import Film, by_device
from acceptance.criteria import Criteria
from acceptance.findings import Code, Finding
from acceptance.products.independence import identities
from acceptance.verdict.audits.calibration import audit_scale
from acceptance.verdict.audits.inputs import audit_file, audit_films
from acceptance.verdict.audits.tracings import audit_tracings
from models.landmarks import ALL_LANDMARKS, LandmarkSet
from train.data.cases import Case
from train.progress import Report


def scale_findings(catalog: Catalog, films: Sequence[Film]) -> list[Finding]:
    """Return the findings on each device's scale that would rule out a pass."""
    findings = []
    for device, device_films in by_device(films).items():
        if device:
            findings += audit_scale(catalog, device, device_films, Criteria()).findings
    return [finding for finding in findings if finding.blocks_pass]


def input_findings(catalog: Catalog, wanted: LandmarkSet) -> list[Finding]:
    """Return the findings on the files and the films, and those on odd tracings."""
    findings: list[Finding] = []
    for file in catalog.files:
        findings += audit_file(file, wanted, catalog)
    findings += audit_films(catalog)
    for finding in audit_tracings(catalog):
        if not finding.image or finding.code == Code.TRACING_UNUSUAL:
            findings.append(finding)
    return findings


def report_skipped(catalog: Catalog, report: Report) -> None:
    """Say why each traced film that cannot be used is skipped."""
    for film in catalog.films:
        if not film.usable:
            reason = film.unscored or film.why_duplicate
            report(f"Skipped: {film.label} {reason}")


def finding_lines(findings: Iterable[Finding]) -> list[str]:
    """Put each finding on a line, with its code and what it is about."""
    lines = []
    for finding in findings:
        subject = finding.image or finding.device or ""
        lines.append(f"[{finding.code}] {subject} {finding.message}")
    return lines


def cases_of(films: Iterable[Film], catalog: Catalog, dataset: str) -> list[Case]:
    """Make a case of each usable film, as yet in no split."""
    # A film that cannot be used may still give another ID of its patient.
    known_as: dict[int, set[tuple[str, str]]] = defaultdict(set)
    for film in catalog.films:
        known_as[film.patient] |= identities(film)
    cases = []
    for film in films:
        assert film.header and film.scale and film.device
        by_tracer = zip(film.traced.tracers, film.traced.by_tracer_px, strict=True)
        case = Case(
            name=film.key,
            dataset=dataset,
            split="",
            device=film.device.name,
            image=film.header.path,
            spacing_xy_mm=film.scale.xy_mm,
            tracings_px={
                tracer: ALL_LANDMARKS.arrange(points, catalog.landmarks)
                for tracer, points in by_tracer
            },
            film=film,
            identities=frozenset(known_as[film.patient]),
        )
        cases.append(case)
    return cases
