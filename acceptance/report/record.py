"""The report's last section: what was tested, how, and what was left out."""

from acceptance.report import wording
from acceptance.report.document import Block, Heading, Paragraph, Table
from acceptance.result import Record, Result
from acceptance.verdict.criteria import PROVENANCE, Criteria
from models.card import ModelCard
from models.common.text import count, printable, some

DISCLAIMER = "ceph-accept is an evaluation aid and not a medical device."
_MOST_FINDINGS_OF_A_KIND = 6


def record_blocks(result: Result) -> list[Block]:
    blocks: list[Block] = [
        Heading("The record"),
        record_table(result.record),
        Heading("Pixel size and orientation", 3),
    ]
    rows = [
        [
            device.name,
            _counted(device.calibration.spacing_sources),
            wording.number(device.calibration.median_sella_nasion_mm, 1),
            device.calibration.scale,
            _counted(device.calibration.orientation_sources),
        ]
        for device in result.devices
    ]
    headings = ["Device", "Pixel size from", "Median S-N, mm", "Scale by ruler", "Facing side from"]
    blocks = blocks[:-1] if result.is_survey else [*blocks, Table(headings, rows, prose=True)]
    if result.findings:
        findings = wording.grouped_findings(result.findings, _MOST_FINDINGS_OF_A_KIND)
        blocks += [
            Heading("Findings", 3),
            Table(["Code", "Where", "Finding"], findings, prose=True),
        ]
    by_reason: dict[tuple[str, bool], list[str]] = {}
    for s in result.skipped:
        by_reason.setdefault((s.reason, s.counts_as_unscored), []).append(s.image)
    skipped = [
        [some(names, 30), why, "yes" if counts else "no"]
        for (why, counts), names in by_reason.items()
    ]
    return [
        *blocks,
        Heading("Skipped", 3),
        (
            Table(["Image", "Reason", "Counts as unscored"], skipped, prose=True)
            if skipped
            else Paragraph("Nothing was skipped.")
        ),
    ]


def record_table(record: Record) -> Table:
    rows = [
        ("Date", record.date.isoformat(" ")),
        ("Site", record.site),
        ("Product", record.product),
        (
            record.subject_kind.capitalize(),
            f"{record.subject.name}, SHA-256 {record.subject.sha256}",
        ),
        *(("Tracings", f"{file.name}, SHA-256 {file.sha256}") for file in record.tracings),
        (
            "Adaptation",
            record.adaptation and f"{record.adaptation.name}, SHA-256 {record.adaptation.sha256}",
        ),
        ("Analyses", ", ".join(record.analyses)),
        *(_card_rows(record.card) if record.card else ()),
        *(("Note", note) for note in record.notes),
        ("Run by", record.provider),
        (
            "Criteria",
            (
                f"Version {record.criteria.criteria_version}: {_criteria(record.criteria)}"
                f" {PROVENANCE}"
            ),
        ),
        ("Flags", " ".join(record.flags)),
        ("Intervals", f"95 %, resampling patients 10,000 times with seed {record.seed}"),
        ("Versions", ", ".join(f"{name} {version}" for name, version in record.versions.items())),
    ]
    return Table(
        ["Item", "Value"], [(name, printable(value)) for name, value in rows if value], prose=True
    )


def _card_rows(card: ModelCard) -> list[tuple[str, str | None]]:
    spec, training, measured = card.input, card.training, card.in_domain
    return [
        (
            "Model card",
            (
                f"Version {card.card_version}: {card.architecture}, {card.precision}; initial"
                f" weights: {card.initial_weights}; input {spec.width} x {spec.height} x"
                f" {spec.channels}, {spec.resize}; {len(card.landmarks)} landmarks as"
                f" {card.output.kind}. The whole card is in result.json."
            ),
        ),
        (
            "Trained on",
            (
                f"{', '.join(training.sets)} ({', '.join(training.devices)}); "
                f"{count(len(training.image_digests), 'image')} on record"
                if training.sets
                else None
            ),
        ),
        (
            "In-domain MRE",
            (
                f"{measured.mre_mm:.2f} mm on {measured.split} (tracing: {measured.tracing})"
                if measured
                else None
            ),
        ),
        ("Card notes", " ".join(card.notes)),
    ]


def _criteria(criteria: Criteria) -> str:
    parts = [
        f"MRE {criteria.mre_mm:g} mm",
        *(f"{name} {mm:g} mm" for name, mm in criteria.landmarks_mm.items()),
        f"other landmarks {criteria.other_landmarks_mm:g} mm",
        *(
            f"SDR at {float(mm):g} mm at least {rate:g} %"
            for mm, rate in criteria.sdr_percent.items()
        ),
        *([] if criteria.gd_percent is None else [f"GD {criteria.gd_percent:g} %"]),
        *(f"{name} error {limit:g}" for name, limit in criteria.measurements.items()),
        *(
            []
            if criteria.gross_percent is None
            else [
                f"errors over {criteria.gross_mm:g} mm in {criteria.gross_percent:g} % of patients"
            ]
        ),
        *(["the tracers' own distance settles close cases"] * criteria.tracers_basis),
        *([f"looks at {', '.join(map(str, criteria.looks))} patients"] * bool(criteria.looks)),
        f"at least {criteria.min_patients} patients",
        f"at most {criteria.max_unscored_percent:g} % unscored",
        "S-N {:g} to {:g} mm for a device and {:g} to {:g} mm for an image".format(
            *criteria.device_sella_nasion_mm, *criteria.image_sella_nasion_mm
        ),
    ]
    return "; ".join(parts) + "."


def _counted(sources: dict[str, int]) -> str:
    return "; ".join(f"{source} ({number})" for source, number in sources.items()) or "-"
