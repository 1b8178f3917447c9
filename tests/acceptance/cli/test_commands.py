import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import acceptance
from acceptance.cli import accept, predict
from acceptance.report import files
from acceptance.scoring import paper
from models.model import REFERENCE_PATH
from tests.support.clinics import (
    MM,
    heads,
    off_by,
    patient,
    write_device,
    write_dicom,
    write_points,
)
from tests.support.tables import rows_of

REPORT = {
    ".written.json",
    "test.toml",
    "report.html",
    "report.pdf",
    "films.html",
    "chairside-card.pdf",
    "result.json",
    "devices.csv",
    "errors.csv",
    "predictions.csv",
    "measurements.csv",
    "agreement.csv",
}


def vendor_flags(mm=1, n=12):
    write_points("gt.csv", heads(n), device="Unit", spacing_mm=MM)
    write_points("vendor.csv", off_by(heads(n), mm))
    return ["--gt", "gt.csv", "--predictions", "vendor.csv", "--out", "out"]


def contents(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def python(*arguments, missing=()):
    """Run a module as a user would, as if the `missing` packages were not installed."""
    Path("site").mkdir(exist_ok=True)
    Path("site/sitecustomize.py").write_text(
        f"import sys; sys.modules.update(dict.fromkeys({missing!r}))", "utf-8"
    )
    folders = [str(Path("site").resolve()), os.environ.get("PYTHONPATH")]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, folders)),
        "PYTHONIOENCODING": "cp1252",
    }
    return subprocess.run(
        [sys.executable, "-m", *arguments], capture_output=True, encoding="cp1252", env=environment
    )


@pytest.mark.parametrize(
    ("mm", "n", "code", "verdict"),
    [(1, 12, 0, "pass"), (5, 12, 1, "fail"), (1, 1, 3, "inconclusive")],
)
def test_exit_codes_and_files(mm, n, code, verdict, capsys):
    assert accept.main(vendor_flags(mm, n)) == code
    assert set(os.listdir("out")) == REPORT
    result = json.loads(Path("out/result.json").read_text(encoding="utf-8"))
    assert (result["schema_version"], result["verdict"]) == (2, verdict)
    assert (
        {"n_images", "mre_mm", "mre_ci_mm", "sdr_percent", "gd_percent"}
        <= result["overall"].keys()
        <= result["devices"][0].keys()
    )
    assert len(rows_of("out/errors.csv")) == 19 * n
    assert float(rows_of("out/devices.csv")[0]["mre_mm"]) == pytest.approx(mm)
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 100
    assert verdict.upper() in printed
    assert len(printed.splitlines()) <= 25
    assert "Paper, cross-domain" in printed
    assert "..." not in printed
    accept.main([*vendor_flags(mm, n), "--overwrite", "--verbose"])
    printed = " ".join(capsys.readouterr().out.split())
    for text in ("0.53 mm", "hrnet", "resnet50", "No ruler checks the scale", paper.CITATION):
        assert text in printed


@pytest.mark.lengthy
def test_the_demo_reaches_its_three_verdicts_with_no_torch():
    done = python(
        "acceptance.cli.accept",
        "--demo",
        missing=("torch", "timm", "onnx", "safetensors", "cv2"),
    )
    assert done.returncode == 1, done.stderr
    result = acceptance.read_result(Path("ceph-demo/result.json"))
    assert {d.name: d.verdict for d in result.devices} == {
        "Synthetic Degraded": "fail",
        "Synthetic Miscalibrated": "inconclusive",
        "Synthetic Sound": "pass",
    }
    assert result.devices[1].calibration.suspect
    assert result.devices[2].radius_coverage_percent > 80
    assert "Synthetic demonstration" in done.stdout
    inputs = Path("ceph-demo/synthetic-inputs")
    again = acceptance.evaluate(
        images=inputs / "dicoms",
        gt=inputs / "annotations.csv",
        predictions="ceph-demo/predictions.csv",
    )
    assert again.overall.mre_mm == pytest.approx(result.overall.mre_mm, abs=1e-4)
    assert again.overall.radius_coverage_percent == pytest.approx(
        result.overall.radius_coverage_percent
    )


def test_the_bundled_files_are_within_their_sizes():
    assert REFERENCE_PATH.stat().st_size <= 32e6
    assert (
        Path(acceptance.__file__).with_name("catalog").joinpath("average.png").stat().st_size < 1e6
    )


@pytest.mark.parametrize(
    "module",
    [
        "acceptance.cli.accept",
        "acceptance.cli.predict",
        "acceptance.cli.adapt",
        "exporters.command",
        "train.finetune",
    ],
)
def test_help_needs_no_heavy_library(module):
    # `python -m train.*` asks for the extra first, so go by the entry point, as the scripts do.
    Path("entry.py").write_text(f"from {module} import main; main(['--help'])", "utf-8")
    done = python(
        "entry",
        missing=("scipy", "pandas", "pydicom", "onnxruntime", "matplotlib", "torch", "rich"),
    )
    assert (done.returncode, done.stdout[:6]) == (0, "usage:")


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("exporters.command reference --out a.onnx --precision int8", "train"),
        pytest.param(
            "exporters.command reference --out a.mlpackage",
            "coreml",
            marks=pytest.mark.skipif(os.name == "nt", reason="no Core ML on Windows"),
        ),
        ("train.matrix", "train"),
        ("train.finetune --images a --gt b --out c.onnx", "train"),
    ],
)
def test_a_missing_extra_prints_the_line_that_installs_it(command, extra):
    done = python(*command.split(), missing=("torch", "coremltools"))
    assert done.returncode == 2
    assert f'pip install ".[{extra}]"' in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--model broken.onnx", "broken.onnx"),
        ("--model absent.onnx", "absent.onnx"),
        ("--model-card broken.onnx", "broken.onnx"),
        ("--out broken.onnx/out", "broken.onnx"),
        ("--baseline gt.csv", "gt.csv"),
        ("--provider Quantum", "CPUExecutionProvider"),
        ("--gt absent.csv", "absent.csv"),
        ("--images absent", "absent"),
    ],
)
def test_what_cannot_run_is_found_before_any_image_is_read(flags, named, capsys, monkeypatch):
    monkeypatch.setattr(
        "acceptance.catalog.assembly.with_pixels_read", lambda *_: pytest.fail("read too early")
    )
    write_points("gt.csv", write_device(1))
    Path("broken.onnx").write_text("not a model", "utf-8")
    before = contents()
    assert accept.main(["--images", "images", "--gt", "gt.csv", *flags.split()]) == 2
    message = capsys.readouterr().err
    assert named in message
    assert "unexpected" not in message
    assert contents() == before


def test_an_earlier_report_is_replaced_only_on_request_and_never_if_it_is_an_input():
    accept.main(vendor_flags(1))
    before = contents("out")
    assert accept.main(vendor_flags(5)) == 2
    assert accept.main([*vendor_flags(5), "--overwrite", "--baseline", "out/result.json"]) == 2
    assert contents("out") == before
    assert accept.main([*vendor_flags(5), "--overwrite"]) == 1


@pytest.mark.parametrize("trouble", ["interrupt", "locked file"])
def test_a_report_is_replaced_whole_or_not_at_all(trouble, monkeypatch):
    accept.main(vendor_flags(1))
    before, replace = contents("out"), os.replace

    def interrupt(_):
        raise KeyboardInterrupt

    def locked(source, target):
        if Path(source) == Path("out/errors.csv"):
            raise PermissionError(13, "in use", str(source))
        replace(source, target)

    monkeypatch.setattr(
        *((files, "render_pdf", interrupt) if trouble == "interrupt" else (os, "replace", locked))
    )
    assert accept.main([*vendor_flags(5), "--overwrite"]) == (130 if trouble == "interrupt" else 2)
    assert contents("out") == before
    assert set(os.listdir("out")) == REPORT


def test_several_products_get_a_report_each_and_one_side_by_side(capsys):
    write_points("other.csv", off_by(heads(), 3))
    assert accept.main([*vendor_flags(1), "--predictions", "other.csv"]) == 1
    assert set(os.listdir("out/product-2")) == REPORT - {".written.json", "test.toml"}
    assert float(rows_of("out/differences.csv")[0]["difference_mm"]) == pytest.approx(2)
    assert "Side by side" in capsys.readouterr().out
    assert accept.main([*vendor_flags(1), "--overwrite"]) == 0
    assert set(os.listdir("out")) == REPORT


@pytest.mark.parametrize("has_list", [True, False])
def test_overwriting_deletes_only_what_an_earlier_run_wrote(has_list):
    write_points("other.csv", off_by(heads(), 3))
    accept.main([*vendor_flags(1), "--predictions", "other.csv", "--manuscript"])
    shutil.copytree("out/product-1", "out/product-1 signed")
    mine = ["product-1/notes.txt", "manuscript/product-2/error-ellipses-mine.svg", "letter.doc"]
    for name in mine:
        Path("out", name).write_text("mine", "utf-8")
    if not has_list:  # as releases up to 0.3.0 left it
        Path("out/.written.json").unlink()
        Path("out/test.toml").unlink()
    assert accept.main([*vendor_flags(1), "--overwrite"]) == 0
    left = {path.relative_to("out").as_posix() for path in Path("out").rglob("*") if path.is_file()}
    copied = {name for name in left if name.startswith("product-1 signed/")}
    assert "product-1 signed/result.json" in copied
    assert left - copied == REPORT | set(mine)
    assert not Path("out/product-2").exists()


@pytest.mark.parametrize("name", ["measurements.csv", "manuscript/tables.html"])
def test_a_users_file_with_a_reports_name_is_never_replaced(name, capsys):
    mine = Path("out", name)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine", "utf-8")
    assert accept.main([*vendor_flags(1), "--overwrite", "--manuscript"]) == 2
    assert "no earlier report wrote it" in capsys.readouterr().err
    assert mine.read_text("utf-8") == "mine"


def test_predict_marks_doubt_finds_the_facing_side_and_is_read_back(capsys):
    source = patient(2)
    traced = {"=a.dcm": write_dicom("images/=a.dcm", 1)}
    write_dicom("images/left", 2, grey=source.grey[:, ::-1].copy(), PatientOrientation=None)
    traced["left"] = source.points_px * (-1, 1) + (source.grey.shape[1] - 1, 0)
    Image.fromarray(patient(3).grey).save("images/unscaled.png")
    Image.fromarray(np.random.default_rng(0).integers(256, size=(600, 600), dtype="u1")).save(
        "images/noise.png"
    )
    Path("images/empty.dcm").touch()
    assert predict.main(["--images", "images", "--out", "p.csv", "--overlays", "drawn"]) == 0
    assert "Skipped: empty.dcm" in capsys.readouterr().out
    measured = {row["image"]: row for row in rows_of("p.measurements.csv")}
    assert {name: row["lateral"] for name, row in measured.items()} == {
        "'=a.dcm": "yes",
        "left": "yes",
        "noise.png": "no",
        "unscaled.png": "yes",
    }
    assert (
        measured["left"]["faces_left"],
        measured["unscaled.png"]["MW"],
        measured["noise.png"]["SNA"],
    ) == ("yes", "", "")
    assert 70 < float(measured["left"]["SNA"]) < 95
    assert {row["check"] for row in rows_of("p.csv") if row["image"] == "noise.png"} == {"yes"}
    assert len(os.listdir("drawn")) == 4
    result = acceptance.evaluate(
        images="images", gt=write_points("gt.csv", traced), predictions="p.csv"
    )
    assert [image.mre_mm < 1.5 for image in result.images] == [True, True]
    assert predict.main(["--images", "images", "--out", "p.csv"]) == 2


@pytest.mark.parametrize(("spacing", "code"), [([], 2), (["0.2"], 2), (["0.1", "0.2"], 0)])
def test_predict_needs_both_sizes_of_an_oblong_pixel(spacing, code, capsys):
    write_dicom("images/a", 1, PixelSpacing=None, PixelAspectRatio=[2, 1])
    flags = ["--spacing", *spacing] if spacing else []
    assert predict.main(["--images", "images", "--out", "p.csv", *flags]) == code
    assert ("oblong" in capsys.readouterr().out) == bool(code)
