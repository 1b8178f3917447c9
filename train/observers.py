"""The human reference: how far the senior and junior tracings lie apart. It needs no images."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from acceptance.report.document import Block, Heading, Paragraph, Table
from acceptance.scoring import paper
from acceptance.scoring.metrics import mre, radial_errors_mm, sdr_percent
from models.common.arrays import Floats
from models.landmarks import LANDMARKS
from train.axes.command import Axis, run_axes
from train.axes.results import Results, table_of
from train.data.cases import Case, truth_of
from train.data.public import RecordedData


def disagreement_mm(cases: Sequence[Case]) -> Floats:
    """Return the distance (film, landmark) between the junior's and the senior's points."""
    return radial_errors_mm(truth_of(cases, "junior")[0], *truth_of(cases, "senior"))


def blocks(results: Results) -> list[Block]:
    """Tabulate the tracers' disagreement, by data set and by landmark."""
    data = results.plan.data
    heading = Heading("Senior against junior tracings")
    if isinstance(data, RecordedData):
        return [heading, Paragraph("This needs the tracings: run python -m train.observers.")]
    groups: dict[str, list[Case]] = {}
    for dataset in filter(data.has, ("aariz", "isbi")):
        for case in data.read(dataset).cases:
            if "junior" in case.tracings_px:
                name = "Aariz" if dataset == "aariz" else f"ISBI {case.split}"
                groups.setdefault(name, []).append(case)
    errors = {name: disagreement_mm(cases) for name, cases in groups.items()}
    rows = [
        [name, str(len(mm)), f"{mre(mm):.3f}", f"{np.median(mm):.3f}", f"{sdr_percent(mm, 2):.1f}"]
        for name, mm in errors.items()
    ]
    theirs = (paper.HUMAN_MEAN_MM, paper.HUMAN_MEDIAN_MM, paper.HUMAN_WITHIN_2_MM_PERCENT)
    rows.append(["Paper, Aariz", "1000", *map(str, theirs)])
    by_landmark = [
        {"Landmark": landmark} | {name: f"{mre(mm[:, i]):.2f}" for name, mm in errors.items()}
        for i, landmark in enumerate(LANDMARKS)
    ]
    return [
        heading,
        Table(["Set", "Images", "Mean mm", "Median mm", "Within 2 mm %"], rows, name="observers"),
        table_of(by_landmark, "observers-by-landmark", "Mean distance in mm."),
    ]


AXIS = Axis(lambda plan: [], blocks)
main = partial(run_axes, "observers", __doc__, [AXIS])

if __name__ == "__main__":
    raise SystemExit(main())
