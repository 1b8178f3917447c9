"""Exporting the bundled model, which is ONNX already, with no torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array

from exporters.onnx_graph import rename_values
from exporters.outcome import TOLERANCE_MM, Exported
from exporters.parity import Probe, compare
from models.architectures import NEGATIVE_NAME
from models.card import CARD_KEY, ModelCard, Parity, Precision
from models.common.errors import InputError
from models.common.files import atomic_path
from models.first_stage import bundled_first_stage, opened_first_stage
from models.landmarks import LANDMARKS
from models.model import REFERENCE_PATH, NetworkModel, load_model


def export_bundled(
    out: Path,
    precision: Precision,
    probes: Sequence[Probe],
    *,
    all_landmarks: bool,
    close_up: bool = True,
) -> Exported:
    """Write the bundled model, and check that it places the same points.

    Args:
        out: The ONNX file to write.
        precision: "fp16" or "fp32".
        probes: The films for the check.
        all_landmarks: Give every landmark that the model has, and not only the 19.
        close_up: Keep the close-up stage.

    Raises:
        InputError: `out` is not named as an ONNX file, cannot be written, or fails the check.
    """
    if out.suffix != ".onnx":
        raise InputError(out, "does not end in .onnx", "Give it a name such as model.onnx.")
    if close_up:
        bundled = load_model()
        model = onnx.load(REFERENCE_PATH)
    else:
        model, first_stage_card = bundled_first_stage()
        bundled = opened_first_stage(model, first_stage_card)
    landmarks = bundled.landmarks if all_landmarks else LANDMARKS
    card = bundled.card.changed(landmarks=landmarks, precision=precision)
    if not all_landmarks:
        _keep_the_19(model.graph)
    if precision == "fp32":
        _widen_weights(model.graph)
    with atomic_path(out) as staged:
        _save(model, card, staged)
        parity, latency_s = _checked(load_model(staged), bundled, probes, out)
        card = card.changed(parity=parity)
        size_bytes = _save(model, card, staged)
    return Exported(out, card, size_bytes, latency_s, TOLERANCE_MM["fp32"])


def _keep_the_19(graph: onnx.GraphProto) -> None:
    """Slice the points and their spreads to the first 19 landmarks."""
    bounds = {"first_landmark": 0, "last_landmark": len(LANDMARKS), "landmark_axis": 1}
    for name, value in bounds.items():
        graph.initializer.append(from_array(np.array([value], np.int64), name))
    for output in graph.output:
        if output.name == NEGATIVE_NAME:
            continue
        unsliced = f"all_{output.name}"
        rename_values(graph, {output.name: unsliced})
        graph.node.add(op_type="Slice", input=[unsliced, *bounds], output=[output.name])
        output.type.tensor_type.shape.dim[1].dim_value = len(LANDMARKS)


def _widen_weights(graph: onnx.GraphProto) -> None:
    """Store each 16-bit weight in 32 bits."""
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT16:
            widened = to_array(tensor).astype(np.float32)
            tensor.CopyFrom(from_array(widened, tensor.name))


def _save(model: onnx.ModelProto, card: ModelCard, path: Path) -> int:
    """Write the model with `card` in place of its own, and return its size in bytes."""
    onnx.helper.set_model_props(model, {CARD_KEY: card.model_dump_json()})
    return path.write_bytes(model.SerializeToString())


def _checked(
    written: NetworkModel, bundled: NetworkModel, probes: Sequence[Probe], out: Path
) -> tuple[Parity, float]:
    """Return the written model's parity and its seconds for one film, or refuse it."""
    parity, latency_s = compare(written, bundled, probes)
    if (parity.worst_mm or 0) > TOLERANCE_MM["fp32"]:
        cause = "was not written: it differs from the bundled model"
        raise InputError(out, cause, "Install ceph-accept again.")
    return parity.model_copy(update={"note": "Compared with the bundled ONNX file."}), latency_s
