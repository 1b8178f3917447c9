"""What ceph-predict writes: points, measurements and overlays."""

from collections.abc import Sequence
from pathlib import Path

from pandas import DataFrame, concat

from acceptance.analyses.definitions import Measure
from acceptance.analyses.measurements import MEASUREMENTS
from acceptance.predict.placing import Placed
from acceptance.report.overlays import draw
from acceptance.report.spreadsheets import frame_text
from models.common.files import atomic_path, write_text

_YES_NO = {True: "yes", False: "no", None: ""}


def _to_check(placed: Placed) -> list[bool | None]:
    marks: list[bool | None] = [None] * len(placed.prediction.landmarks)
    return marks if placed.check_by_eye is None else placed.check_by_eye.tolist()


def labels_of(placed: Placed) -> list[str]:
    """A point to check by eye is labelled with a question mark."""
    marked = zip(placed.prediction.landmarks, _to_check(placed), strict=True)
    return [name + "?" * bool(check) for name, check in marked]


def write_overlay(placed: Placed, folder: Path) -> None:
    assert placed.picture
    points = placed.picture.to_network.apply(placed.prediction.points_px)
    with atomic_path(folder / f"{placed.film.key}.jpg") as staged:
        staged.write_bytes(draw(placed.picture.grey, labels_of(placed), points))


def write_points(films: Sequence[Placed], path: Path) -> None:
    tables = (
        DataFrame(
            {
                "image": placed.film.label,
                "landmark": list(placed.prediction.landmarks),
                "x": placed.prediction.points_px[:, 0],
                "y": placed.prediction.points_px[:, 1],
                "radius_px": placed.prediction.radius_px,
                "radius_mm": placed.radius_mm,
                "check": [_YES_NO[check] for check in _to_check(placed)],
                "lateral": _YES_NO[placed.lateral],
            }
        ).astype({"radius_px": float, "radius_mm": float})
        for placed in films
    )
    write_text(path, frame_text(concat(tables, ignore_index=True).round(4)))


def write_measurements(
    films: Sequence[Placed], further: Sequence[Measure], provider: str, path: Path
) -> None:
    """ISBI's eight under their bare names, and those of the chosen analyses with their units."""

    def value(placed: Placed, name: str) -> float | None:
        return placed.measurements[name].value if name in placed.measurements else None

    table = DataFrame(
        {
            "image": placed.film.label,
            **{name: value(placed, name) for name in MEASUREMENTS},
            "lateral": _YES_NO[placed.lateral],
            "faces_left": _YES_NO[placed.film.faces_left],
            "spacing_source": placed.film.scale and placed.film.scale.source,
            "provider": provider,
            **{f"{m.name} ({m.unit or 'ratio'})": value(placed, m.name) for m in further},
        }
        for placed in films
    )
    write_text(path, frame_text(table.round(3)))
