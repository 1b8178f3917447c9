"""Every view words the same `DeviceView`."""

import numpy as np

from acceptance.report.card import card_document
from acceptance.report.decision import device_page, first_page
from acceptance.report.device_view import view_of
from acceptance.report.document import Bullets, VerdictBox, in_full
from acceptance.report.limits import limits_table
from acceptance.report.phrases import class_changes
from acceptance.report.second_opinion import what_it_found
from acceptance.report.terminal import print_result
from acceptance.report.terminal_layout import new_console
from acceptance.scoring.summary import SkeletalClass, Summary
from acceptance.verdict.second_opinion.disputes import Dispute, SecondOpinion
from models.common.messages import FilmName
from models.landmarks import LANDMARKS
from tests.support.clinics import MM, judge, noisy, varied_heads


def first_of(kind, blocks):
    return next(block for block in blocks if isinstance(block, kind))


def test_the_terminal_the_pages_and_the_card_give_one_advice():
    heads = varied_heads(20)
    result = judge(heads, noisy(heads, 0.4, Po=(-5, 0)))
    (device,) = result.devices
    view = view_of(device, result)
    assert view.next_steps
    assert view.chairside.to_check == "Always check: Porion."

    console = new_console()
    with console.capture() as printed:
        print_result(result, console)
    terminal = " ".join(printed.get().split())
    assert view.next_steps[0] in terminal
    for page in (first_page(result), device_page(device, result)):
        assert first_of(VerdictBox, page).summary == view.lead.text
        listed = [item for b in in_full(page) if isinstance(b, Bullets) for item in b.items]
        assert set(view.next_steps) <= set(listed)
    box = first_of(VerdictBox, card_document(result).blocks)
    assert (box.label, box.summary) == (view.lead.label, view.chairside.to_check)
    assert box.reasons == [view.chairside.for_whom, view.stop_rule]


def test_the_two_counts_of_gross_errors_say_why_they_differ():
    heads = varied_heads(20)
    predicted = noisy(heads, 0.4, Po=(-8, 0))
    predicted["im0"][LANDMARKS.index("Ar")] += 9 / MM
    result = judge(heads, predicted)
    (sentence, *_) = view_of(result.devices[0], result).unseen_errors
    assert sentence.startswith("20 of 20 patients had a point over 6 mm off.")
    assert "counts 1 of the 20. It leaves aside points that must be checked anyway" in sentence
    rows = limits_table(result.devices, result).texts()
    assert [
        "Patients with an unforeseen gross error anywhere*",
        "≤ 25 %",
        "✓ 5.0 (1 of 20)",
    ] in rows


def test_a_change_of_skeletal_class_is_told_from_a_patient_on_a_boundary():
    counts = SkeletalClass(
        class_1_anb=(1, 5), n_patients=20, n_changed=0, n_on_a_boundary=2, n_tracers_differ=3
    )
    assert class_changes(Summary.model_construct(skeletal_class=counts)) == (
        "None of 20 patients would really change skeletal class (Class I: ANB 1 to 5°), not"
        " counting 2 whose ANB is within 1° of a boundary. Your tracers differ on the class of 3."
    )


def test_the_second_opinion_names_its_films_as_films():
    disputed = [
        Dispute(image="a.dcm", landmark="Go", distance_mm=12, traced_mm=11),
        Dispute(image="b.dcm", landmark="Ar", distance_mm=9),
    ]
    sentence = what_it_found(SecondOpinion(n_images=10, disputed=disputed))
    assert sentence == (
        "Tracing confirms the product's error at Gonion on 1 of the 10 films screened: a.dcm."
        " The bundled model disputes 1 more: b.dcm."
    )
    assert {FilmName("a.dcm"), FilmName("b.dcm")} <= set(sentence.parts)


def test_the_card_keeps_every_restriction_of_the_recommendation():
    heads = varied_heads(24)
    traced = {name: points.copy() for name, points in heads.items()}
    for points in traced.values():
        points[LANDMARKS.index("UIT")] = np.nan
    result = judge(traced, noisy(heads, 0.4), {"age": 30})
    chairside = view_of(result.devices[0], result).chairside
    assert "Upper incisor tip" in chairside.to_check
    assert "children under 12" in chairside.for_whom
