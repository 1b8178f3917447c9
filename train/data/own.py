"""A researcher's own data set: any films and tracings that ceph-accept reads."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from acceptance.answers import ANSWERS_FOR_A_DEVICE, Answer
from acceptance.catalog.assembly import Purpose, Tables, build_catalog
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import Progress
from acceptance.catalog.devices import UNNAMED, equipment_of
from acceptance.catalog.film import Film
from acceptance.catalog.points_files import read_gt
from acceptance.catalog.scale_doubts import could_change_a_figure
from acceptance.findings import Code
from acceptance.report.questions import question_lines
from acceptance.spec import ProductSpec, RunSpec
from acceptance.spec_file import with_full_paths
from models.common.errors import CephError, InputError
from models.common.text import count
from models.landmarks import ALL_LANDMARKS, LANDMARKS
from train.data.audit import cases_of, finding_lines, input_findings, report_skipped, scale_findings
from train.data.cases import TRAIN, VALID, Case, DataSet, truth_of
from train.data.data_sets import JOINT, SLICE_SUFFIX
from train.data.own_splits import SPLIT_COLUMN, has_split_column, split_cases
from train.data.public import PUBLIC_SETS
from train.progress import Report, silently

_NAME = re.compile(r"\w([\w .-]{0,38}\w)?")
_CHARACTERS_OF_A_KEY = 4
_LEAST_SHARE_TRACED = 0.5
"""A set has a landmark if this share of its films has it."""


def check_name(name: str) -> None:
    """Raise an `InputError` unless a data set of the user's own may have this name."""
    if not _NAME.fullmatch(name):
        remedy = "Use up to 40 letters and digits, with spaces, dots or hyphens between them."
        raise InputError(repr(name), "cannot be a data set's name", remedy)
    folded = name.casefold()
    is_public = folded.removesuffix("2015").strip() in PUBLIC_SETS
    if is_public or folded == JOINT or folded.endswith(SLICE_SUFFIX):
        remedy = "Choose another name. The public downloads are given as --aariz and --isbi."
        raise InputError(name, "is a name that the paper's runs use", remedy)


def read_own(
    name: str, spec: RunSpec, report: Report = silently, progress: Progress | None = None
) -> DataSet:
    """Read, audit and split the films and tracings that `spec` names.

    Args:
        name: What the runs and the tables call the set.
        spec: Says how to read them. It may hold answers about the devices of other sets.
        report: Is given a line for each film that is skipped, and for each finding.
        progress: Is told of each film that is decoded.

    Raises:
        CephError: A file cannot be used, a scale or a pairing is in doubt, or it cannot be split.
    """
    check_name(name)
    if not spec.images or not spec.gt:
        raise InputError(name, "lacks its films or its tracings", "Give both.")
    spec = with_full_paths(spec)
    assert spec.images
    with_column = replace(spec, subgroup=(SPLIT_COLUMN,), anonymize=False)
    tracings = read_gt(spec.gt, with_column, needs_subgroups=False)
    purpose = Purpose(has_every_device=False, keeps_rare_levels=True)
    catalog = build_catalog(with_column, Tables(gt=tracings), purpose, progress=progress)
    films = [film for film in catalog.films if film.usable]
    # In this order, neither the films' names nor the order of the rows changes a split or a run.
    films.sort(key=lambda film: film.digest or "")
    report_skipped(catalog, report)
    for line in finding_lines(input_findings(catalog, ALL_LANDMARKS)):
        report(line)
    _refuse_doubts(name, catalog, films)

    cases = cases_of(films, catalog, name)
    has_device_column = any(row.detail("device") for file in tracings for row in file.tracings)
    if not has_device_column and not spec.device_keywords:
        cases = [replace(case, device=_device_among_all_sets(case)) for case in cases]
    cases, how_split = split_cases(name, cases, catalog, by_column=has_split_column(tracings))
    splits = {case.split for case in cases}
    tests = sorted(splits - {TRAIN, VALID}) + sorted(splits & {VALID})
    return DataSet(
        name=name,
        root=spec.images,
        cases=tuple(cases),
        tests=tuple(tests),
        acceptance_test=_for_acceptance(spec, catalog),
        read_again=partial(read_own, name, spec),
        landmarks=_landmarks_of(name, cases),
        notes=(how_split, _on_the_scale(cases), *_on_skipped(catalog)),
    )


def _refuse_doubts(name: str, catalog: Catalog, films: Sequence[Film]) -> None:
    """A table in millimetres cannot be made to hold under every answer, as a verdict can."""
    questions = [one for one in catalog.questions if could_change_a_figure(one)]
    if questions:
        lines = [line for question in questions for line in question_lines(question)]
        opening = f"{name}: cannot be used while a question is open. Answer it, and try again."
        raise CephError("\n".join([opening, *lines]))
    findings = scale_findings(catalog, films)
    wrong = [finding for finding in findings if finding.code != Code.CALIBRATION_UNCHECKED]
    if wrong:
        opening = f"{name}: would give wrong millimetres. Put this right, and try again."
        raise CephError("\n".join([opening, *finding_lines(wrong)]))


def _device_among_all_sets(case: Case) -> str:
    """Name a film's machine alike in every set, whatever other machines that set has."""
    assert case.film and case.film.header and case.film.device
    model, serial, station = equipment_of(case.film.header.device_tags)
    if serial or station:
        return f"{model} (unit {case.film.device.key[:_CHARACTERS_OF_A_KEY]})"
    # Plain pictures name no device, and those of two sets must not pass for one device's.
    return case.dataset if model == UNNAMED else model


def _landmarks_of(name: str, cases: Sequence[Case]) -> tuple[str, ...]:
    """Return those of the 19 that half of the films have, in training and in the other splits."""
    training = [case for case in cases if case.split == TRAIN]
    others = [case for case in cases if case.split != TRAIN]
    is_common = np.ones(len(LANDMARKS), bool)
    for group in filter(None, (training, others)):
        traced_px, _ = truth_of(group)
        is_common &= np.isfinite(traced_px).all(axis=-1).mean(axis=0) >= _LEAST_SHARE_TRACED
    if not is_common.any():
        cause = "has none of the 19 landmarks on half of its films"
        raise InputError(name, cause, "Trace the same landmarks on every film.")
    return tuple(landmark for landmark, has in zip(LANDMARKS, is_common, strict=True) if has)


def _on_the_scale(cases: Sequence[Case]) -> str:
    scales = [case.film.scale for case in cases if case.film and case.film.scale]
    n_verified = sum(scale.verified for scale in scales)
    if n_verified == len(cases):
        return "A ruler gives or confirms every film's pixel size."
    return (
        f"The pixel size of {count(len(cases) - n_verified, 'film')} is confirmed by no ruler."
        " Figures by the rulers take a film with none to show a head of the usual size."
    )


def _on_skipped(catalog: Catalog) -> list[str]:
    n_skipped = sum(not film.usable for film in catalog.films)
    if not n_skipped:
        return []
    return [f"Skipped as unusable or as a duplicate: {count(n_skipped, 'traced film')}."]


def _for_acceptance(spec: RunSpec, catalog: Catalog) -> RunSpec:
    """Keep what tells ceph-accept how to read this set, and nothing about an earlier product."""
    devices = {film.device_name for film in (*catalog.films, *catalog.untraced, *catalog.left_out)}
    answers = {}
    for setting in ANSWERS_FOR_A_DEVICE:
        texts = getattr(spec, setting)
        answers[setting] = [
            text for text in texts if any(map(Answer.from_text(text).is_for, devices))
        ]
    return replace(
        spec,
        products=(ProductSpec(),),
        baseline=None,
        adaptation=None,
        further_looks=(),
        **answers,  # type: ignore[arg-type]
    )
