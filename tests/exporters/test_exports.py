import json
import os
import re
import sys
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from PIL import Image

import acceptance
from acceptance.images.reader import read_pixels
from acceptance.spec import RunSpec
from exporters import command, onnx_file
from exporters.export import export, load_network, with_only_the_19, without_close_up
from exporters.parity import Probe, drift_mm, first_look, folder_probes, in_pytorch
from models.architectures import ARCHITECTURES
from models.card import CARD_KEY, parse_card
from models.common.errors import InputError
from models.model import load_model
from models.network_input import prepare, to_tensor
from models.networks.checkpoint import rebuild, save_checkpoint, write_tensors
from tests.acceptance.cli.test_commands import python
from tests.support.clinics import MM, patient, write_device, write_points
from tests.support.rulers import write_children

needs_coremltools = pytest.mark.skipif(
    sys.platform == "win32", reason="coremltools has no Windows build"
)
MEASURED = {"mre_mm": 3.0, "split": "test", "tracing": "senior"}
EARLIER_ARCHITECTURES = ("reference", "two-pass")
"""Those of earlier bundled models. They have the layers and the weights of today's."""
_traced = []


def architectures(*, slow):
    """Every architecture as a test's parameter, with these left to `make test-slow`."""
    return [
        pytest.param(name, marks=[pytest.mark.slow] if name in slow else [])
        for name in ARCHITECTURES
    ]


@cache
def model_of(name):
    """A network and its card: with the bundled weights where they fit, or else random ones."""
    if name == "close-up":
        return load_network("reference")
    if name == "guided":
        return without_close_up(*model_of("close-up"), "reference")
    if name not in EARLIER_ARCHITECTURES:
        return random_network(name), ARCHITECTURES[name].card(in_domain=MEASURED)
    bundled, card = model_of("guided")
    card = card.changed(architecture=name)
    network = rebuild(card, bundled.state_dict(), Path())
    if name == "reference":
        return with_only_the_19(network, card)
    return network, card


def random_network(name):
    """Random weights under which every layer, and the image, has a say in the points."""
    torch.manual_seed(0)
    architecture = ARCHITECTURES[name]
    network = architecture.build()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            torch.nn.init.uniform_(module.weight, 0.3, 0.8)
            torch.nn.init.normal_(module.bias, std=0.1)
    for key, weight in network.state_dict().items():
        if key.endswith("bn3.weight"):  # Otherwise fifty random layers amplify every rounding.
            weight *= 0.2
    if name in ("vit", "resnet50"):
        torch.nn.init.normal_(network.head.weight, std=0.02)
    with torch.no_grad():
        network(torch.from_numpy(batch_for(architecture.input)))
    return network.eval()


@cache
def probes_for(spec):
    return [Probe(prepare(patient(seed).grey, spec), (MM, MM)) for seed in range(3)]


@pytest.fixture(autouse=True)
def _the_demos_patients_are_few_and_made_once(monkeypatch):
    monkeypatch.setattr("exporters.parity.DEMO_IMAGES", 2)
    monkeypatch.setattr("exporters.parity.synthetic_patient", patient)


def batch_for(spec):
    return to_tensor(np.stack([probe.prepared.grey for probe in probes_for(spec)]), spec)


@pytest.mark.parametrize("name", EARLIER_ARCHITECTURES)
def test_an_earlier_architecture_finds_the_head_with_the_bundled_weights(name):
    network, card = model_of(name)
    points_px = first_look(in_pytorch(network, card))(probes_for(card.input)[1].prepared)
    errors_mm = np.linalg.norm(points_px[:19] - patient(1).points_px, axis=1) * MM
    assert errors_mm.mean() < 1.5


@pytest.mark.parametrize("name", architectures(slow=(*EARLIER_ARCHITECTURES, "guided")))
def test_onnx_is_one_checked_file_with_a_free_batch_that_rebuilds_the_network(name):
    network, card = model_of(name)
    exported = export(network, card, Path("m.onnx"), probes=probes_for(card.input)[:2])
    assert os.listdir() == ["m.onnx"]
    assert exported.card.parity.checked
    assert exported.card.parity.worst_mm <= 0.01
    assert exported.card.in_domain == card.in_domain
    model = onnx.load("m.onnx")
    onnx.checker.check_model(model)
    assert (model.ir_version, [opset.version for opset in model.opset_import]) == (8, [18])
    assert b"site-packages" not in Path("m.onnx").read_bytes()

    batch = batch_for(card.input)
    (points,) = onnxruntime.InferenceSession("m.onnx").run(["points"], {"image": batch})
    with torch.no_grad():
        assert points == pytest.approx(network(torch.from_numpy(batch))[0].numpy(), abs=0.01)
    assert abs(points[0] - points[1]).max() > 0.1

    rebuilt, rebuilt_card = load_network("m.onnx")
    assert rebuilt_card == exported.card
    rebuilt_weights = rebuilt.state_dict()
    for key, weight in network.state_dict().items():
        if not key.endswith("num_batches_tracked"):
            assert torch.equal(weight, rebuilt_weights[key]), key


def interpreted_drift_mm(name, precision):
    from tests.support.coreml_interpreter import Package

    network, card = model_of(name)
    probes = probes_for(card.input)[:2]
    export(
        network,
        card,
        Path("m.mlpackage"),
        "coreml",
        precision=precision,
        probes=probes,
        tolerance_mm=None if precision == "fp32" else 5,
    )
    package = Package("m.mlpackage")

    def interpreted(prepared):
        points = package.predict(image=to_tensor(prepared.grey[None], card.input))["points"][0]
        return prepared.to_network.inverse().apply(points)

    return package, drift_mm(interpreted, first_look(in_pytorch(network, card)), probes)[0].max()


@needs_coremltools
@pytest.mark.parametrize("name", architectures(slow=(*EARLIER_ARCHITECTURES, "guided")))
def test_core_ml_computes_what_pytorch_does(name):
    package, worst_mm = interpreted_drift_mm(name, "fp32")
    assert worst_mm <= 0.01
    card = parse_card(package.metadata[CARD_KEY], "package")
    assert (card.architecture, card.parity.checked) == (name, sys.platform == "darwin")
    assert package.spec.WhichOneof("Type") == "mlProgram"


@needs_coremltools
@pytest.mark.parametrize("precision", ["fp16", "int8"])
@pytest.mark.parametrize("name", architectures(slow=ARCHITECTURES.keys() - {"cascade"}))
def test_reduced_core_ml_stays_close_and_decodes_in_float32(name, precision):
    package, worst_mm = interpreted_drift_mm(name, precision)
    assert 0 < worst_mm < (0.5 if precision == "fp16" else 5)
    half = {op.op_type for op in package.half_precision_operations()}
    assert bool(half & {"conv", "linear"}) == (precision == "fp16")
    assert not half & {"reduce_sum", "real_div", "sqrt"}
    assert package.function.outputs[0].op not in package.half_precision_operations()
    operators = {op.op_type for op in package.function.operations}
    assert ("constexpr_affine_dequantize" in operators) == (precision == "int8")
    if sys.platform != "darwin":
        assert parse_card(package.metadata[CARD_KEY], "package").in_domain is None


@pytest.fixture
def checkpoint(monkeypatch):
    """A cascade. Tracing it is slow, and the same at every precision, so that is done once."""

    def trace_once(*arguments, **options):
        if not _traced:
            _traced.append(trace(*arguments, **options))
        return _traced[0]

    trace = torch.onnx.export
    monkeypatch.setattr(torch.onnx, "export", trace_once)
    save_checkpoint(Path("model.safetensors"), *model_of("cascade"))
    return "model.safetensors"


def test_int8_is_small_and_does_not_inherit_an_accuracy(checkpoint, capsys):
    assert command.main([checkpoint, "--out", "m.onnx", "--precision", "int8"]) == 0
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("Size", "Latency", "Drift"))
    assert Path("m.onnx").stat().st_size < Path(checkpoint).stat().st_size / 3
    card = load_model("m.onnx").card
    assert (card.precision, card.in_domain) == ("int8", None)
    assert card.parity.worst_mm > 0.01
    assert load_network("m.onnx")[0].stem[0][0].weight.detach() == pytest.approx(
        model_of("cascade")[0].stem[0][0].weight.detach(), abs=0.002
    )


def test_the_cards_accuracy_is_measured_on_the_written_file(checkpoint):
    gt = write_points("gt.csv", write_device(3))
    flags = ["--precision", "fp16", "--images", "images", "--gt", "gt.csv"]
    assert command.main([checkpoint, "--out", "m.onnx", *flags]) == 0
    result = acceptance.evaluate("m.onnx", "images", gt, second_opinion=False)
    assert result.overall.gd_percent == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("precision", "splits"), [("fp32", ["valid", "ours"]), ("int8", ["ours"])])
def test_the_sources_figures_on_other_films_stay_only_with_its_points(
    checkpoint, precision, splits
):
    network, card = model_of("cascade")
    row = {"device": "X", "split": "valid", "n_images": 9, "mre_mm": 3, "sdr_2_mm_percent": 40}
    save_checkpoint(Path(checkpoint), network, card.changed(by_device=[row | {"scale": "listed"}]))
    write_points("gt.csv", write_device(3))
    flags = ["--precision", precision, "--images", "images", "--gt", "gt.csv", "--split", "ours"]
    assert command.main([checkpoint, "--out", "m.onnx", *flags]) == 0
    assert [row.split for row in load_model("m.onnx").card.by_device] == splits


def test_drift_is_not_measured_with_one_size_for_an_oblong_pixel():
    write_device(1, PixelSpacing=None, PixelAspectRatio=[2, 1])
    images = Path("images")
    spec = ARCHITECTURES["vit"].input
    with pytest.raises(InputError, match="oblong"):
        folder_probes(RunSpec(images=images, spacing=(0.1, 0.1)), spec)
    (probe,) = folder_probes(RunSpec(images=images, spacing=(0.1, 0.2)), spec)
    assert probe.spacing_xy_mm == (0.1, 0.2)


def test_a_wrong_conversion_is_refused_and_leaves_no_file(checkpoint, monkeypatch, capsys):
    def corrupt(model):
        strip(model)
        weight = next(t for t in model.graph.initializer if t.name == "second.head.weight")
        weight.CopyFrom(
            onnx.numpy_helper.from_array(
                onnx.numpy_helper.to_array(weight) * np.float32(1.1), weight.name
            )
        )

    strip = onnx_file._strip
    monkeypatch.setattr(onnx_file, "_strip", corrupt)
    assert command.main([checkpoint, "--out", "m.onnx"]) == 2
    assert "past the tolerance" in capsys.readouterr().err
    assert os.listdir() == [checkpoint]


@pytest.mark.parametrize(
    ("flags", "count", "architecture"),
    [
        ([], 19, "close-up"),
        (["--landmarks", "all", "--precision", "fp16"], 29, "close-up"),
        (["--no-close-up"], 19, "guided"),
    ],
)
def test_the_bundled_model_is_exported_with_no_torch(flags, count, architecture):
    missing = ("torch", "timm", "safetensors", "cv2")
    done = python("exporters.command", "reference", "--out", "m.onnx", *flags, missing=missing)
    assert done.returncode == 0
    onnx.checker.check_model(onnx.load("m.onnx"), full_check=True)
    network, card = load_network("m.onnx")
    batch = batch_for(card.input)[:1]
    (points,) = onnxruntime.InferenceSession("m.onnx").run(["points"], {"image": batch})
    assert (points.shape, len(card.landmarks)) == ((1, count, 2), count)
    assert card.architecture == architecture
    with torch.no_grad():
        assert points == pytest.approx(network(torch.from_numpy(batch))[0].numpy(), abs=0.01)


def test_the_bundled_model_in_int8_computes_in_integers_and_can_be_rebuilt():
    assert command.main(["reference", "--out", "m.onnx", "--precision", "int8"]) == 0
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = "run.onnx"
    options.log_severity_level = 4
    onnxruntime.InferenceSession("m.onnx", options)
    operators = [node.op_type for node in onnx.load("run.onnx").graph.node]
    assert operators.count("QLinearConv") > 10 * operators.count("Conv")
    assert Path("m.onnx").stat().st_size < 16e6
    rebuilt, card = load_network("m.onnx")
    original, _ = with_only_the_19(*model_of("close-up"))
    distances_mm, _ = drift_mm(
        first_look(in_pytorch(rebuilt, card)),
        first_look(in_pytorch(original, card)),
        probes_for(card.input),
    )
    assert distances_mm.mean() < 0.15


def test_a_pickle_is_never_loaded():
    torch.save({"weight": torch.zeros(1)}, "m.pt")
    with pytest.raises(InputError, match="safetensors"):
        load_network("m.pt")


def test_a_checkpoint_cut_short_is_called_damaged():
    path = Path("model.safetensors")
    write_tensors(path, {"weight": torch.zeros(100)}, {})
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"^model.safetensors: .*damaged"):
        load_network(path)


def test_the_docs_python_example_agrees_with_the_package():
    page = (Path(__file__).parents[2] / "docs/using-an-export.md").read_text(encoding="utf-8")
    Image.fromarray(patient(1).grey[:-100]).save("ceph.png")
    command.main(["reference", "--out", "model.onnx"])
    scope = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], scope)
    errors_mm = np.linalg.norm(scope["points"] - patient(1).points_px, axis=1) * MM
    assert errors_mm.mean() < 1.2
    ours = load_model()
    assert scope["points"] == pytest.approx(
        ours.predict(prepare(read_pixels(Path("ceph.png")).grey, ours.card.input)).points_px,
        abs=0.3,
    )


def test_the_vectors_hold_each_step_and_the_docs_python_example_meets_them():
    assert command.main(["reference", "--out", "model.onnx"]) == 0
    folder = Path("model.onnx.vectors")
    vectors = json.loads((folder / "vectors.json").read_text("utf-8"))
    tensor = np.fromfile(folder / "input.f32", "<f4").reshape(vectors["input"]["shape"])
    outputs = onnxruntime.InferenceSession("model.onnx").run(
        list(vectors["outputs"]), {"image": tensor}
    )
    for output, expected in zip(outputs, vectors["outputs"].values(), strict=True):
        assert np.abs(output - expected).max() <= vectors["outputs_tolerance"]

    (folder / "film.png").rename("ceph.png")
    page = (Path(__file__).parents[2] / "docs/using-an-export.md").read_text("utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]

    def worst_px(code):
        scope = {}
        exec(code, scope)
        return np.abs(scope["points"] - list(vectors["points"].values())).max()

    assert worst_px(example) <= vectors["points_tolerance_px"]
    assert worst_px(example.replace("ImageOps.autocontrast", "")) > vectors["points_tolerance_px"]


def test_the_readable_card_gives_the_accuracy_on_each_unit_and_is_never_lost():
    assert command.main(["reference", "--out", "model.onnx"]) == 0
    page = Path("model.onnx.md").read_text("utf-8")
    assert "CC" in page and "no medical device" in page
    by_device = load_model("model.onnx").card.by_device
    assert by_device and all(f"{one.mre_mm:.2f}" in page for one in by_device)
    Path("other.onnx.md").write_text("My notes", "utf-8")
    assert command.main(["reference", "--out", "other.onnx"]) == 2
    assert Path("other.onnx.md").read_text("utf-8") == "My notes"


def test_the_default_export_takes_the_same_second_look_as_the_bundled_model():
    command.main(["reference", "--out", "model.onnx"])
    noise = np.random.default_rng(0).normal(0, 45, patient(1).grey.shape)
    noisy_film = np.clip(patient(1).grey + noise, 0, 255).astype(np.uint8)
    bundled = load_model()
    image = prepare(noisy_film, bundled.card.input)
    looked_again = bundled.predict(image, second_look=True).points_px
    assert np.abs(looked_again - bundled.predict(image, second_look=False).points_px).max() > 0.5
    exported = load_model("model.onnx").predict(image, second_look=True).points_px
    assert exported == pytest.approx(looked_again, abs=0.01)


def test_no_figure_is_measured_for_a_card_while_a_question_is_open(capsys):
    save_checkpoint(Path("model.safetensors"), *model_of("cascade"))
    write_points("gt.csv", write_children(range(5)))
    flags = ["--out", "m.onnx", "--images", "images", "--gt", "gt.csv"]
    assert command.main(["model.safetensors", *flags]) == 2
    assert "ticks" in capsys.readouterr().err and not Path("m.onnx").exists()
