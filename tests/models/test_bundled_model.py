"""The bundled model on films as clinics keep them, and its second look."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.ndimage import center_of_mass

from models.card import Teams, parse_card
from models.first_stage import load_first_stage
from models.geometry import Affine
from models.landmarks import INDEX, LANDMARKS
from models.model import load_model
from models.network_input import Prepared, prepare
from tests.support.clinics import MM, patient
from tests.support.stand_ins import stand_in

CONFIDENCE = {
    "radius_per_spread": 1, "check_radius_spans": 0.1, "lateral_radius_spans": 0.2,
    "calibrated_on": "nothing",
}  # fmt: skip
DOT, ROW = np.array([700.0, 300.0]), np.arange(19)[:, None] * [-20.0, 20.0]


def found_on(grey):
    model = load_model()
    return model.predict(prepare(grey, model.card.input))


def apart_mm(found, points_px):
    return np.linalg.norm(found.points_px - points_px, axis=-1) * MM


def test_a_negative_is_recognised_and_gets_the_same_points():
    plain, negative = found_on(patient(1).grey), found_on(255 - patient(1).grey)
    assert (plain.is_negative, negative.is_negative, negative.looks_lateral) == (False, True, True)
    assert apart_mm(negative, plain.points_px).mean() < 0.7


def test_drawn_planes_and_labels_hardly_move_the_points():
    picture, points = Image.fromarray(patient(1).grey).copy(), patient(1).points_px
    pen = ImageDraw.Draw(picture)
    for plane in ("S N", "N A", "N B", "Po Or", "Go Me", "PNS ANS", "N Go"):
        start, end = (points[INDEX[name]] for name in plane.split())
        pen.line([*start, *(end + (end - start) / 3)], 255, 2)
        pen.text(end + 8, plane, 255, font_size=16)
    assert apart_mm(found_on(np.asarray(picture)), points).max() < 4


def test_a_point_that_cannot_be_seen_is_placed_by_the_others_and_marked():
    grey, points = patient(1).grey.copy(), patient(1).points_px
    x, y = points[INDEX["S"]].astype(int)
    grey[y - 90 : y + 90, x - 90 : x + 90] = 255
    found = found_on(grey)
    assert apart_mm(found, points).max() < 10 and found.check_by_eye[INDEX["S"]]


@pytest.mark.parametrize("second_look", [False, True])
def test_the_first_stage_gives_the_same_points_alone_as_within_the_whole(second_look):
    whole = load_model()
    image = prepare(patient(1).grey, whole.card.input)
    found = whole.predict(image, second_look=second_look)
    alone = load_first_stage().predict(image, second_look=second_look)
    assert found.without_close_up().points_px == pytest.approx(alone.points_px, abs=1e-3)
    assert found.uncertainty == pytest.approx(alone.uncertainty, rel=0.01)
    assert 0.05 < apart_mm(found, alone.points_px).mean() < 1


def dot_finder(spread, **confidence):
    """Its first point is on the bright dot, however the picture is turned."""

    def answer(grey):
        first = np.array(center_of_mass(grey))[::-1]
        return {"points": np.vstack([first, (DOT + ROW)[1:]]), "spread": np.full(19, spread)}

    grey = np.zeros((1024, 1024), "u1")
    grey[296:305, 696:705] = 255
    return stand_in(answer, confidence=CONFIDENCE | confidence), Prepared(grey, Affine())


@pytest.mark.parametrize(
    ("spread", "limit", "once", "passes"),
    [
        (20, 0.03, False, 3),
        (5, 0.03, False, 1),
        (20, None, False, 1),
        (20, 0.03, True, 1),
        (90, 0.03, False, 1),
    ],
)
def test_only_an_unsure_cephalogram_gets_a_second_look_which_maps_back(spread, limit, once, passes):
    model, image = dot_finder(spread, second_look_spans=limit)
    assert model.predict(image, second_look=False if once else None).points_px[0] == pytest.approx(
        DOT, abs=0.02
    )
    assert model.runtime.calls == passes


def test_the_teams_differences_widen_the_radius_and_mark_no_more_points():
    teams = Teams(radius_spans=dict.fromkeys(LANDMARKS[1:], 40 / 360))
    model, image = dot_finder(30, teams=teams)
    found = model.predict(image)
    assert found.radius_px == pytest.approx([30] + [50] * 18) and not found.check_by_eye.any()


def test_the_card_is_read_as_it_was_written():
    card = load_model().card
    assert card.confidence.teams and parse_card(card.model_dump_json(), "card") == card


def test_the_card_gives_both_stages_figures_on_the_same_test_films():
    card = load_model().card
    whole, first_stage = card.in_domain, card.first_stage.in_domain
    assert (whole.split, whole.scale) == (first_stage.split, first_stage.scale)
    assert whole.mre_mm < first_stage.mre_mm
