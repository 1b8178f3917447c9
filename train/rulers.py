"""Each film's pixel size by the ruler in it, beside the one that its data set lists."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from acceptance.catalog.film import Film
from acceptance.report.document import Heading, Paragraph
from train.axes.axis import Axis, Experiment, Page
from train.axes.command import run_experiment
from train.axes.results import Results, table_of
from train.data.cases import Case
from train.data.rulers import films_of, has_ruler


def blocks(results: Results) -> Page:
    """Tabulate the sizes by device, and then by film."""
    data = results.plan.data
    heading = Heading("Pixel sizes by the rulers")
    if not data.has_films:
        return [heading, Paragraph("This needs the films: run python -m train.rulers.")]
    films: dict[Case, Film] = {}
    for name in data.names:
        films |= films_of(data.read(name))
    devices = sorted({case.device for case in films})
    by_device = [_device_row(device, films) for device in devices]
    by_film = []
    for name in data.names:
        for number, case in enumerate(data.read(name).cases, start=1):
            if case in films:
                by_film.append(_film_row(case, films[case], number))
    note = "A pixel's width in mm, at the patient."
    return [heading, table_of(by_device, "rulers-by-unit", note), table_of(by_film, "rulers", note)]


def _device_row(device: str, films: Mapping[Case, Film]) -> dict[str, str]:
    cases = [case for case in films if case.device == device]
    listed_mm = [case.spacing_xy_mm[0] for case in cases]
    true_mm = [films[case].spacing_xy_mm[0] for case in cases]
    least, median, greatest = np.quantile(true_mm, [0, 0.5, 1])
    n_without_ruler = sum(not has_ruler(films[case]) for case in cases)
    return {
        "Unit": device,
        "Films": str(len(cases)),
        "With no ruler": str(n_without_ruler),
        "Listed": f"{np.median(listed_mm):g}",
        "By the ruler": f"{median:.4f}",
        "Range": f"{least:.4f} to {greatest:.4f}",
    }


def _film_row(case: Case, film: Film, number: int) -> dict[str, str]:
    assert film.scale
    # The name of one of the user's own films may be a patient's.
    name = f"film {number}" if case.film else case.name
    return {
        "dataset": case.dataset,
        "image": name,
        "device": case.device,
        "listed_mm": f"{case.spacing_xy_mm[0]:g}",
        "ruler_mm": f"{film.scale.xy_mm[0]:.4f}",
        "source": film.scale.source,
    }


AXIS = Axis(lambda plan: [], blocks, architectures=())
EXPERIMENT = Experiment("rulers", __doc__, [AXIS])
main = partial(run_experiment, EXPERIMENT)

if __name__ == "__main__":
    raise SystemExit(main())
