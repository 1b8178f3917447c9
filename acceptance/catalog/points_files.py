"""A run's files of points and of renamed copies, read as its settings say."""

from collections.abc import Sequence
from pathlib import Path

from acceptance.catalog.label_matching import match_by_shape, offer
from acceptance.catalog.subgroups import AGE, SEX
from acceptance.catalog.traced_points import check_stated_units
from acceptance.spec import RunSpec
from acceptance.tables.frames import Side
from acceptance.tables.landmark_names import Meanings, read_meanings, read_rows
from acceptance.tables.reader import read_tracings
from acceptance.tables.records import SUBGROUP_PREFIX, TracingFile, UnknownNamesError
from models.common.errors import InputError
from models.common.messages import Setting, join


def read_points(
    path: Path, side: Side, spec: RunSpec, meanings: Meanings | None = None
) -> TracingFile:
    """Read a file of tracings, or of a product's points.

    Args:
        path: A file, a folder or a zip file.
        side: Whose points they are.
        spec: The run, for its encoding, its subgroups and its file of landmark names.
        meanings: What the file's own names mean, in place of the run's file of names.

    Returns:
        The file's rows.

    Raises:
        InputError: It cannot be read. If no name in it is known, the error offers a matching by
            shape, which is never applied unasked.
    """
    if meanings is None and spec.landmark_names:
        meanings = read_meanings(spec.landmark_names, side, spec.codec)
    try:
        return read_tracings(
            path,
            predictions=side is Side.PREDICTIONS,
            encoding=spec.codec,
            meanings=meanings,
            subgroups=_further_columns(spec),
        )
    except UnknownNamesError as error:
        by_shape = match_by_shape(error.file)
        matching = {name: by_shape[name] for name in error.in_doubt if name in by_shape}
        if not matching:
            raise
        remedy = join(" ", [error.remedy, offer(matching, side)])
        raise InputError(path, error.cause, remedy) from None


def read_gt(
    paths: Sequence[Path],
    spec: RunSpec,
    meanings: Meanings | None = None,
    *,
    needs_subgroups: bool = True,
) -> list[TracingFile]:
    """Read the files of tracings.

    Args:
        paths: A file or a folder for each tracer.
        spec: The run, which says how to read them.
        meanings: What their own names mean, in place of the run's file of names.
        needs_subgroups: One of the files must have each column that `spec.subgroup` names.

    Returns:
        The rows of each, in the same order.

    Raises:
        InputError: A file is named twice, cannot be read, or does not fit the settings.
    """
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(Setting("gt"), "names one file twice", "Give it once for each tracer.")
    files = [read_points(path, Side.GT, spec, meanings) for path in paths]
    for file in files:
        check_stated_units(file, spec.gt_frame, Side.GT)
    if files and needs_subgroups:
        _check_subgroup_columns(files, spec)
    return files


def _check_subgroup_columns(files: Sequence[TracingFile], spec: RunSpec) -> None:
    rows = [row for file in files for row in file.tracings]
    for name in _further_columns(spec):
        if not any(row.detail(SUBGROUP_PREFIX + name) for row in rows):
            remedy = "Add it to the table of tracings, with a value for each film."
            raise InputError(Setting("subgroup", name), "names no column of the tracings", remedy)


def _further_columns(spec: RunSpec) -> list[str]:
    """The subgroups' columns, but for age and sex, which are always read."""
    return [name for name in spec.subgroup if name.casefold() not in (AGE, SEX)]


def read_copies(spec: RunSpec) -> dict[str, str]:
    """By the name of each renamed copy, the film that the user's file says it was made from."""
    if not spec.image_names:
        return {}
    rows = read_rows(spec.image_names, ("name", "image"), spec.codec)
    return {row["name"]: row["image"] for _, row in rows}
