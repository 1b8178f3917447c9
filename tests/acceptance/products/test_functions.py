"""A Python function as the model."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

import acceptance
from acceptance import CephError
from acceptance.cli import accept, adapt, monitor, predict, stress
from models.landmarks import LANDMARKS
from tests.support.clinics import MM, codes, noisy, patient, write_device, write_dicom, write_points
from tests.support.tables import rows_of

SOURCE = """
from pathlib import Path

import numpy as np

from models.model import load_model
from models.network_input import prepare

Path("it-ran").touch()
MODEL = load_model()


def place(film):
    grey = np.rint(255 * film).astype(np.uint8)
    return dict(zip(MODEL.landmarks, MODEL.predict(prepare(grey, MODEL.card.input)).points_px))


def shifted(film):
    return {name: point + 3 for name, point in place(film).items()}
"""
FILMS = ["--images", "images"]
TEST = [*FILMS, "--gt", "gt.csv", "--overwrite"]
WATCH = [*FILMS, "--accepted", "ceph-report/result.json", "--history", "history", "--out", "watch"]


@pytest.fixture
def traced():
    Path("mine.py").write_text(SOURCE, "utf-8", newline="")
    points = noisy(write_device(3))
    write_points("gt.csv", points)
    return points


def true_points(film):
    """A function that knows the demo's first patients, and places their points without fault."""
    seed = min(range(6), key=lambda seed: np.abs(patient(seed).grey / 255 - film).mean())
    return dict(zip(LANDMARKS, patient(seed).points_px.tolist(), strict=True))


def evaluate(function):
    return acceptance.evaluate(function, "images", "gt.csv", second_opinion=False)


def test_it_gets_the_film_upright_and_its_points_go_back_to_the_stored_pixels():
    source = patient(0)
    write_dicom(
        "images/0.dcm", 0, grey=np.fliplr(source.grey).copy(), PatientOrientation=["P", "F"]
    )
    write_points("gt.csv", {"0.dcm": source.points_px * (-1, 1) + (source.grey.shape[1] - 1, 0)})
    films = []

    def one_mm_off(film):
        films.append(film)
        return {name: (x + 1 / MM, y) for name, (x, y) in true_points(film).items()}

    assert evaluate(one_mm_off).overall.mre_mm == pytest.approx(1, abs=1e-3)
    (film,) = films
    assert film.shape == source.grey.shape and (film.min(), film.max()) == (0, 1)
    assert np.corrcoef(film.ravel(), source.grey.ravel())[0, 1] > 0.99


def test_it_may_leave_landmarks_out_and_add_further_ones(traced):
    with_basion = {name: np.vstack([points, [(300, 500)]]) for name, points in traced.items()}
    write_points("gt.csv", with_basion, [*LANDMARKS, "Basion"])

    def few(film):
        points = true_points(film)
        return {"Sella": points["S"], "nasion": points["N"], "A": None, "Basion": (300, 500)}

    result = evaluate(few)
    assert [one.name for one in result.overall.landmarks if one.mean_mm is not None] == [
        "S",
        "N",
        "Basion",
    ]
    assert "points_omitted" not in codes(result)


@pytest.mark.parametrize("error", [RuntimeError("Mrs Smith's film is odd"), SystemExit(0)])
def test_an_exception_costs_one_film_and_is_shown_once(error, traced, capsys):
    calls = []

    def fragile(film):
        calls.append(1)
        if len(calls) > 1:
            raise error
        return true_points(film)

    result = evaluate(fragile)
    assert (result.overall.n_images, result.devices[0].n_unanswered) == (1, 2)
    shown = capsys.readouterr().err
    assert shown.count("Traceback") == 1
    assert "user_code.py" not in shown
    acceptance.write_report(result, "report")
    assert "Smith" not in Path("report/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (np.zeros((19, 2)), "of the type ndarray"),
        (dict.fromkeys(range(19), (1, 2)), "from 0"),
        ({"point": (1, 2)}, "no known landmark"),
        ({"S": (1, 2), "Sella": (3, 4)}, "two names"),
        ({"S": (1, 2, 0.9)}, "other than"),
    ],
)
def test_an_answer_that_is_not_understood_is_no_fault_of_the_model(answer, cause, traced):
    with pytest.raises(CephError, match=cause):
        evaluate(lambda film: answer)


@pytest.mark.parametrize(
    "change",
    [
        lambda points: {name: point[::-1] for name, point in points.items()},
        lambda points: {name: np.divide(point, 900) for name, point in points.items()},
        lambda points: points | {"S": points["Me"], "Me": points["S"]},
    ],
)
def test_a_slip_in_the_function_is_not_put_down_to_the_tracings(change, traced):
    result = evaluate(lambda film: change(true_points(film)))
    assert [finding.code for finding in result.findings if finding.blocks_pass] == ["model_misread"]


def test_only_the_command_line_starts_it(traced, capsys):
    assert accept.main([*TEST, "--model", "mine.py:place"]) == 3
    record = json.loads(Path("ceph-report/result.json").read_text("utf-8"))["record"]
    digest = hashlib.sha256(SOURCE.encode()).hexdigest()
    assert record["subject"] == {"name": "mine.py:place", "sha256": digest}

    Path("it-ran").unlink()
    again = ["--config", "ceph-report/test.toml", "--out", "again"]
    assert accept.main(again) == 2
    assert "--model" in capsys.readouterr().err
    toml = Path("ceph-report/test.toml").read_text("utf-8")
    for forged in (
        toml.replace('function = "place"', 'function = "place"\nnamed_function = "mine.py:place"'),
        toml.replace('function = "place"', "").replace("mine.py", "mine.py:place"),
    ):
        Path("forged.toml").write_text(forged, "utf-8")
        assert accept.main(["--config", "forged.toml", "--out", "again"]) == 2
    assert monitor.main(WATCH) == 2
    assert not Path("it-ran").exists()
    assert accept.main([*again, "--model", "mine.py:place"]) == 3


def test_the_other_commands_take_it(traced):
    model = ["--model", "mine.py:place"]
    assert predict.main([*FILMS, *model, "--out", "mine.csv"]) == 0
    assert predict.main([*FILMS, "--out", "bundled.csv"]) == 0
    mine, bundled = ([row["x"] for row in rows_of(f"{name}.csv")] for name in ("mine", "bundled"))
    assert mine == bundled
    assert stress.main([*FILMS, *model, "--films", "1"]) in (0, 1)
    assert (
        json.loads(Path("ceph-stress/stress.json").read_text("utf-8"))["model"] == "mine.py:place"
    )

    accept.main([*TEST, *model])
    write_device(2, first=20)
    assert monitor.main([*WATCH, *model]) != 1
    assert monitor.main([*WATCH, "--model", "mine.py:shifted"]) == 1


def test_an_adaptation_is_for_one_function_of_a_file(traced, capsys):
    write_points("gt.csv", noisy(write_device(8)))
    assert adapt.main([*TEST, "--model", "mine.py:shifted", "--out", "ours.json"]) == 0
    adapted = [*FILMS, "--adaptation", "ours.json", "--out", "points.csv"]
    assert predict.main([*adapted, "--model", "mine.py:place"]) == 2
    assert predict.main([*adapted, "--model", "mine.py:shifted"]) == 0


def test_the_untraced_films_on_which_it_raises_count_as_unanswered():
    truth = write_device(6)
    write_points("gt.csv", dict(list(noisy(truth, 0.3).items())[:3]))

    def only_the_traced(film):
        points = true_points(film)
        if any(np.allclose(list(points.values()), patient(seed).points_px) for seed in (3, 4, 5)):
            raise ValueError("no head")
        return points

    (device,) = acceptance.evaluate(only_the_traced, "images", "gt.csv").devices
    assert (device.blanks.n_blank, device.recommendation) == (3, "do_not_rely")
    assert "export" not in " ".join(device.next_steps)
