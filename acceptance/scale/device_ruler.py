"""What the rulers in one device's films show, as the result stores it."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from acceptance.scale.clues import Clues, common_width_mm
from acceptance.scale.pitch import Pitch, PitchSource
from acceptance.scale.scales import Doubt, listed_scale
from acceptance.scale.stretch import aspect_by
from models.common.arrays import finite_median
from models.common.values import Number, Pair


class DeviceRuler(BaseModel):
    """What the rulers in one device's films show. Sizes are a pixel's width in mm."""

    n_searched: int
    n_with_ticks: int
    n_read: int
    """Fewer than have ticks, where the pitch is in doubt."""
    pitch_mm: Number = None
    pitch_source: PitchSource | None = None
    size_mm: Number = None
    """The median."""
    range_mm: Pair | None = None
    agree: bool = False
    """Whether the films have one size, to within 2 %."""
    tagged_mm: Number = None
    """The median of the tags on the same films."""
    n_tags_off: int = 0
    """Films whose tag is over 3 % from their ruler."""
    picture: str | None = None
    """A JPEG in base64 of one ruler alone, with a mark at each tick that was found."""
    is_set_aside: bool = False
    """The user chose to go on without it."""
    doubts: list[Doubt] = []
    """Why some films' scales are unchecked all the same."""
    head_in_ticks: Number = None
    """The median Sella-Nasion, counted in ticks."""
    pitches_to_ask_mm: list[float] = []
    """The plausible pitches, while the question of which it is stays open."""
    n_stretched: int = 0
    """The films whose heads are out of proportion."""
    is_stretched_in_part: bool = False
    """Those are the pictures of some sizes only."""
    aspect_by_heads: Number = None
    """On those films, the pixel's height over its width that would give usual heads."""
    aspect_in_use: Number = None

    @property
    def pitch(self) -> Pitch | None:
        """The pitch, where it is sure enough to use for further films of the device."""
        if self.is_set_aside or self.n_stretched:
            return None
        if self.pitch_mm and self.pitch_source and self.pitch_source != "assumed":
            return Pitch(self.pitch_mm, self.pitch_source)
        return None


def summarize_rulers(
    films: Sequence[Clues], widths_mm: Mapping[Clues, float], pitch: Pitch | None
) -> DeviceRuler:
    """Sum up the pixel widths that these films' own rulers give at this pitch."""
    summary = DeviceRuler(
        n_searched=sum(film.searched for film in films),
        n_with_ticks=sum(film.ticks is not None for film in films),
        n_read=len(widths_mm),
    )
    if not (widths_mm and pitch):
        return summary
    sizes = list(widths_mm.values())
    summary.pitch_mm = pitch.mm
    summary.pitch_source = pitch.source
    summary.size_mm = float(np.median(sizes))
    summary.range_mm = (min(sizes), max(sizes))
    summary.agree = common_width_mm(sizes) is not None

    by_tags = []
    for film, width_mm in widths_mm.items():
        tagged = listed_scale(film.tags)
        if tagged:
            by_tags.append(replace(tagged, ruler_mm=width_mm))
    if by_tags:
        summary.tagged_mm = finite_median(np.array([scale.xy_mm[0] for scale in by_tags]))
    summary.n_tags_off = sum(scale.contradicted for scale in by_tags)

    by_size = sorted(widths_mm, key=widths_mm.__getitem__)
    typical = by_size[len(by_size) // 2]
    picture = typical.ticks.picture if typical.ticks else b""
    if picture:
        summary.picture = base64.b64encode(picture).decode()
    return summary


def note_the_stretch(
    summary: DeviceRuler, films: Sequence[Clues], stretched: Sequence[Clues]
) -> None:
    """Add to the summary which of the films are stretched, and by how much."""
    if not stretched:
        return
    summary.n_stretched = len(stretched)
    summary.is_stretched_in_part = len(stretched) < len(films)
    summary.aspect_by_heads = aspect_by([film.shape for film in stretched if film.shape])
    summary.aspect_in_use = float(np.median([film.aspect for film in stretched]))
