import numpy as np
import pytest

from acceptance.scoring.intervals import mean_intervals, rate_interval


def share_meeting_the_limit(n_images, true_mm, devices):
    rng = np.random.default_rng(2026)
    effects = rng.lognormal(-(0.6**2) / 2, 0.6, (devices, n_images, 1))
    errors = true_mm * effects * rng.rayleigh(np.sqrt(2 / np.pi), (devices, n_images, 19))
    return np.mean([mean_intervals([device], np.arange(n_images))[0][1] <= 2 for device in errors])


def test_a_device_exactly_at_the_limit_rarely_meets_it():
    assert share_meeting_the_limit(12, 2.0, 2000) <= 0.05


def test_a_good_device_usually_meets_it():
    assert share_meeting_the_limit(30, 1.2, 600) >= 0.85


def test_more_images_of_the_same_patients_do_not_narrow_the_interval():
    errors = np.random.default_rng(0).lognormal(0, 0.5, (10, 19))
    (once,) = mean_intervals([errors], np.arange(10))
    assert mean_intervals([np.tile(errors, (5, 1))], np.tile(np.arange(10), 5))[0] == pytest.approx(
        once
    )
    (as_if_independent,) = mean_intervals([np.tile(errors, (5, 1))], np.arange(50))
    assert np.ptp(as_if_independent) < np.ptp(once) / 2


def test_the_seed_decides_the_interval_and_the_order_of_images_does_not():
    errors, patients = np.random.default_rng(0).lognormal(0, 1.5, 12), np.arange(12)
    assert mean_intervals([errors], patients, 1) != mean_intervals([errors], patients, 2)
    assert mean_intervals([errors[::-1]], patients, 1) == mean_intervals([errors], patients, 1)


def test_degenerate_samples():
    assert mean_intervals([np.ones((5, 19))], np.zeros(5)) == [None]
    assert mean_intervals([np.zeros((5, 19)), np.full(5, np.nan)], np.arange(5)) == [(0, 0), None]


def test_a_perfect_rate_is_not_certain():
    low, high = rate_interval(np.ones((12, 19)), np.arange(12))
    assert 60 < low < 90
    assert high == pytest.approx(100)
