"""Each film's points: a model's, or those of a tracing that is given."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from acceptance.analyses.definitions import Measure
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import Progress, decode_films
from acceptance.catalog.film import Film
from acceptance.catalog.head_checks import off_their_heads
from acceptance.catalog.heads import FoundHead, HeadFinder, find_head, in_pose
from acceptance.catalog.scale_doubts import doubt_about
from acceptance.images.worker import Decoded
from acceptance.predict.measurements import Placed, landmarks_needed, measured
from acceptance.products.offsets import Adaptation
from acceptance.result import Skipped
from models.card import InputSpec
from models.common.errors import InputError
from models.common.messages import Message, Setting
from models.landmarks import LANDMARKS, LandmarkSet
from models.model import Model, Prediction
from models.network_input import Prepared

_OFF_ITS_HEAD = Message(
    "has a tracing that does not lie on its head. Check that it is this patient's, and give"
    " {scale} if it was made on a resized copy.",
    scale=Setting("gt_scale"),
)


def landmarks_for(
    offered: LandmarkSet, measures: Sequence[Measure], *, everything: bool
) -> LandmarkSet:
    """The 19, with the others on offer that the measurements need, or with `everything`."""
    needed = landmarks_needed(measures)
    return LandmarkSet(name for name in offered if everything or name in needed)


def place_landmarks(
    model: Model,
    catalog: Catalog,
    measures: Sequence[Measure],
    landmarks: LandmarkSet = LANDMARKS,
    adaptation: Adaptation | None = None,
    picture: InputSpec | None = None,
    progress: Progress | None = None,
    finder: HeadFinder | None = None,
) -> Iterator[Placed | Skipped]:
    """Let a model place its points on each untraced film, and take the measurements.

    Args:
        model: The model.
        catalog: The films.
        measures: The measurements to take.
        landmarks: Those of the model's landmarks that are wanted.
        adaptation: Moves the model's points.
        picture: The size of an upright copy of each film, if one is to be drawn on.
        progress: Told of each film that is decoded.
        finder: The one that the catalog was built with. If `model` is the bundled model, it is not
            run again on the films that the finder has seen.

    Yields:
        First why each unusable file is skipped, and then the other films in order of their paths.
    """
    films = _in_order([*catalog.untraced, *catalog.passed_over])
    yield from _skipped(films)
    films = [film for film in films if film.usable]

    known_heads: dict[Film, FoundHead] = {}
    if finder and finder.was_given(model):
        known_heads = finder.find([film for film in films if finder.has_seen(film)])

    def measure(film: Film, head: FoundHead, upright: Prepared | None) -> Placed:
        found = head.prediction
        if adaptation:
            found = adaptation.apply(found, film.proportions_xy, head.pose)
        posed = replace(film, pose=head.pose)
        doubt = doubt_about(film, catalog.questions)
        return measured(posed, found.only(landmarks), measures, upright, doubt)

    if not picture and len(known_heads) == len(films):
        for film in films:
            yield measure(film, known_heads[film], None)
        return

    specs = [model.card.input]
    if picture and picture not in specs:
        specs.append(picture)

    def place(film: Film, decoded: Decoded) -> Placed | Skipped:
        images = dict(zip(specs, decoded.prepared, strict=True))
        head = known_heads.get(film) or find_head(model, images[model.card.input], film.pose)
        if head.prediction.failure:
            return Skipped(image=film.label, reason=head.prediction.failure)
        upright = in_pose(images[picture], film.pose, head.pose) if picture else None
        return measure(film, head, upright)

    yield from _placed_or_skipped(decode_films(films, tuple(specs), place, progress))


def take_tracings(
    catalog: Catalog,
    finder: HeadFinder,
    measures: Sequence[Measure],
    landmarks: LandmarkSet,
    picture: InputSpec | None = None,
    progress: Progress | None = None,
) -> Iterator[Placed | Skipped]:
    """Take the measurements of each traced film from its tracers' mean points.

    Args:
        catalog: The films and their tracings.
        finder: The bundled model, which checks that each tracing lies on its film's head.
        measures: The measurements to take.
        landmarks: Those of the traced landmarks that are wanted.
        picture: The size of an upright copy of each film, if one is to be drawn on.
        progress: Told of each film that is decoded for its picture.

    Yields:
        First why each unusable film is skipped, and then the other films in order of their paths.
    """
    films = _in_order(catalog.films)
    images = catalog.spec.images
    if images and images.is_file():
        # One film was asked for, so the table's other rows are not missing their files.
        films = [film for film in films if film.header]
    astray = off_their_heads([film for film in films if not film.unscored], finder)
    films = [replace(film, unscored=_OFF_ITS_HEAD) if film in astray else film for film in films]
    yield from _skipped(films)
    films = [film for film in films if not film.unscored]

    def measure(film: Film, decoded: Decoded | None = None) -> Placed:
        points_px = landmarks.arrange(film.traced.mean_px, catalog.landmarks)
        upright = decoded.prepared[0] if decoded else None
        doubt = doubt_about(film, catalog.questions)
        return measured(film, Prediction(points_px, landmarks=landmarks), measures, upright, doubt)

    if picture:
        yield from _placed_or_skipped(decode_films(films, (picture,), measure, progress))
    else:
        yield from map(measure, films)


def _in_order(films: Iterable[Film]) -> list[Film]:
    return sorted(films, key=lambda film: film.key)


def _skipped(films: Iterable[Film]) -> list[Skipped]:
    return [Skipped(image=film.label, reason=film.unscored) for film in films if film.unscored]


def _placed_or_skipped(
    outcomes: Iterable[tuple[Film, Placed | Skipped | InputError]],
) -> Iterator[Placed | Skipped]:
    for film, outcome in outcomes:
        if isinstance(outcome, InputError):
            yield Skipped(image=film.label, reason=outcome.reason)
        else:
            yield outcome
