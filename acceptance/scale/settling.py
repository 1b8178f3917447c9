"""Settling the scales of one device's films by their rulers, and by those of similar films."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from acceptance.scale.clues import (
    LEAST_FILMS_TO_LEND,
    LEAST_SHARE_AGREEING,
    Clues,
    OtherRulers,
    agree,
    pitch_evidence,
    repeating_their_tags,
    stretched_films,
    widths_by_own_ruler,
    without_drawn_ticks,
)
from acceptance.scale.device_ruler import DeviceRuler, note_the_stretch, summarize_rulers
from acceptance.scale.pitch import Pitch, PitchChoice, choose_pitch
from acceptance.scale.scales import (
    BY_ASSUMED_RULER,
    BY_OTHER_RULERS,
    BY_RULER,
    Doubt,
    Scale,
    in_doubt,
    listed_scale,
    ruler_scale,
)


@dataclass(frozen=True)
class Known:
    """What is known of a device's ruler beforehand: from the user, or from its other films."""

    pitch: Pitch | None = None
    is_set_aside: bool = False
    """The user says that the ticks are not to be used."""
    is_confirmed: bool = False
    """The user says that ticks which repeat a tag are the cephalostat's ruler."""


NOTHING_KNOWN = Known()


def settle_device(
    films: Sequence[Clues], known: Known = NOTHING_KNOWN
) -> tuple[list[Scale | None], DeviceRuler]:
    """Settle the scales of one device's films by their rulers.

    Args:
        films: What is known of each film.
        known: What the user, or an earlier search, says of the device's ruler.

    Returns:
        Each film's scale in the same order, and a summary of the rulers.
    """
    films = [_at_stated_aspect(film) for film in _with_stated_sizes_shared(films)]
    films = without_drawn_ticks(films)
    evidence = pitch_evidence(films)
    choice = PitchChoice(known.pitch)
    if known.pitch is None and np.isfinite(evidence.head_in_ticks):
        choice = choose_pitch(evidence)
    pitch = choice.pitch
    widths_mm = widths_by_own_ruler(films, pitch, evidence) if pitch else {}

    if known.is_set_aside:
        scales = {film: film.listed for film in films}
    else:
        scales = _by_their_rulers(films, widths_mm, choice, known)
    stretched = stretched_films(films)
    shape_doubts = _doubts_about_the_shape(films, stretched)
    for film, doubt in shape_doubts.items():
        scales[film] = in_doubt(scales[film], doubt)

    summary = summarize_rulers(films, widths_mm, pitch)
    summary.is_set_aside = known.is_set_aside and summary.n_with_ticks > 0
    doubts = {scale.doubt for scale in scales.values() if scale and scale.doubt}
    summary.doubts = sorted(doubts.union(shape_doubts.values()))
    if summary.n_with_ticks:
        summary.head_in_ticks = evidence.head_in_ticks
    if not known.is_set_aside:
        summary.pitches_to_ask_mm = list(choice.to_ask_mm)
    note_the_stretch(summary, films, stretched)
    return [scales[film] for film in films], summary


def _at_stated_aspect(film: Clues) -> Clues:
    """A listed size keeps its width. Where there is a ruler, that corrects or checks the width."""
    if not (film.listed and film.stated_aspect):
        return film
    width_mm, _ = film.listed.xy_mm
    listed = replace(film.listed, xy_mm=(width_mm, width_mm * film.stated_aspect))
    return replace(film, listed=listed)


def _with_stated_sizes_shared(films: Sequence[Clues]) -> list[Clues]:
    """The one size that is given for the traced films of a kind also covers the untraced ones."""
    of_traced: defaultdict[Hashable, set[Scale | None]] = defaultdict(set)
    for film in films:
        if film.traced:
            of_traced[film.kind].add(film.listed)
    shared = []
    for film in films:
        has_only_its_tags = film.listed == listed_scale(film.tags)
        if has_only_its_tags and len(of_traced[film.kind]) == 1:
            (listed,) = of_traced[film.kind]
            film = replace(film, listed=listed)
        shared.append(film)
    return shared


def _by_their_rulers(
    films: Sequence[Clues],
    widths_mm: Mapping[Clues, float],
    choice: PitchChoice,
    known: Known,
) -> dict[Clues, Scale | None]:
    """Each film's scale by its own ruler or by similar films', with any doubt about the ticks."""
    is_pitch_assumed = choice.pitch is not None and choice.pitch.source == "assumed"
    others = OtherRulers(widths_mm)
    repeating = repeating_their_tags(widths_mm)
    repeated_tags = {film.tags for film in repeating}
    scales: dict[Clues, Scale | None] = {}
    for film in films:
        own_mm = widths_mm.get(film)
        scale = _by_rulers(film, own_mm, others)
        if scale is None or scale.ruler_mm is None:
            scales[film] = scale
            continue
        if own_mm:
            repeats_its_tag = film in repeating
        else:
            repeats_its_tag = film.tags in repeated_tags and film.is_repeated_by(scale.ruler_mm)
        scale = replace(scale, own_ruler_mm=None if is_pitch_assumed else own_mm)
        if is_pitch_assumed:
            scales[film] = _at_an_assumed_pitch(scale, is_asked=bool(choice.to_ask_mm))
        elif repeats_its_tag and known.is_confirmed:
            scales[film] = in_doubt(scale, "repeats_tag_confirmed")
        elif repeats_its_tag and film.listed:
            scales[film] = replace(film.listed, own_ruler_mm=own_mm, doubt="repeats_tag")
        elif not own_mm and not film.tags:
            scales[film] = in_doubt(scale, "borrowed")
        else:
            scales[film] = scale
    return scales


def _by_rulers(film: Clues, own_mm: float | None, others: OtherRulers) -> Scale | None:
    common_mm = others.width_mm_like(film)
    if own_mm and common_mm and agree(own_mm, common_mm):
        return _by_ruler(film, common_mm, BY_RULER, keep_listed=True)
    if own_mm:
        return _by_ruler(film, own_mm, BY_RULER, keep_listed=False)
    if common_mm and others.can_lend_to(film):
        return _by_ruler(film, common_mm, BY_OTHER_RULERS, keep_listed=True)
    return film.listed


def _by_ruler(film: Clues, ruler_mm: float, source: str, *, keep_listed: bool) -> Scale:
    """With `keep_listed`, a listed size that agrees with the ruler is taken as the exact one."""
    listed = film.listed
    if listed and listed.basis == "stated":
        return replace(listed, ruler_mm=ruler_mm)
    if listed and keep_listed and agree(listed.xy_mm[0], ruler_mm):
        return ruler_scale(listed.xy_mm, source, ruler_mm)
    width_mm = float(f"{ruler_mm:.5g}")
    return ruler_scale((width_mm, width_mm * film.aspect), source, ruler_mm)


def _at_an_assumed_pitch(scale: Scale, *, is_asked: bool) -> Scale | None:
    """A ruler whose pitch is only assumed may give a size, but it confirms none."""
    if scale.basis == "ruler":
        scale = replace(scale, source=BY_ASSUMED_RULER)
    if is_asked:  # The answer will show whether it contradicts a stated size.
        scale = replace(scale, ruler_mm=None)
    return in_doubt(scale, "pitch")


def _doubts_about_the_shape(
    films: Sequence[Clues], stretched: Collection[Clues]
) -> dict[Clues, Doubt]:
    stated_aspect = films[0].stated_aspect if films else None
    if stated_aspect is None:
        return dict.fromkeys(stretched, "stretched")
    if films[0].is_aspect_rough:
        return dict.fromkeys(films, "rough_aspect")
    return dict.fromkeys(stretched, "rough_aspect")


def shared_scale(scales: Sequence[Scale]) -> Scale | None:
    """Of the settled scales of one kind of film, the one that they share, if their rulers agree."""
    ((common_mm, number),) = Counter(scale.ruler_mm for scale in scales).most_common(1)
    if number < max(LEAST_FILMS_TO_LEND, LEAST_SHARE_AGREEING * len(scales)):
        return None
    return next(scale for scale in scales if scale.ruler_mm == common_mm)


def with_shared_scale(own: Scale | None, shared: Scale, *, has_tags: bool) -> Scale | None:
    """The scale of a film that was settled by itself, once that of similar films is known.

    Args:
        own: The film's scale when no other film is looked at.
        shared: What `shared_scale` gave for films of its kind.
        has_tags: Whether the film's file gives a pixel size.
    """
    own_mm = own.own_ruler_mm if own else None
    if own and own_mm and shared.ruler_mm and not agree(own_mm, shared.ruler_mm):
        return own
    if shared.basis == "ruler":
        shared = replace(shared, source=BY_RULER if own_mm else BY_OTHER_RULERS)
    scale = replace(shared, own_ruler_mm=own_mm)
    return scale if own_mm or has_tags else in_doubt(scale, "borrowed")
