"""A film's scale. This module makes every `Scale`, and nothing else does.

A film gets its scale in three steps, and `Scale.source` says which of them had the last word.

1. `listed_scale` takes the first of: a spacing_mm column, the size that the user gave for the run,
   and the film's tags. `Pairing.details` lets the product's file give a size only where none of
   those does. With none at all, the film has no scale so far.
2. settling.py reads the rulers of one device's films. A film's own ruler goes first, and then
   the ruler of similar films. Either replaces the tags' size. A size that the user gave stands, and
   the ruler only checks it. pitch.py decides how many millimetres lie between the ticks. The scale
   is then verified, unless there is a `Doubt` about it.
3. `checked_by_hand` sets the result against any ruler that was measured by hand.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from acceptance.images.header import PixelSpacing
from acceptance.scale.head_size import USUAL_SELLA_NASION_MM
from models.common.messages import Setting
from models.common.values import Pair

BY_COLUMN = "the spacing_mm column"
BY_SETTING = str(Setting("spacing"))
BY_PRODUCT = "the product's file"
BY_THE_CLINIC = "the size that you gave"
BY_ACCEPTED_RULERS = "the rulers in the films on which this unit was tested"
BY_RULER = "ruler"
BY_OTHER_RULERS = "the ruler of the unit's other films"
BY_ASSUMED_RULER = "the ruler, with the distance between its ticks assumed"
BY_USUAL_HEAD = f"no ruler was read, so Sella-Nasion is taken as {USUAL_SELLA_NASION_MM:g} mm"
AS_ACCEPTED = "accepted"

RULER_TOLERANCE_PERCENT = 3.0

Doubt = Literal[
    "pitch", "borrowed", "repeats_tag", "repeats_tag_confirmed", "stretched", "rough_aspect"
]
"""Why no ruler verifies a scale, whatever ticks were found:

- "pitch": the distance between the ticks is only assumed.
- "borrowed": it is that of other pictures, and no tag shows that this one was made like them.
- "repeats_tag": the ticks give just the size of an uncalibrated tag, and may be drawn from it.
- "repeats_tag_confirmed": the same, but the user says that they are the cephalostat's ruler.
- "stretched": the heads are out of proportion, and a ruler measures one direction only.
- "rough_aspect": the user gave the pixels' shape, but only roughly, or the heads contradict it.
"""
_ABOUT_THE_SHAPE = ("stretched", "rough_aspect")


@dataclass(frozen=True)
class Scale:
    """A film's millimetres per pixel along x and y, where they came from, and what checks them."""

    xy_mm: Pair
    source: str
    """Where the figure came from, in words. result.json has it as `spacing_source`."""
    basis: Literal["listed", "corrected", "stated", "ruler"] = "listed"
    """A "corrected" tag allows for the magnification, and "stated" is the user's word."""
    ruler_mm: float | None = None
    """Pixel width in mm, measured from this film's ruler or from similar films of the same device.
    None if no ruler was read."""
    own_ruler_mm: float | None = field(default=None, compare=False)
    """Pixel width in mm by this film's own ruler, if that was read."""
    by_hand: bool = False
    """`ruler_mm` was measured by hand."""
    doubt: Doubt | None = None
    """With one, the scale is unchecked, and `ruler_mm` is None unless it contradicts the scale."""

    @property
    def error_percent(self) -> float | None:
        """By how much it overstates lengths, according to the ruler. None with no ruler."""
        if self.ruler_mm is None:
            return None
        return 100 * (self.xy_mm[0] / self.ruler_mm - 1)

    @property
    def contradicted(self) -> bool:
        """Whether the ruler differs from it by more than the tolerance."""
        return abs(self.error_percent or 0) > RULER_TOLERANCE_PERCENT + 1e-9

    @property
    def verified(self) -> bool:
        """Whether a ruler gives it or confirms it."""
        return self.ruler_mm is not None and not self.contradicted

    @property
    def repeats_tag(self) -> bool:
        """Whether the ticks give just the size of an uncalibrated tag."""
        return self.doubt in ("repeats_tag", "repeats_tag_confirmed")

    @property
    def life_size(self) -> bool:
        """Whether a ruler, a corrected tag or the user says that it gives the patient's size."""
        if self.ruler_mm is not None:
            return self.verified
        if self.doubt == "repeats_tag_confirmed":
            return True
        if self.doubt in _ABOUT_THE_SHAPE:
            return False
        return self.basis in ("corrected", "stated")

    @property
    def is_meant_as_life_size(self) -> bool:
        """Whether it leaves out the magnification, as even an unchecked ruler's size does."""
        return self.life_size or (self.basis == "ruler" and not self.contradicted)

    @property
    def aspect(self) -> float:
        """A pixel's height over its width."""
        return self.xy_mm[1] / self.xy_mm[0]

    def as_spacing(self) -> PixelSpacing:
        """The same size, as a copy's file is to state it."""
        # A copy that claimed a calibration would be verified by the very ticks that are in doubt.
        is_corrected = self.life_size and self.doubt != "repeats_tag_confirmed"
        return PixelSpacing(self.xy_mm, is_corrected=is_corrected)


def listed_scale(
    tags: PixelSpacing | None,
    *,
    stated_xy_mm: Pair | None = None,
    stated_by: str = BY_COLUMN,
    for_the_run_xy_mm: Pair | None = None,
) -> Scale | None:
    """A film's scale before any ruler is read, or None if nothing gives one.

    Args:
        tags: What the film's own file says.
        stated_xy_mm: The pixel size that was given for this film.
        stated_by: Who gave that. A product's file is not taken for the user's word.
        for_the_run_xy_mm: The pixel size that the user gave for all films.
    """
    if stated_xy_mm and stated_by == BY_ACCEPTED_RULERS:
        # As with a corrected tag, it is life size, and the film's own ruler goes before it.
        return Scale(stated_xy_mm, stated_by, "corrected")
    if stated_xy_mm:
        return Scale(stated_xy_mm, stated_by, "listed" if stated_by == BY_PRODUCT else "stated")
    if for_the_run_xy_mm:
        return Scale(for_the_run_xy_mm, BY_SETTING, "stated")
    if tags:
        return Scale(tags.xy_mm, tags.source, "corrected" if tags.is_corrected else "listed")
    return None


def accepted_scale(xy_mm: Pair, *, was_stated: bool = False) -> Scale:
    """The scale that an acceptance test used, for the monitor to use on the same kind of film."""
    return Scale(xy_mm, AS_ACCEPTED, "stated" if was_stated else "listed")


def at_life_size(settled: Scale | None, sella_nasion_px: float) -> Scale:
    """The scale of a public film in the study: by its ruler, or else by a head of usual size."""
    if settled and settled.ruler_mm:
        width_mm = settled.ruler_mm
        source = BY_RULER if settled.basis == "listed" else settled.source
    elif settled and settled.own_ruler_mm:  # Even one that is in doubt is nearer than the head.
        width_mm = settled.own_ruler_mm
        source = BY_RULER
    else:
        width_mm = USUAL_SELLA_NASION_MM / sella_nasion_px
        source = BY_USUAL_HEAD
    return Scale((width_mm, width_mm), source, "ruler", width_mm)


def ruler_scale(xy_mm: Pair, source: str, ruler_mm: float) -> Scale:
    """A scale that a ruler gives. `ruler_mm` is the pixel's width exactly as it was measured."""
    return Scale(xy_mm, source, "ruler", ruler_mm)


def in_doubt(scale: Scale | None, doubt: Doubt) -> Scale | None:
    """The same size, unchecked. A ruler that contradicts a stated size goes on doing so."""
    if scale is None:
        return None
    ruler_mm = scale.ruler_mm if scale.contradicted else None
    return replace(scale, ruler_mm=ruler_mm, doubt=doubt)


def checked_by_hand(
    scale: Scale, widths_mm: Sequence[float], *, may_be_drawn: bool = False
) -> Scale:
    """The scale, checked against the pixel widths that rulers measured by hand give.

    Args:
        scale: The film's scale so far.
        widths_mm: What each measurement gives. The one that agrees least counts.
        may_be_drawn: The marks may have been drawn from the tag, and so cannot verify it.
    """
    if not widths_mm:
        return scale
    worst_mm = max(widths_mm, key=lambda width_mm: abs(scale.xy_mm[0] / width_mm - 1))
    checked = replace(scale, ruler_mm=worst_mm, by_hand=True, doubt=None)
    if scale.doubt in _ABOUT_THE_SHAPE and not checked.contradicted:
        return scale
    # Or miscounted marks, once taken for the size, would confirm themselves against the ticks.
    if scale.contradicted and not checked.contradicted:
        return scale
    if may_be_drawn and not scale.verified and not checked.contradicted:
        return replace(scale, doubt=scale.doubt or "repeats_tag_confirmed")
    return checked
