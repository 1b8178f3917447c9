"""A model without its close-up stage: for small devices, and for work that only finds the head."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from models.architectures import (
    CLOSE_UP_NAME,
    FIRST_POINTS_NAME,
    FIRST_STAGE_NAME,
    INPUT_NAME,
    NEGATIVE_NAME,
    POINTS_NAME,
    SPREAD_NAME,
)
from models.card import CARD_KEY, UNMEASURED, ModelCard, parse_card
from models.common.errors import InputError
from models.model import REFERENCE_PATH, NetworkModel
from models.runtimes.onnx import OnnxRuntime, import_onnxruntime

if TYPE_CHECKING:
    import onnx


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


def bundled_first_stage() -> tuple["onnx.ModelProto", ModelCard]:
    """Cut the first stage out of the bundled model's graph. Return it, and its card."""
    import onnx.utils  # It is slow to import, and most runs do without it.

    whole = onnx.load(REFERENCE_PATH)
    outputs = [FIRST_POINTS_NAME, SPREAD_NAME, NEGATIVE_NAME]
    alone = onnx.utils.Extractor(whole).extract_model([INPUT_NAME], outputs)
    alone.graph.node.add(op_type="Identity", input=[FIRST_POINTS_NAME], output=[POINTS_NAME])
    alone.graph.output[0].name = POINTS_NAME
    metadata = {entry.key: entry.value for entry in whole.metadata_props}
    card = parse_card(metadata[CARD_KEY], REFERENCE_PATH)
    return alone, first_stage_card(card, REFERENCE_PATH)


@cache
def load_first_stage(callers: int = 1) -> NetworkModel:
    """Open the bundled model's first stage, for `callers` threads that predict at once.

    That takes over a second, so all the work of one process shares it.

    Raises:
        CephError: It cannot be run.
    """
    import_onnxruntime()  # Where neither it nor onnx loads, its error gives the remedy.
    graph, card = bundled_first_stage()
    return opened_first_stage(graph, card, callers)


def opened_first_stage(graph: "onnx.ModelProto", card: ModelCard, callers: int = 1) -> NetworkModel:
    """Open what `bundled_first_stage` returned."""
    runtime = OnnxRuntime(REFERENCE_PATH, callers=callers, content=graph.SerializeToString())
    return NetworkModel(REFERENCE_PATH, runtime, card)
