"""Which of the traced films are scored, and why each of the others is not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from acceptance.catalog.catalog import Catalog
from acceptance.catalog.devices import Device
from acceptance.catalog.film import Film, by_device
from acceptance.findings import Code, Finding
from acceptance.products.base import Answers, Product
from acceptance.products.independence import seen_in_training
from acceptance.verdict.audits.head_sizes import HeadSizes, impossible_heads
from models.common.messages import Message

_LEARNED_FROM = Message("is of a patient that the adaptation was learned from, and is left out.")


@dataclass(frozen=True)
class Sample:
    """A catalog's traced films, sorted by whether they are scored, and one product's answers.

    Each reason completes a sentence that starts with the film's name.
    """

    answers: Answers
    scored: Sequence[Film]
    unscored: Mapping[Film, Message]
    """The films that count against their device, each with the reason."""
    left_out: Mapping[Film, Message]
    """Duplicates, and films that the product learned from, with the reason. They cost nothing."""
    findings: Sequence[Finding]

    def of_device(self, device: Device | None) -> tuple[list[Film], list[Film]]:
        """Return the device's scored films, and its unscored ones."""
        return self._scored_by_device[device], self._unscored_by_device[device]

    @cached_property
    def _scored_by_device(self) -> Mapping[Device | None, list[Film]]:
        return by_device(self.scored)

    @cached_property
    def _unscored_by_device(self) -> Mapping[Device | None, list[Film]]:
        return by_device(self.unscored)


def settle_sample(
    catalog: Catalog, product: Product, plausible: HeadSizes, learned_from: Collection[Film] = ()
) -> Sample:
    """Ask the product about each usable film that neither it nor its adaptation learned from.

    Args:
        catalog: The films and their tracings.
        product: The software under test.
        plausible: The sizes of head that are possible. A film with another is not scored.
        learned_from: The films that an adaptation was learned from.

    Returns:
        The product's answers, with each traced film as scored, unscored or left out.
    """
    seen = _seen_before(catalog, product, learned_from)
    to_ask = [film for film in catalog.films if film.usable and film not in seen]
    answers = product.answer(catalog, to_ask)

    left_out = {}
    unscored = {}
    findings = []
    for film, (code, reason) in seen.items():
        findings.append(_about(film, code, reason))
    for film in catalog.films:
        if film in seen:
            _, left_out[film] = seen[film]
        elif film.why_duplicate:
            left_out[film] = film.why_duplicate
        why_unscored = film.unscored or answers.unanswered.get(film)
        if why_unscored:
            unscored[film] = why_unscored

    scored = [film for film in catalog.films if film not in left_out and film not in unscored]
    if answers.has_points:
        for film, reason in impossible_heads(scored, plausible).items():
            unscored[film] = reason
            findings.append(_about(film, Code.CALIBRATION_SUSPECT, reason))
        scored = [film for film in scored if film not in unscored]
    return Sample(answers, scored, unscored, left_out, findings)


def _seen_before(
    catalog: Catalog, product: Product, learned_from: Collection[Film]
) -> dict[Film, tuple[Code, Message]]:
    """A finding's code and the reason, for each film that is not new to the product."""
    seen = dict.fromkeys(learned_from, (Code.ADAPTATION_PATIENT, _LEARNED_FROM))
    card = product.identity.card
    if card:
        seen |= seen_in_training(catalog.films, card.training)
    return seen


def _about(film: Film, code: Code, reason: Message) -> Finding:
    return code.found(Message("It {reason}", reason=reason), film.device_name, film.label)
