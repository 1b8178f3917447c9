"""How far a model's points move on the changed copies, and what is said of that."""

import numpy as np
import pytest

from acceptance.stress.phrases import diagnosis
from acceptance.stress.result import Tried
from acceptance.stress.trial import Trial
from models.common.errors import CephError
from tests.acceptance.stress.benches import (
    USUAL,
    blind_model,
    model_that_gives,
    on_a_bench,
    small_film,
    with_gamma,
)


def trial_of(model, films):
    return Trial(*on_a_bench(model, films), progress=None)


def by_level(trial):
    return {(tried.name, tried.level): tried for tried in trial.changes()}


def tried(name, level, shift_mm, *, ordinary=True, lost_percent=0):
    return Tried(
        name=name,
        level=level,
        ordinary=ordinary,
        shift_mm=shift_mm,
        landmarks_mm={},
        lost_percent=lost_percent,
    )


def test_a_model_that_ignores_the_picture_moves_with_the_frame_alone():
    film = small_film(0)
    trial = trial_of(blind_model(), [film, small_film(1)])
    changes = by_level(trial)
    width_mm = film.size_wh[0] * film.mm_per_px
    assert changes["position_across", 9].shift_mm == pytest.approx(0.09 * width_mm, abs=0.5)
    assert changes["position_across", 9].error_mm > trial.unchanged_error_mm()
    assert changes["tone", 2.2].shift_mm == 0
    assert changes["tone", 2.2].error_mm == trial.unchanged_error_mm()


def test_the_worst_copies_are_of_different_ordinary_changes_with_the_worst_first():
    film = small_film(0, traced=False)
    trial = trial_of(blind_model(), [film])
    worst = trial.worst_copies()
    shifts_mm = [copy.shift_mm for copy in worst]
    assert shifts_mm == sorted(shifts_mm, reverse=True)
    assert len({copy.change for copy in worst}) == 6
    assert all(copy.level in copy.change.ordinary for copy in worst)
    drawn_px = np.linalg.norm(worst[0].after_px - worst[0].before_px, axis=-1).mean()
    assert drawn_px * film.mm_per_px == pytest.approx(worst[0].shift_mm)
    assert np.isnan(trial.unchanged_error_mm())


def test_a_model_that_loses_its_points_is_not_steady_at_any_limit():
    film = small_film(0)
    darkest = 0.7 * film.grey.mean() / 255
    model = model_that_gives(lambda grey: USUAL if grey.mean() > darkest else USUAL * np.nan)
    darkened = by_level(trial_of(model, [film]))["tone", 2.2]
    assert darkened.lost_percent == 100
    assert darkened.moves_too_far(limit_mm=200)


def test_a_model_that_gives_no_point_cannot_be_tried():
    with pytest.raises(CephError, match="gives no point"):
        trial_of(model_that_gives(lambda _: USUAL * np.nan), [small_film(0)])


def test_a_steady_model_is_told_its_largest_shift_and_what_is_not_counted():
    changes = [
        tried("turn", 6, 0.4),
        tried("turn", 12, 9, ordinary=False),
        tried("tone", 2.2, 0.2),
        tried("mirroring", 1, 60, ordinary=False),
    ]
    assert diagnosis(changes, limit_mm=1) == [
        "No ordinary change moves the points by over 1 mm on average. The most is turn (6 degrees)"
        " by 0.4 mm.",
        "Not counted, since a reader can undo them from a film's tags: mirroring by 60.0 mm.",
    ]


def test_each_change_that_fails_is_named_once_at_its_worst_level_with_its_remedy():
    changes = [
        tried("turn", -6, 1.5),
        tried("turn", 6, 2.5),
        tried("noise", 3, 0.9),
        tried("tone", 1.5, 0.8),
        tried("tone", 2.2, 0.1, lost_percent=50),
    ]
    failing, remedies, _ = diagnosis(changes, limit_mm=1)
    assert failing == (
        "2 of the 3 ordinary changes move the points by over 1 mm on average, or lose them:"
        " turn (6 degrees) by"
        " 2.5 mm; tone (2.2 gamma) by 0.1 mm, and loses 50 % of them."
    )
    assert remedies == "Train with turns of ±10° and gammas of 0.4 to 2.5."


def test_the_films_with_no_point_at_all_are_counted():
    dark = with_gamma(small_film(1), 4)
    model = model_that_gives(lambda grey: USUAL if grey.mean() > 0.2 else USUAL * np.nan)
    assert trial_of(model, [small_film(0), dark]).n_unanswered == 1
