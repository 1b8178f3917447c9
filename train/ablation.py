"""The same network from pretrained weights and from scratch; the paper does this for resnet50."""

from collections.abc import Sequence

from acceptance.report.document import Block, Heading, Paragraph, Table
from acceptance.scoring import paper
from train.axes.command import Axis, run_axes
from train.axes.results import EXTRA_HEADINGS, OTHER_SET, USUAL, Results
from train.axes.statistics import mean_sd, published
from train.matrix import direction, drops, sources
from train.runs.spec import Plan, RunSpec, family


def _cells(plan: Plan) -> list[list[RunSpec]]:
    return [
        plan.runs(name, source, scratch=scratch)
        for name in plan.chosen(AXIS.architectures)
        if family(name) == "pretrained"
        for source in sources(plan)
        for scratch in (False, True)
    ]


def runs(plan: Plan) -> list[RunSpec]:
    return [run for seeds in _cells(plan) for run in seeds]


def _published(run: RunSpec) -> list[str]:
    """The paper's in-domain MRE, cross-domain MRE and GD."""
    name, source = run.architecture, run.trained_on
    cells = [(source, source), (source, OTHER_SET[source])]
    if run.init != "scratch":
        gd = paper.PRETRAINED_RESNET50_GD_PERCENT if name == "resnet50" else paper.GD_PERCENT[name]
        return [
            *(published(paper.MRE_MM[name][cell]) for cell in cells),
            published(gd[source], 0),
        ]
    if name != "resnet50":
        return ["-"] * 3
    errors = [published(paper.SCRATCH_RESNET50_MRE_MM.get(cell)) for cell in cells]
    return [*errors, published(paper.SCRATCH_RESNET50_GD_PERCENT[source], 0)]


def blocks(results: Results) -> list[Block]:
    rows = []
    for seeds in _cells(results.plan):
        source = seeds[0].trained_on
        own, other = (results.plan.test_of(name) for name in (source, OTHER_SET[source]))
        ours = [
            mean_sd(results.values(seeds, own)),
            mean_sd(results.values(seeds, other)),
            mean_sd(drops(results, seeds), 0),
        ]
        side_by_side = [
            cell for pair in zip(ours, _published(seeds[0]), strict=True) for cell in pair
        ]
        usual = mean_sd(results.values(seeds, own, USUAL)), mean_sd(drops(results, seeds, USUAL), 0)
        rows.append(
            [
                seeds[0].model_name,
                direction(source),
                *side_by_side,
                *results.extras(seeds, other),
                *usual,
            ]
        )
    headings = [
        "Model",
        "Direction",
        "In-domain",
        "Paper in-domain",
        "Cross-domain",
        "Paper cross-domain",
        "GD %",
        "Paper GD %",
        *EXTRA_HEADINGS,
        "In-domain at usual S-N",
        "GD at usual S-N %",
    ]
    note = (
        "MRE in mm; the interval and the five columns after it are cross-domain. Both starts use"
        " the pretrained family's learning rate, so only the start differs."
    )
    return [
        Heading("Pretrained against scratch"),
        Table(headings, rows, note=note, name="ablation")
        if rows
        else Paragraph("Not run: it needs vit or resnet50 in --arch."),
    ]


AXIS = Axis("ablation", runs, blocks, ("resnet50",))


def main(argv: Sequence[str] | None = None) -> int:
    return run_axes(AXIS.name, __doc__, [AXIS], argv)


if __name__ == "__main__":
    raise SystemExit(main())
