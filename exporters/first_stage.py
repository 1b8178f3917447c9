"""The card of a model without its close-up stage, for small devices."""

from pathlib import Path

from exporters.outcome import UNMEASURED
from models.architectures import CLOSE_UP_NAME, FIRST_STAGE_NAME
from models.card import ModelCard
from models.common.errors import InputError


def first_stage_card(card: ModelCard, source: str | Path) -> ModelCard:
    """Return the card of the model's first stage, with that stage's own figures.

    Raises:
        InputError: The model has no close-up stage.
    """
    if card.architecture != CLOSE_UP_NAME:
        raise InputError(source, "has no close-up stage", "Leave out --no-close-up.")
    alone = card.changed(architecture=FIRST_STAGE_NAME, first_stage=None)
    if card.first_stage:
        return alone.changed(**dict(card.first_stage))
    note = (
        f"{UNMEASURED} without the close-up stage, and the 90 % radius was calibrated with it."
        " Export with traced images to measure this file."
    )
    return alone.changed(in_domain=None, by_device=None, notes=(*card.notes, note))
