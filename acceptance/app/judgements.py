"""Judging the products. Each time makes a decision, with a folder of its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from acceptance.app.commands import command_line
from acceptance.app.error_text import in_words
from acceptance.app.facts import Disputed, GoalsSet
from acceptance.app.film_checks import check_first
from acceptance.app.inputs import inputs_of
from acceptance.app.plan import Plan
from acceptance.app.product_reading import reading_of
from acceptance.app.products import require_ready
from acceptance.app.results import ADAPTED_RESULTS, RESULTS, disputed_in
from acceptance.app.state.film import ProjectFilm
from acceptance.app.state.samples import from_each_in_turn
from acceptance.app.state.state import TestState
from acceptance.app.storage.decision_table import Decision
from acceptance.app.storage.product_table import StoredProduct
from acceptance.app.storage.project import Project
from acceptance.app.tracing_files import save_tracings
from acceptance.catalog.decoder import Progress
from acceptance.inputs import Inputs, with_answers
from acceptance.pipeline import adapt, judge_products
from acceptance.products.exported import ExportedPoints
from acceptance.products.model import ModelProduct
from acceptance.result import Comparison, DeviceResult, Result, adapted_title, read_result
from acceptance.spec_file import SPEC_FILE, spec_text
from acceptance.verdict.decision import worst_of
from models.common.errors import CephError
from models.common.files import write_text

BASELINE = "baseline.json"
"""In a repeated test, the result of the earlier one."""
_FILMS_TO_ADAPT_FROM = 10
_NOT_JUDGED = "last_not_judged"


def decide(project: Project, progress: Progress) -> None:
    """Judge every product that can be, and store the decision. Its films are then not blind.

    Each is judged on its own points, and with an adaptation too if the clinic has asked for one.

    Raises:
        CephError: The test is not ready to be judged, or no product is.
    """
    check_first(project, lambda state: state.counted, progress)
    with project.lock:
        state = project.state
        digest = project.digest_of_inputs()
    products, troubles = _products_to_judge(project)
    number = len(project.decisions.all()) + 1
    folder = project.folder / f"look-{number}"

    inputs, seen = inputs_of(project, state, products, folder)
    inputs = _with_any_baseline(project, inputs)
    comparison = judge_products(inputs, progress)
    adapted = {}
    for place, product in enumerate(products):
        if reading_of(project, product).is_adapted:
            title = adapted_title(product.name)
            alone = with_answers(inputs, place, ())
            try:
                adapted[title] = _adapted_result(state, alone, folder, product, progress)
            except CephError as error:
                troubles[title] = error
    progress(1, 1)  # The last chance to cancel, before anything counts as seen.

    _store(folder, comparison, adapted)
    command = command_line("ceph-accept", config=folder / SPEC_FILE)
    results = [*comparison.results.values(), *adapted.values()]
    with project.lock:
        project.note_seen(seen, "Its result was seen.", "result")
        project.decisions.add(Decision(number, folder.name, command, digest, signatures={}))
        project.set(_NOT_JUDGED, {name: in_words(error) for name, error in troubles.items()})
        goals = GoalsSet(by_device=_next_goals(state, results))
        project.add(goals, Disputed(films=disputed_in(state, results), ends_others=True))


def not_judged(project: Project) -> dict[str, str]:
    """By title, why a product or its adaptation has no result in the last decision."""
    return dict(project.get(_NOT_JUDGED, {}))


def _products_to_judge(project: Project) -> tuple[list[StoredProduct], dict[str, CephError]]:
    """One product's trouble does not keep the others from being judged."""
    ready = []
    troubles = {}
    for product in project.products.all():
        try:
            require_ready(project, product)
        except CephError as error:
            troubles[product.name] = error
        else:
            ready.append(product)
    if not ready:
        raise next(iter(troubles.values()), CephError("Add a product first."))
    return ready, troubles


def _store(folder: Path, comparison: Comparison, adapted: dict[str, Result]) -> None:
    assert comparison.spec, "a result that has just been made has its run"
    write_text(folder / RESULTS, comparison.model_dump_json())
    write_text(folder / SPEC_FILE, spec_text(comparison.spec))
    verdict = worst_of(result.verdict for result in adapted.values())
    of_the_adapted = Comparison(verdict=verdict, results=adapted, differences=[])
    write_text(folder / ADAPTED_RESULTS, of_the_adapted.model_dump_json())


def _with_any_baseline(project: Project, inputs: Inputs) -> Inputs:
    path = project.folder / BASELINE
    if not path.exists():
        return inputs
    return replace(inputs, spec=replace(inputs.spec, baseline=path), baseline=read_result(path))


def _adapted_result(
    state: TestState, inputs: Inputs, folder: Path, product: StoredProduct, progress: Progress
) -> Result:
    """Learn an adaptation from the first ten tracings, and judge the product with it."""
    if not isinstance(inputs.products[0], ModelProduct | ExportedPoints):
        raise CephError("Only points on the films can be adapted.")
    films = _films_to_adapt_from(state)
    to_learn_from = replace(
        inputs,
        spec=replace(inputs.spec, ruler=()),
        tracings=[save_tracings(state, folder / "adapted-from.csv", films)],
        disputed=(),
    )
    learned = adapt(to_learn_from, progress)
    path = folder / f"adaptation-{product.id}.json"
    write_text(path, learned.model_dump_json(indent=1))
    inputs = replace(inputs, spec=replace(inputs.spec, adaptation=path), adaptation=learned)
    (result,) = judge_products(inputs, progress).results.values()
    assert result.spec, "a result that has just been made has its run"
    write_text(spec_file_for(path), spec_text(result.spec))
    return result


def spec_file_for(adaptation: Path) -> Path:
    """The file with which the command gives the figures of the adapted result."""
    return adaptation.with_suffix(".toml")


def _films_to_adapt_from(state: TestState) -> list[ProjectFilm]:
    """Films are taken from every device in turn, so that each gives up about as many patients."""
    films = from_each_in_turn(sample.done for sample in state.samples)
    return films[:_FILMS_TO_ADAPT_FROM]


def _next_goals(state: TestState, results: Sequence[Result]) -> dict[str, int]:
    """By device, the number of films to have traced before it is judged again."""
    judged = [device for result in results for device in result.devices]
    goals = {}
    for sample in state.samples:
        more = [
            still_to_trace(device, state.plan) for device in judged if device.name == sample.device
        ]
        goals[sample.device_id] = sample.n_done + max(more, default=0)
    return goals


def still_to_trace(device: DeviceResult, plan: Plan) -> int:
    """The number of patients up to the next interim analysis; 0 for a device that is decided."""
    later_looks = [look for look in plan.looks if look > device.n_patients]
    may_yet_pass = device.verdict == "inconclusive" and device.recommendation != "do_not_rely"
    is_undecided = may_yet_pass or device.recommendation == "trace_more"
    if not is_undecided or not later_looks:
        return 0
    return later_looks[0] - device.n_patients
