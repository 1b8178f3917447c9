"""ceph-adapt, and a test with its file, from end to end."""

from pathlib import Path

import pytest

import acceptance
from acceptance.cli import accept, adapt
from acceptance.products.offsets import read_adaptation
from models.common.errors import InputError
from tests.support.clinics import (
    MM,
    changed,
    codes,
    judge,
    noisy,
    varied_heads,
    write_device,
    write_points,
)

HEADS = varied_heads(30)
PRODUCT = noisy(HEADS, 0.5, A=(2.5, 0), Po=(-3, 4))


def learn(predicted=PRODUCT, *flags):
    write_points("ten.csv", dict(list(HEADS.items())[:10]))
    write_points("p.csv", predicted)
    line = f"--gt ten.csv --predictions p.csv --spacing {MM} --out a.json"
    return adapt.main([*line.split(), *flags])


def test_it_closes_a_gap_of_definition_on_other_patients(capsys):
    plain = judge(HEADS, PRODUCT)
    assert learn() == 0
    gain = read_adaptation(Path("a.json")).gain
    assert (
        f"{gain.before_mm:.2f} mm before, {gain.after_mm:.2f} mm after" in capsys.readouterr().out
    )
    result = judge(HEADS, PRODUCT, adaptation="a.json")
    assert (result.verdict, result.unadapted_verdict, result.overall.n_patients) == (
        "pass",
        "fail",
        20,
    )
    assert result.overall.mre_mm == pytest.approx(
        plain.devices[0].adaptation_gain.after_mm, abs=0.05
    )
    assert ("adapted" in result.record.title, "fail" in result.qualifications[0]) == (True, True)


def test_a_retest_sets_own_points_against_own_points():
    learn()
    adapted = judge(HEADS, PRODUCT, adaptation="a.json")
    Path("adapted.json").write_text(adapted.model_dump_json(), "utf-8")
    Path("plain.json").write_text(judge(HEADS, PRODUCT).model_dump_json(), "utf-8")
    for settings in (
        {"baseline": "adapted.json"},
        {"baseline": "plain.json", "adaptation": "a.json"},
    ):
        baseline = judge(HEADS, PRODUCT, **settings).baseline
        (change,) = baseline.devices
        assert (change.worse, change.paired_change_mm, change.verdict_before) == ([], 0, "fail")
        assert "own points are compared" in baseline.notes[0]
        assert baseline.devices[0].is_without_adaptation
    assert judge(HEADS, noisy(PRODUCT, 2), baseline="adapted.json").baseline.devices[0].worse

    Path("old.json").write_text(adapted.model_dump_json(exclude={"unadapted"}), "utf-8")
    baseline = judge(HEADS, PRODUCT, baseline="old.json").baseline
    assert (baseline.devices[0].worse, baseline.devices[0].change_mm) == ([], 0)
    assert "did not keep the product's own points" in baseline.notes[0]


def test_a_file_for_another_product_is_refused():
    learn(PRODUCT, "--product", "Maker 2.1")
    for predicted, name in ((PRODUCT, "Maker 2.2"), (noisy(HEADS, seed=8), None)):
        with pytest.raises(InputError, match="another product"):
            judge(HEADS, predicted, adaptation="a.json", product=name)
    with pytest.raises(InputError, match="another product"):
        acceptance.evaluate(images="images", gt="gt.csv", adaptation="a.json")


@pytest.mark.parametrize(
    "predicted",
    [
        changed(PRODUCT, lambda p: p * MM),
        changed(HEADS, lambda p: p + 9),
        dict(list(PRODUCT.items())[:3]),
    ],
)
def test_nothing_is_learned_from_a_wrong_frame_a_copy_or_too_few(predicted):
    assert (learn(predicted), Path("a.json").exists()) == (2, False)


@pytest.mark.lengthy
def test_a_models_radius_is_recalibrated_and_its_patients_are_left_out():
    traced = noisy(write_device(8) | write_device(1, first=8, PatientID="SYN00000"), 1.5)
    write_points("six.csv", dict(list(traced.items())[:6]))
    write_points("gt.csv", traced)
    assert adapt.main(["--images", "images", "--gt", "six.csv", "--out", "a.json"]) == 0
    assert "SYN0" not in Path("a.json").read_text("utf-8")
    assert accept.main(["--images", "images", "--gt", "gt.csv", "--adaptation", "a.json"]) == 3
    result = acceptance.read_result("ceph-report/result.json")
    assert [image.image for image in result.images] == ["6.dcm", "7.dcm"]
    assert result.overall.radius_coverage_percent > 78


def test_the_result_says_when_no_film_confirms_the_product():
    learn()
    others = varied_heads(12, seed=5)
    assert "adaptation_unconfirmed" in codes(judge(others, noisy(others), adaptation="a.json"))


def test_an_anonymised_result_tells_the_adaptation_from_the_product():
    learn()
    record = judge(HEADS, PRODUCT, adaptation="a.json", anonymize=True).record
    assert (record.subject.name, record.adaptation.name) == ("file-0002", "file-0003")
