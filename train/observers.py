"""The human reference: how far the senior and junior tracings lie apart. It needs no images."""

from collections.abc import Sequence

import numpy as np

from acceptance.report.document import Block, Heading, Paragraph, Table
from acceptance.scoring import paper
from acceptance.scoring.metrics import mre, radial_errors_mm, sdr_percent
from models.common.arrays import Floats
from models.landmarks import LANDMARKS
from train.axes.command import Axis, run_axes
from train.axes.results import Results
from train.data.cases import Case, truth_of
from train.data.public import RecordedData
from train.runs.spec import Plan, RunSpec


def runs(plan: Plan) -> list[RunSpec]:
    return []


def disagreement_mm(cases: Sequence[Case]) -> Floats:
    return radial_errors_mm(truth_of(cases, "junior")[0], *truth_of(cases, "senior"))


def blocks(results: Results) -> list[Block]:
    data = results.plan.data
    heading = Heading("Senior against junior tracings")
    if isinstance(data, RecordedData):
        return [heading, Paragraph("This needs the tracings: run python -m train.observers.")]
    groups: dict[str, list[Case]] = {}
    for dataset in filter(data.has, ("aariz", "isbi")):
        for case in data.read(dataset).cases:
            if "junior" in case.tracings_px:
                groups.setdefault(
                    "Aariz" if dataset == "aariz" else f"ISBI {case.split}", []
                ).append(case)
    errors = {name: disagreement_mm(cases) for name, cases in groups.items()}
    rows = [
        [
            name,
            str(len(mm)),
            f"{mre(mm):.3f}",
            f"{np.median(mm):.3f}",
            f"{sdr_percent(mm, 2.0):.1f}",
        ]
        for name, mm in errors.items()
    ]
    theirs = (paper.HUMAN_MEAN_MM, paper.HUMAN_MEDIAN_MM, paper.HUMAN_WITHIN_2_MM_PERCENT)
    rows.append(["Paper, Aariz", "1000", *map(str, theirs)])
    by_landmark = [
        [name, *(f"{mre(mm[:, i]):.2f}" for mm in errors.values())]
        for i, name in enumerate(LANDMARKS)
    ]
    return [
        heading,
        Table(["Set", "Images", "Mean mm", "Median mm", "Within 2 mm %"], rows, name="observers"),
        Table(
            ["Landmark", *errors],
            by_landmark,
            note="Mean distance in mm.",
            name="observers-by-landmark",
        ),
    ]


AXIS = Axis("observers", runs, blocks)


def main(argv: Sequence[str] | None = None) -> int:
    return run_axes(AXIS.name, __doc__, [AXIS], argv)


if __name__ == "__main__":
    raise SystemExit(main())
