from types import SimpleNamespace

import numpy as np
import pytest

from acceptance.monitor.device_status import DeviceHistory, check_device
from acceptance.monitor.tags import MODEL_FILE, tally
from acceptance.signals import Signals
from models.landmarks import LANDMARKS
from models.model import EARLIER_REFERENCE_SHA256, bundled_model_digest
from tests.acceptance.monitor.observed import TAGS, entries, film, films


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def accepted_with(reference, bundled_model=None, tags=None):
    """As much of a device's result as the monitor reads. Its errors were 1 mm everywhere."""
    signals = Signals(
        tags=tally(tags or [TAGS] * 24),
        spacings_xy_mm={},
        bundled_model=bundled_model or bundled_model_digest(),
        films=reference,
    )
    landmarks = [SimpleNamespace(name=name, mean_mm=1.0) for name in LANDMARKS]
    return SimpleNamespace(signals=signals, mre_mm=1.0, landmarks=landmarks, recommendation="use")


def status_of(accepted, new_entries, names=None, **details):
    device = DeviceHistory(name="Room 1", accepted=accepted, entries=new_entries, **details)
    return check_device(device, names or {}).status


def signals(status):
    return [alarm.signal for alarm in status.alarms]


@pytest.mark.parametrize(("n_new", "state"), [(0, "too few"), (9, "too few"), (10, "quiet")])
def test_a_device_is_quiet_only_after_ten_new_films(rng, n_new, state):
    status = status_of(accepted_with(films(24, rng)), entries(films(n_new, rng)))
    assert (status.state, status.n_reference, status.n_since) == (state, 24, n_new)
    assert status.to_trace == status.notes == []


def test_a_small_reference_is_filled_up_with_the_first_new_films(rng):
    status = status_of(accepted_with(films(12, rng)), entries(films(20, rng)))
    assert (status.state, status.n_reference, status.n_since) == ("quiet", 20, 12)
    assert "had only 12 films" in status.notes[0]


def test_with_no_reference_the_whole_first_batch_becomes_it(rng):
    first_batch = entries(films(26, rng), batch=1)
    status = status_of(accepted_with([]), first_batch)
    assert (status.state, status.n_reference, status.n_since) == ("quiet", 26, 0)
    status = status_of(accepted_with([]), first_batch + entries(films(3, rng), batch=2))
    assert (status.state, status.n_reference, status.n_since) == ("too few", 26, 3)


@pytest.mark.parametrize(
    ("change", "said"), [({"fail_every": 1}, "its points are"), ({"shift_a": 7}, ", A is")]
)
def test_a_first_batch_on_which_the_product_is_worse_is_no_reference(rng, change, said):
    status = status_of(accepted_with([]), entries(films(20, rng, **change)))
    assert (status.n_reference, signals(status)) == (0, ["first batch"])
    assert said in status.alarms[0].message


def test_an_unknown_bundled_model_starts_a_new_reference(rng):
    status = status_of(accepted_with(films(24, rng), "0" * 64), entries(films(1, rng)))
    assert (status.state, status.n_reference) == ("too few", 1)
    assert "another version" in status.notes[0]


@pytest.mark.parametrize("digest", sorted(EARLIER_REFERENCE_SHA256))
@pytest.mark.parametrize(("shift_mm", "expected"), [(0, []), (2, ["offset"])])
def test_a_history_goes_on_across_an_upgrade_and_sees_a_change_at_it(
    rng, digest, shift_mm, expected
):
    accepted = accepted_with(films(24, rng), digest)
    before = entries(films(6, rng), bundled_model=digest)
    status = status_of(accepted, before + entries(films(18, rng, shift_a=shift_mm)))
    assert (signals(status), status.n_reference, status.n_since) == (expected, 24, 24)


def test_acknowledged_films_leave_the_charts(rng):
    shifted = entries(films(20, rng, shift_a=3), acknowledged=True)
    status = status_of(accepted_with(films(24, rng)), shifted)
    assert (status.state, status.n_since) == ("too few", 0)


def test_an_unanswered_film_waits_unless_only_the_films_are_watched(rng):
    new = entries([*films(10, rng), film(points_px=None)])
    status = status_of(accepted_with(films(24, rng)), new)
    assert status.n_since == 10
    assert "missing for 1 film" in status.notes[0]
    assert status_of(accepted_with(films(24, rng)), new, has_points=False).n_since == 11


def test_a_tag_that_varies_is_not_watched():
    tags = [TAGS | {"matrix": f"{width} x 900"} for width in range(700, 724)]
    status = status_of(accepted_with([], tags=tags), entries([film()], {"matrix": "1 x 1"}))
    assert signals(status) == []
    assert "The matrix varies from film to film, and is not watched." in status.notes


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ("2091 x 1592", []),
        ("2093 x 1937", []),
        ("1258 x 1592", ["matrix"]),
        ("2092 x 1700", ["matrix"]),
    ],
)
def test_a_new_field_of_view_alarms_and_a_pixel_more_or_less_does_not(matrix, expected):
    tags = [TAGS | {"matrix": "2092 x 1592"}, TAGS | {"matrix": "2092 x 1937"}] * 12
    status = status_of(accepted_with([], tags=tags), entries([film()], {"matrix": matrix}))
    assert signals(status) == expected


def test_another_model_file_alarms():
    new = entries([film()], {MODEL_FILE: "new"})
    status = status_of(accepted_with([]), new, accepted_model={MODEL_FILE: "old"})
    assert signals(status) == [MODEL_FILE]


def test_the_films_to_trace_are_ten_with_those_in_the_folder_first(rng):
    new = entries(films(12, rng), {"software version": "2.0"})
    names = {new[0].seen.digest: "first.dcm"}
    to_trace = status_of(accepted_with(films(24, rng)), new, names).to_trace
    assert to_trace[:3] == ["first.dcm", "a film of 2026-01-12", "a film of 2026-01-11"]
    assert len(to_trace) == 10
