"""The flags that several commands share, and the `RunSpec` that flags give."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from acceptance.cli.command import positive
from acceptance.spec import (
    ANSWERS,
    HOW_A_PRODUCT_IS_READ,
    Kind,
    Options,
    ProductSpec,
    RunSpec,
    described,
    flagged_options,
    listed,
    products_of,
)
from acceptance.tables.frames import Frame
from models.common.errors import InputError

Given = Mapping[str, Any]
"""The values of flags by their names in Python. None stands for a flag that was not given."""
KINDS: tuple[Kind, ...] = get_args(Kind)
IMAGE_OPTIONS = ("scale", "ruler_pitch", "pixel_aspect", "confirm", "ignore_window", "any_view")
TRACING_OPTIONS = ("encoding", "landmark_names")


def add_options(parser: argparse._ActionsContainer, names: Iterable[str]) -> None:
    """Add the flags of these fields of `Options`, each as its `Flag` and its type describe it."""
    flags = flagged_options()
    types = get_type_hints(Options)
    defaults = Options()
    for name in names:
        flag = flags[name]
        default = getattr(defaults, name)
        spelled = name.replace("_", "-")
        details: dict[str, Any] = {"dest": name, "help": flag.help}
        if isinstance(default, bool):
            spelled = f"no-{spelled}" if default else spelled
            details["action"] = "store_false" if default else "store_true"
        elif isinstance(default, tuple) and flag.takes_several:
            details |= {"action": "extend", "nargs": "+", "default": [], "metavar": flag.metavar}
        elif isinstance(default, tuple):
            details |= {"action": "append", "default": [], "metavar": flag.metavar}
        elif get_origin(types[name]) is Literal:
            details |= {"choices": get_args(types[name]), "default": default}
        else:
            kind = str if default is None else type(default)
            details |= {"type": kind, "default": default, "metavar": flag.metavar}
        parser.add_argument(f"--{spelled}", **details)


def add_image_flags(parser: argparse.ArgumentParser, *, scale: bool = True) -> None:
    """Add the flags that say how to read films; with `scale`, the choice of ruler or tags too."""
    group = parser.add_argument_group("reading films")
    group.add_argument(
        "--spacing",
        type=positive(float),
        nargs="+",
        metavar="MM",
        help="pixel size, instead of the ruler's or the tags'; two values are x and y",
    )
    group.add_argument(
        "--group-by",
        nargs="+",
        default=(),
        metavar="TAGS",
        help="DICOM keywords that tell the units apart",
    )
    add_options(group, [name for name in IMAGE_OPTIONS if scale or name != "scale"])


def add_tracing_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say how to read tracings."""
    add_options(parser, TRACING_OPTIONS)
    add_frame_flags(parser, "gt")


def add_frame_flags(parser: argparse.ArgumentParser, name: str) -> None:
    """Add the flags for the coordinate frame of --gt or --predictions, as `name` says."""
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

    add(f"--{name}-x-axis", choices=("right", "left"), default="right")
    add(f"--{name}-order", choices=("xy", "yx"), default="xy")
    add(
        f"--{name}-scale",
        type=positive(float),
        metavar="FACTOR",
        help="the points are on a copy that is this many times the film's size",
    )
    add(
        f"--{name}-size",
        type=positive(int),
        nargs=2,
        metavar=("WIDTH", "HEIGHT"),
        help="the points are on a copy that was stretched to this size",
    )


def only_given(parser: argparse.ArgumentParser, words: Sequence[str]) -> Given:
    """The values of the flags among `words`, with None in the place of every default."""
    # argparse sets no default where the namespace already has a value.
    nothing = argparse.Namespace(**{action.dest: None for action in parser._actions})
    arguments, _ = parser.parse_known_args(words, nothing)
    return vars(arguments)


def spec_from(given: Given, base: RunSpec | None = None) -> RunSpec:
    """The run that flags describe. Each field comes from the flag of the same name.

    Args:
        given: The flags' values. A command need not have every flag.
        base: A run that the flags change. Whatever they do not give stays as it is there.

    Raises:
        CephError: A value cannot be used, or the flags do not fit the number of products.
    """
    base = base or RunSpec()
    changes = _values_of(given, [field.name for field in fields(RunSpec)])
    if "spacing" in changes:
        changes["spacing"] = _spacing(changes["spacing"])
    if "images" in changes:  # The demo's test.toml may serve as a pattern for real films.
        changes["synthetic"] = False
    changes["gt_frame"] = _frame(given, "gt", base.gt_frame)
    products = _products(given, base.products)
    changes["products"] = tuple(read_as_given(product, given) for product in products)
    return _with_answers(replace(base, **changes), base, given)


def _with_answers(spec: RunSpec, earlier: RunSpec, given: Given) -> RunSpec:
    """Add the new answers to those of the saved test."""
    if _files_of(spec) != _files_of(earlier):
        # What the user confirmed was true of the files that they had seen.
        earlier = replace(earlier, confirm=())
    answers: dict[str, Any] = {
        name: (*getattr(earlier, name), *listed(given.get(name))) for name in ANSWERS
    }
    return replace(spec, **answers)


def _files_of(spec: RunSpec) -> list[Path]:
    products = [product.path for product in spec.products]
    paths = [spec.images, *spec.gt, *spec.gt_measurements, *products]
    return [path.absolute() for path in paths if path]


def read_as_given(product: ProductSpec, given: Given) -> ProductSpec:
    """The product, changed by those flags that say how its file is read."""
    changes = _values_of(given, HOW_A_PRODUCT_IS_READ)
    frame = product.predictions_frame
    # The flag --predictions-frame says only whether the frame is the product's own.
    whose = given.get("predictions_frame") or ("own" if frame == "own" else "image")
    if whose == "own":
        changes["predictions_frame"] = "own"
    else:
        earlier = frame if isinstance(frame, Frame) else Frame()
        changes["predictions_frame"] = _frame(given, "predictions", earlier)
    return replace(product, **changes)


def _values_of(given: Given, names: Iterable[str]) -> dict[str, Any]:
    return {name: given[name] for name in names if given.get(name) is not None}


def _spacing(values: Sequence[float]) -> tuple[float, float]:
    if len(values) > 2:
        raise InputError("--spacing", "has more than two values", "Give one, or x and then y.")
    return values[0], values[-1]


def _frame(given: Given, side: str, earlier: Frame) -> Frame:
    parts = {part.name: given.get(f"{side}_{part.name}") for part in fields(Frame)}
    return replace(earlier, **_values_of(parts, parts))


def _products(given: Given, earlier: Sequence[ProductSpec]) -> list[ProductSpec]:
    """The products that the flags name, or else the `earlier` ones."""
    paths = {kind: listed(given.get(kind)) for kind in KINDS}
    products = list(earlier)
    if any(paths.values()):
        products = _read_as_before(products_of(paths), earlier)
    cards = listed(given.get("model_card"))
    in_domain_mres = listed(given.get("in_domain_mre"))
    return described(products, cards, in_domain_mres, listed(given.get("product")))


def _read_as_before(
    products: Sequence[ProductSpec], earlier: Sequence[ProductSpec]
) -> list[ProductSpec]:
    """A product that is named again stays as it was, wherever it now stands among the others.

    A new file is read as the one in its place was, but takes nothing that describes that product.
    """
    if list(map(_file_of, products)) == list(map(_file_of, earlier)):
        # One file may stand there twice, and be read in two ways.
        return [_named_again(old, new) for old, new in zip(earlier, products, strict=True)]
    by_file = {_file_of(old): old for old in earlier}
    is_like_for_like = [new.kind for new in products] == [old.kind for old in earlier]
    named_again = {_file_of(new) for new in products}
    changed = []
    for number, product in enumerate(products):
        if _file_of(product) in by_file:
            product = _named_again(by_file[_file_of(product)], product)
        elif is_like_for_like and _file_of(earlier[number]) not in named_again:
            reading = {name: getattr(earlier[number], name) for name in HOW_A_PRODUCT_IS_READ}
            product = replace(product, **reading)
        changed.append(product)
    return changed


def _named_again(old: ProductSpec, new: ProductSpec) -> ProductSpec:
    """By naming a function, the user allows it to be run."""
    return replace(old, named_function=new.named_function)


def _file_of(product: ProductSpec) -> tuple[Kind, Path | None, str | None]:
    return product.kind, product.path.resolve() if product.path else None, product.function
