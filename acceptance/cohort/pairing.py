"""Finding the image that each tracing belongs to, and what its columns say of that image."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from acceptance.cohort.films import PointsFile
from acceptance.cohort.names import NameIndex
from acceptance.cohort.reading import Reading
from acceptance.images.header import Header
from acceptance.tracings.records import Tracing, TracingFile
from models.common.errors import InputError
from models.common.fields import Pair
from models.common.text import count, some
from models.landmarks import ALL_LANDMARKS


@dataclass(frozen=True)
class Paired:
    by_image: dict[str, list[Tracing]]
    """One tracing for each tracer. An image that the index lacks keeps the file's name for it."""
    file: PointsFile


@dataclass(frozen=True)
class Stated:
    """What a table's optional columns say of one image."""

    device: str | None = None
    patient: str | None = None
    spacing_xy_mm: Pair | None = None
    from_product: frozenset[str] = frozenset()
    """Those of the above that only a product's file gives."""


def pair(file: TracingFile, index: NameIndex, strays: NameIndex | None = None) -> Paired:
    found: dict[str, dict[str, Tracing]] = {}
    loose = set()
    for tracing in file.tracings:
        match = index.find(tracing.image)
        if strays and not match.names:
            match = strays.find(tracing.image)
        if len(match.names) > 1:
            lines = dict.fromkeys(point.where for point in tracing.points.values())
            raise InputError(
                file.path,
                f"'{tracing.image}' ({some(list(lines) or [tracing.where], 3)}) fits "
                f"{count(len(match.names), 'image')}: {some(sorted(match.names))}",
                "Name it by its path below the folder of images, with its extension.",
            )
        key = match.names[0] if match.names else tracing.image
        if match.loose:
            loose.add(key)
        tracers = found.setdefault(key, {})
        if earlier := tracers.get(tracing.rater):
            merged = replace(
                earlier,
                points=dict(earlier.points),
                further=dict(earlier.further),
                repeated=set(earlier.repeated),
            )
            merged.absorb(tracing)
            tracing = merged
        tracers[tracing.rater] = tracing
    return Paired(
        {key: list(tracers.values()) for key, tracers in found.items()},
        PointsFile(
            file.path,
            file.landmarks,
            tuple(dict.fromkeys(file.notes)),
            len(loose),
            {landmark: name for name, landmark in file.resolved.items()},
        ),
    )


def has_points(tracings: Iterable[Tracing]) -> bool:
    """Points that were marked twice count, or their film would pass for one that nobody traced."""
    return any(
        point.placed or tracing.repeated
        for tracing in tracings
        for name, point in (tracing.points | tracing.further).items()
        if name in ALL_LANDMARKS
    )


def stated_by(tracings: Sequence[Tracing]) -> Stated:
    """Tracings that disagree are an error."""
    if not tracings:
        return Stated()
    merged = Tracing(tracings[-1].source, tracings[0].image, "", "")
    for tracing in tracings:
        for key, (value, where) in tracing.details.items():
            merged.describe(key, value, f"{tracing.source.name} {where}")
    return Stated(**{key: merged.detail(key) for key in merged.details})


def with_gaps_filled(
    own: Stated, offered: Sequence[Tracing], header: Header | None, reading: Reading
) -> Stated:
    """A product's file is the thing under test, so it gives only what nothing else does."""
    known = {
        "device": own.device or (header and any(header.device_tags.values())),
        "patient": own.patient or (header and header.patient_id),
        "spacing_xy_mm": own.spacing_xy_mm or reading.spacing_xy_mm or (header and header.scale),
    }
    filled = {
        key: value
        for tracing in reversed(offered)
        for key in known
        if not known[key] and (value := tracing.detail(key))
    }
    return replace(own, **filled, from_product=frozenset(filled))
