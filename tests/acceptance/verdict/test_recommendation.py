"""The recommendation from end to end, on clinics whose errors are known by construction."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import acceptance
from acceptance import Criteria
from acceptance.analyses.choice import choose_analyses
from acceptance.inputs import read_inputs
from acceptance.pipeline import judge_products
from acceptance.spec_file import read_spec, spec_text
from acceptance.verdict.checks import run_checks
from acceptance.verdict.daily_use import FILMS_IN_A_RUN, films_to_stop_at
from acceptance.verdict.second_opinion.disputes import Dispute, Screening, SecondOpinion
from models.landmarks import INDEX, LANDMARKS
from tests.support.clinics import (
    MM,
    judge,
    noisy,
    off_by,
    varied_heads,
    write_device,
    write_points,
)

MANY = varied_heads(110)
HEADS = dict(list(MANY.items())[:24])
NAMES = list(HEADS)
FIVE = ["ANB", "Wits", "FMA", "IMPA", "U1-SN"]


def device_for(predicted, traced=HEADS, columns=None, **settings):
    (device,) = judge(traced, predicted, columns, **settings).devices
    return device


def statuses(device):
    return {one.name: one.status for one in device.clinic_measurements}


def test_a_sound_product_is_simply_used():
    device = device_for(noisy(HEADS, 0.4))
    assert (device.recommendation, device.check_by_hand) == ("use", [])
    assert device.recommendation_text == "Use it on this unit."
    assert list(statuses(device)) == ["SNA", "SNB", "ANB", "SN-GoGn", "FMA"]


def test_what_is_not_reliable_is_named_though_the_verdict_fails():
    device = device_for(noisy(HEADS, 0.4, Ar=(5, 0), Ls=(3, 0)))
    assert (device.verdict, device.recommendation) == ("fail", "use_with_checks")
    assert device.recommendation_text == (
        "Use it on this unit, and check Labrale superius and Articulare by hand."
    )
    assert (device.check_by_hand[:2], device.points_to_check) == (["Ls", "Ar"], 2)


def test_a_landmark_that_the_clinics_measurements_do_not_need_is_no_restriction():
    device = device_for(noisy(HEADS, 0.4, Ls=(3, 0)), analysis="ANB")
    assert device.recommendation == "use"
    assert "does not cover Labrale superius" in device.recommendation_text


def test_a_and_b_shifted_apart_put_anb_first_among_the_checks():
    device = device_for(noisy(HEADS, 0.45, A=(1.5, 0), B=(-2, 0)))
    assert device.mre_mm < 1.1
    assert (device.recommendation, device.check_by_hand[0]) == ("use_with_checks", "ANB")


OUTSIDE_THE_ANGLES = [
    INDEX[name] for name in LANDMARKS if name not in ("S", "N", "A", "B", "Go", "Gn", "Me")
]


def wild_points():
    found = noisy(HEADS, 0.4)
    for number, name in enumerate(NAMES):
        found[name][OUTSIDE_THE_ANGLES[number % 12], 1] -= 8 / MM
    return found


def without_menton():
    found = noisy(HEADS, 0.4)
    for points in found.values():
        points[INDEX["Me"]] = np.nan
    return found


def blank_rows():
    return {name: np.full((19, 2), np.nan) for name in NAMES}


def answered_on(n_films):
    return dict(list(noisy(HEADS, 0.4).items())[:n_films])


@pytest.mark.parametrize(
    ("predicted", "settings", "reason"),
    [
        (off_by(HEADS, 2.8), {}, "2.8 mm off on average, clearly over the limit"),
        (wild_points(), {}, "of the patients had a point far off"),
        (without_menton(), {}, "it does not give Menton"),
        (noisy(HEADS, 0.45, A=(3.5, 0)), {}, "its SNA and ANB are too far off"),
        (
            noisy(HEADS, 0.45, Go=(0, 5)),
            {"analysis": ["ANB", "FMA", "SN-GoGn"]},
            "of your 3 measurements, it is too far off in FMA and SN-GoGn",
        ),
        (answered_on(17), {}, "no answer for 7 of 24 films"),
        (blank_rows() | answered_on(17), {}, "no answer for 7 of 24 films"),
        (blank_rows(), {}, "unit: it gave no answer for 24 of 24 films."),
    ],
)
def test_each_reason_not_to_rely(predicted, settings, reason):
    device = device_for(predicted, **settings)
    assert device.recommendation == "do_not_rely"
    assert reason in device.recommendation_text
    assert (device.stop_rule, device.more_patients) == (None, None)


def test_the_criteria_can_excuse_a_missing_landmark():
    device = device_for(without_menton(), criteria=Criteria(may_be_absent=["Me"]))
    assert device.recommendation == "use"


def test_a_few_unanswered_films_are_named_among_the_checks():
    device = device_for(answered_on(21))
    assert (device.recommendation, device.n_unanswered) == ("use_with_checks", 3)
    assert "unanswered films" in device.check_by_hand
    assert "no answer for 3 of 24" in device.recommendation_text
    assert NAMES[-1] in " ".join(device.next_steps)


def test_a_misread_file_is_not_held_against_the_product():
    device = device_for({name: points * 0.5 for name, points in noisy(HEADS, 0.4).items()})
    assert device.recommendation == "fix_inputs"


def test_a_subgroup_that_is_worse_or_untested_is_excluded_by_name():
    children = {name: HEADS[name] for name in NAMES[:8]}
    found = noisy(HEADS, 0.4) | noisy(children, 0.4, Me=(5, 0))
    device = device_for(found, columns={"age": lambda name: 9 if name in children else 30})
    assert device.recommendation == "use_with_checks"
    assert device.excluded == ["children under 12", "patients aged 12 to 17"]
    assert "Do not use it for children under 12: it is worse" in device.recommendation_text


def test_a_device_with_no_tracings_is_to_be_traced():
    write_device(6)
    (device,) = acceptance.evaluate(images="images", second_opinion=False).devices
    assert (device.recommendation, device.more_patients) == ("trace_more", 20)


# The clinic's own measurements

WITH_APICES = [*LANDMARKS, "UIA", "LIA"]


def with_apices(points_by_image, upper_shift_mm=0):
    apices = {}
    for name, points in points_by_image.items():
        upper = points[INDEX["UIT"]] + np.array([-9 + upper_shift_mm, -22]) / MM
        lower = points[INDEX["LIT"]] + np.array([-10, 19]) / MM
        apices[name] = np.vstack([points, upper, lower])
    return apices


def with_incisors(vendor, names, **settings):
    gt = write_points("gt.csv", with_apices(HEADS), WITH_APICES, device="Unit", spacing_mm=MM)
    predictions = write_points("vendor.csv", vendor, names)
    (device,) = acceptance.evaluate(gt=gt, predictions=predictions, **settings).devices
    return device


def test_measurements_that_the_tracings_cannot_give_are_named_and_not_held_against_it():
    device = device_for(noisy(HEADS, 0.4), analysis=FIVE)
    assert (device.verdict, device.recommendation) == ("pass", "use_with_checks")
    assert list(statuses(device).values()) == ["rely", "untraced", "rely", "untraced", "untraced"]
    assert "to be checked: Wits bisected, IMPA and U1-SN." in device.recommendation_text
    assert [item.name for item in device.scope[:2]] == ["ANB", "FMA"]


def test_an_incisor_angle_that_is_off_is_checked_even_if_it_is_not_named():
    device = with_incisors(with_apices(noisy(HEADS, 0.45), upper_shift_mm=2.6), WITH_APICES)
    assert (device.verdict, device.recommendation) == ("pass", "use_with_checks")
    assert (statuses(device)["U1-SN"], device.check_by_hand[0]) == ("check", "U1-SN")


def test_a_product_that_lacks_most_of_the_named_measurements_is_refused():
    device = with_incisors(noisy(HEADS, 0.45), LANDMARKS, analysis=["ANB", "IMPA", "U1-SN"])
    assert device.recommendation == "do_not_rely"
    assert "it does not give IMPA and U1-SN" in device.recommendation_text


def of_values(headings, offsets=(), **settings):
    """A product with no points. `headings` gives the measurement under each heading."""
    measures = [analysis.measures[0] for analysis in choose_analyses(headings.values())]
    with open("vendor.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerow(["image", *headings])
        for name, points in noisy(HEADS, 0.4).items():
            values = [
                one.formula(points * MM, LANDMARKS) + dict(offsets).get(one.name, 0)
                for one in measures
            ]
            csv.writer(file).writerow([name, *(f"{value:.2f}" for value in values)])
    gt = write_points("gt.csv", HEADS, device="Unit", spacing_mm=MM)
    (device,) = acceptance.evaluate(gt=gt, measurements="vendor.csv", **settings).devices
    return device


FOUR = {name: name for name in ("SNA", "SNB", "ANB", "FMA")}


@pytest.mark.parametrize(
    ("offsets", "recommendation"),
    [
        ({}, "use"),
        ({"FMA": 4}, "use_with_checks"),
        ({"SNA": 1.4, "SNB": -1.4, "ANB": 2.8}, "trace_more"),
        ({"SNA": 4, "SNB": 4}, "do_not_rely"),
    ],
)
def test_a_product_with_no_points_needs_anb_and_over_half(offsets, recommendation):
    device = of_values(FOUR, offsets)
    assert (device.recommendation, device.more_patients) == (recommendation, None)
    assert device.points_to_check is None


def test_a_measurement_under_another_analysiss_name_is_not_absent():
    headings = {"ANB": "ANB", "Mandibular plane (Downs)": "FMA"}
    assert set(statuses(of_values(headings, analysis=["ANB", "FMA"])).values()) == {"rely"}


# The further look


def borderline(later_mm):
    """The first 20 patients average 1.75 mm, and leave it undecided."""
    found = {}
    for number, (name, points) in enumerate(MANY.items()):
        mean_mm = 1.75 if number < 20 else later_mm
        found |= off_by({name: points}, mean_mm + (-0.55, 0.55)[number % 2], seed=number)
    return found


def first_look(later_mm):
    """One limit is out of reach, so that no pass can decide the recommendation."""
    criteria = Criteria(landmarks_mm={"Ar": 0.5})
    return judge(dict(list(MANY.items())[:20]), borderline(later_mm), criteria=criteria)


def again(spec, n_patients):
    write_points("gt.csv", dict(list(MANY.items())[:n_patients]), device="Unit", spacing_mm=MM)
    Path("test.toml").write_text(spec_text(spec), encoding="utf-8")
    (result,) = judge_products(read_inputs(read_spec(Path("test.toml")))).results.values()
    return result


def test_one_further_look_is_saved_and_nothing_is_usable_before_it():
    first = first_look(later_mm=1.0)
    (look,) = first.spec.further_looks
    assert (look.after, look.patients) == (20, 20 + first.devices[0].more_patients)

    same = again(first.spec, 20)
    assert same.devices[0].model_dump() == first.devices[0].model_dump()
    assert same.spec.further_looks == (look,)

    (early,) = again(first.spec, 30).devices
    assert early.mre_ci_mm[1] < 2
    assert (early.recommendation, early.more_patients) == ("trace_more", look.patients - 30)
    assert again(first.spec, look.patients).devices[0].recommendation == "use_with_checks"


def test_there_is_no_third_look():
    first = first_look(later_mm=1.7)
    (look,) = first.spec.further_looks
    look = replace(look, patients=22)
    result = again(replace(first.spec, further_looks=(look,)), 110)
    (device,) = result.devices
    assert device.mre_ci_mm[1] < 2
    assert (device.recommendation, device.more_patients) == ("trace_more", None)
    assert result.spec.further_looks == (look,)


def test_too_few_patients_are_no_look():
    few = dict(list(HEADS.items())[:6])
    assert judge(few, noisy(few)).spec.further_looks == ()


# Daily use


@pytest.mark.parametrize("n_patients", [10, 20, 24, 60])
def test_the_accepted_films_themselves_never_trip_the_stop_rule(n_patients):
    for n_gross in range(n_patients // 4 + 1):
        in_a_run = n_gross * min(FILMS_IN_A_RUN / n_patients, 1)
        assert films_to_stop_at(n_gross, n_patients) > in_a_run + 1


def test_the_stop_rule_counts_the_gross_errors_that_were_accepted():
    found = noisy(MANY, 0.45)
    for name, landmark in zip(NAMES, ("PNS", "ANS", "Ar") * 3, strict=False):
        found[name][INDEX[landmark], 1] += 6.8 / MM
    device = device_for(found, MANY)
    assert f"on {films_to_stop_at(9, 110)} of the last 20 films" in device.stop_rule
    assert device.stop_rule.endswith("for 9 of 110 patients.")


@pytest.mark.usefixtures("exact_second_opinion")
@pytest.mark.parametrize("careless", ["tracer", "product"])
def test_the_bundled_model_says_whether_to_doubt_the_only_tracer(careless):
    true = write_device(12)
    good = noisy(true, 0.65, seed=1)
    poor = noisy(true, 2.6, seed=2)
    traced, predicted = (poor, good) if careless == "tracer" else (good, poor)
    device = device_for(predicted, traced, images="images")
    steps = " ".join(device.next_steps)
    assert device.recommendation == "do_not_rely"
    assert ("Add a second tracer" in steps) == (careless == "tracer")
    assert ("maker" in steps) == (careless == "product")


def test_disputes_that_are_spread_over_many_landmarks_reach_the_limit_on_all_of_them():
    heads = varied_heads(24)
    (device,) = judge(heads, noisy(heads, 0.6)).devices
    names = [name for name in LANDMARKS if name not in ("S", "N", "A", "B", "Me")]
    disputes = [Dispute(image=f"f{n}", landmark=names[n % 14], distance_mm=10) for n in range(70)]
    disputed = Screening(SecondOpinion(n_images=100, disputed=disputes)).added_to(device)
    (pooled,) = (check for check in run_checks(disputed, Criteria()) if check.kind == "pooled")
    assert pooled.value == pytest.approx(70) and pooled.status != "met"


def test_a_looser_limit_for_relying_on_one_landmark_is_printed():
    heads = varied_heads(12)
    result = judge(heads, noisy(heads, 0.4), criteria=Criteria(landmarks_mm={"Go": 4.0}))
    assert "Go 4" in " ".join(result.devices[0].qualifications)


def test_any_measurement_with_a_limit_may_be_absent():
    assert Criteria(measurements={"FMA": 2.0}, may_be_absent=("FMA",)).may_be_absent == ("FMA",)


def test_an_angle_that_the_clinic_does_not_use_stays_out_of_the_recommendation():
    heads = varied_heads(24)
    (device,) = judge(heads, noisy(heads, 0.4, S=(0, 2.4)), analysis=["FMA", "ANB"]).devices
    assert "Sella" in device.recommendation_text and "SNA" not in device.recommendation_text


def test_the_maker_is_not_blamed_for_errors_on_raw_films():
    truth = write_device(10, PresentationIntentType="FOR PROCESSING")
    (device,) = judge(truth, noisy(truth, 5), images="images", second_opinion=False).devices
    steps = " ".join(device.next_steps)
    assert device.recommendation == "do_not_rely"
    assert "as a viewer shows them" in steps and "Send this report" not in steps
