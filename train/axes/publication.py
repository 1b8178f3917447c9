"""An experiment's page of results: what frames its axes' tables, and what a caller gets back."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pandas import DataFrame

from acceptance.report.document import Bullets, Document, Heading, Paragraph, Table
from acceptance.report.markdown import markdown
from acceptance.scoring import paper
from models.common.text import count, joined
from models.landmarks import LANDMARKS
from train.axes import training_history
from train.axes.axis import Experiment, Page
from train.axes.figures import Plot
from train.axes.pages import PAGE, write_pages
from train.axes.results import Results
from train.data.public import PUBLIC_SETS
from train.progress import Report
from train.runs.spec import TrainingRun

_MOST_PRINTED_ROWS = 100


@dataclass(frozen=True)
class Study:
    """The results of `run_study` or `tabulate`.

    Attributes:
        runs: A row for each run and test set, with the columns of runs.csv as numbers.
        tables: Each table as it is printed, by the name of its CSV file without the ending.
        models: Each trained run's ONNX file, by the run's description.
        failures: Why each run that failed did so, by its description.
        page: The HTML page. The tables and figures are files beside it.
    """

    runs: DataFrame = field(repr=False)
    tables: dict[str, DataFrame] = field(repr=False)
    models: dict[str, Path]
    failures: dict[str, str]
    page: Path


def publish(
    experiment: Experiment,
    results: Results,
    report: Report,
    failures: Mapping[TrainingRun, str] | None = None,
    models: Mapping[TrainingRun, Path] | None = None,
) -> Study:
    """Give the tables to `report`, and write the pages."""
    failures = failures or {}
    plan = results.plan
    protocol = _protocol(experiment.runs(plan), results, failures)
    page: Page = [
        Paragraph(protocol),
        Bullets([f"Images of {description}" for description in plan.data.descriptions()]),
        Paragraph(_legend(results)),
        *_left_out(results),
    ]
    if failures:
        reasons = [f"{run}: {reason}" for run, reason in failures.items()]
        if plan.data.own:  # A reason may name one of the user's films.
            reasons = [f"{run}: the command's output says why." for run in failures]
        page += [Heading("Failed runs"), Bullets(reasons)]
    for axis in experiment.axes:
        page += axis.blocks(results)

    name = experiment.name
    if plan.augment:
        name += "-augmented"  # so that its pages never replace those of the paper's recipe
    title = f"ceph-accept study: {name}"
    printed = [block for block in page if not isinstance(block, Plot) and _is_short(block)]
    report(markdown(Document(title, printed)))
    page += training_history.blocks(results)
    if results.outcomes:
        page += [Heading("Every run and seed, with SDR and duplicates"), results.every_run()]
    long_tables = training_history.epochs(results)
    folder = plan.out / "results" / name
    write_pages(title, page, folder, protocol, long_tables)
    report(f"Tables and figures: {folder / PAGE}")

    tables = [block for block in (*page, *long_tables) if isinstance(block, Table)]
    return Study(
        runs=results.to_frame(),
        tables={
            table.name: DataFrame(table.texts(), columns=[*table.headings]) for table in tables
        },
        models={str(run): path for run, path in (models or {}).items()},
        failures={str(run): reason for run, reason in failures.items()},
        page=folder / PAGE,
    )


def _legend(results: Results) -> str:
    """Say whose figures are quoted, and what each set is scored against."""
    data = results.plan.data
    clauses = []
    for name in data.in_tables:
        if name in PUBLIC_SETS:
            public = PUBLIC_SETS[name]
            clauses.append(
                f"{data.label(name)} is {public.title}, scored against {public.ground_truth}"
            )
        else:
            clauses.append(f"{name} is scored against the mean of its tracers")
    quoting = f"Columns headed Paper quote: {paper.CITATION}. " if results.quotes_paper else ""
    return f"{quoting}{'; '.join(clauses)}."


def _left_out(results: Results) -> Page:
    lines = []
    for run, outcome in results.outcomes.items():
        for test, scored in outcome.tests.items():
            if scored.left_out:
                lines.append(f"{run}: {count(len(scored.left_out), 'film')} of {test}")
    if not lines:
        return []
    return [Paragraph("Not scored, since the model was trained on the patient:"), Bullets(lines)]


def _protocol(
    runs: Sequence[TrainingRun], results: Results, failures: Mapping[TrainingRun, str]
) -> str:
    """Say in one sentence how these results depart from the paper's protocol, if they do."""
    departures = results.plan.departures(runs)
    if len(results.landmarks) < len(LANDMARKS):
        shared = count(len(results.landmarks), "landmark")
        departures.append(f"scored on the {shared} that all share ({', '.join(results.landmarks)})")
    bfloat16_runs = _names_of_bfloat16_runs(results)
    if bfloat16_runs:
        departures.append(f"bfloat16 mixed precision for {joined(bfloat16_runs)}")
    for run, outcome in results.outcomes.items():
        for test in outcome.tests:
            n_omitted = sum(score.n_omitted for score in results.scores([run], test))
            if n_omitted:
                points = count(n_omitted, "point")
                departures.append(f"the MRE of {run} on {test} is without {points} that it omitted")
    for dataset, inventory in results.plan.data.inventories.items():
        if runs and inventory.is_subset:
            departures.append(f"a subset of {dataset}'s images")
    if failures:
        departures.append("some runs failed, so their cells have fewer seeds")
    elif len(results.outcomes) < len(runs):
        departures.append(f"only {len(results.outcomes)} of the {len(runs)} runs were made")
    if not departures:
        return "Run by the paper's protocol."
    return f"Off the paper's protocol: {'; '.join(departures)}."


def _names_of_bfloat16_runs(results: Results) -> list[str]:
    """Name the runs that were made in bfloat16 in place of float32, with their seeds together."""
    seeds_by_name = defaultdict(list)
    for run, outcome in results.outcomes.items():
        if outcome.run.bfloat16 != run.bfloat16:
            seeds_by_name[run.name_without_seed].append(str(run.seed))
    names = []
    for name, seeds in seeds_by_name.items():
        noun = "seeds" if len(seeds) > 1 else "seed"
        names.append(f"{name} ({noun} {joined(seeds)})")
    return names


def _is_short(block: object) -> bool:
    return not isinstance(block, Table) or len(block.rows) <= _MOST_PRINTED_ROWS
