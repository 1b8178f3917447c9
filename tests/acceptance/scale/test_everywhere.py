"""The settled scale in the verdict, the report and the baseline."""

import json
from pathlib import Path

import numpy as np
import pytest

import acceptance
from acceptance.answers import check_answers
from acceptance.report.content import report_documents
from acceptance.report.document import Picture
from acceptance.scale.head_size import sella_nasion_mm
from acceptance.tables.frames import Frame
from models.common.errors import CephError
from tests.support.clinics import (
    MM,
    changed,
    codes,
    judge,
    message,
    noisy,
    off_by,
    patient,
    varied_heads,
    write_dicom,
)
from tests.support.rulers import TRUE_MM, scale_bar, with_ruler, write_with_rulers

pytestmark = pytest.mark.usefixtures("exact_second_opinion")
TAGS = ("PixelSpacing", "ImagerPixelSpacing")
LOOSE_ANGLES = acceptance.Criteria(measurements=dict.fromkeys(("SNA", "SNB", "ANB"), 9.0))
"""With these limits, the MRE alone decides the verdict."""


def tagged(mm):
    return {tag: [mm, mm] for tag in TAGS}


def judged(truth, mm, **settings):
    """A product that is `mm` off at life size."""
    return judge(truth, off_by(truth, mm * MM / TRUE_MM), images="images", **settings)


def test_a_tag_that_is_too_small_no_longer_passes_a_product_that_should_fail():
    truth = write_with_rulers(range(12), **tagged(0.17))
    result = judged(truth, 2.3, criteria=LOOSE_ANGLES)
    by_tags = judged(truth, 2.3, criteria=LOOSE_ANGLES, scale="tags")
    (device,) = result.devices
    assert (result.verdict, device.mre_mm) == ("fail", pytest.approx(2.3, 0.01))
    assert {film.spacing_source for film in result.images} == {"ruler"}
    assert device.calibration.mre_at_listed_size_mm == pytest.approx(by_tags.overall.mre_mm)
    assert "17 % less" in message(result, "tags_not_life_size")
    assert any(
        isinstance(b, Picture) and b.name == "ruler" for b in report_documents(result)[1].blocks
    )
    assert by_tags.overall.mre_mm < 2 and by_tags.verdict == "inconclusive"
    assert "no ruler checks the scale" in " ".join(by_tags.devices[0].reasons)


def test_adults_beside_a_coarse_ruler_do_not_pass_on_a_tag_that_fits_a_finer_one():
    truth = {}
    for seed in range(12):
        grey = with_ruler(seed, pitch_mm=2.5)
        truth[f"{seed}.dcm"] = write_dicom(
            f"images/{seed}.dcm", seed, grey=grey, PatientAge="030Y", **tagged(0.18)
        )
    unanswered = judged(truth, 2.3, criteria=LOOSE_ANGLES)
    assert [question.code for question in unanswered.questions] == ["ruler_pitch"]
    assert unanswered.verdict == "inconclusive"
    answered = judged(truth, 2.3, criteria=LOOSE_ANGLES, ruler_pitch="2.5")
    assert (answered.verdict, answered.overall.mre_mm) == ("fail", pytest.approx(2.3, 0.01))


def test_films_with_no_tag_are_scored_by_their_rulers_and_those_with_neither_are_not():
    truth = write_with_rulers(range(6), PixelSpacing=None)
    assert judged(truth, 1).overall.mre_mm == pytest.approx(1, 0.01)
    truth = write_with_rulers(range(6), size_mm=lambda _: None, PixelSpacing=None)
    assert "no pixel size, and no ruler could be read" in judged(truth, 1).skipped[0].reason


def test_a_stated_size_that_the_ruler_contradicts_decides_only_what_holds_at_both():
    truth = write_with_rulers(range(12))
    good = judged(truth, 0.8, spacing=0.18, criteria=LOOSE_ANGLES)
    close = judged(truth, 2.15, spacing=0.18, criteria=LOOSE_ANGLES)
    assert (good.verdict, close.verdict) == ("pass", "inconclusive")
    assert "The MRE is 1.90 mm, or 2.15 mm by the ruler" in message(close, "scale_wrong")


@pytest.mark.parametrize(("has_a_bar", "scale"), [(True, "unverified"), (False, "verified")])
def test_measuring_a_viewers_scale_bar_by_hand_does_not_verify_the_tag_behind_it(has_a_bar, scale):
    truth = {}
    for seed in range(3):
        source = patient(seed)
        grey = source.grey
        if has_a_bar:
            grey = scale_bar(grey, source.points_px[1] + (130, -160), 11, stroke_px=3)
        truth[f"{seed}.dcm"] = write_dicom(f"images/{seed}.dcm", seed, grey=grey, **tagged(0.2))
    (device,) = judged(truth, 1, ruler="0.dcm,0,0,0,200,40").devices
    assert device.calibration.scale == scale


def test_a_ruler_measured_by_hand_does_not_speak_for_films_of_other_scales():
    sizes = [0.204, 0.19, 0.22, 0.2, 0.21, 0.195]
    truth = write_with_rulers(range(6), size_mm=sizes.__getitem__)
    result = judged(truth, 1, ruler=f"0.dcm,0,0,0,200,{200 * 0.204}")
    assert [film.spacing_xy_mm[0] for film in result.images] == pytest.approx(sizes, 0.01)
    assert "scale_wrong" not in codes(result)


def test_miscounted_marks_do_not_confirm_a_stated_size_against_the_ticks():
    truth = write_with_rulers(range(1))
    result = judged(truth, 1, spacing=0.22, ruler="0.dcm,0,0,0,200,44")
    assert "scale_wrong" in codes(result) and "scale_verified" not in codes(result)


def test_points_traced_on_a_smaller_copy_are_not_vouched_for_by_the_films_ruler():
    truth = changed(write_with_rulers(range(12)), lambda points: points * 0.94)
    assert "traced_on_a_copy" in codes(judged(truth, 1))


@pytest.mark.parametrize("mm", [MM, TRUE_MM])
def test_exported_millimetres_may_be_the_tags_or_the_rulers(mm):
    truth = write_with_rulers(range(6))
    exported = changed(off_by(truth, 1), lambda points: points * mm)
    result = judge(truth, exported, images="images", predictions_frame=Frame("mm"))
    assert result.overall.mre_mm == pytest.approx(TRUE_MM / MM, 0.1)


def test_an_export_at_two_scales_is_asked_about_and_then_judged_at_one():
    truth = write_with_rulers(range(12))
    exported = {}
    for number, (name, points) in enumerate(off_by(truth, 0.3).items()):
        exported[name] = points * (TRUE_MM if number % 3 else MM)
    settings = {"images": "images", "predictions_frame": Frame("mm")}
    asked = judge(truth, exported, **settings)
    (question,) = asked.questions
    assert "on 4 of 12 films" in question.text and len(question.evidence) == 5
    assert {item.status for item in asked.devices[0].scope} == {"undecided"}
    answered = judge(truth, exported, confirm="export_scale", **settings)
    assert (answered.verdict, answered.questions) == ("fail", [])


def test_an_open_pitch_holds_the_verdict_back_and_its_answer_gives_the_clean_result():
    # Ticks 2 mm apart beside children's heads, which would be adults' if that were 2.5 mm.
    child_mm = 0.85 * TRUE_MM
    truth = {}
    for seed in range(12):
        grey = with_ruler(seed, child_mm, pitch_mm=2)
        truth[f"{seed}.dcm"] = write_dicom(f"images/{seed}.dcm", seed, grey=grey, PixelSpacing=None)
    predicted = off_by(truth, 1.8 * MM / child_mm)
    settings = {"images": "images", "criteria": LOOSE_ANGLES}
    asked = judge(truth, predicted, **settings)
    (question,) = asked.questions
    assert [choice.flags for choice in question.choices] == [
        ["--ruler-pitch", "2"],
        ["--ruler-pitch", "2.5"],
    ]
    assert (asked.verdict, asked.devices[0].calibration.scale) == ("inconclusive", "unverified")
    answered = judge(truth, predicted, ruler_pitch="2", **settings)
    (device,) = answered.devices
    assert (answered.verdict, device.calibration.scale) == ("pass", "verified")
    assert device.mre_mm == pytest.approx(1.8, 0.01) and not device.calibration.suspect


def test_ticks_that_repeat_the_tag_keep_the_margin_and_are_not_asked_about_in_vain():
    truth = write_with_rulers(range(12), **tagged(TRUE_MM))
    result = judged(truth, 1.97, criteria=LOOSE_ANGLES)
    assert (result.verdict, result.questions) == ("inconclusive", [])
    assert result.devices[0].calibration.scale == "unverified"


def test_stretched_tracings_are_asked_about_and_measured_at_the_stated_aspect():
    squeeze = np.array([0.75, 1])
    truth = varied_heads(12)
    traced = changed(truth, lambda points: points * squeeze)
    predicted = changed(off_by(truth, 1), lambda points: points * squeeze)
    columns = {"spacing_mm": MM / 0.75}
    assert [question.code for question in judge(traced, predicted, columns).questions] == [
        "pixel_shape"
    ]
    answered = judge(traced, predicted, columns, pixel_aspect="0.75")
    assert (answered.questions, answered.overall.mre_mm) == ([], pytest.approx(1, 0.01))


@pytest.mark.parametrize(("head_mm", "error_mm", "verdict"), [
    (57, 1.8, "inconclusive"), (57, 1.6, "pass"), (69, 1.95, "pass"), (75, 2.3, "inconclusive"),
    (75, 2.6, "fail"), (61, 2.05, "fail"),
])  # fmt: skip
def test_an_unchecked_scale_needs_a_margin(head_mm, error_mm, verdict):
    traced = varied_heads(20)
    heads_px = sella_nasion_mm(np.array(list(traced.values())), np.ones(2))
    spacing_mm = head_mm / np.median(heads_px)
    predicted = off_by(traced, error_mm * MM / spacing_mm)
    result = judge(traced, predicted, {"spacing_mm": spacing_mm}, criteria=LOOSE_ANGLES)
    assert result.verdict == verdict
    assert result.devices[0].calibration.how_known == "scale as stated, unchecked"


def test_a_device_of_impossible_heads_gives_angles_and_no_millimetres_to_the_total():
    traced = varied_heads(24)
    too_small = list(traced)[:12]
    columns = {
        "device": lambda name: "Small" if name in too_small else "Usual",
        "spacing_mm": lambda name: MM / 3 if name in too_small else MM,
    }
    result = judge(traced, off_by(traced, 1.5), columns)
    assert result.overall.mre_mm == pytest.approx(1.5, 0.01)
    counts = {m.name: m.n_images for m in result.overall.measurements}
    assert (counts["SNA"], counts["MW"]) == (24, 12)


def test_a_baseline_from_before_rulers_were_read_shows_no_change():
    truth = write_with_rulers(range(12))
    earlier = judged(truth, 1, scale="tags").model_dump(mode="json")
    del earlier["record"]["scale"]
    Path("earlier.json").write_text(json.dumps(earlier), "utf-8")
    result = judged(truth, 1, baseline="earlier.json")
    (change,) = result.baseline.devices
    assert (change.change_mm, change.paired_change_mm) == (0, 0)
    assert not any(moved.clear for moved in change.movements)
    assert result.overall.mre_mm == pytest.approx(1, 0.01)


def test_a_shape_that_only_the_heads_give_stays_unchecked_whichever_films_are_traced():
    truth = write_with_rulers(range(4), **tagged(1.05 * TRUE_MM))
    scales = [
        judged(truth, 1, pixel_aspect=aspect).devices[0].calibration.scale
        for aspect in ("1.01", "about:1.01")
    ]
    assert scales == ["verified", "unverified"]


def test_an_anonymisers_id_does_not_make_all_the_heads_one_patients():
    squeeze = np.array([0.82, 1])
    traced = changed(varied_heads(20), lambda points: points * squeeze)
    result = judge(traced, noisy(traced, 0.4), {"spacing_mm": MM / 0.82, "patient": "ANONYMOUS"})
    assert [question.code for question in result.questions] == ["pixel_shape"]


def test_only_a_pixels_aspect_can_be_a_rough_figure():
    with pytest.raises(CephError, match="cannot be 'about:2'"):
        check_answers([], ["about:2"], [])
