"""Pairing tracings with images, and settling each one's device, patient and pixel size."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from acceptance.cases import NO_SPACING, Case, Clinic, Labels
from acceptance.devices import UNNAMED, DeviceNamer
from acceptance.images.folder import NOT_AN_IMAGE, Folder, scan
from acceptance.images.header import Header, Spacing
from acceptance.names import NameIndex
from acceptance.result import Finding, Skipped
from acceptance.settings import Settings
from acceptance.text import count, some
from acceptance.tracings.records import Tracing, TracingFile
from models.errors import InputError

_NOT_FOUND = (
    "is traced, but no image below --images has that name. Correct the name, or add the file."
)


def pair(
    files: Sequence[TracingFile],
    images: Path | None,
    settings: Settings,
    predictions: Sequence[TracingFile] = (),
) -> Clinic:
    """`predictions` are read here only for the columns that describe the images."""
    namer = DeviceNamer(settings.group_by)
    folder = scan(images, namer.tags) if images else Folder()
    uids = {name: h.sop_instance_uid for name, h in folder.headers.items() if h.sop_instance_uid}
    index = NameIndex([*folder.headers, *folder.unreadable], uids)
    clinic = Clinic(Labels(settings.anonymize), index, has_images=images is not None)
    cases, listed_only = _gather(clinic, files, folder)
    exported = [by_image(file, clinic, []) for file in predictions]
    if images and not any(key in folder.headers or key in folder.unreadable for key in cases):
        raise InputError(
            files[0].path,
            f"names none of the images in {images} (it has"
            f" {some([c.label for c in cases.values()], 3)})",
            "`image` must be a path below --images, a file name, a stem or a SOPInstanceUID.",
        )
    for name, header in folder.headers.items():
        if name not in cases:
            _set_aside(clinic, name, header, settings)
    clinic.cases = list(cases.values())
    headers = [case.header for case in (*clinic.cases, *clinic.untraced.values()) if case.header]
    namer.learn(headers)
    for case in clinic.cases:
        described = [tracing for file in exported for tracing in file.get(case.key, ())]
        _settle(case, described, folder, namer, settings, clinic.has_images)
    _number_patients(clinic)
    _account_for_the_rest(clinic, folder, namer, listed_only)
    return clinic


def by_image(
    file: TracingFile, clinic: Clinic, findings: list[Finding], strays: NameIndex | None = None
) -> dict[str, list[Tracing]]:
    """A file's tracings by the image that each names, one for each tracer."""
    found: dict[str, dict[str, Tracing]] = {}
    loose = []
    for tracing in file.tracings:
        match = clinic.index.find(tracing.image)
        if strays and not match.names:
            match = strays.find(tracing.image)
        if len(match.names) > 1:
            lines = dict.fromkeys(point.where for point in tracing.points.values())
            raise InputError(
                file.path,
                f"'{tracing.image}' ({some(list(lines) or [tracing.where], 3)}) fits "
                f"{count(len(match.names), 'image')}: {some(sorted(match.names))}",
                "Name it by its path below --images, with its extension.",
            )
        key = match.names[0] if match.names else tracing.image
        loose += [key] * match.loose
        kept = found.setdefault(key, {}).setdefault(tracing.rater, tracing)
        if kept is not tracing:
            kept.absorb(tracing)
    findings += _remarks(file, len(set(loose)), clinic.label)
    return {key: list(tracers.values()) for key, tracers in found.items()}


def _remarks(file: TracingFile, loosely_matched: int, label: Labels) -> list[Finding]:
    name = label(file.path.name, "file")
    remarks = {}
    # Sheet titles, headings and stray labels are often a patient's name.
    if unknown := file.unknown_names:
        listed = ", ".join(
            f"'{label(n, 'label')}' (nearest: {near})" for n, near in unknown.items()
        )
        remarks["unknown_landmarks"] = (
            f"These are none of the 19 landmarks and are not scored: {listed}."
        )
    if notes := list(dict.fromkeys(file.notes)):
        listed = count(len(notes), "part") if label.anonymize else some(notes)
        remarks["input_not_used"] = f"Not used: {listed}."
    if loosely_matched:
        remarks["matched_loosely"] = (
            f"{count(loosely_matched, 'image')} matched only by stem, under another extension or "
            "folder. Check that each is the picture that was traced, at the same size."
        )
    return [Finding(code=code, message=f"{name}: {text}") for code, text in remarks.items()]


def _gather(
    clinic: Clinic, files: Sequence[TracingFile], folder: Folder
) -> tuple[dict[str, Case], dict[str, str | None]]:
    """The traced cases, and the stated device of each image that is listed with no points."""
    cases: dict[str, Case] = {}
    listed: dict[str, str | None] = {}
    strays = NameIndex(folder.strays)
    for file in files:
        for key, tracings in by_image(file, clinic, clinic.findings, strays).items():
            if not any(point.placed for tracing in tracings for point in tracing.points.values()):
                listed[key] = tracings[0].detail("device")
                continue
            if key not in cases:
                cases[key] = Case(
                    key, clinic.label(tracings[0].image), header=folder.headers.get(key)
                )
            cases[key].tracings += tracings
        if not clinic.has_images:
            clinic.index = NameIndex(cases)
    if not cases:
        raise InputError(files[0].path, "holds no traced point", "Fill in the x and y columns.")
    return cases, {key: device for key, device in listed.items() if key not in cases}


def view_to_pass_over(header: Header, settings: Settings) -> str | None:
    """What an untraced image is instead of a lateral cephalogram, unless --any-view is given."""
    return None if settings.any_view else header.other_view or header.likely_other_view


def _set_aside(clinic: Clinic, name: str, header: Header, settings: Settings) -> None:
    if view := view_to_pass_over(header, settings):
        clinic.skipped.append(
            Skipped(image=clinic.label(name), reason=f"is {view}, so it is passed over.")
        )
    else:
        spacing = choose_spacing(header, settings)
        clinic.untraced[name] = Case(name, name, header=header, spacing=spacing)


def choose_spacing(
    header: Header | None, settings: Settings, column_xy_mm: tuple[float, float] | None = None
) -> Spacing | None:
    if column_xy_mm:
        return Spacing(column_xy_mm, "the spacing_mm column")
    if settings.spacing_xy_mm:
        return Spacing(settings.spacing_xy_mm, "--spacing")
    return header.spacing if header else None


def _details(tracings: Sequence[Tracing]) -> dict[str, Any]:
    """What the optional columns say of one image. Files that disagree are an error."""
    if not tracings:
        return {}
    merged = Tracing(tracings[-1].source, tracings[0].image, "", "")
    for tracing in tracings:
        for key, (value, where) in tracing.details.items():
            merged.describe(key, value, f"{tracing.source.name} {where}")
    return {key: merged.detail(key) for key in merged.details}


def _settle(
    case: Case,
    predicted: Sequence[Tracing],
    folder: Folder,
    namer: DeviceNamer,
    settings: Settings,
    has_images: bool,
) -> None:
    # What the clinic says goes before what a vendor's file says.
    stated = {
        key: value for tracing in predicted[::-1] for key, value in _details([tracing]).items()
    }
    if settings.spacing:
        stated.pop("spacing_xy_mm", None)
    stated |= _details(case.tracings)
    header = case.header
    if "device" in stated:
        case.device = namer.spelled(stated["device"])
    elif header or not has_images:
        case.device = namer.name(header) if header else UNNAMED
    ids = [stated.get("patient"), header.patient_id if header else None]
    case.patient_ids = tuple(dict.fromkeys(name.casefold() for name in ids if name))
    case.spacing = choose_spacing(header, settings, stated.get("spacing_xy_mm"))
    if has_images and not header:
        missing = NOT_AN_IMAGE if case.key in folder.strays else _NOT_FOUND
        case.unscored = folder.unreadable.get(case.key, missing)
    elif header and header.fault:
        case.unscored = header.fault
    elif header and header.other_view and not settings.any_view:
        case.unscored = f"is {header.other_view}. If the tag is wrong, add --any-view."
    elif not case.spacing:
        fault = f": {header.spacing_fault}" if header and header.spacing_fault else ""
        case.unscored = f"has no pixel size{fault}. {NO_SPACING}"
    elif header:
        case.unscored = oblong_fault(header, case.spacing)


def oblong_fault(header: Header, spacing: Spacing | None) -> str | None:
    """Why not, where the tags call the pixels oblong and nothing gives both their sizes."""
    if header.oblong and not header.spacing and (spacing is None or spacing.aspect == 1):
        return "has oblong pixels by its PixelAspectRatio. Give both sizes: --spacing X Y."
    return None


def _number_patients(clinic: Clinic) -> None:
    ids = {case: case.patient_ids[0] for case in clinic.cases if case.patient_ids}
    readable = [case for case in clinic.cases if case.header or not clinic.has_images]
    if len(set(ids.values())) == 1 and len(ids) >= max(len(readable), 2):
        clinic.note(
            "one_patient_id",
            "Every image has the same patient ID, as an anonymiser leaves it, so each image counts "
            "as a patient. If some share one, say which in a `patient` column.",
        )
        ids = {}
    # An ID that several patients share says nothing of who was trained on.
    owners: dict[str, set[str]] = defaultdict(set)
    for case in clinic.cases:
        for name in case.patient_ids:
            owners[name].add(ids.get(case, case.key))
    numbers: dict[tuple[str, str], int] = {}
    for case in clinic.cases:
        identity = ("id", ids[case]) if case in ids else ("image", case.key)
        case.patient_ids = tuple(name for name in case.patient_ids if len(owners[name]) == 1)
        case.patient = numbers.setdefault(identity, len(numbers) + 1)


def _account_for_the_rest(
    clinic: Clinic, folder: Folder, namer: DeviceNamer, listed_only: Mapping[str, str | None]
) -> None:
    traced = {case.key for case in clinic.cases}
    clinic.skipped += [
        Skipped(image=clinic.label(name), reason=reason)
        for name, reason in folder.unreadable.items()
        if name not in traced
    ]
    # A `device` column may rename a unit, whose untraced images must not pass for another unit.
    renamed = {namer.name(c.header): c.device for c in clinic.cases if c.header}
    for case in clinic.untraced.values():
        if case.header and case.header.is_dicom:
            case.device = renamed.get(name := namer.name(case.header), name)
    untraced = dict.fromkeys(listed_only) | {key: c.device for key, c in clinic.untraced.items()}
    untraced |= {key: namer.spelled(device) for key, device in listed_only.items() if device}
    with_tracings = {case.device for case in clinic.cases}
    clinic.untraced_devices = Counter(d for d in untraced.values() if d and d not in with_tracings)
    lists = {
        "untraced_images": (list(untraced), "image", "with no tracing, not scored"),
        "files_ignored": (
            [name for name in folder.strays if name not in traced],
            "file",
            "of no image format, ignored",
        ),
    }
    for code, (names, noun, what) in lists.items():
        if names:
            shown = "" if clinic.label.anonymize else f": {some(names)}"
            clinic.note(code, f"{count(len(names), noun)} {what}{shown}.")
    if any(case.device == UNNAMED for case in clinic.cases):
        clinic.note(
            "device_unnamed",
            f"Images that name no device are judged together as '{UNNAMED}'. If they come from "
            "several units, add a `device` column.",
        )
    overridden = Counter(
        case.device
        for case in clinic.cases
        if case.spacing
        and case.header
        and case.header.spacing
        and not np.allclose(case.spacing.xy_mm, case.header.spacing.xy_mm, rtol=0.01, atol=0)
    )
    for device, number in overridden.items():
        message = (
            f"On {count(number, 'image')}, the pixel size you gave replaces a different one in the"
            " tags."
        )
        clinic.findings.append(Finding(code="spacing_overridden", message=message, device=device))
