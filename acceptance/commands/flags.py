"""The flags that say how to read a clinic's images and points, which several commands share."""

import argparse
from typing import Any

from acceptance.commands.running import positive
from models.errors import InputError


def add_image_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading images").add_argument
    add(
        "--spacing",
        type=positive(float),
        nargs="+",
        metavar="MM",
        help="pixel size, instead of the tags'; two values are x and y",
    )
    add(
        "--group-by",
        nargs="+",
        default=(),
        metavar="TAGS",
        help="DICOM keywords that tell the devices apart",
    )
    add(
        "--ignore-window",
        action="store_true",
        help="use the pixels' whole range, not the vendor's window",
    )
    add(
        "--any-view",
        action="store_true",
        help="do not pass over images tagged as panoramic or frontal",
    )


def add_frame_flags(parser: argparse.ArgumentParser, name: str) -> None:
    add = parser.add_argument_group(f"coordinate frame of --{name}").add_argument
    add(
        f"--{name}-units",
        type=lambda text: text.replace("ize", "ise"),
        choices=("px", "mm", "normalised", "percent"),
        default="px",
    )
    add(
        f"--{name}-origin",
        choices=("0", "1", "corner"),
        help=(
            "the first pixel's centre is 0 (default) or 1, or 0 is its corner (default for"
            " fractions)"
        ),
    )
    add(f"--{name}-y-axis", choices=("down", "up"), default="down")
    add(
        f"--{name}-mm-per-px",
        type=positive(float),
        metavar="MM",
        help="the pixel size that the exporting program used, if not the true one",
    )


def settings_from(arguments: argparse.Namespace) -> dict[str, Any]:
    """The fields of `Settings` that these flags give."""
    from acceptance.tracings.frames import Frame

    given = vars(arguments)
    if len(spacing := given["spacing"] or ()) > 2:
        raise InputError("--spacing", "has more than two values", "Give one, or x and then y.")
    frames = {
        f"{name}_frame": Frame(
            *(given[f"{name}_{part}"] for part in ("units", "origin", "y_axis", "mm_per_px"))
        )
        for name in ("gt", "predictions")
        if f"{name}_units" in given
    }
    plain = {key: given[key] for key in ("group_by", "ignore_window", "any_view")}
    return {"spacing": (spacing[0], spacing[-1]) if spacing else None, **plain, **frames}
