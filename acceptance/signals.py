"""What a result keeps of each device, so that later films can be compared with it untraced."""

import datetime
from typing import Literal

from pydantic import BaseModel, Field

from models.common.values import Number, Pair, Text

Tags = dict[Text, Text]
"""How a film was made: its equipment, software version, pixel size and so on."""
InDoubt = Literal["scale", "points"]
"""What an open question leaves unknown of a film: its millimetres, or the product's points."""


class Observation(BaseModel):
    """One film, as the product and the bundled model saw it."""

    digest: str | None = None
    """Of its pixels. None in an anonymised result, as is the date."""
    date: datetime.date | None = None
    pose: tuple[int, bool] = (0, False)
    """The quarter turns that stand it upright, and whether it then faces left."""
    head_mm: Number = None
    """The root mean square distance of the bundled model's 19 points from their centre."""
    spacing_xy_mm: Pair | None = None
    """The scale that was used."""
    ruler_over_tag: Number = None
    """The pixel size by its own ruler, over that of its tags."""
    doubt: Number = None
    """The bundled model's uncertainty. Above 1, the film does not look like a cephalogram."""
    points_px: dict[Text, Pair] | None = None
    """The product's points by landmark, or None if it has not answered."""
    offsets_mm: dict[Text, Pair] = {}
    """The product's point less that of the bundled model's first stage: forward, and downward."""
    unsure: list[Text] = []
    """The landmarks that the bundled model is unsure of. They are never disputed."""
    in_doubt: InDoubt | None = None
    """Set by the monitor, which observes such a film again in each run."""
    by_earlier_model: bool = Field(default=False, exclude=True)
    """The bundled model that saw it had another first stage than today's. The monitor sets this."""

    @property
    def may_be_lateral(self) -> bool:
        """Whether the bundled model takes it for a lateral cephalogram, or could not tell."""
        return self.doubt is None or self.doubt <= 1

    def without(self, in_doubt: InDoubt) -> "Observation":
        """The same film, with no signal that rests on what is in doubt."""
        unknown: dict[str, object] = {"in_doubt": in_doubt, "offsets_mm": {}, "unsure": []}
        if in_doubt == "scale":
            unknown |= {"head_mm": None, "ruler_over_tag": None}
        else:
            unknown |= {"points_px": None}
        return self.model_copy(update=unknown)


class UnwatchedDevice(BaseModel):
    """A device that the clinic has, and on which it does not use the product."""

    name: Text
    tags: dict[Text, dict[Text, int]] = {}
    """As in `Signals`. Results up to 0.3.0 have only the name."""
    why: Literal["not tested", "not accepted"] = "not tested"


class Signals(BaseModel):
    """One device as it was at acceptance."""

    tags: dict[Text, dict[Text, int]]
    """For each tag, the number of the device's films with each value."""
    spacings_xy_mm: dict[Text, Pair]
    """The pixel size that was used, by the one in the tags."""
    stated: list[Text] = []
    """Those keys of `spacings_xy_mm` for which the clinic stated the size."""
    bundled_model: str | None
    """The SHA-256 of the file that made `films`."""
    films: list[Observation]
    """The reference that new films are charted against."""
    files: list[str] = []
    """A short digest of each of the device's files, which are therefore not new."""
