"""Gathering the evidence for each film's scale, and giving it the one that scale/ settles on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from acceptance.catalog.devices import Device
from acceptance.catalog.film import Film, by_device
from acceptance.catalog.head_shapes import head_shape_of
from acceptance.catalog.heads import FoundHead
from acceptance.catalog.patients import owner_of_head
from acceptance.catalog.subgroups import age_band
from acceptance.questions import Question, Topic
from acceptance.scale.by_hand import Ruler
from acceptance.scale.clues import Clues
from acceptance.scale.device_ruler import DeviceRuler
from acceptance.scale.head_size import sella_nasion_mm
from acceptance.scale.pitch import Pitch
from acceptance.scale.questions import scale_questions
from acceptance.scale.scales import Scale, checked_by_hand
from acceptance.scale.settling import Known, settle_device
from acceptance.spec import Options
from models.landmarks import LANDMARKS


def with_heads(films: Sequence[Film], heads: Mapping[Film, FoundHead]) -> list[Film]:
    """The films, each with the head and the ticks that the bundled model led to."""
    return [_with_head(film, heads.get(film)) for film in films]


def _with_head(film: Film, head: FoundHead | None) -> Film:
    if head is None or not head.prediction.looks_lateral:
        return film
    # A reference of measured values has no points that could show how the head lies.
    pose = head.pose if film.traced.values else film.pose
    points = head.place_px[: len(LANDMARKS)]
    return replace(film, head_px=points, ticks=head.ticks, pose=pose)


def with_scales(
    films: Sequence[Film], pitch: Pitch | None = None, options: Options | None = None
) -> tuple[list[Film], dict[Device | None, DeviceRuler]]:
    """Settle the films' scales by the ticks that were found in them.

    Args:
        films: Each with its listed scale, and with its head and ticks if it was searched.
        pitch: The distance between the ruler's ticks, if it is already known.
        options: The user's answers about each device's ruler. They go before `pitch`.

    Returns:
        The films in the same order, and what each device's rulers show.
    """
    scales: dict[Film, Scale | None] = {}
    rulers = {}
    wanted = [film for film in films if film.usable and film.traced.is_on_the_film]
    for device, group in by_device(wanted).items():
        known = _known(device.name if device else None, pitch, options or Options())
        settled, rulers[device] = settle_device([_clues(film) for film in group], known)
        scales.update(zip(group, settled, strict=True))
    return [_with_scale(film, scales.get(film)) for film in films], rulers


def _known(device: str | None, pitch: Pitch | None, options: Options) -> Known:
    stated_mm = options.ruler_pitch_mm(device)
    return Known(
        pitch=Pitch(stated_mm, "stated") if stated_mm else pitch,
        is_set_aside=options.sets_ruler_aside(device),
        is_confirmed=options.confirms(Topic.RULER_REPEATS_TAG, device),
    )


def questions_on_scales(
    rulers: Mapping[Device | None, DeviceRuler], n_devices: int
) -> tuple[Question, ...]:
    """List what `with_scales` left open.

    Args:
        rulers: What each device's rulers show.
        n_devices: How many devices the films are of. An answer names its own if there are several.
    """
    questions = []
    for device, ruler in rulers.items():
        if device:  # Nothing is judged on films of no known device.
            questions += scale_questions(ruler, device.name, is_alone=n_devices == 1)
    return tuple(questions)


def _clues(film: Film) -> Clues:
    sella_nasion_px = np.nan
    if film.head_px is not None:
        in_pixel_widths = np.array([1, film.pixel_aspect])
        sella_nasion_px = float(sella_nasion_mm(film.head_px, in_pixel_widths))
    return Clues(
        listed=film.scale,
        tags=film.header.spacing if film.header else None,
        size_wh=film.size_wh,
        patient=owner_of_head(film),
        traced=film.in_sample,
        searched=film.head_px is not None,
        ticks=film.ticks,
        sella_nasion_px=sella_nasion_px,
        shape=head_shape_of(film),
        stated_aspect=film.stated_aspect,
        is_aspect_rough=film.is_aspect_rough,
        is_adult=age_band(film.age_years) == "adult",
    )


def _with_scale(film: Film, settled: Scale | None) -> Film:
    if settled is None:
        return film
    return replace(film, scale=settled, listed=film.scale)


def with_hand_rulers(film: Film, rulers: Sequence[tuple[Ruler, Film]]) -> Film:
    """The film, with its scale checked by the rulers that were measured by hand.

    A measurement holds for its own film. It also holds for a film of the same device, size and
    tags whose own ruler was not read, unless that film only borrows its scale and has no tags.
    """
    scale = film.scale
    if scale is None:
        return film
    may_borrow = scale.ruler_mm is None and scale.doubt != "borrowed"
    widths_mm = []
    may_be_drawn = []
    for ruler, measured in rulers:
        if measured.key == film.key or (may_borrow and _kind(film) == _kind(measured)):
            width_mm = ruler.size_mm(scale.aspect)
            widths_mm.append(width_mm)
            may_be_drawn.append(_may_be_drawn(measured, width_mm))
    if not widths_mm:
        return film
    return replace(film, scale=checked_by_hand(scale, widths_mm, may_be_drawn=all(may_be_drawn)))


def _may_be_drawn(measured: Film, width_mm: float) -> bool:
    """Whether a measurement only repeats an uncalibrated tag, on a film with a row of ticks."""
    return measured.ticks is not None and _clues(measured).is_repeated_by(width_mm)


def _kind(film: Film) -> object:
    tags = film.header.spacing if film.header else None
    spacing = film.scale.xy_mm if film.scale else None
    return film.device, film.size_wh, tags, spacing
