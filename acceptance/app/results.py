"""The results of the decisions that a project has stored."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from acceptance import migrations
from acceptance.app.setting_words import stored_sentence
from acceptance.app.state.state import TestState
from acceptance.app.storage.decision_table import Decision, SignedResult
from acceptance.app.storage.product_table import StoredProduct
from acceptance.app.storage.project import Project
from acceptance.messages import LEFT_OUT, reworded
from acceptance.result import Comparison, DeviceResult, Result, read_result
from models.common.errors import CephError
from models.common.messages import Private, TypedPart

RESULTS = "comparison.json"
"""The file in a decision's folder that holds every product's result."""
ADAPTED_RESULTS = "adapted.json"
"""The same for the products that were also judged with an adaptation."""
OUTDATED = (
    "The scale, the tracings, the product or your answers have changed since this result. Judge"
    " again."
)


class Judgement(NamedTuple):
    """One product's result in one decision."""

    decision: Decision
    product: str
    """The product's name. For its adapted result, it is that result's title."""
    result: Result

    @property
    def product_name(self) -> str:
        """The product's name, whether or not the result is an adapted one."""
        return self.result.record.product or self.product

    @property
    def signed(self) -> SignedResult | None:
        """Its signatures, if it has any."""
        return self.decision.signatures.get(self.product)

    @property
    def devices_in_use(self) -> list[DeviceResult]:
        """The devices on which the last signature accepts the product. With none, that is all."""
        devices = self.result.devices
        if self.signed is None:
            return devices
        return [device for device in devices if self.signed.history[-1].accepts(device.name)]


def decision_of(project: Project, number: int | None = None) -> Decision | None:
    """The decision with that number, or else the last. None if there is no such decision."""
    decisions = project.decisions.all()
    if number is not None:
        decisions = [decision for decision in decisions if decision.id == number]
    return decisions[-1] if decisions else None


def comparison_of(project: Project, decision: Decision) -> Comparison:
    """Each product's result on its own points. It is shared between calls, so never change it."""
    return _read(project.folder / decision.folder / RESULTS)


def results_of(project: Project, decision: Decision) -> dict[str, Result]:
    """Every result in that decision: each product's, and then the adapted ones by their titles."""
    path = project.folder / decision.folder / ADAPTED_RESULTS
    adapted = _read(path).results if path.exists() else {}
    return comparison_of(project, decision).results | adapted


@lru_cache(maxsize=4)
def _read(path: Path) -> Comparison:
    comparison = read_result(path)
    assert isinstance(comparison, Comparison)
    return reworded(comparison, _worded_if_plain_text)


def _worded_if_plain_text(part: TypedPart) -> TypedPart:
    """A sentence that was stored without its parts stays private, and gets the app's words."""
    if isinstance(part, Private) and part.instead == LEFT_OUT:
        return replace(part, text=stored_sentence(part.text))
    return part


def judgement_of(project: Project, product: str, number: int | None = None) -> Judgement:
    """One product's result in the decision with that number, or else in the last.

    Raises:
        CephError: There is no such decision, or it did not judge that product.
    """
    decision = decision_of(project, number)
    results = results_of(project, decision) if decision else {}
    if decision is None or product not in results:
        raise CephError("There is no such product among the latest results. Reload the page.")
    return Judgement(decision, product, results[product])


def product_of(project: Project, judgement: Judgement) -> StoredProduct | None:
    """The product that was judged. None if it has been removed since."""
    return project.products.named(judgement.product_name)


def adaptation_of(project: Project, judgement: Judgement) -> Path | None:
    """The file of the adaptation that the product was judged with, if any."""
    used = judgement.result.record.adaptation
    return project.folder / judgement.decision.folder / used.name if used else None


def judgement_to_print(project: Project, product: str, number: int | None) -> Judgement:
    """As `judgement_of`, but it is an error if the result is outdated and has not been signed.

    A signed result is a record, and stands whatever has changed.
    """
    judgement = judgement_of(project, product, number)
    if not judgement.signed and is_outdated(project, judgement.decision):
        raise CephError(OUTDATED)
    return judgement


def is_outdated(project: Project, decision: Decision) -> bool:
    """Whether anything that bears on the decision has changed since."""
    if decision.inputs != project.digest_of_inputs():
        return True
    if decision.signatures:
        return False
    scales = [result.record.scale for result in comparison_of(project, decision).results.values()]
    return migrations.predates_rulers(project.folder / decision.folder, scales)


def standing_results(project: Project) -> list[Judgement]:
    """Each product's last signed result. For one that has none, its result in the last decision."""
    decisions = project.decisions.all()
    if not decisions:
        return []
    numbers = {product: decision.id for decision in decisions for product in decision.signatures}
    standing = [judgement_of(project, product, number) for product, number in numbers.items()]
    signed = {judgement.product_name for judgement in standing}
    last = decisions[-1]
    for product, result in comparison_of(project, last).results.items():
        if product not in signed:
            standing.append(Judgement(last, product, result))
    return standing


def results_to_watch(project: Project) -> list[Judgement]:
    """The `standing_results` of the products that may be in use: not removed, and not rejected.

    Once one has been accepted, those that nobody signed for are not in use.
    """
    present = [one for one in standing_results(project) if product_of(project, one)]
    return _accepted(present) or [one for one in present if not one.signed]


def results_to_compare_with(project: Project) -> list[Judgement]:
    """The `standing_results` that a repeat may be compared with: the accepted ones, if any are."""
    standing = standing_results(project)
    return _accepted(standing) or standing


def _accepted(judgements: Iterable[Judgement]) -> list[Judgement]:
    return [one for one in judgements if one.signed and one.devices_in_use]


def disputed_in(state: TestState, results: Iterable[Result]) -> list[int]:
    """The IDs of the films with a dispute that no tracing has settled."""
    paths: set[str] = set()
    for result in results:
        for device in result.devices:
            if device.second_opinion:
                paths.update(dispute.image for dispute in device.second_opinion.open)
    return [film.id for film in state.films if film.path in paths]
