"""How many millimetres lie between the ticks of a device's ruler.

There are three kinds of evidence: the ticks, the tags, and the size of the heads. docs/scale.md has
the table that this module follows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from acceptance.scale.head_size import (
    LIFE_SIZE_MEDIAN_MM,
    POSSIBLE_MEDIAN_MM,
    POSSIBLE_ON_A_FILM_MM,
    SMALL_FOR_AN_ADULT_MM,
    USUAL_SELLA_NASION_MM,
)
from models.common.values import Pair

PITCHES_MM = (0.5, 1.0, 2.0, 2.5, 5.0, 10.0)
PitchSource = Literal["heads", "tags", "stated", "assumed"]
LEAST_PATIENTS = 5
"""With fewer, the size of the heads cannot decide the pitch."""

_CALIBRATED_OVER_TRUE = (0.97, 1.03)
_DETECTOR_OVER_TRUE = (0.98, 1.16)
"""The beam magnifies a head by up to about 15 %. The rest allows for the reading of the ticks."""
_NEARLY_TRUE = (0.88, 1.12)
"""A tag this near to a pitch decides nothing, but makes that pitch the likeliest."""

# One patient's Sella-Nasion at life size.
_DECIDABLE_MM = (45, 80)
"""A tag may choose a pitch that gives this."""
_ASSUMABLE_MM = (50, 80)
_ORDINARY_MM = (52.0, 80.0)
_SHARE_OF_THE_MEDIAN = (0.8, 1.2)
"""A head this near to the others of its device is likely too, as one among children is."""

_NEVER_ASSUMED_MM = 2.5
"""The heads cannot tell this pitch from 2 mm, which is far more common."""
MARK_MULTIPLES = (1, 2, 1 / 2, 5, 1 / 5, 10, 1 / 10)
"""Of a device's pitch, at which one film may show the marks. The first that fits is taken."""


class Pitch(NamedTuple):
    """The distance between two ticks, and how it is known."""

    mm: float
    source: PitchSource


@dataclass(frozen=True)
class PitchEvidence:
    """What the films with ticks show, as medians over one device. An unknown length is NaN."""

    n_patients: int
    head_in_ticks: float
    """Sella-Nasion, counted in ticks."""
    by_calibrated_tag_mm: float
    """From tick to tick, by tags that allow for the magnification, or by a size the user gave."""
    by_detector_tag_mm: float
    """The same, by tags that do not say that they allow for it."""
    are_mostly_adults: bool
    """Over half of the patients are known to be adults."""

    def pitches_giving(self, head_mm: Pair) -> list[float]:
        """The pitches at which Sella-Nasion is within these bounds, the finest first."""
        return [mm for mm in PITCHES_MM if _is_within(self.head_in_ticks * mm, head_mm)]

    def fits_calibrated_tag(self, pitch_mm: float) -> bool:
        """Whether a calibrated tag gives this pitch."""
        return _is_within(self.by_calibrated_tag_mm / pitch_mm, _CALIBRATED_OVER_TRUE)

    def fits_a_tag(self, pitch_mm: float) -> bool:
        """Whether a calibrated tag gives this pitch, or a detector's tag allows it."""
        fits_detector_tag = _is_within(self.by_detector_tag_mm / pitch_mm, _DETECTOR_OVER_TRUE)
        return fits_detector_tag or self.fits_calibrated_tag(pitch_mm)


class PitchChoice(NamedTuple):
    """What the evidence makes of a device's pitch."""

    pitch: Pitch | None
    """The one to go on with. None if the ruler is better left unread."""
    to_ask_mm: Sequence[float] = ()
    """The plausible pitches, where only the user can settle it."""


def choose_pitch(evidence: PitchEvidence) -> PitchChoice:
    """Choose one pitch for a device.

    Args:
        evidence: What its films with ticks show. There must be at least one.

    Returns:
        The pitch, which is "assumed" unless the evidence decides it, and any to ask about.
    """
    if evidence.n_patients < LEAST_PATIENTS:
        return PitchChoice(_for_few_patients(evidence))

    possible = evidence.pitches_giving(LIFE_SIZE_MEDIAN_MM)
    if not possible:
        return _where_none_is_possible(evidence)

    by_calibrated_tag = [mm for mm in PITCHES_MM if evidence.fits_calibrated_tag(mm)]
    plausible = sorted({*possible, *by_calibrated_tag})
    if len(plausible) == 1:
        return PitchChoice(Pitch(plausible[0], "heads"))

    by_tags = [mm for mm in plausible if evidence.fits_a_tag(mm)]
    if len(by_tags) == 1 and by_tags[0] in possible:
        if _is_doubted_by_age(evidence, by_tags[0]):
            return PitchChoice(Pitch(by_tags[0], "assumed"), plausible)
        return PitchChoice(Pitch(by_tags[0], "tags"))
    return PitchChoice(_assumed(evidence, possible), plausible)


def _is_doubted_by_age(evidence: PitchEvidence, pitch_mm: float) -> bool:
    """Whether a detector's tag chose this pitch, although it makes adults' heads too small.

    That tag is then probably too small itself, and fits a finer pitch than the true one.
    """
    if not evidence.are_mostly_adults or evidence.fits_calibrated_tag(pitch_mm):
        return False
    is_another_pitch_possible = len(evidence.pitches_giving(_DECIDABLE_MM)) > 1
    are_heads_small = evidence.head_in_ticks * pitch_mm < SMALL_FOR_AN_ADULT_MM
    return are_heads_small and is_another_pitch_possible


def _for_few_patients(evidence: PitchEvidence) -> Pitch | None:
    by_tags = [mm for mm in evidence.pitches_giving(_DECIDABLE_MM) if evidence.fits_a_tag(mm)]
    if len(by_tags) == 1:
        if _is_doubted_by_age(evidence, by_tags[0]):
            return Pitch(by_tags[0], "assumed")
        return Pitch(by_tags[0], "tags")

    assumable = evidence.pitches_giving(_ASSUMABLE_MM)
    near_a_tag = _near_a_tag(evidence, assumable)
    if near_a_tag:
        return _assumed(evidence, near_a_tag)
    # A few films' ticks that are far from a believable tag are more likely misread than it is.
    if _believable_tags_mm(evidence):
        return None
    assumable = [mm for mm in assumable if mm != _NEVER_ASSUMED_MM]
    return _assumed(evidence, assumable) if assumable else None


def _where_none_is_possible(evidence: PitchEvidence) -> PitchChoice:
    """The marks may be no ruler, so tags that give possible heads stand until the user answers."""
    nearest = _assumed(evidence, PITCHES_MM)
    by_calibrated_tag = [mm for mm in PITCHES_MM if evidence.fits_calibrated_tag(mm)]
    nearly_possible = evidence.pitches_giving(POSSIBLE_ON_A_FILM_MM)
    to_ask_mm = sorted({nearest.mm, *by_calibrated_tag, *nearly_possible})
    if _believable_tags_mm(evidence):
        return PitchChoice(None, to_ask_mm)
    return PitchChoice(nearest, to_ask_mm)


def _assumed(evidence: PitchEvidence, pitches_mm: Sequence[float]) -> Pitch:
    """The likeliest of some pitches: one near a tag, or else one that gives a usual head."""
    near_a_tag = _near_a_tag(evidence, pitches_mm)
    common = [mm for mm in pitches_mm if mm != _NEVER_ASSUMED_MM]
    candidates_mm = near_a_tag or common or pitches_mm

    def off_the_usual_head_mm(pitch_mm: float) -> float:
        return abs(evidence.head_in_ticks * pitch_mm - USUAL_SELLA_NASION_MM)

    return Pitch(min(candidates_mm, key=off_the_usual_head_mm), "assumed")


def _near_a_tag(evidence: PitchEvidence, pitches_mm: Sequence[float]) -> list[float]:
    """Those that nearly agree with a tag which gives heads of a possible size."""
    believable_mm = _believable_tags_mm(evidence)
    return [
        pitch_mm
        for pitch_mm in pitches_mm
        if any(_is_within(by_tag_mm / pitch_mm, _NEARLY_TRUE) for by_tag_mm in believable_mm)
    ]


def _believable_tags_mm(evidence: PitchEvidence) -> list[float]:
    """From tick to tick, by each kind of tag that gives heads of a possible size."""
    by_tags_mm = (evidence.by_calibrated_tag_mm, evidence.by_detector_tag_mm)
    return [mm for mm in by_tags_mm if _is_within(evidence.head_in_ticks * mm, POSSIBLE_MEDIAN_MM)]


def pitch_on_film(pitch: Pitch, evidence: PitchEvidence, head_in_ticks: float) -> float | None:
    """Find the pitch of the marks on one film, where only the ruler's longer ones may show.

    Args:
        pitch: The pitch of the film's device.
        evidence: What that device's films show.
        head_in_ticks: Sella-Nasion on this film, counted in its ticks.

    Returns:
        The device's pitch, or a multiple or fraction of it. None if none gives a likely head.
    """
    likely_mm = _likely_heads_mm(pitch, evidence)
    for multiple in MARK_MULTIPLES:
        pitch_mm = pitch.mm * multiple
        is_a_known_pitch = multiple == 1 or pitch_mm in PITCHES_MM
        if is_a_known_pitch and _is_within(head_in_ticks * pitch_mm, likely_mm):
            return pitch_mm
    return None


def _likely_heads_mm(pitch: Pitch, evidence: PitchEvidence) -> Pair:
    """The bounds on one head: those of an ordinary one, widened to take in the device's own."""
    median_mm = evidence.head_in_ticks * pitch.mm
    least_share, greatest_share = _SHARE_OF_THE_MEDIAN
    shortest_mm, longest_mm = _ORDINARY_MM
    shortest_mm = min(shortest_mm, least_share * median_mm)
    longest_mm = max(longest_mm, greatest_share * median_mm)

    # The user's word, or the reading that a question offers, stands even if the heads are odd.
    if evidence.n_patients >= LEAST_PATIENTS and pitch.source in ("stated", "assumed"):
        return shortest_mm, longest_mm
    shortest_possible_mm, longest_possible_mm = POSSIBLE_ON_A_FILM_MM
    if not _is_within(median_mm, POSSIBLE_ON_A_FILM_MM):  # Most films show other marks.
        return _ORDINARY_MM
    return max(shortest_mm, shortest_possible_mm), min(longest_mm, longest_possible_mm)


def _is_within(value: float, bounds: Pair) -> bool:
    low, high = bounds
    return low <= value <= high
