"""`RunSpec`: every input and option of a run. The commands, the API and the app each make one.

To add a setting, add a field to `Options`. Its `Flag` makes it a flag of ceph-accept, a keyword of
the API and a key of test.toml, and with `in_app` a field of the app's Plan page too.
"""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from itertools import chain, cycle, repeat
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_type_hints

from pydantic import BeforeValidator, ConfigDict, Field, InstanceOf, NonNegativeInt, PositiveInt
from pydantic.dataclasses import dataclass

from acceptance.answers import (
    ANSWERS_FOR_A_DEVICE,
    NO_RULER,
    Answer,
    check_answers,
    is_rough_for,
    number_for,
    values_for,
)
from acceptance.criteria import Criteria
from acceptance.questions import Choice, Topic
from acceptance.scale.by_hand import Ruler
from acceptance.tables.frames import Frame
from models.common.arguments import checked_fields
from models.common.errors import ArgumentError, CephError
from models.common.messages import Message, Setting
from models.common.user_code import names_code
from models.common.values import Pair, Positive
from models.function_model import LandmarkFunction, NamedFunction

Kind = Literal["model", "predictions", "measurements"]
"""What a product is given as: a model to run, its exported points, or its exported values."""
ExitBy = Literal["verdict", "recommendation", "worsening"]
BUNDLED = "reference"
"""The name by which a user can ask for the bundled model."""
_STRICT = ConfigDict(extra="forbid")
_DICOM_TAG_OR_KEYWORD = re.compile(r"\(?[0-9a-fA-F]{4},[0-9a-fA-F]{4}\)?|[^\s,]+")


def listed(given: Any) -> Any:
    """A sequence, from an argument that may be one value, several or None."""
    if given is None:
        return ()
    if isinstance(given, str | Path | Ruler | float | int) or callable(given):
        return (given,)
    return given


def _none_if_empty(given: Any) -> Any:
    return None if given == "" else given


def _as_texts(given: Any) -> Any:
    """A number may be given as a number, in Python or in test.toml."""
    return [str(one) if isinstance(one, float | int) else one for one in listed(given)]


OptionalPath = Annotated[Path | None, BeforeValidator(_none_if_empty)]
Paths = Annotated[tuple[Path, ...], BeforeValidator(listed)]
Texts = Annotated[tuple[str, ...], BeforeValidator(listed)]
Answers = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
Magnification = Annotated[Positive, Field(ge=0.5, le=2)]


class Flag(NamedTuple):
    """How an option is offered. The flag has the option's name, with `no-` if that is on."""

    help: str
    metavar: str | None = None
    takes_several: bool = False
    """For a list: one flag may be followed by several values. Any list's flag may be repeated."""
    in_app: str | None = None
    """The label of its field on the Plan page, for a switch, a number or a text."""


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class Options:
    """The options that hold for a whole run. `Settings` and `RunSpec` both have them."""

    # The films
    spacing: Positive | tuple[Positive, Positive] | None = None
    """Millimetres a pixel, instead of the tags'. A pair is (x, y): width, then height."""
    scale: Annotated[
        Literal["ruler", "tags"],
        Flag("read the pixel size from the ruler in each film (default), or trust the tags"),
    ] = "ruler"
    ruler: Annotated[
        tuple[Ruler | str, ...],
        BeforeValidator(listed),
        Flag(
            "two points on the ruler and their true distance, where it is not read by itself",
            "IMAGE,X1,Y1,X2,Y2,MM",
        ),
    ] = ()
    group_by: str | Sequence[str] = ()
    """The DICOM keywords that tell devices apart, instead of make, model, serial and station."""
    leave_out: Annotated[Texts, Flag("a unit that is not to be tested", "UNIT")] = ()
    ignore_window: Annotated[bool, Flag("use the pixels' whole range, not the vendor's window")] = (
        False
    )
    any_view: Annotated[bool, Flag("do not pass over films tagged as panoramic or frontal")] = False
    image_names: Annotated[
        OptionalPath, Flag("CSV `name,image`: which film each renamed copy is", "FILE")
    ] = None

    # The tracings
    gt_frame: Frame = field(default_factory=Frame)
    """The frame of the tracings' coordinates."""
    gt_measurements: Annotated[
        Paths, Flag("a reference of measured values, instead of --gt", "FILE", takes_several=True)
    ] = ()
    gt_disputed: Annotated[
        Paths,
        Flag(
            "tracings of disputed films, which stay out of the sample", "FILE", takes_several=True
        ),
    ] = ()
    encoding: Annotated[
        str | None,
        Flag("of text files that are in neither Unicode nor this computer's code page", "NAME"),
    ] = None
    landmark_names: Annotated[
        OptionalPath, Flag("CSV `name,landmark`: what the files' own names or numbers mean", "FILE")
    ] = None
    subgroup: Annotated[
        Texts,
        Flag(
            "further columns of the tracings to split the patients by, beside age and sex",
            "COLUMN",
            takes_several=True,
        ),
    ] = ()

    # Answers to questions
    confirm: Annotated[Answers, Flag("answer a question with yes", "CODE[=UNIT]")] = ()
    ruler_pitch: Annotated[
        Answers, Flag("the distance between the ruler's ticks, or none", "MM[=UNIT]")
    ] = ()
    pixel_aspect: Annotated[
        Answers, Flag("a pixel's height over its width, if a copy was stretched", "RATIO[=UNIT]")
    ] = ()
    meaning: Annotated[
        Texts, Flag("what a name with two meanings stands for in a table", "NAME=MEASUREMENT")
    ] = ()

    # The test
    criteria: Annotated[
        InstanceOf[Criteria] | Path | None,
        BeforeValidator(_none_if_empty),
        Flag("TOML file of limits", "FILE"),
    ] = None
    analysis: Annotated[
        tuple[str | Path, ...],
        BeforeValidator(listed),
        Flag(
            "the measurements that you use, such as ANB IMPA; or Steiner, Downs, Tweed, McNamara,"
            " Ricketts, Jarabak, Wits, Eastman, Further or a file",
            "NAME|FILE",
            takes_several=True,
        ),
    ] = ()
    adaptation: Annotated[OptionalPath, Flag("apply a file from ceph-adapt", "FILE")] = None
    baseline: Annotated[OptionalPath, Flag("an earlier result.json to compare with", "FILE")] = None
    second_opinion: Annotated[bool, Flag("do not run the bundled model on the untraced films")] = (
        True
    )
    provider: Annotated[
        str | None, Flag("onnxruntime execution provider (default: CPU)", "NAME")
    ] = None
    seed: Annotated[NonNegativeInt, Flag("for the resampling (default: 0)")] = 0

    # The report
    site: Annotated[
        str | None, Flag("the clinic's name, for the report", "NAME", in_app="Clinic")
    ] = None
    note: Annotated[Texts, Flag("a remark for the report", "TEXT")] = ()
    anonymize: Annotated[bool, Flag("replace file names with codes and show no radiograph")] = False
    synthetic: bool = False
    """Mark the report as a demonstration on made-up patients."""

    def __post_init__(self) -> None:
        # These raise an error for a ruler or an encoding that cannot be used.
        _ = self.rulers, self.codec
        check_answers(self.confirm, self.ruler_pitch, self.pixel_aspect)

    def confirms(self, topic: Topic, device: str | None = None) -> bool:
        """Whether the user has answered yes on this topic, for that device or for all."""
        return topic in values_for(self.confirm, device)

    def latest_of(self, *topics: Topic) -> Topic | None:
        """Which of these contrary answers the user gave last, if any."""
        codes = [Answer.from_text(text).value for text in self.confirm]
        given = [Topic(code) for code in codes if code in topics]
        return given[-1] if given else None

    def ruler_pitch_mm(self, device: str | None) -> float | None:
        """The distance between that device's ticks, if the user gave it."""
        return number_for(self.ruler_pitch, device)

    def sets_ruler_aside(self, device: str | None) -> bool:
        """Whether the user said that the ticks in that device's films are not to be used."""
        return values_for(self.ruler_pitch, device)[-1:] == [NO_RULER]

    def pixel_aspect_of(self, device: str | None) -> float | None:
        """A pixel's height over its width on that device, if the user gave it."""
        return number_for(self.pixel_aspect, device)

    def is_aspect_rough_on(self, device: str | None) -> bool:
        """Whether the user gave that device's `pixel_aspect` only as an estimate."""
        return is_rough_for(self.pixel_aspect, device)

    @property
    def spacing_xy_mm(self) -> Pair | None:
        """`spacing` as (x, y)."""
        if isinstance(self.spacing, float):
            return self.spacing, self.spacing
        return self.spacing

    @property
    def rulers(self) -> list[Ruler]:
        """The rulers that were measured by hand, with any text read."""
        return [Ruler.from_text(one) if isinstance(one, str) else one for one in self.ruler]

    @property
    def device_keywords(self) -> list[str]:
        """`group_by`, with one DICOM keyword or tag in each entry."""
        return _DICOM_TAG_OR_KEYWORD.findall(" ".join(listed(self.group_by)))

    @property
    def codec(self) -> str | None:
        """Python's own name for `encoding`."""
        if not self.encoding:
            return None
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError):
            remedy = "Give one such as cp1250, cp1251, shift_jis or gbk."
            source = Setting("encoding", self.encoding)
            raise ArgumentError(source, "is no text encoding", remedy) from None
        return codecs.lookup(self.encoding).name


def flagged_options() -> dict[str, Flag]:
    """The `Flag` of each option that has one, by the option's name."""
    return {
        name: detail
        for name, hint in get_type_hints(Options, include_extras=True).items()
        for detail in getattr(hint, "__metadata__", ())
        if isinstance(detail, Flag)
    }


@checked_fields
@dataclass(frozen=True, kw_only=True, config=_STRICT)
class ProductSpec:
    """One product: where its model or export is, how to read it, and what the user says of it."""

    kind: Kind = "model"
    path: OptionalPath = None
    """None is the bundled model."""
    function: str | None = None
    """For a model that is Python code, the name of the function in `path`."""
    named_function: InstanceOf[NamedFunction] | None = field(
        default=None, compare=False, repr=False
    )
    """That function, once the user has named it. No file can set this, and only it is run."""
    name: str | None = None
    """Its name and version, for the report."""
    card: OptionalPath = None
    """A model card, for a model that holds none."""
    in_domain_mre: Positive | None = None
    """The maker's own figure in mm, for GD."""
    predictions_frame: Frame | Literal["own"] = field(default_factory=Frame)
    """The frame of its exported points. With "own", only their measurements are judged."""
    landmark_names: OptionalPath = None
    """A CSV file `name,landmark`: what its own names or numbers mean."""
    measurement_names: OptionalPath = None
    """A CSV file `name,measurement`: what its own names mean."""
    value_column: str | None = None
    """The heading or the position of the column with the patient's values, if that is in doubt."""
    magnification: Magnification | None = None
    """That of its lengths, if it gives no points on the films: 1 for life size."""

    def __post_init__(self) -> None:
        if self.kind != "model" and self.path is None:
            raise ArgumentError(self.kind, "has no path", "Give the product's file or folder.")

    @classmethod
    def of(cls, kind: Kind, given: str | Path | LandmarkFunction) -> "ProductSpec":
        """Make the product that a user names. A model may be a function, or FILE.py:FUNCTION."""
        if callable(given) or (kind == "model" and names_code(str(given))):
            named = NamedFunction(given if callable(given) else str(given))
            return cls(path=named.path, function=named.name, named_function=named)
        return cls(kind=kind, path=None if (kind, given) == ("model", BUNDLED) else Path(given))


HOW_A_PRODUCT_IS_READ = (
    "predictions_frame", "landmark_names", "measurement_names", "value_column", "magnification",
)  # fmt: skip
"""The fields of a `ProductSpec` that a user may give once for all products, or once for each."""


@dataclass(frozen=True, kw_only=True, config=_STRICT)
class FurtherLook:
    """The one further sample size at which an undecided device may be judged again."""

    unit: str
    after: PositiveInt
    """The patients on whom it was undecided."""
    patients: PositiveInt
    """The patients in all at which it is to be judged again."""


@checked_fields
@dataclass(frozen=True, kw_only=True, config=_STRICT)
class RunSpec(Options):
    """Every input and option of one run. Its `landmark_names` are those of the tracings."""

    images: OptionalPath = None
    """The folder of films."""
    gt: Paths = ()
    """The tracings: a file or a folder for each tracer."""
    manuscript: bool = False
    """Also write tables and figures for a journal."""
    fail_on_worsening: bool = False
    """Exit with 1 if the product is really worse than in the baseline."""
    exit_by: ExitBy = "verdict"
    """What decides the command's exit code."""
    products: Annotated[tuple[ProductSpec, ...], Field(min_length=1)] = (ProductSpec(),)
    further_looks: tuple[FurtherLook, ...] = ()
    """Saved by a run that recommends tracing more."""

    def further_look_of(self, device: str) -> FurtherLook | None:
        """The further sample size of that device, if an earlier run saved one."""
        return next((look for look in self.further_looks if look.unit == device), None)

    @property
    def reads_rulers(self) -> bool:
        """Whether the cephalostat's ruler is looked for in the films."""
        return self.scale == "ruler"


ANSWERS = (*ANSWERS_FOR_A_DEVICE, "meaning")
"""The options that gather answers. A new one is added to those that a run already has."""


def answered(spec: RunSpec, choice: Choice, product_number: int = 0) -> RunSpec:
    """The run with one more answer.

    Args:
        spec: The run in which the question arose.
        choice: The answer. It must name a setting.
        product_number: The place, from 0, of the product that the question is about.
    """
    assert choice.setting, "a file that must be corrected is no change to the spec"
    changes: dict[str, Any]
    if choice.setting in ANSWERS:
        changes = {choice.setting: (*getattr(spec, choice.setting), choice.value)}
        return replace(spec, **changes)
    changes = {choice.setting: choice.value}
    if choice.setting not in HOW_A_PRODUCT_IS_READ:
        return replace(spec, **changes)
    products = list(spec.products)
    products[product_number] = replace(products[product_number], **changes)
    return replace(spec, products=tuple(products))


def products_of(
    paths: Mapping[Kind, Sequence[str | Path | LandmarkFunction]],
    cards: Sequence[str | Path] = (),
    in_domain_mres: Sequence[float] = (),
    names: Sequence[str] = (),
) -> list[ProductSpec]:
    """Make the products that a user lists, or else the bundled model.

    Args:
        paths: The files of each kind. The products come in this order.
        cards: For the first products in turn, a model card or "-" for none.
        in_domain_mres: The maker's figure in mm, once for all products or once for each.
        names: A name for each product, or for none.

    Raises:
        CephError: The lists do not fit the number of products.
    """
    products = [ProductSpec.of(kind, given) for kind in paths for given in paths[kind]]
    return described(products or [ProductSpec()], cards, in_domain_mres, names)


def described(
    products: Sequence[ProductSpec],
    cards: Sequence[str | Path],
    in_domain_mres: Sequence[float],
    names: Sequence[str],
) -> list[ProductSpec]:
    """Give each product any card, figure and name that is listed, as for `products_of`."""
    n = len(products)
    if len(cards) > n or len(in_domain_mres) not in (0, 1, n) or len(names) not in (0, n):
        raise CephError(
            Message(
                "Give {card}, {mre} and {name} once for each product, in the same order.",
                card=Setting("model_card"),
                mre=Setting("in_domain_mre"),
                name=Setting("product"),
            )
        )
    each_card = chain(cards, repeat(None))
    each_mre = cycle(in_domain_mres or [None])
    each_name = cycle(names or [None])
    changed = []
    for product, card, mre, name in zip(products, each_card, each_mre, each_name, strict=False):
        if card is not None:
            product = replace(product, card=None if card == "-" else Path(card))
        product = replace(product, in_domain_mre=mre or product.in_domain_mre)
        changed.append(replace(product, name=name or product.name))
    return changed
