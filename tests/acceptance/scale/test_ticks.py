from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from acceptance.demo.warps import enlarge_smoothly
from acceptance.scale.ticks import find_ticks
from models.geometry import Affine
from tests.support.clinics import patient
from tests.support.rulers import TRUE_MM, bars, bead_chain, notched_strip, scale_bar, with_ruler
from train.data.isbi import read_isbi

SELLA_NASION = patient(0).points_px[:2]
NEAR_THE_FACE = SELLA_NASION[1] + (50, -140)
FARTHER_AHEAD = SELLA_NASION[1] + (130, -160)


def size_mm(ticks, pitch_mm=1, aspect=1.0):
    return pitch_mm / ticks.period_px(aspect)


@pytest.mark.parametrize("pitch_mm", [1, 2, 2.5, 5])
@pytest.mark.parametrize("slant", [0, 0.2, -0.3])
def test_a_ruler_is_read_at_any_pitch_and_slant(pitch_mm, slant):
    ticks = find_ticks(with_ruler(0, pitch_mm=pitch_mm, slant=slant), SELLA_NASION)
    assert size_mm(ticks, pitch_mm) == pytest.approx(TRUE_MM, 0.01)
    assert Image.open(BytesIO(ticks.picture)).height < 100, "the picture shows the ruler alone"


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("faces_left", [False, True])
def test_a_ruler_is_read_however_the_film_lies_and_with_oblong_pixels(turns, faces_left):
    upright = Image.fromarray(with_ruler(0))
    grey = np.asarray(upright.resize((upright.width, 2 * upright.height)))
    points = (SELLA_NASION + 0.5) * (1, 2) - 0.5
    if faces_left:
        grey, points = grey[:, ::-1], Affine.mirroring(grey.shape[1]).apply(points)
    points = Affine.turning(grey.shape[::-1], -turns % 4).apply(points)
    grey = np.rot90(grey, -turns)
    aspect, width_mm = (2, TRUE_MM / 2) if turns % 2 else (0.5, TRUE_MM)
    ticks = find_ticks(grey, points, turns, faces_left, aspect)
    assert size_mm(ticks, aspect=aspect) == pytest.approx(width_mm, 0.01)


def compressed(grey, quality=8):
    file = BytesIO()
    Image.fromarray(grey).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def lettered(grey):
    picture = Image.fromarray(grey).copy()
    pen = ImageDraw.Draw(picture)
    lines = ["DOE, JANE", "1987-06-05", "ID 20417", "84 kV 10 mA", "LAT CEPH", "12.4 s", "R"] * 2
    pen.multiline_text((640, 20), "\n".join(lines), 255, ImageFont.load_default(14))
    return np.asarray(picture)


NO_RULERS = {
    "nothing": lambda grey: grey,
    "detector stripes": lambda grey: bars(grey, (0, 0), grey.shape[::-1], 4.9, contrast=25),
    "a band of stripes": lambda grey: bars(grey, (0, 40), (grey.shape[1], 220), 4.9, contrast=25),
    "grid lines": lambda grey: np.where(np.indices(grey.shape).prod(0) % 49, grey, 255).astype(
        "u1"
    ),
    "an endless column": lambda grey: bars(grey, (660, 0), (20, len(grey)), 4.9),
    "braces": lambda grey: bars(grey, patient(0).points_px[11] - (10, 60), (20, 150), 12),
    "JPEG blocks": compressed,
    "burnt-in text": lettered,
}


@pytest.mark.parametrize("name", NO_RULERS)
def test_no_ruler_is_invented(name):
    assert find_ticks(NO_RULERS[name](patient(0).grey), SELLA_NASION) is None


@pytest.mark.parametrize("seed", [20, 81])
def test_blotches_that_happen_to_fall_in_a_row_are_not_read(seed):
    source = patient(20)
    blurred = 0.6 * ndimage.uniform_filter(source.grey.astype(float), 29) + 50
    noise = np.random.default_rng(seed).normal(0, 9, np.floor_divide(blurred.shape, 14))
    grey = (blurred + enlarge_smoothly(noise, blurred.shape)).clip(0, 255).astype(np.uint8)
    assert find_ticks(grey, source.points_px[:2]) is None


@pytest.mark.parametrize("seed", [13, 27, 30, 31])
def test_the_faint_traces_of_rulers_in_the_average_film_are_not_read(seed):
    assert find_ticks(patient(seed).grey, patient(seed).points_px[:2]) is None


@pytest.mark.parametrize("name", ["JPEG blocks", "braces"])
def test_a_ruler_is_still_read_beside_such_things(name):
    ticks = find_ticks(NO_RULERS[name](with_ruler(0, pitch_mm=2)), SELLA_NASION)
    assert size_mm(ticks, 2) == pytest.approx(TRUE_MM, 0.01)


def resized(grey, zoom):
    size = np.rint(np.multiply(grey.shape[::-1], zoom)).astype(int)
    return np.asarray(Image.fromarray(grey).resize(tuple(size)))


LOOK_ALIKES = {
    "a thin scale bar": lambda grey, top: scale_bar(grey, top, 5.5),
    "a thick scale bar": lambda grey, top: scale_bar(grey, top, 11, stroke_px=3),
    "a smooth scale bar": lambda grey, top: scale_bar(grey, top, 8.7, stroke_px=2, smooth=True),
    "a black scale bar": lambda grey, top: scale_bar(grey, top, 11, stroke_px=2, ink=0),
    "small beads": lambda grey, top: bead_chain(grey, top, 4),
    "swinging beads": lambda grey, top: bead_chain(grey, top, 6, slant=0.05),
    "hollow beads": lambda grey, top: bead_chain(grey, top, 6, hollow=True),
}


@pytest.mark.parametrize("zoom", [1, 0.85, 1.15])
@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_scale_bar_or_a_bead_chain_is_no_ruler_even_in_a_resized_jpeg(name, zoom):
    grey = LOOK_ALIKES[name](patient(0).grey, FARTHER_AHEAD)
    if zoom != 1:
        grey = compressed(resized(grey, zoom), quality=80)
    assert find_ticks(grey, SELLA_NASION * zoom) is None


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_faint_ruler_is_read_beside_a_scale_bar_or_a_bead_chain(name):
    grey = notched_strip(patient(0).grey, FARTHER_AHEAD, 2 / TRUE_MM, contrast=20)
    ticks = find_ticks(LOOK_ALIKES[name](grey, NEAR_THE_FACE), SELLA_NASION)
    assert size_mm(ticks, 2) == pytest.approx(TRUE_MM, 0.01)


def test_a_scale_bar_is_given_on_request_and_marked_but_a_bead_chain_never_is():
    bar = scale_bar(patient(0).grey, FARTHER_AHEAD, 11, stroke_px=3)
    assert find_ticks(bar, SELLA_NASION, or_drawn=True).looks_drawn
    assert not find_ticks(with_ruler(0), SELLA_NASION, or_drawn=True).looks_drawn
    chain = bead_chain(patient(0).grey, FARTHER_AHEAD, 6, slant=0.05)
    assert find_ticks(chain, SELLA_NASION, or_drawn=True) is None


def test_a_scale_bar_is_no_ruler_in_a_film_that_lies_on_its_side():
    grey = scale_bar(patient(0).grey, FARTHER_AHEAD, 8.7, stroke_px=2, smooth=True)
    points = Affine.turning(grey.shape[::-1], 3).apply(SELLA_NASION)
    assert find_ticks(np.rot90(grey, 3), points, quarter_turns=1) is None


def test_a_scale_bar_on_a_box_of_its_own_is_no_ruler():
    grey = patient(0).grey.copy()
    x, y = FARTHER_AHEAD.astype(int)
    grey[y - 10 : y + 250, x - 25 : x + 15] = 255
    assert find_ticks(scale_bar(grey, FARTHER_AHEAD, 11, stroke_px=2, ink=0), SELLA_NASION) is None


@pytest.mark.parametrize("inverted", [False, True])
def test_a_sharp_upright_ruler_is_read_because_its_ticks_are_cut_into_a_strip(inverted):
    grey = notched_strip(patient(0).grey, NEAR_THE_FACE, 2 / TRUE_MM)
    ticks = find_ticks(255 - grey if inverted else grey, SELLA_NASION)
    assert size_mm(ticks, 2) == pytest.approx(TRUE_MM, 0.01)


@pytest.mark.parametrize(
    ("ratio", "is_read"), [(1, True), (2.5, True), (1.08, False), (1.31, False)]
)
def test_two_rulers_are_read_only_if_they_agree(ratio, is_read):
    grey = notched_strip(patient(0).grey, NEAR_THE_FACE, 2 / TRUE_MM)
    grey = notched_strip(grey, FARTHER_AHEAD, 2 * ratio / TRUE_MM, length_px=260)
    assert (find_ticks(grey, SELLA_NASION) is not None) == is_read


def test_real_rulers_are_read_and_none_is_found_once_they_are_painted_out(shared):
    for case in read_isbi(shared / "isbi2015").with_images("test1")[:4]:
        picture, points = Image.open(case.image).convert("L"), case.points_px("mean")[:2]
        ticks = find_ticks(np.asarray(picture), points)
        assert size_mm(ticks, 2) == pytest.approx(0.1089, 0.02)
        ends = np.array([ticks.first_px, ticks.last_px])
        ImageDraw.Draw(picture).rectangle([*ends.min(0) - 120, *ends.max(0) + 120], 20)
        assert find_ticks(np.asarray(picture), points) is None
