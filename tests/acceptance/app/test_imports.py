"""An import shows what it will do, loses no point, and can be taken back."""

import shutil
from pathlib import Path

import pytest

from acceptance.app.facts import Turn
from acceptance.app.tracing_files import tracings_csv
from models.landmarks import LANDMARKS
from tests.support.app import PLAN, App
from tests.support.clinics import write_dicom, write_points

pytestmark = pytest.mark.lengthy
ANN = Turn("Ann")


def write_some(traced, films, landmarks, shift=0):
    rows = []
    for film in films:
        for name in landmarks:
            x, y = traced[film["path"]][name]
            rows.append(f"{film['path']},{name},{x + shift},{y}")
    Path("some.csv").write_text("\n".join(["image,landmark,x,y", *rows]), "utf-8")
    return "some.csv"


def last_action(app):
    return app.state.record.actions[-1].number


def test_a_few_points_go_into_a_tracing_and_are_taken_out_again(app, traced):
    film = app.films()[0]
    app.trace(film, traced[film["path"]])
    before = app.state.tracing(film["id"], ANN).points
    file = write_some(traced, [film], ["S", "N", "A"], shift=3)
    preview = app.read_tracings(file)
    assert "It replaces 3 points in tracings that were traced here" in preview.losses[0]
    assert preview.losses[0] in app.page("/trace")
    assert app.state.tracing(film["id"], ANN).points == before

    app.post("/tracings/accept", version=preview.version)
    tracing = app.state.tracing(film["id"], ANN)
    assert [name for name in before if tracing.points[name] != before[name]] == ["S", "N", "A"]
    assert tracing.origin == "edited" and len(app.state.counted) == 1
    take_back = f"/tracings/{last_action(app)}/take-back"
    assert "will be taken out" in app.question(take_back)
    app.post(take_back, confirmed=True)
    tracing = app.state.tracing(film["id"], ANN)
    assert (tracing.points, tracing.origin, len(app.state.counted)) == (before, "traced here", 1)


@pytest.mark.parametrize(("missing", "n_counted"), [("trace", 0), ("leave", 2)])
def test_landmarks_that_a_file_lacks_are_never_called_unseen(app, traced, missing, n_counted):
    films = app.films()[5:7]
    preview = app.import_tracings(write_some(traced, films, ["S", "N", "A"]), missing=missing)
    assert preview.missing == [name for name in LANDMARKS if name not in ("S", "N", "A")]
    assert list(app.state.tracing(films[0]["id"], ANN).points) == ["S", "N", "A"]
    assert len(app.state.counted) == n_counted


def test_a_film_that_was_only_opened_takes_an_import(app, traced):
    film = app.films()[0]
    app.post(f"/trace/0/{film['id']}", revision=0, points={"S": [5, 5]})
    app.post(f"/trace/0/{film['id']}", revision=1, points={})
    assert app.import_tracings(write_some(traced, [film], LANDMARKS)).losses == []
    assert app.state.tracing(film["id"], ANN).origin == "imported" and app.state.counted


def test_a_yes_holds_only_for_what_was_shown(app, traced):
    film = app.films()[0]
    preview = app.read_tracings(write_some(traced, [film], LANDMARKS, shift=3))
    app.trace(film, traced[film["path"]])
    assert "another tab" in app.refusal("/tracings/accept", version=preview.version)


def test_the_export_of_two_tracers_and_a_repeat_imports_into_a_new_test(app, traced):
    plan = PLAN | {"tracers": ["Ann", "Bob"], "all_19": True, "repeats": 1, "repeat_after_days": 0}
    app.post("/plan", **plan)
    for who, n_films in ((0, 3), (1, 3), (2, 1)):
        for film in app.films()[:n_films]:
            x, y = traced[film["path"]]["S"]
            app.trace(film, traced[film["path"]] | {"S": [x + who, y], "Po": None}, who)
    exported = app.http.get("/tracings.csv").content
    Path("export.csv").write_bytes(exported)
    again_here = app.read_tracings("export.csv")
    assert (again_here.changes, again_here.losses, again_here.n_here_already) == ([], [], 7)

    app.post("/tests", name="Again")
    app.open(2)
    app.run("/films", path="images")
    app.post("/plan", **PLAN)
    app.post("/tracings", tracer=0, blind=True, file=app.upload("export.csv"))
    assert "the plan does not name these: bob" in app.wait()
    app.post("/plan", **plan)
    assert app.import_tracings("export.csv").missing == []
    again = tracings_csv(app.state, app.state.counted)
    assert sorted(again.splitlines()[1:]) == sorted(exported.decode().splitlines()[1:])


def test_a_tracing_of_a_duplicate_goes_to_the_file_that_is_used(app, traced):
    shutil.copy("images/Doe0.dcm", "images/Doe0 - Copy.dcm")
    app.run("/films", path="images")
    copy = {"path": "Doe0 - Copy.dcm"}
    app.import_tracings(write_some({copy["path"]: traced["Doe0.dcm"]}, [copy], LANDMARKS))
    assert [film.path for film in app.state.counted] == ["Doe0.dcm"]


def test_tracings_that_can_be_paired_in_two_ways_are_not_imported():
    by_patient = {
        str(number % 3 + 1): write_dicom(
            f"images/{number}.dcm", number, PatientID=str(number % 3 + 1)
        )
        for number in (1, 2, 3)
    }
    table = write_points("old.csv", by_patient)
    table.write_text(table.read_text("utf-8").replace("image,", "patient,", 1), "utf-8")
    with App("images") as app:
        app.post("/plan", **PLAN)
        app.post("/tracings", tracer=0, blind=True, file=app.upload(table))
        assert "whole file name" in app.wait()
