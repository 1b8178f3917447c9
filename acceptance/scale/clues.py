"""The evidence for the scales of one device's films, on which settling.py acts."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from acceptance.images.header import PixelSpacing
from acceptance.scale.pitch import (
    LEAST_PATIENTS,
    MARK_MULTIPLES,
    Pitch,
    PitchEvidence,
    pitch_on_film,
)
from acceptance.scale.scales import Scale
from acceptance.scale.stretch import HeadShape, ShownHead, are_stretched
from acceptance.scale.ticks import Ticks
from models.common.arrays import finite_median

_AGREEMENT = 0.02
"""Two pixel sizes agree if they differ by no more than this share."""
LEAST_SHARE_AGREEING = 0.95
LEAST_FILMS_TO_LEND = 3
"""So many films' rulers must agree before a film whose own was not read takes their size."""
_SAME_AS_THE_TAG = 0.01
"""Ticks that were drawn from a tag give its size to within this share."""
_LEAST_SHARE_REPEATING = 1 / 3
"""Where most films were resized, each by its own factor, a few were not and so keep their tag."""


@dataclass(frozen=True, eq=False)
class Clues:
    """What is known of one film's scale."""

    listed: Scale | None
    """As `listed_scale` gives it."""
    tags: PixelSpacing | None
    size_wh: tuple[int, int] | None
    patient: str
    traced: bool
    searched: bool = False
    """The film was searched for a ruler."""
    ticks: Ticks | None = None
    sella_nasion_px: float = np.nan
    """In widths of a pixel."""
    shape: HeadShape | None = None
    stated_aspect: float | None = None
    is_aspect_rough: bool = False
    is_adult: bool = False
    """The patient is known to be an adult."""

    @property
    def kind(self) -> Hashable:
        """What films have in common that were made in the same way: their size and tags."""
        return self.size_wh, self.tags

    @property
    def aspect(self) -> float:
        """A pixel's height over its width."""
        if self.stated_aspect:
            return self.stated_aspect
        return self.listed.aspect if self.listed else 1.0

    @property
    def period_px(self) -> float:
        """From tick to tick, in widths of a pixel; NaN with no ruler."""
        return self.ticks.period_px(self.aspect) if self.ticks else np.nan

    @property
    def calibrated_width_mm(self) -> float:
        """A pixel's width by the user, or by a tag that allows for the magnification; or NaN."""
        if self.listed and self.listed.basis == "stated":
            return self.listed.xy_mm[0]
        return self.tags.xy_mm[0] if self.tags and self.tags.is_corrected else np.nan

    @property
    def uncalibrated_width_mm(self) -> float:
        """A pixel's width by a tag that does not say that it allows for that; or NaN."""
        if self.tags is None:
            return np.nan
        if self.tags.is_corrected:
            return self.tags.detector_width_mm or np.nan
        return self.tags.xy_mm[0]

    def is_repeated_by(self, ruler_mm: float) -> bool:
        """Whether a ruler that gives this pixel width only repeats an uncalibrated tag."""
        # Ticks that agree with a calibrated tag confirm it, whatever the detector's tag says.
        if self.tags and self.tags.is_corrected and agree(ruler_mm, self.tags.xy_mm[0]):
            return False
        return bool(abs(ruler_mm / self.uncalibrated_width_mm - 1) <= _SAME_AS_THE_TAG)


def without_drawn_ticks(films: Sequence[Clues]) -> list[Clues]:
    """The films, less any ticks that look drawn, unless the rulers of their like bear them out.

    An export can leave a real ruler looking drawn. It is known by its spacing, which is that of
    most rulers in the films of the same size and tags.
    """
    periods_px = defaultdict(list)
    for film in films:
        if film.tags and film.ticks and not film.ticks.looks_drawn:
            periods_px[film.kind].append(film.period_px)
    kept = []
    for film in films:
        looks_drawn = film.ticks and film.ticks.looks_drawn
        if looks_drawn and not _is_borne_out(film.period_px, periods_px[film.kind]):
            film = replace(film, ticks=None)
        kept.append(film)
    return kept


def _is_borne_out(period_px: float, rulers_px: Sequence[float]) -> bool:
    n_agreeing = 0
    for ruler_px in rulers_px:
        n_agreeing += any(agree(period_px, multiple * ruler_px) for multiple in MARK_MULTIPLES)
    return n_agreeing >= LEAST_FILMS_TO_LEND and n_agreeing > len(rulers_px) / 2


def pitch_evidence(films: Sequence[Clues]) -> PitchEvidence:
    """What the films with ticks show of the distance between those."""
    with_ticks = [film for film in films if film.ticks]
    periods_px = np.array([film.period_px for film in with_ticks])
    heads_px = np.array([film.sella_nasion_px for film in with_ticks])
    calibrated_mm = np.array([film.calibrated_width_mm for film in with_ticks])
    uncalibrated_mm = np.array([film.uncalibrated_width_mm for film in with_ticks])
    patients = {film.patient for film in with_ticks}
    adults = {film.patient for film in with_ticks if film.is_adult}
    return PitchEvidence(
        n_patients=len(patients),
        head_in_ticks=finite_median(heads_px / periods_px),
        by_calibrated_tag_mm=finite_median(periods_px * calibrated_mm),
        by_detector_tag_mm=finite_median(periods_px * uncalibrated_mm),
        are_mostly_adults=len(adults) > len(patients) / 2,
    )


def widths_by_own_ruler(
    films: Sequence[Clues], pitch: Pitch, evidence: PitchEvidence
) -> dict[Clues, float]:
    """A pixel's width in mm, for each film whose ticks give a likely head at this pitch."""
    widths_mm = {}
    for film in films:
        pitch_mm = pitch_on_film(pitch, evidence, film.sella_nasion_px / film.period_px)
        if pitch_mm:
            widths_mm[film] = pitch_mm / film.period_px
    return widths_mm


def repeating_their_tags(widths_mm: Mapping[Clues, float]) -> set[Clues]:
    """The films whose ticks give just what an uncalibrated tag says, but for a few among many."""
    repeating = {film for film, width_mm in widths_mm.items() if film.is_repeated_by(width_mm)}
    n_films_with = Counter(film.tags for film in widths_mm)
    by_tags = defaultdict(list)
    for film, width_mm in widths_mm.items():
        if film not in repeating:
            by_tags[film.tags].append(width_mm)
    for tags, others_mm in by_tags.items():
        are_few = len(others_mm) > (1 - _LEAST_SHARE_REPEATING) * n_films_with[tags]
        if are_few and common_width_mm(others_mm) is None:
            repeating = {film for film in repeating if film.tags != tags}
    return repeating


class OtherRulers:
    """What the rulers of similar films say: those with the same tags, or also the same size."""

    def __init__(self, widths_mm: Mapping[Clues, float]) -> None:
        self._by_tags: defaultdict[Hashable, list[float]] = defaultdict(list)
        self._by_kind: defaultdict[Hashable, list[float]] = defaultdict(list)
        for film, width_mm in widths_mm.items():
            self._by_tags[film.tags].append(width_mm)
            self._by_kind[film.kind].append(width_mm)
        self._agreed_by_tags = {key: common_width_mm(group) for key, group in self._by_tags.items()}
        self._agreed_by_kind = {key: common_width_mm(group) for key, group in self._by_kind.items()}

    def width_mm_like(self, film: Clues) -> float | None:
        """The pixel width that the rulers of films like this one agree on, if they do."""
        return self._agreed_by_tags.get(film.tags) or self._agreed_by_kind.get(film.kind)

    def can_lend_to(self, film: Clues) -> bool:
        """Whether enough of them were read, and one at least on a film of this very size."""
        same_kind = self._by_kind.get(film.kind, [])
        agreeing = self._by_tags[film.tags] if self._agreed_by_tags.get(film.tags) else same_kind
        return bool(same_kind) and len(agreeing) >= LEAST_FILMS_TO_LEND


def common_width_mm(widths_mm: Sequence[float]) -> float | None:
    """The median, if nearly all agree with it."""
    median = float(np.median(widths_mm))
    share_agreeing = np.mean([agree(width_mm, median) for width_mm in widths_mm])
    return median if share_agreeing >= LEAST_SHARE_AGREEING else None


def agree(width_mm: float, standard_mm: float) -> bool:
    """Whether a pixel width is within 2 % of another."""
    return abs(width_mm / standard_mm - 1) <= _AGREEMENT


def stretched_films(films: Sequence[Clues]) -> list[Clues]:
    """All the films if the device's heads are stretched, or else those of any size whose are."""
    if are_stretched(_heads_in(films)):
        return list(films)
    by_size = defaultdict(list)
    for film in films:
        by_size[film.size_wh].append(film)
    stretched = []
    for group in by_size.values():
        has_enough_patients = len({film.patient for film in group if film.shape}) >= LEAST_PATIENTS
        if has_enough_patients and are_stretched(_heads_in(group)):
            stretched += group
    return stretched


def _heads_in(films: Sequence[Clues]) -> list[ShownHead]:
    return [ShownHead(film.shape, film.patient, film.aspect) for film in films if film.shape]
