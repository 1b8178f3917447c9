"""The ways in which X-ray devices' films differ, each as a small function that makes a copy.

To add one, write the function and give it an entry in `CHANGES`.

The ordinary levels span the largest difference between two of the five public devices, as
benchmarks/unit_looks.py measures it. Those of margins, compression and text are a judgement.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from acceptance.stress.subjects import Copy, Subject
from models.common.arrays import Floats
from models.confidence import span_of
from models.geometry import Affine
from models.network_input import resize, rotated, with_gamma

_WHITE = 255
_KEPT_SPANS = 0.04
"""How much is always kept around the landmarks: about 5 mm."""
_BLUR_RADIUS_MM = 1.2
_LINES_OF_TEXT_IN_A_FILM = 40
"""The film's height over that of a line of burnt-in text."""
_TOP_MARGIN_LINES = 0.5
_LINE_SPACING = 1.3


@dataclass(frozen=True)
class Change:
    """One way to change a film, and the levels at which it is tried."""

    make: Callable[[Subject, float], Copy]
    """Makes the copy of a film at a level."""
    _: KW_ONLY
    level_is: str = ""
    """What a level measures, for an axis. Empty for a change that has no degrees."""
    neutral: float | None = None
    """The level that would change nothing, if there is one."""
    ordinary: tuple[float, ...] = ()
    """Levels that real devices give. A model should stand these."""
    further: tuple[float, ...] = ()
    """Levels that are also tried, and do not count against a model."""
    advice: str = ""
    """What to train with, if the model does not stand it. Empty for what our reader undoes."""

    @property
    def name(self) -> str:
        """Its name in stress.json."""
        return self.make.__name__

    @property
    def title(self) -> str:
        """Its name in a sentence."""
        return self.name.replace("_", " ")

    @property
    def levels(self) -> list[float]:
        """Every level that is tried, in order."""
        return sorted((*self.ordinary, *self.further))


def _window(film: Subject, centre: Floats, size_wh: Floats) -> Copy:
    """Cut out or extend the film to that window, moved or widened to keep every landmark.

    Beyond the film its edges are continued, since black there would be a change of its own.
    """
    room = _KEPT_SPANS * span_of(film.head_px)
    kept_from = film.head_px.min(axis=0) - room
    kept_to = film.head_px.max(axis=0) + room
    size = np.ceil(np.maximum(size_wh, kept_to - kept_from)).astype(int)
    corner = np.clip(centre - size / 2, kept_to - size, kept_from)
    left, top = np.rint(corner).astype(int)

    columns = left + np.arange(size[0])
    rows = top + np.arange(size[1])
    grey = film.grey.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
    return Copy.moved(grey, Affine(offset_xy=(-left, -top)))


def field_of_view(film: Subject, factor: float) -> Copy:
    """Show `factor` times as much each way, with the head at the same place in the picture."""
    head = film.head_px.mean(axis=0)
    head_to_centre = film.size_wh / 2 - head
    return _window(film, head + head_to_centre * factor, film.size_wh * factor)


def width(film: Subject, factor: float) -> Copy:
    """Make the field `factor` times as wide, as a detector of another shape does."""
    return _window(film, film.size_wh / 2, film.size_wh * (factor, 1))


def position_across(film: Subject, percent: float) -> Copy:
    """Move the head forward by a share of the film's width."""
    centre = film.size_wh * (0.5 - percent / 100, 0.5)
    return _window(film, centre, film.size_wh)


def position_down(film: Subject, percent: float) -> Copy:
    """Move the head down by a share of the film's height."""
    centre = film.size_wh * (0.5, 0.5 - percent / 100)
    return _window(film, centre, film.size_wh)


def margins(film: Subject, percent: float) -> Copy:
    """Add a black border on each side, as a collimator or a viewer's export leaves."""
    border = round(percent / 100 * film.size_wh.max())
    return Copy.moved(np.pad(film.grey, border), Affine(offset_xy=(border, border)))


def turn(film: Subject, degrees: float) -> Copy:
    """Turn the film anticlockwise about the head. The corners get the grey of its edges."""
    grey = film.grey
    edges = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    centre = film.head_px.mean(axis=0)
    turned, rotation = rotated(grey, degrees, centre, int(np.median(edges)))
    matrix = np.eye(3)
    matrix[:2, :2] = rotation
    matrix[:2, 2] = centre - rotation @ centre
    return Copy(turned, matrix)


def resolution(film: Subject, mm: float) -> Copy:
    """Store the film with pixels of that size, unless they are already larger."""
    factor = min(1, film.mm_per_px / mm)
    wide, high = np.rint(film.size_wh * factor).astype(int).tolist()
    to_copy = Affine.resizing(tuple(film.size_wh), (wide, high))
    return Copy.moved(resize(film.grey, (wide, high)), to_copy)


def tone(film: Subject, gamma: float) -> Copy:
    """Darken the film, or with a gamma under 1 brighten it."""
    return Copy.in_place(with_gamma(film.grey, gamma))


def sharpening(film: Subject, amount: float) -> Copy:
    """Add `amount` times the detail that is finer than about 1 mm. A negative amount softens."""
    picture = Image.fromarray(film.grey)
    blurred = picture.filter(ImageFilter.BoxBlur(_BLUR_RADIUS_MM / film.mm_per_px))
    sharpened = Image.blend(blurred, picture, 1 + amount)
    return Copy.in_place(np.asarray(sharpened))


def noise(film: Subject, greys: float) -> Copy:
    """Add noise whose SD is that many of the 256 grey levels."""
    n_rows, n_columns = film.grey.shape
    grain = _grain(max(n_rows, n_columns))[:n_rows, :n_columns]
    noisy = film.grey + np.float32(greys) * grain
    rounded = (noisy + 0.5).clip(0, _WHITE).astype(np.uint8)
    return Copy.in_place(rounded)


@lru_cache(maxsize=1)
def _grain(side: int) -> Floats:
    """A square of noise with an SD of 1, which is the same on every film and every run."""
    return np.random.default_rng(0).standard_normal((side, side), np.float32)


def compression(film: Subject, quality: float) -> Copy:
    """Save the film as a JPEG of that quality."""
    file = BytesIO()
    Image.fromarray(film.grey).save(file, "JPEG", quality=int(quality))
    return Copy.in_place(np.asarray(Image.open(file)))


def text(film: Subject, lines: float) -> Copy:
    """Burn lines of white text into both top corners. A long caption reaches the head."""
    picture = Image.fromarray(film.grey).copy()  # Pillow would draw on the film itself.
    line_height = round(picture.height / _LINES_OF_TEXT_IN_A_FILM)
    font = ImageFont.load_default(line_height)
    pen = ImageDraw.Draw(picture)
    left = line_height
    right = picture.width - line_height
    for line in range(int(lines)):
        top = (_TOP_MARGIN_LINES + _LINE_SPACING * line) * line_height
        pen.text((left, top), "PATIENT NAME 01-01-2000", _WHITE, font)
        pen.text((right, top), "73 kV 12 mA", _WHITE, font, anchor="ra")
    return Copy.in_place(np.asarray(picture))


def mirroring(film: Subject, _: float) -> Copy:
    """Make the head face left."""
    mirrored = np.ascontiguousarray(np.fliplr(film.grey))
    return Copy.moved(mirrored, Affine.mirroring(width=film.grey.shape[1]))


def inversion(film: Subject, _: float) -> Copy:
    """Make the film a negative."""
    return Copy.in_place(_WHITE - film.grey)


CHANGES = (
    Change(
        field_of_view,
        level_is="times as much",
        neutral=1,
        ordinary=(0.75, 0.87, 1.15, 1.33),
        further=(1.8,),
        advice="scales of 0.7 to 1.4",
    ),
    Change(
        width,
        level_is="times as wide",
        neutral=1,
        ordinary=(0.65, 1.25, 1.6),
        advice="fields from 0.6 to 1.6 times as wide",
    ),
    Change(
        position_across,
        level_is="% forward",
        neutral=0,
        ordinary=(-18, -9, 9, 18),
        advice="sideways shifts of ±20 %",
    ),
    Change(
        position_down,
        level_is="% down",
        neutral=0,
        ordinary=(-12, -6, 6, 12),
        advice="vertical shifts of ±15 %",
    ),
    Change(
        margins,
        level_is="% on each side",
        neutral=0,
        ordinary=(4, 8),
        further=(20,),
        advice="black borders",
    ),
    Change(
        turn,
        level_is="degrees",
        neutral=0,
        ordinary=(-6, 6),
        further=(-12, 12),
        advice="turns of ±10°",
    ),
    Change(
        resolution,
        level_is="mm a pixel",
        ordinary=(0.35,),
        further=(0.6, 1),
        advice="blurred films",
    ),
    Change(
        tone,
        level_is="gamma",
        neutral=1,
        ordinary=(0.45, 0.7, 1.5, 2.2),
        advice="gammas of 0.4 to 2.5",
    ),
    Change(
        sharpening,
        level_is="detail added",
        neutral=0,
        ordinary=(-0.5, 1.2),
        further=(3,),
        advice="sharpened and softened films",
    ),
    Change(
        noise,
        level_is="SD in greys",
        neutral=0,
        ordinary=(3,),
        further=(8, 16),
        advice="noise",
    ),
    Change(
        compression,
        level_is="JPEG quality",
        neutral=100,
        ordinary=(75,),
        further=(15, 40),
        advice="JPEG compression",
    ),
    Change(
        text,
        level_is="lines",
        neutral=0,
        ordinary=(3,),
        further=(12,),
        advice="burnt-in text",
    ),
    Change(mirroring, further=(1,)),
    Change(inversion, further=(1,)),
)
BY_NAME = {change.name: change for change in CHANGES}
