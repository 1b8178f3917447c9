"""Exporting the bundled model, which is ONNX already, with no torch."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from exporters.outcome import TOLERANCE_MM, Exported
from exporters.parity import Probe, demo_probes, drift_mm
from models.card import CARD_KEY, Parity, Precision
from models.common.errors import InputError
from models.common.files import atomic_path
from models.landmarks import LANDMARKS
from models.model import REFERENCE_PATH, load_model

_FLOAT, _INT64, _FLOAT16 = 1, 7, 10
# The few fields of onnx.proto that are changed, by number. protobuf keeps all others as they are.
_MESSAGES: dict[str, dict[str, tuple[int, str]]] = {
    "Model": {"graph": (7, "Graph"), "metadata": (14, "*Entry")},
    "Entry": {"key": (1, "string"), "value": (2, "string")},
    "Graph": {"node": (1, "*Node"), "initializer": (5, "*Tensor"), "output": (12, "*Value")},
    "Node": {"input": (1, "*string"), "output": (2, "*string"), "op_type": (4, "string")},
    "Tensor": {
        "dims": (1, "*int64"),
        "type": (2, "int32"),
        "name": (8, "string"),
        "data": (9, "bytes"),
    },
    "Value": {"name": (1, "string"), "type": (2, "Type")},
    "Type": {"tensor": (1, "TensorType")},
    "TensorType": {"shape": (2, "Shape")},
    "Shape": {"dim": (1, "*Dimension")},
    "Dimension": {"value": (1, "int64")},
}


@cache
def _model_class() -> Any:
    file, field = (
        descriptor_pb2.FileDescriptorProto(name="onnx_parts"),
        descriptor_pb2.FieldDescriptorProto,
    )
    for message, fields in _MESSAGES.items():
        add = file.message_type.add(name=message).field.add
        for name, (number, spelled) in fields.items():
            kind, label = (
                spelled.lstrip("*"),
                field.LABEL_REPEATED if "*" in spelled else field.LABEL_OPTIONAL,
            )
            if kind in _MESSAGES:
                add(
                    name=name,
                    number=number,
                    label=label,
                    type=field.TYPE_MESSAGE,
                    type_name=f".{kind}",
                )
            else:
                add(
                    name=name,
                    number=number,
                    label=label,
                    type=getattr(field, f"TYPE_{kind.upper()}"),
                )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


def _keep_the_19(graph: Any) -> None:
    bounds = {"first_landmark": 0, "last_landmark": len(LANDMARKS), "landmark_axis": 1}
    for name, value in bounds.items():
        graph.initializer.add(
            name=name, dims=[1], type=_INT64, data=np.array([value], "<i8").tobytes()
        )
    for output in graph.output:
        whole = f"all_{output.name}"
        for node in graph.node:
            for names in (node.input, node.output):
                names[:] = [whole if name == output.name else name for name in names]
        graph.node.add(op_type="Slice", input=[whole, *bounds], output=[output.name])
        output.type.tensor.shape.dim[1].value = len(LANDMARKS)


def export_bundled(
    out: Path, precision: Precision, probes: Sequence[Probe] = (), *, all_landmarks: bool
) -> Exported:
    """As fp16, which it is stored in, or fp32. The result is checked against the bundled file."""
    if out.suffix != ".onnx":
        raise InputError(out, "does not end in .onnx", "Give it a name such as model.onnx.")
    bundled, model = load_model(), _model_class().FromString(REFERENCE_PATH.read_bytes())
    landmarks = bundled.landmarks if all_landmarks else LANDMARKS
    card = bundled.card.changed(landmarks=landmarks, precision=precision)
    if not all_landmarks:
        _keep_the_19(model.graph)
    for tensor in model.graph.initializer:
        if tensor.type == _FLOAT16 and precision == "fp32":
            tensor.type, tensor.data = (
                _FLOAT,
                np.frombuffer(tensor.data, "<f2").astype("<f4").tobytes(),
            )
    (entry,) = (entry for entry in model.metadata if entry.key == CARD_KEY)
    probes = probes or demo_probes(card.input)
    with atomic_path(out) as staged:
        entry.value = card.model_dump_json()
        staged.write_bytes(model.SerializeToString())
        written = load_model(staged)
        distances, seconds = drift_mm(
            lambda image: written.predict(image, landmarks).points_px,
            lambda image: bundled.predict(image, landmarks).points_px,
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
        entry.value = (card := card.changed(parity=parity)).model_dump_json()
        size = staged.write_bytes(model.SerializeToString())
    return Exported(out, card, size, seconds, TOLERANCE_MM["fp32"])
