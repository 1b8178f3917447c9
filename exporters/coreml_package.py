"""A network as a Core ML program, for one image at a time on iOS 16, macOS 13 and later."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch

from exporters.quiet import quietly
from models.architectures import (
    FIRST_POINTS_NAME,
    INPUT_NAME,
    NEGATIVE_NAME,
    POINTS_NAME,
    SPREAD_NAME,
)
from models.card import CARD_KEY, ModelCard
from models.landmarks import ALL_LANDMARKS, LANDMARKS
from models.networks.base import LandmarkNetwork

_HEAD_WIDTHS = (len(LANDMARKS), len(ALL_LANDMARKS), 2 * len(LANDMARKS))
"""A layer with this many outputs is a head: it gives heatmaps, or coordinates."""
_QUANTISED_ABOVE = 512
"""A layer with no more weights than this keeps them as they are."""
# torch records a slice that keeps everything as an alias, which coremltools cannot convert.
_DECOMPOSITIONS: dict[Any, Any] = {torch.ops.aten.alias.default: torch.clone}
_OUTPUT_DESCRIPTIONS = {
    POINTS_NAME: (
        "The card's landmarks as (x, y) in input pixels; a whole number is a pixel's centre."
    ),
    SPREAD_NAME: "Each point's spread in input pixels; the card scales it to a 90 % radius.",
    NEGATIVE_NAME: "The chance that the film is a negative. Its points are placed all the same.",
    FIRST_POINTS_NAME: "The points as they were before the close-up stage.",
}


class CoreMLPackage:
    """A network converted to Core ML, at the card's precision."""

    def __init__(self, network: LandmarkNetwork, card: ModelCard) -> None:
        with quietly():
            self._model = _convert(network, card)
            if card.precision == "int8":
                self._model = _with_integer_weights(self._model)
        self._model.input_description[INPUT_NAME] = (
            f"Grey from 0 to 1, bone bright, facing right; resize rule: {card.input.resize}."
        )
        for name in network.output_names:
            self._model.output_description[name] = _OUTPUT_DESCRIPTIONS[name]
        self._model.short_description = f"Cephalometric landmarks ({card.architecture})"
        self._model.license = card.licence or ""

    def save(self, path: Path, card: ModelCard) -> None:
        """Write the package with `card` in its metadata, replacing any at `path`."""
        shutil.rmtree(path, ignore_errors=True)
        self._model.user_defined_metadata[CARD_KEY] = card.model_dump_json()
        self._model.save(str(path))


def _convert(network: LandmarkNetwork, card: ModelCard) -> Any:
    import coremltools as ct

    example = torch.zeros(1, 1, card.input.height, card.input.width)
    program = torch.export.export(network, (example,)).run_decompositions(_DECOMPOSITIONS)
    compute_precision = ct.precision.FLOAT32
    if card.precision == "fp16":
        compute_precision = ct.transform.FP16ComputePrecision(op_selector=_may_be_half_precision)
    return ct.convert(
        program,
        inputs=[ct.TensorType(INPUT_NAME, example.shape, dtype=np.float32)],
        outputs=[ct.TensorType(name, dtype=np.float32) for name in network.output_names],
        compute_precision=compute_precision,
        minimum_deployment_target=ct.target.iOS16,
        skip_model_load=True,
    )


def _with_integer_weights(model: Any) -> Any:
    """Store the weights of every layer but the heads in 8 bits."""
    from coremltools.optimize import coreml as optimize

    symmetric = optimize.OpLinearQuantizerConfig(
        mode="linear_symmetric", weight_threshold=_QUANTISED_ABOVE
    )
    by_weight_name = {}
    for operation in model._mil_program.functions["main"].operations:
        if _is_layer(operation) and not _is_head(operation):
            by_weight_name[operation.weight.op.name] = symmetric
    config = optimize.OptimizationConfig(op_name_configs=by_weight_name)
    return optimize.linear_quantize_weights(model, config)


def _is_layer(operation: Any) -> bool:
    return operation.op_type in ("conv", "linear")


def _is_head(layer: Any) -> bool:
    return layer.weight.shape[0] in _HEAD_WIDTHS


def _may_be_half_precision(operation: Any) -> bool:
    """Half precision starts at each layer and flows on from there, but never through a head."""
    if _is_layer(operation):
        return not _is_head(operation)
    computed = [value for value in _inputs_of(operation) if value.val is None]
    return bool(computed) and all(map(_comes_from_half_precision, computed))


def _inputs_of(operation: Any) -> list[Any]:
    values: list[Any] = []
    for given in operation.inputs.values():
        if isinstance(given, list | tuple):
            values.extend(given)
        else:
            values.append(given)
    return values


def _comes_from_half_precision(value: Any) -> bool:
    """Tell whether a value was computed in half precision.

    The converter visits operations in order and casts each one's output back to float32, so such
    a value comes from such a cast.
    """
    from coremltools.converters.mil.mil import types

    source = value.op
    if source is None or source.op_type != "cast":
        return False
    return bool(source.x.dtype == types.fp16)
