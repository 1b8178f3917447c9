"""Putting a finished run's model through ceph-stress, on the data sets' test films."""

from collections.abc import Sequence
from pathlib import Path

from acceptance.catalog.film import by_device
from acceptance.catalog.heads import HeadFinder
from acceptance.images.pool import WORKERS
from acceptance.stress.causes import MOST_FILMS
from acceptance.stress.run import Films, stress_test
from models.common.subsets import drawn
from models.model import load_model
from train.data.rulers import films_of
from train.runs.outcome import Outcome, write_outcome
from train.runs.plan import Plan
from train.runs.spec import TrainingRun
from train.runs.splits import splits_for


def with_stress(run: TrainingRun, outcome: Outcome, onnx_file: Path, plan: Plan) -> Outcome:
    """Stress the run's model, and record that in its outcome."""
    model = load_model(onnx_file, callers=WORKERS)
    home_films = _test_films([run.trained_on], run, outcome, plan)
    other_films = _test_films(plan.targets(run.trained_on), run, outcome, plan)
    stress, _ = stress_test(model, home_films, other_films)
    outcome = outcome.model_copy(update={"stress": stress})
    write_outcome(outcome, onnx_file.parent, plan.out)
    return outcome


def _test_films(datasets: Sequence[str], run: TrainingRun, outcome: Outcome, plan: Plan) -> Films:
    """Draw a few of each device's scored test films, at their true scales."""
    tests = splits_for(run, plan.data).tests
    tested = []
    for dataset in datasets:
        films = films_of(plan.data.read(dataset))
        test = plan.test_of(dataset)
        left_out = outcome.tests[test].left_out
        tested += [films[case] for row, case in enumerate(tests[test]) if row not in left_out]
    chosen = []
    for device_films in by_device(tested).values():
        chosen += drawn(device_films, MOST_FILMS)
    return Films(chosen, HeadFinder())
