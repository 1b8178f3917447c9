"""From end to end: what the audits find in real files, and what that does to the verdict."""

from pathlib import Path

import numpy as np
import pytest

import acceptance
from acceptance.images.reader import read_pixels
from acceptance.products.independence import patient_digest
from acceptance.tables.frames import Frame
from models.architectures import ARCHITECTURES
from models.common.errors import InputError
from models.landmarks import INDEX
from tests.support.clinics import (
    MM,
    codes,
    heads,
    judge,
    off_by,
    patient,
    write_device,
    write_dicom,
    write_points,
)

HEIGHT, WIDTH = patient(0).grey.shape


@pytest.mark.parametrize(
    ("factor", "true_mm", "verdict"),
    [
        (1 / 3, 0.5, "inconclusive"),
        (1 / 3, 4, "inconclusive"),
        (1 / 3, 12, "fail"),
        (1.7, 1.5, "inconclusive"),
        (1.7, 3, "fail"),
    ],
)
def test_a_suspect_pixel_size_never_passes_and_fails_only_at_both_scales(factor, true_mm, verdict):
    result = judge(
        heads(),
        off_by(heads(), true_mm),
        {"spacing_mm": MM * factor},
        criteria=acceptance.Criteria(criteria_version=1),
    )
    (device,) = result.devices
    assert result.verdict == verdict
    assert device.mre_mm == pytest.approx(true_mm * factor)
    assert result.overall.mre_mm is None
    at_65_mm = true_mm * 65 / 71  # these heads have a Sella-Nasion of 71 mm
    assert device.calibration.mre_at_usual_head_size_mm == pytest.approx(at_65_mm, rel=0.02)
    assert [
        f.device for f in result.findings if f.code == "calibration_suspect" and not f.image
    ] == ["Unit"]


@pytest.mark.parametrize(("flagged", "verdict"), [(1, "pass"), (2, "inconclusive")])
def test_an_impossible_head_is_unscored(flagged, verdict):
    result = judge(
        heads(20),
        off_by(heads(20), 0.5),
        {"spacing_mm": lambda name: MM / 2 if int(name[2:]) < flagged else MM},
    )
    assert (result.verdict, result.overall.n_unscored) == (verdict, flagged)
    assert (
        sum(f.code == "calibration_suspect" and bool(f.image) for f in result.findings) == flagged
    )


def test_a_scale_that_cannot_be_checked_blocks_a_pass():
    traced = heads()
    for points in traced.values():
        points[INDEX["S"]] = np.nan
    result = judge(traced, off_by(heads(), 0.5))
    assert (result.verdict, "calibration_unchecked" in codes(result)) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("error", "scale", "verdict"), [(1.02, "verified", "pass"), (0.96, "wrong", "inconclusive")]
)
def test_a_ruler_verifies_or_blocks(error, scale, verdict):
    result = judge(heads(), off_by(heads(), 0.5), ruler=[f"im0,10,10,10,{10 + 40 * error / MM},40"])
    assert (result.devices[0].calibration.scale, result.verdict) == (scale, verdict)


@pytest.mark.parametrize("ruler", ["im0,1,1,1,1,40", "im0,1,2,3", "nobody,1,1,9,9,40"])
def test_a_wrong_ruler_is_refused(ruler):
    with pytest.raises(InputError, match="--ruler"):
        judge(heads(), heads(), ruler=[ruler])


def exchanged(points, first, second):
    points = points.copy()
    points[[INDEX[first], INDEX[second]]] = points[[INDEX[second], INDEX[first]]]
    return points


@pytest.mark.parametrize(
    ("code", "spoil"),
    [
        ("tracing_outside_image", lambda p: p * 2),
        ("tracing_axes_swapped", lambda p: p[:, ::-1]),
        ("tracing_y_upward", lambda p: p * (1, -1) + (0, HEIGHT - 1)),
        ("tracing_in_mm", lambda p: p * MM),
        ("tracing_normalised", lambda p: p / (WIDTH, HEIGHT)),
        ("tracing_labels_exchanged", lambda p: exchanged(p, "S", "N")),
        ("tracing_labels_exchanged", lambda p: exchanged(p, "A", "B")),
        ("tracing_labels_exchanged", lambda p: exchanged(p, "Ls", "Li")),
        ("tracing_labels_exchanged", lambda p: exchanged(p, "Pog", "Pog'")),
    ],
)
def test_a_tracing_that_cannot_belong_is_not_scored(code, spoil):
    traced = write_device(1)
    result = judge(
        {name: spoil(points) for name, points in traced.items()}, traced, images="images"
    )
    assert [f.image for f in result.findings if f.code == code] == ["0.dcm"]
    assert (result.overall.n_images, result.overall.n_unscored) == (0, 1)


@pytest.mark.parametrize(
    ("frame", "export"),
    [
        (Frame("mm"), lambda p: p * MM),
        (Frame(origin="1"), lambda p: p + 1),
        (Frame("normalised"), lambda p: (p + 0.5) / (WIDTH, HEIGHT)),
        (Frame("mm", y_axis="up", mm_per_px=0.3), lambda p: (p * (1, -1) + (0, HEIGHT - 1)) * 0.3),
    ],
)
@pytest.mark.parametrize("side", ["gt", "predictions"])
def test_stated_frames_give_the_same_result(frame, export, side):
    points = {"gt": (traced := write_device(1)), "predictions": off_by(traced, 1)}
    points[side] = {name: export(p) for name, p in points[side].items()}
    result = judge(*points.values(), images="images", **{f"{side}_frame": frame})
    assert result.images[0].error_mm == pytest.approx([1] * 19)


def test_predictions_in_another_frame_are_pointed_out():
    traced = write_device(2)
    result = judge(traced, {name: p * MM for name, p in traced.items()}, images="images")
    assert "--predictions-units mm" in next(
        f.message for f in result.findings if f.code == "predictions_frame_suspect"
    )


def test_the_same_pixels_count_once():
    traced = write_device(9)
    traced["copy"] = write_dicom(
        "images/copy",
        0,
        grey=255 - patient(0).grey,
        PatientID="other",
        PhotometricInterpretation="MONOCHROME1",
    )
    result = judge(traced, off_by(traced, 0.5), images="images")
    assert (result.verdict, result.overall.n_images, result.overall.n_unscored) == (
        "inconclusive",
        9,
        0,
    )
    assert "duplicate_image" in codes(result)


def test_training_images_and_their_patients_are_left_out():
    traced = write_device(12)
    traced["later"] = write_dicom("images/later", 30, PatientID="SYN00000")
    training = {
        "image_digests": [read_pixels(Path("images/0.dcm")).digest],
        "patient_digests": [patient_digest("SYN00001", "salt")],
        "patient_salt": "salt",
    }
    Path("card.json").write_text(
        ARCHITECTURES["vit"].card(training=training).model_dump_json(), "utf-8"
    )
    result = judge(traced, off_by(traced, 0.5), images="images", model_card="card.json")
    assert {f.image: f.code for f in result.findings if f.image} == {
        "0.dcm": "training_image",
        "1.dcm": "training_patient",
        "later": "training_patient",
    }
    assert (result.verdict, result.overall.n_images) == ("pass", 10)


def test_two_units_of_one_model_are_told_apart():
    traced = write_device(1, DeviceSerialNumber="7", StationName="A") | write_device(
        1, first=1, DeviceSerialNumber="8", StationName="A"
    )

    def names(**settings):
        return [
            d.name for d in judge(traced, off_by(traced, 1), images="images", **settings).devices
        ]

    assert names() == ["Synthetic Unit (serial 7)", "Synthetic Unit (serial 8)"]
    assert names(group_by="stationname") == ["A"]
    with pytest.raises(InputError, match="person's details"):
        names(group_by="PatientName")


def test_a_renamed_device_keeps_its_untraced_images():
    traced = write_device()
    write_dicom("images/untraced", 40)
    result = judge(traced, off_by(traced, 1), {"device": "Room 1"}, images="images")
    assert [(device.name, device.verdict) for device in result.devices] == [("Room 1", "pass")]


def test_a_placeholder_serial_does_not_merge_two_stations():
    traced = write_device(1, DeviceSerialNumber="0", StationName="A") | write_device(
        1, first=1, DeviceSerialNumber="0", StationName="B"
    )
    assert len(judge(traced, off_by(traced, 1), images="images").devices) == 2


def test_a_ruler_vouches_only_for_its_own_pixel_size():
    columns = {"spacing_mm": lambda name: MM if name == "im0" else 0.8 * MM}
    result = judge(heads(), off_by(heads(), 0.5), columns, ruler=[f"im0,0,0,0,{40 / MM},40"])
    assert (result.devices[0].calibration.scale, result.verdict) == ("unverified", "inconclusive")


def test_a_predictions_file_can_name_the_devices():
    vendor = write_points(
        "p.csv", off_by(heads(), 1), device=lambda name: str(len(name)), spacing_mm=MM
    )
    result = acceptance.evaluate(gt=write_points("gt.csv", heads()), predictions=vendor)
    assert [(d.name, d.n_images) for d in result.devices] == [("3", 10), ("4", 2)]


@pytest.mark.parametrize("placeholder", [np.nan, 0])
def test_a_unit_listed_with_no_points_is_not_forgotten(placeholder):
    traced = heads() | {"x": np.full((19, 2), placeholder)}
    result = judge(
        traced, off_by(heads(), 1) | {"x": heads()["im0"]}, {"device": lambda name: name[0]}
    )
    assert [(d.verdict, d.n_images) for d in result.devices] == [("pass", 12), ("inconclusive", 0)]


def test_one_pixel_size_is_not_enough_for_oblong_pixels():
    traced = write_device(1, PixelSpacing=None, PixelAspectRatio=[2, 1])
    assert "oblong" in judge(traced, traced, images="images", spacing=MM).skipped[0].reason


def test_it_is_asked_about_where_a_models_patients_cannot_be_recognised():
    training = {
        "patient_digests": [patient_digest("SYN00001", "salt", "19870605")],
        "patient_salt": "salt",
        "has_birth_dates": True,
    }
    card = ARCHITECTURES["vit"].card(training=training)
    Path("card.json").write_text(card.model_dump_json(), "utf-8")

    def judged(birth_date, **answers):
        traced = write_device(12, PatientBirthDate=birth_date)
        return judge(
            traced, off_by(traced, 0.5), images="images", model_card="card.json", **answers
        )

    with_dates = judged("19870605")
    assert (with_dates.verdict, with_dates.overall.n_images) == ("pass", 11)
    without = judged("")
    assert [question.code for question in without.questions] == ["new_patients"]
    assert without.devices[0].recommendation == "fix_inputs"
    assert judged("", confirm="new_patients").verdict == "pass"
