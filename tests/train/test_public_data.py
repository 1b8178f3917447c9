"""The readers of the public sets, and the values that their data is known to give."""

from pathlib import Path

import numpy as np
import pytest

from acceptance.analyses.measurements import class_1_of, measure
from acceptance.catalog.shape import examine
from acceptance.scoring.metrics import mre, sdr_percent
from models.architectures import ARCHITECTURES
from models.common.errors import InputError
from models.landmarks import INDEX
from tests.support import datasets
from tests.support.clinics import judge, small_patient
from train.data.aariz import read_aariz
from train.data.cache import load_samples
from train.data.isbi import read_isbi
from train.observers import disagreement_mm
from train.predictions import errors_mm
from train.runs.execution import mean_shape_px


@pytest.fixture(scope="module")
def aariz(shared):
    return read_aariz(shared / "aariz")


@pytest.fixture(scope="module")
def isbi(shared):
    return read_isbi(shared / "isbi2015")


@pytest.mark.parametrize("write", [datasets.write_isbi, datasets.write_isbi_challenge])
def test_both_isbi_layouts(write, tmp_path):
    data = read_isbi(write(tmp_path))
    assert [(c.split, int(c.name)) for c in data.cases] == [
        (s, n) for s, numbers in datasets.ISBI_SPLITS.items() for n in numbers
    ]
    for case in data.with_images():
        assert case.image.stem == case.name
        assert case.points_px("senior") == pytest.approx(small_patient(int(case.name))[1])


def test_the_aariz_layout_and_cases_with_no_image(tmp_path):
    data = read_aariz(datasets.write_aariz(tmp_path))
    assert data.summary() == "aariz: train 6 (1 more are traced but have no image), valid 3, test 3"
    assert data.cases[1].points_px("mean") == pytest.approx(small_patient(21)[1])
    assert (data.cases[1].device, data.cases[1].image.suffix) == ("ProMax 2D", ".bmp")


@pytest.mark.parametrize("read", [read_aariz, read_isbi])
def test_a_wrong_folder_says_where_the_data_is(read):
    with pytest.raises(InputError, match="figshare"):
        read(Path())


def test_aariz_tracers(aariz):
    errors = disagreement_mm(aariz.cases)
    assert errors.shape == (1000, 19)
    assert (mre(errors), np.median(errors)) == pytest.approx((0.534, 0.126), abs=5e-4)
    assert sdr_percent(errors, 2) == pytest.approx(93.9, abs=0.05)
    assert [mre(errors[:, INDEX[n]]) for n in ("S", "Go", "Po")] == pytest.approx(
        [0.06, 1.32, 1.34], abs=5e-3
    )


@pytest.mark.parametrize(("split", "mm"), [("test1", 2.363), ("test2", 1.514)])
def test_isbi_tracers(isbi, split, mm):
    assert mre(disagreement_mm([c for c in isbi.cases if c.split == split])) == pytest.approx(
        mm, abs=5e-4
    )


def test_the_mean_shape_baseline_and_isbis_duplicates(isbi, tmp_path):
    training, test = (
        load_samples(isbi.with_images(s), ARCHITECTURES["vit"].input, tmp_path)
        for s in ("train", "test1")
    )
    assert mre(errors_mm(mean_shape_px(training, test), test, "senior")) == pytest.approx(
        9.685, abs=5e-4
    )
    names = {sample.digest: sample.case.name for sample in training}
    assert {(names[s.digest], s.case.name) for s in test if s.digest in names} == {
        ("038", "283"),
        ("144", "173"),
    }


def test_exactly_four_devices_have_a_suspect_calibration(aariz, isbi):
    cases = {case.name: case for case in (*aariz.cases, *isbi.cases)}
    traced = {name: case.points_px("mean") for name, case in cases.items()}
    columns = {
        "device": lambda name: cases[name].device,
        "spacing_mm": lambda name: cases[name].spacing_xy_mm[0],
    }
    rng = np.random.default_rng(0)
    found = {name: points + rng.normal(0, 6, points.shape) for name, points in traced.items()}
    result = judge(traced, found, columns)
    flagged = {
        f.device for f in result.findings if f.code == "calibration_suspect" and f.image is None
    }
    assert flagged == {"Hyperion X5", "Smart3D", "Veraviewepocs 2D", "Rotograph EVO"}
    assert {device.name for device in result.devices if device.verdict != "pass"} == flagged


def test_the_shape_audit_objects_only_to_the_two_cases_with_the_lips_exchanged(aariz, isbi):
    tracings = [
        (c.name, c.points_px(t)) for c in (*aariz.cases, *isbi.cases) for t in c.tracings_px
    ]
    shapes = [(name, examine(points)) for name, points in tracings]
    assert {shape.pose for _, shape in shapes} == {(0, False)}
    upper_lip_lower = {name for name, p in tracings if p[INDEX["Ls"], 1] > p[INDEX["Li"], 1]}
    assert {name for name, shape in shapes if shape.exchanged} == upper_lip_lower
    assert len(upper_lip_lower) == 2


def test_isbis_median_measurements_are_in_or_near_class_1(isbi):
    for name, values in measure(
        np.stack([case.points_px("mean") for case in isbi.cases]) * 0.1
    ).items():
        low, high = class_1_of(name)
        assert low - (high - low) / 2 < np.median(values) < high + (high - low) / 2, name
