"""Placing landmarks on a folder of images that nobody has traced."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from acceptance.devices import DeviceNamer
from acceptance.images.folder import scan
from acceptance.images.header import Spacing
from acceptance.images.pool import DecoderPool
from acceptance.images.worker import Request
from acceptance.pairing import choose_spacing, oblong_fault, view_to_pass_over
from acceptance.predicting import Progress
from acceptance.result import Skipped
from acceptance.settings import Settings
from models.card import InputSpec
from models.errors import InputError
from models.model import Model, Prediction
from models.preprocessing import Prepared

_WORTH_A_SECOND_LOOK = 0.6
"""Above this doubt the head may face the other way, whatever the tags say."""


@dataclass(frozen=True)
class Placed:
    name: str
    spacing: Spacing | None
    faces_left: bool
    prediction: Prediction
    picture: Prepared | None


def place_landmarks(
    model: Model,
    images: Path,
    settings: Settings,
    picture: InputSpec | None = None,
    progress: Progress | None = None,
) -> Iterator[Placed | Skipped]:
    """Each image's points, or why it has none; with `picture`, a copy at that size too."""
    folder = scan(images, DeviceNamer(settings.group_by).tags)
    yield from (Skipped(image=name, reason=reason) for name, reason in folder.unreadable.items())
    specs = (model.card.input, *filter(None, [picture]))
    wanted = []
    for name, header in sorted(folder.headers.items()):
        if view := view_to_pass_over(header, settings):
            yield Skipped(image=name, reason=f"is {view}. If the tags are wrong, add --any-view.")
        else:
            wanted.append(name)

    def place(name: str) -> Placed | Skipped:
        header = folder.headers[name]
        spacing, faces_left = choose_spacing(header, settings), bool(header.faces_left)
        if fault := oblong_fault(header, spacing):
            return Skipped(image=name, reason=fault)
        aspect = spacing.aspect if spacing else 1.0
        decoded = pool.decode(
            Request(header.path, specs, aspect, faces_left, settings.ignore_window)
        )
        if isinstance(decoded, InputError):
            return Skipped(image=name, reason=decoded.reason)
        shown = decoded.prepared[-1].mirrored() if faces_left else decoded.prepared[-1]
        prediction = model.predict(decoded.prepared[0])
        if prediction.doubt and prediction.doubt > _WORTH_A_SECOND_LOOK:
            mirrored = model.predict(decoded.prepared[0].mirrored())
            if mirrored.doubt and mirrored.doubt < min(1, prediction.doubt):
                prediction, faces_left = mirrored, not faces_left
        return Placed(name, spacing, faces_left, prediction, shown if picture else None)

    with DecoderPool() as pool:
        for done, placed in enumerate(pool.map(place, wanted), 1):
            if progress:
                progress(done, len(wanted))
            yield placed
