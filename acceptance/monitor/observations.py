"""What the product and the bundled model make of films with no tracing, at acceptance and later."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from acceptance.analyses.measurements import facing_right_mm
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.film import Film, by_device
from acceptance.catalog.heads import FoundHead, HeadFinder
from acceptance.monitor.tags import PIXEL_SIZE, tags_of, tally
from acceptance.products.base import Product
from acceptance.products.model import answers_in_found_poses
from acceptance.scale.scales import Scale
from acceptance.signals import Observation, Signals, Tags, UnwatchedDevice
from acceptance.verdict.second_opinion.disputes import SAME_MODEL_MM
from models.common.arrays import Floats, finite_median
from models.common.errors import CephError
from models.common.values import Pair
from models.landmarks import LANDMARKS
from models.model import (
    EARLIER_REFERENCE_SHA256,
    SAME_FIRST_STAGE_SHA256,
    Prediction,
    bundled_model_digest,
)

MOST_OBSERVED = 100
"""The most films of one device whose signals a result keeps."""
_FILE_SAMPLES = 4
_FILE_SAMPLE_BYTES = 8192
_FILE_DIGEST_LENGTH = 12


def comparable(seen: Observation, bundled_model: str | None) -> Observation | None:
    """Prepare a stored observation to be compared with today's.

    Args:
        seen: The observation.
        bundled_model: The SHA-256 of the bundled model that made it.

    Returns:
        The observation, marked if today's first stage was trained on from that model. None if the
        two have nothing in common.
    """
    if bundled_model in (bundled_model_digest(), *SAME_FIRST_STAGE_SHA256):
        return seen
    if bundled_model in EARLIER_REFERENCE_SHA256:
        return seen.model_copy(update={"by_earlier_model": True})
    return None


def reference_of(signals: Signals | None) -> list[Observation]:
    """Return the accepted films of one device that today's can be compared with."""
    if signals is None:
        return []
    films = [comparable(film, signals.bundled_model) for film in signals.films]
    return [film for film in films if film]


def file_digest(path: Path) -> str:
    """Hash a file's size and a few samples of it, to tell it from others without reading it all."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for sample in range(_FILE_SAMPLES):
            file.seek(size * sample // _FILE_SAMPLES)
            digest.update(file.read(_FILE_SAMPLE_BYTES))
    return digest.hexdigest()[:_FILE_DIGEST_LENGTH]


def named(names: Sequence[str], points: Floats) -> dict[str, Pair]:
    """Return the points (landmark, 2) by name, rounded and without those that are missing."""
    by_name = {}
    for name, (x, y) in zip(names, points.round(2).tolist(), strict=True):
        if np.isfinite(x) and np.isfinite(y):
            by_name[name] = (x, y)
    return by_name


def observe(
    catalog: Catalog, films: Sequence[Film], product: Product | None, finder: HeadFinder
) -> dict[Film, Observation]:
    """Run the bundled model on films, and set the product's points beside its first stage's.

    Args:
        catalog: The one that the films come from.
        films: Films that have a file.
        product: None if only the films are watched.
        finder: The bundled model.

    Returns:
        An observation for each film that can be decoded, in their order.

    Raises:
        CephError: The bundled model cannot be run.
    """
    heads = finder.find(films)
    answers = answers_in_found_poses(product, catalog, heads, finder) if product else {}
    return {film: _observation(film, head, answers.get(film)) for film, head in heads.items()}


def _observation(film: Film, head: FoundHead, answer: Prediction | None) -> Observation:
    ours = head.prediction
    observation = Observation(
        digest=head.digest,
        date=film.header.acquired if film.header else None,
        pose=head.pose,
        spacing_xy_mm=film.scale.xy_mm if film.scale else None,
        ruler_over_tag=_ruler_over_tag(film),
        doubt=None if ours.uncertainty is None else round(ours.uncertainty, 4),
        points_px=named(answer.landmarks, answer.points_px) if answer else None,
    )
    if not film.scale or not ours.looks_lateral:
        return observation

    def upright_mm(points_px: Floats) -> Floats:
        pose = head.pose
        return facing_right_mm(points_px, film.spacing_xy_mm, pose.faces_left, pose.quarter_turns)

    ours_mm = upright_mm(head.place_px)
    mean_square_radius = ours_mm[: len(LANDMARKS)].var(axis=0).sum()
    observation.head_mm = round(float(np.sqrt(mean_square_radius)), 3)
    if answer and ours.check_by_eye is not None and not _is_our_own(answer, ours, film):
        theirs_mm = upright_mm(ours.landmarks.arrange(answer.points_px, answer.landmarks))
        observation.offsets_mm = named(ours.landmarks, theirs_mm - ours_mm)
        observation.unsure = np.array(ours.landmarks)[ours.check_by_eye].tolist()
    return observation


def _is_our_own(answer: Prediction, ours: Prediction, film: Film) -> bool:
    """Whether a product is the bundled model, whose two stages are no check on each other."""
    answer = answer.only(ours.landmarks)
    by_stage = [(answer, ours), (answer.without_close_up(), ours.without_close_up())]
    for theirs, own in by_stage:
        offsets_mm = (theirs.points_px - own.points_px) * film.spacing_xy_mm
        if finite_median(np.linalg.norm(offsets_mm, axis=-1)) < SAME_MODEL_MM:
            return True
    return False


def _ruler_over_tag(film: Film) -> float | None:
    ruler_mm = film.scale.own_ruler_mm if film.scale else None
    tags = film.header.spacing if film.header else None
    if not (ruler_mm and tags):
        return None
    return round(ruler_mm / tags.xy_mm[0], 4)


def signals_of(
    catalog: Catalog,
    scored: Sequence[Film],
    others: Sequence[Film],
    product: Product | None,
    finder: HeadFinder | None,
) -> Signals | None:
    """Record one device as it is at acceptance, for later films to be compared with.

    Args:
        catalog: The one that the films come from.
        scored: The device's scored films.
        others: Its other films. All count for their tags, but only those that have had a second
            opinion are observed.
        product: None if it gives no points on the films.
        finder: The bundled model, or None if no second opinion is taken.

    Returns:
        The signals, or None if no film of the device has a file.
    """
    headers = {film: film.header for film in (*others, *scored) if film.header}
    if not headers:
        return None
    tags = {film: tags_of(header) for film, header in headers.items()}
    typical = _typical_scales(tags)
    signals = Signals(
        tags={name: dict(counts) for name, counts in tally(tags.values()).items()},
        spacings_xy_mm={tag: scale.xy_mm for tag, scale in typical.items()},
        stated=[tag for tag, scale in typical.items() if scale.basis == "stated"],
        bundled_model=None,
        films=[],
    )
    if finder:
        films = [film for film in scored if film.header]
        films += [film for film in others if finder.has_seen(film)]
        # The second opinion says why the model cannot be run, and no verdict rests on these.
        with suppress(CephError):
            observed = observe(catalog, _evenly_spread(films), product, finder)
            signals.films = list(observed.values())
            signals.bundled_model = bundled_model_digest()
    if catalog.spec.anonymize:
        hidden = {"digest": None, "date": None}
        signals.films = [film.model_copy(update=hidden) for film in signals.films]
    else:
        signals.files = sorted(file_digest(header.path) for header in headers.values())
    return signals


def devices_left_out(catalog: Catalog) -> list[UnwatchedDevice]:
    """Record the equipment of the devices that are not tested."""
    devices = []
    for device, films in by_device(catalog.left_out).items():
        assert device, "only a device can be left out"
        counts = tally(tags_of(film.header) for film in films if film.header)
        tags = {name: dict(by_value) for name, by_value in counts.items()}
        devices.append(UnwatchedDevice(name=device.name, tags=tags))
    return devices


def _evenly_spread(films: Sequence[Film]) -> list[Film]:
    """Choose up to `MOST_OBSERVED` of the films, from the first to the last."""
    if not films:
        return []
    places = np.linspace(0, len(films) - 1, MOST_OBSERVED).round().astype(int)
    return [films[place] for place in np.unique(places)]


def _typical_scales(tags: Mapping[Film, Tags]) -> dict[str, Scale]:
    """For each pixel size in the tags, find the median scale of the films that have it.

    Where some of those films have been checked by a ruler, only they count.
    """
    by_tag = defaultdict(list)
    for film, its_tags in tags.items():
        if film.scale:
            by_tag[its_tags[PIXEL_SIZE]].append(film.scale)
    typical = {}
    for tag, scales in by_tag.items():
        checked = [scale for scale in scales if scale.ruler_mm]
        by_size = sorted(checked or scales, key=lambda scale: scale.xy_mm)
        typical[tag] = by_size[len(by_size) // 2]
    return typical
