"""Short runs on a slice of ISBI train, to choose one learning rate for each family."""

from collections.abc import Sequence
from dataclasses import replace

from acceptance.report.document import Block, Heading, Table
from train.axes.command import Axis, run_axes
from train.axes.figures import mean_or_nan
from train.axes.results import Results
from train.runs.spec import ISBI_SLICE, Plan, RunSpec, family

CANDIDATES = {"scratch": (1e-3, 3e-3), "pretrained": (1e-4, 3e-4)}
EPOCHS = 4


def _cells(plan: Plan) -> list[list[RunSpec]]:
    return [
        replace(plan, learning_rate=rate, epochs=plan.epochs or EPOCHS).runs(name, ISBI_SLICE)
        for name in plan.chosen()
        for rate in ([plan.learning_rate] if plan.learning_rate else CANDIDATES[family(name)])
    ]


def runs(plan: Plan) -> list[RunSpec]:
    return [run for seeds in _cells(plan) for run in seeds]


def blocks(results: Results) -> list[Block]:
    rows = [
        [
            seeds[0].model_name,
            str(seeds[0].epochs),
            f"{seeds[0].learning_rate:g}",
            f"{mean_or_nan(results.values(seeds, 'slice')):.2f}",
        ]
        for seeds in _cells(results.plan)
    ]
    note = (
        "Trained on four fifths of ISBI train and scored on the other fifth. No test split is"
        " scored, though two training images have duplicates in test1."
    )
    return [
        Heading("Learning rates"),
        Table(["Model", "Epochs", "Rate", "MRE mm"], rows, note=note, name="learning-rates"),
    ]


AXIS = Axis("learning_rates", runs, blocks)


def main(argv: Sequence[str] | None = None) -> int:
    return run_axes(AXIS.name, __doc__, [AXIS], argv)


if __name__ == "__main__":
    raise SystemExit(main())
