"""Exporting the bundled model, which is ONNX already, with no torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array

from exporters.outcome import TOLERANCE_MM, Exported
from exporters.parity import Probe, demo_probes, drift_mm
from models.architectures import POINTS_NAME, SPREAD_NAME
from models.card import CARD_KEY, Parity, Precision
from models.common.errors import InputError
from models.common.files import atomic_path
from models.landmarks import LANDMARKS
from models.model import REFERENCE_PATH, load_model


def _keep_the_19(graph: onnx.GraphProto) -> None:
    """Slice the points and their spreads to the first 19 landmarks."""
    bounds = {"first_landmark": 0, "last_landmark": len(LANDMARKS), "landmark_axis": 1}
    for name, value in bounds.items():
        graph.initializer.append(from_array(np.array([value], np.int64), name))
    for output in (output for output in graph.output if output.name in (POINTS_NAME, SPREAD_NAME)):
        whole = f"all_{output.name}"
        for node in graph.node:
            for names in (node.input, node.output):
                names[:] = [whole if name == output.name else name for name in names]
        graph.node.add(op_type="Slice", input=[whole, *bounds], output=[output.name])
        output.type.tensor_type.shape.dim[1].dim_value = len(LANDMARKS)


def export_bundled(
    out: Path, precision: Precision, probes: Sequence[Probe] = (), *, all_landmarks: bool
) -> Exported:
    """Write the bundled model as fp16 or fp32, and check that it places the same points."""
    if out.suffix != ".onnx":
        raise InputError(out, "does not end in .onnx", "Give it a name such as model.onnx.")
    bundled = load_model()
    model = onnx.load(REFERENCE_PATH)
    landmarks = bundled.landmarks if all_landmarks else LANDMARKS
    card = bundled.card.changed(landmarks=landmarks, precision=precision)
    if not all_landmarks:
        _keep_the_19(model.graph)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT16 and precision == "fp32":
            tensor.CopyFrom(from_array(to_array(tensor).astype(np.float32), tensor.name))
    (entry,) = (entry for entry in model.metadata_props if entry.key == CARD_KEY)
    probes = probes or demo_probes(card.input)
    with atomic_path(out) as staged:
        entry.value = card.model_dump_json()
        staged.write_bytes(model.SerializeToString())
        written = load_model(staged)
        distances, seconds = drift_mm(
            lambda image: written.predict(image, landmarks, once=True).points_px,
            lambda image: bundled.predict(image, landmarks, once=True).points_px,
            probes,
        )
        if distances.max() > TOLERANCE_MM["fp32"]:
            raise InputError(
                out,
                "was not written: it differs from the bundled model",
                "Install ceph-accept again.",
            )
        parity = Parity(
            checked=True,
            runtime=written.runtime.provider,
            n_images=len(probes),
            worst_mm=float(distances.max()),
            mean_mm=float(distances.mean()),
            note="Compared with the bundled ONNX file.",
        )
        card = card.changed(parity=parity)
        entry.value = card.model_dump_json()
        size = staged.write_bytes(model.SerializeToString())
    return Exported(out, card, size, seconds, TOLERANCE_MM["fp32"])
