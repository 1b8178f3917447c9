"""A network as a Core ML program, for one image at a time on iOS 16, macOS 13 and later."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch

from exporters.quiet import quietly
from models.architectures import INPUT_NAME
from models.card import CARD_KEY, ModelCard
from models.landmarks import ALL_LANDMARKS, LANDMARKS
from models.networks.base import LandmarkNetwork

_HEAD_WIDTHS = (len(LANDMARKS), len(ALL_LANDMARKS), 2 * len(LANDMARKS))
# torch records a slice that keeps everything as an alias, which coremltools cannot convert.
_DECOMPOSITIONS: dict[Any, Any] = {torch.ops.aten.alias.default: torch.clone}
_OUTPUTS = {
    "points": "The card's landmarks as (x, y) in input pixels; a whole number is a pixel's centre.",
    "spread": "Each point's spread in input pixels; the card scales it to a 90 % radius.",
    "negative": "The chance that the film is a negative. Its points are placed all the same.",
}


class CoreMLPackage:
    """A network converted to Core ML, at the card's precision."""

    def __init__(self, network: LandmarkNetwork, card: ModelCard) -> None:
        example = torch.zeros(1, 1, card.input.height, card.input.width)
        with quietly():
            import coremltools as ct
            from coremltools.optimize import coreml as optimize

            half = ct.transform.FP16ComputePrecision(op_selector=_before_the_head)
            self._model = ct.convert(
                torch.export.export(network, (example,)).run_decompositions(_DECOMPOSITIONS),
                inputs=[ct.TensorType(INPUT_NAME, example.shape, dtype=np.float32)],
                outputs=[ct.TensorType(name, dtype=np.float32) for name in network.output_names],
                compute_precision=half if card.precision == "fp16" else ct.precision.FLOAT32,
                minimum_deployment_target=ct.target.iOS16,
                skip_model_load=True,
            )
            if card.precision == "int8":
                symmetric = optimize.OpLinearQuantizerConfig(
                    mode="linear_symmetric", weight_threshold=512
                )
                program = self._model._mil_program.functions["main"]
                layers = {
                    op.weight.op.name: symmetric
                    for op in program.operations
                    if _is_layer(op) and not _is_head(op)
                }
                config = optimize.OptimizationConfig(op_name_configs=layers)
                self._model = optimize.linear_quantize_weights(self._model, config)
        self._model.input_description[INPUT_NAME] = (
            f"Grey from 0 to 1, bone bright, facing right; resize rule: {card.input.resize}."
        )
        for name in network.output_names:
            self._model.output_description[name] = _OUTPUTS[name]
        self._model.short_description = f"Cephalometric landmarks ({card.architecture})"
        self._model.license = card.licence or ""

    def save(self, path: Path, card: ModelCard) -> None:
        """Write the package with `card` in its metadata, replacing any at `path`."""
        shutil.rmtree(path, ignore_errors=True)
        self._model.user_defined_metadata[CARD_KEY] = card.model_dump_json()
        self._model.save(str(path))


def _is_layer(op: Any) -> bool:
    return op.op_type in ("conv", "linear")


def _is_head(op: Any) -> bool:
    return _is_layer(op) and op.weight.shape[0] in _HEAD_WIDTHS


def _before_the_head(op: Any) -> bool:
    """Half precision starts at each layer and flows on from there, but never through a head.

    The pass visits operations in order and casts each one's output back to float32, so an input
    that comes from such a cast comes from the half-precision part.
    """
    if _is_layer(op):
        return not _is_head(op)
    from coremltools.converters.mil.mil import types

    values = [
        v
        for given in op.inputs.values()
        for v in (given if isinstance(given, list | tuple) else [given])
    ]
    sources = [value.op for value in values if value.val is None]
    return bool(sources) and all(
        s and s.op_type == "cast" and s.x.dtype == types.fp16 for s in sources
    )
