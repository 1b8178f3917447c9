import numpy as np
import pytest
from scipy.ndimage import center_of_mass

from acceptance.catalog.film import Film
from acceptance.stress import looks
from acceptance.stress.changes import CHANGES
from acceptance.stress.subjects import Subject
from acceptance.stress.trial import COPIES
from models.common.messages import film_name
from tests.support.clinics import MM, head, patient

WITH_A_NEUTRAL_LEVEL = [change for change in CHANGES if change.neutral is not None]
DOT = np.array([520.3, 610.6])
ROWS, COLUMNS = np.mgrid[:960, :880]
FROM_DOT_PX = np.hypot(COLUMNS - DOT[0], ROWS - DOT[1])
BLOB = np.rint(60 + 150 * np.exp(-(FROM_DOT_PX**2) / 128)).astype("u1")
"""A grey film with one soft, bright spot at DOT."""


def subject(grey, points=None):
    return Subject(Film("f", film_name("f")), grey, head() if points is None else points, None, MM)


def off_px(copy):
    """How far the blob lies from where the copy's map says that it does."""
    expected = copy.to_copy(DOT)
    left, top = np.rint(expected).astype(int) - 40
    near = copy.grey[top : top + 81, left : left + 81].astype(float)
    height = abs(near - np.median(near))
    found = np.array(center_of_mass((height - height.max() / 3).clip(0)))[::-1] + (left, top)
    return np.linalg.norm(found - expected)


@pytest.mark.parametrize(("change", "level"), COPIES, ids=lambda part: getattr(part, "name", part))
def test_each_copy_differs_keeps_the_landmarks_and_has_an_exact_map(change, level):
    film = subject(patient(1).grey, patient(1).points_px)
    copy = change.make(film, level)
    assert copy.grey.dtype == np.uint8 and not np.array_equal(copy.grey, film.grey)
    points = copy.to_copy(film.head_px)
    assert points.min() >= 0 and (points.max(0) < copy.grey.shape[::-1]).all()
    lossy = change.name in ("noise", "compression") and level not in change.ordinary
    assert off_px(change.make(subject(BLOB), level)) < (0.6 if lossy else 0.1)


@pytest.mark.parametrize(("change", "level"), COPIES, ids=lambda part: getattr(part, "name", part))
def test_making_a_copy_leaves_the_film_as_it_was(change, level):
    film = subject(patient(1).grey.copy(), patient(1).points_px)
    change.make(film, level)
    assert np.array_equal(film.grey, patient(1).grey)


@pytest.mark.parametrize("change", WITH_A_NEUTRAL_LEVEL, ids=lambda change: change.name)
def test_the_level_that_is_drawn_as_no_change_is_none(change):
    film = subject(patient(1).grey, patient(1).points_px)
    assert abs(change.make(film, change.neutral).grey - film.grey.astype(int)).max() <= 2


def test_a_reframed_film_has_its_head_where_the_look_has_it():
    look = looks.Look(head() * 0.8 + (40, 15), np.full((700, 900), 60, "u1"), np.zeros(65))
    copy = looks.reframed(subject(BLOB), look)
    assert copy.grey.shape == (700, 900) and off_px(copy) < 0.1
    assert abs(copy.to_copy(head()) - look.head_px).max() < 1


def test_harmonising_undoes_a_change_of_tone():
    film = subject(patient(1).grey, patient(1).points_px)
    darker = subject(np.rint(255 * (film.grey / 255) ** 1.5).astype("u1"), film.head_px)
    restored = looks.harmonised(darker, looks.Look.of([film])).grey
    assert np.median(abs(restored - film.grey.astype(int))[300:700, 350:700]) <= 1
