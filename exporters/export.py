"""Exporting: convert, write, check the written file, and only then put it in place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from acceptance.catalog.scale_doubts import could_change_a_figure
from acceptance.inputs import read_inputs
from acceptance.pipeline import judge_products
from acceptance.result import DeviceResult
from acceptance.spec import ProductSpec, RunSpec
from exporters.coreml_package import CoreMLPackage
from exporters.onnx_file import OnnxFile, read_onnx
from exporters.outcome import TOLERANCE_MM, Exported
from exporters.parity import Probe, compare, demo_probes, in_pytorch
from exporters.precision import with_rounded_weights
from models.architectures import CLOSE_UP_NAME
from models.card import (
    UNMEASURED,
    DeviceAccuracy,
    InDomain,
    ModelCard,
    Parity,
    Precision,
    library_versions,
)
from models.common.errors import InputError
from models.common.files import atomic_path
from models.common.messages import Message, Setting
from models.common.user_code import UserCode
from models.first_stage import first_stage_card
from models.landmarks import LANDMARKS
from models.model import NetworkModel, load_model, model_path
from models.networks.base import LandmarkNetwork
from models.networks.checkpoint import load_checkpoint, rebuild
from models.networks.guided import Guided
from models.runtimes import coreml

Format = Literal["onnx", "coreml"]
_SUFFIXES: dict[Format, str] = {"onnx": ".onnx", "coreml": ".mlpackage"}
_CONVERTERS: dict[Format, tuple[str, ...]] = {
    "onnx": ("onnx", "onnxscript"),
    "coreml": ("coremltools",),
}
"""The libraries whose versions the card records, beside torch and timm."""
_UNCHECKED = (
    "Unchecked: Core ML predicts on macOS only. Any drift given is an estimate, from PyTorch with "
    "the weights rounded. Export on a Mac to check the package itself."
)


@dataclass(frozen=True)
class Measuring:
    """Traced films on which to measure the in-domain MRE of the written file."""

    run: RunSpec
    """Names the films and their tracings, and says how to read them."""
    split: str
    """What the card calls those films."""


def load_network(
    source: str | Path, code: UserCode | None = None
) -> tuple[LandmarkNetwork, ModelCard]:
    """Load a network in PyTorch, with its card.

    Args:
        source: A checkpoint, a run's folder, one of this project's ONNX files, or "reference".
        code: The factory of its network, if that came from the user's own file.

    Raises:
        InputError: The file is none of those, or is damaged.
    """
    path = model_path(source)
    if path.is_dir():
        path = path / "model.safetensors"
    if path.suffix.lower() == ".onnx":
        return read_onnx(path, code)
    return load_checkpoint(path, code)


def without_close_up(
    network: LandmarkNetwork, card: ModelCard, source: str | Path
) -> tuple[LandmarkNetwork, ModelCard]:
    """Keep only the first stage of the network that was loaded from `source`."""
    card = first_stage_card(card, source)
    return rebuild(card, network.state_dict(), Path(source)), card


def with_only_the_19(
    network: LandmarkNetwork, card: ModelCard
) -> tuple[LandmarkNetwork, ModelCard]:
    """Drop the landmarks beyond the 19, with their maps where the network can do without them."""
    n_kept = len(LANDMARKS)
    if len(card.landmarks) <= n_kept:
        return network, card
    card = card.changed(landmarks=card.landmarks[:n_kept])
    weights = network.state_dict()
    if not isinstance(network, Guided):
        for name in ("head.weight", "head.bias"):
            weights[name] = weights[name][:n_kept]
    return rebuild(card, weights, Path(card.architecture)), card


def export(
    network: LandmarkNetwork,
    card: ModelCard,
    out: Path,
    format: Format = "onnx",
    *,
    precision: Precision = "fp32",
    all_landmarks: bool = True,
    probes: Sequence[Probe] = (),
    tolerance_mm: float | None = None,
    measuring: Measuring | None = None,
) -> Exported:
    """Write a network as one checked file, or raise and leave nothing.

    Args:
        network: The network, which is moved to the CPU and put in evaluation mode.
        card: Its card. The written one also gives the precision and the parity.
        out: NAME.onnx or NAME.mlpackage.
        format: "onnx" or "coreml".
        precision: "fp32", "fp16" or "int8".
        all_landmarks: Give every landmark that the network has, and not only the 19.
        probes: The films for the parity check. With none, the demo's are used.
        tolerance_mm: How far the worst point may lie from PyTorch's. By default, `TOLERANCE_MM`.
        measuring: Traced films on which to measure the card's in-domain MRE.

    Returns:
        The written file's card, size and speed.

    Raises:
        InputError: `out` cannot be written, the file drifts too far, or it cannot be measured.
    """
    suffix = _SUFFIXES[format]
    if out.suffix != suffix:
        raise InputError(out, f"does not end in {suffix}", f"Give it a name such as model{suffix}.")
    can_run = format == "onnx" or coreml.can_predict()
    if measuring and not can_run:
        cause = "needs the package to run, and Core ML runs on macOS only"
        raise InputError(Setting("gt"), cause, "Leave it out.")
    network = network.cpu().eval()
    source = in_pytorch(network, card)
    if not all_landmarks:
        network, card = with_only_the_19(network, card)
    probes = probes or demo_probes(card.input)
    tolerance_mm = tolerance_mm or TOLERANCE_MM[precision]
    versions = library_versions("torch", "timm", *_CONVERTERS[format])
    card = card.changed(precision=precision, library_versions=card.library_versions | versions)
    converted = _converted(network, card, format, probes)

    with atomic_path(out) as staged:
        converted.save(staged, card)
        stand_in = None
        if can_run:
            parity, latency_s = compare(load_model(staged), source, probes)
        else:
            stand_in = in_pytorch(with_rounded_weights(network, precision), card)
            parity = _estimated_parity(stand_in, source, probes)
            latency_s = None
        _refuse_drift(parity, tolerance_mm, out, card)
        card = _without_stale_mre(card.changed(parity=parity), parity)
        if measuring:
            card = _with_measured_mre(card, staged, measuring)
        converted.save(staged, card)
        size_bytes = _size_bytes(staged)
    return Exported(out, card, size_bytes, latency_s, tolerance_mm, stand_in)


def _converted(
    network: LandmarkNetwork, card: ModelCard, format: Format, probes: Sequence[Probe]
) -> OnnxFile | CoreMLPackage:
    if format == "coreml":
        return CoreMLPackage(network, card)
    return OnnxFile(network, card, [probe.prepared.grey for probe in probes])


def _size_bytes(path: Path) -> int:
    """The size of a file, or of all the files in a package."""
    return sum(part.stat().st_size for part in (path, *path.rglob("*")) if part.is_file())


def _estimated_parity(
    stand_in: NetworkModel, source: NetworkModel, probes: Sequence[Probe]
) -> Parity:
    """Where the file cannot be run, estimate what the rounding of its weights does."""
    if stand_in.card.precision == "fp32":
        return Parity(checked=False, runtime="none", note=_UNCHECKED)
    estimate, _ = compare(stand_in, source, probes)
    return estimate.model_copy(update={"checked": False, "runtime": "none", "note": _UNCHECKED})


def _refuse_drift(parity: Parity, tolerance_mm: float, out: Path, card: ModelCard) -> None:
    if parity.worst_mm is None or parity.worst_mm <= tolerance_mm:
        return
    cause = Message(
        "was not written: it differs from PyTorch by {worst:.3f} mm at the worst point, past the"
        " tolerance of {tolerance:g} mm",
        worst=parity.worst_mm,
        tolerance=tolerance_mm,
    )
    remedy = Message(
        "Choose a higher {precision}, or state another {tolerance}.",
        precision=Setting("precision"),
        tolerance=Setting("tolerance"),
    )
    if card.architecture == CLOSE_UP_NAME:
        remedy = Message("{remedy} With --no-close-up, it drifts less.", remedy=remedy)
    raise InputError(out, cause, remedy)


def _with_measured_mre(card: ModelCard, path: Path, measuring: Measuring) -> ModelCard:
    """Judge the written file as ceph-accept would, and put its MRE in the card."""
    run = replace(measuring.run, products=(ProductSpec(path=path),), second_opinion=False)
    (result,) = judge_products(read_inputs(run)).results.values()
    overall = result.overall
    problems = [finding.message for finding in result.findings if finding.blocks_pass]
    problems += [one.text for one in result.questions if could_change_a_figure(one)]
    if problems or not overall.mre_mm:
        why = problems[0] if problems else Message("No film could be scored.")
        cause = Message("gives no MRE fit for a card. {why}", why=why)
        raise InputError(run.images, cause, "Run ceph-accept on it for details.")
    is_life_size = all(device.calibration.scale == "verified" for device in result.devices)
    measured = InDomain(
        mre_mm=overall.mre_mm,
        split=measuring.split,
        tracing="mean of tracers" if overall.tracer_agreement else "as given",
        n_images=overall.n_images,
        scale="life_size" if is_life_size else "listed",
    )
    notes = [note for note in card.notes if not note.startswith(UNMEASURED)]
    by_device = [
        _accuracy_on(device, measuring.split) for device in result.devices if device.mre_mm
    ]
    on_other_films = [row for row in card.by_device or () if row.split != measuring.split]
    return card.changed(in_domain=measured, by_device=on_other_films + by_device, notes=notes)


def _accuracy_on(device: DeviceResult, split: str) -> DeviceAccuracy:
    assert device.mre_mm is not None
    return DeviceAccuracy(
        device=device.name,
        split=split,
        n_images=device.n_images,
        mre_mm=device.mre_mm,
        sdr_2_mm_percent=device.sdr_percent["2.0"] or 0,
        scale="life_size" if device.calibration.scale == "verified" else "listed",
    )


def _without_stale_mre(card: ModelCard, parity: Parity) -> ModelCard:
    """Drop the source's MRE from the card if the written file gives other points."""
    if parity.checked:
        gives_the_same_points = (parity.worst_mm or 0) <= TOLERANCE_MM["fp32"]
    else:
        gives_the_same_points = card.precision == "fp32"
    if gives_the_same_points or card.in_domain is None:
        return card
    note = (
        f"{UNMEASURED}: the model that this {card.precision} file was made from measured "
        f"{card.in_domain}. Export with traced images to measure this one."
    )
    notes = (*card.notes, note)
    return card.changed(in_domain=None, by_device=None, first_stage=None, notes=notes)
