import shutil
import sqlite3
import sys
import threading
import time
import webbrowser
from collections import Counter
from datetime import date
from pathlib import Path

import httpx
import platformdirs
import pytest

from acceptance.app.clinic import Clinic
from acceptance.app.jobs import Jobs
from acceptance.app.routes import context
from acceptance.app.routes.context import Context
from acceptance.app.storage.project import Project
from acceptance.cli import desktop
from acceptance.cli.app import main
from models.common.errors import InputError
from tests.support.app import PLAN, App, AppProcess
from tests.support.clinics import MM, write_dicom

POINT = {"S": [100.25, 200.5]}


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """ceph-app itself, for the tests that change nothing in its project."""
    with AppProcess(project=tmp_path_factory.mktemp("project")) as running:
        yield running


def test_only_the_printed_address_gets_in(command):
    with httpx.Client(trust_env=False) as stranger:
        for path in ("/", "/static/app.css", "/films/1/picture", "/?key=guess", "/tracings.csv"):
            assert stranger.get(command.origin + path).status_code == 403
    for header in (
        {"host": "clinic.example"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "same-site"},
    ):
        assert command.http.post("/plan", json=PLAN, headers=header).status_code == 403
    policy = command.http.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert command.origin.startswith("http://127.0.0.1:")


def test_only_the_projects_films_are_served_and_uploads_stay_in_their_folder(app):
    assert app.http.get("/films/1/picture").content.startswith(b"\x89PNG")
    for path in ("/films/999/picture", "/static/..%2Fserver.py", "/project.sqlite"):
        assert app.http.get(path).status_code in (400, 404)
    app.http.post("/uploads?name=../../escaped.csv", content=b"a,b").raise_for_status()
    assert [p.parent.parent.name for p in Path().rglob("*escaped*")] == ["uploads"]
    assert app.http.post("/plan", json=PLAN | {"site": "x" * 2_000_000}).status_code == 413


def test_users_text_stays_text_and_errors_name_no_flag(app):
    name = "<script>alert(1)</script>"
    app.post("/plan", **PLAN | {"tracers": [name], "site": name})
    app.post("/tests/1/name", name=name)
    app.post("/product", name=name, kind="typed")
    app.post("/units/name", unit="Synthetic Unit", name=name)
    for path in ("/", "/films", "/plan", "/scale", "/trace", "/trace/0", "/product", "/decide"):
        assert name not in app.page(path)
    Path("bad.csv").write_bytes(b"image,landmark,x,y\n\x81\x8d,S,1,2\n")
    error = app.refusal("/product", name="V", kind="points", file=app.upload("bad.csv"))
    assert "bad.csv" in error


def test_a_saved_click_outlives_a_kill_and_a_second_tab_overwrites_nothing():
    write_dicom("images/a.dcm", 0)
    with AppProcess("images") as app:
        app.post("/plan", **PLAN)
        url = f"/trace/0/{app.films()[0]['id']}"
        app.post(url, revision=0, points=POINT)
        assert "another tab" in app.refusal(url, revision=0, points={"S": [1, 1]})
        assert app.post(url, revision=0, points=POINT) == {"revision": 1}  # a retry is no conflict
    with AppProcess() as again:
        assert "100.25" in again.page("/trace/0")


def test_a_moved_folder_is_relinked_and_a_changed_film_is_noticed(app):
    film = app.films()[0]
    url = f"/trace/0/{film['id']}"
    app.post(url, revision=0, points=POINT)
    shutil.copytree("images", "moved", copy_function=shutil.copy)
    shutil.rmtree("images")
    assert "This folder is gone" in app.page("/films")
    write_dicom(f"other/{film['path']}", 40)
    assert "does not hold the films" in app.refusal("/films", path="other")
    app.run("/films", path="moved")
    app.post(url, revision=1, points={"S": [5, 5]})
    write_dicom(f"moved/{film['path']}", 40)
    assert "has changed" in app.refusal(url, revision=2, points=POINT)
    assert film["path"] in app.page("/films")


def test_units_are_split_and_merged_and_given_a_pixel_size():
    for n in range(4):
        write_dicom(f"images/room{n % 2}/{n}.dcm", n, PixelSpacing=None)
    Path("images/notes.txt").write_text("no image", "utf-8")
    with App("images") as app:
        assert "1 other file, with no picture" in app.page("/films")
        app.run("/scale/read")
        assert "There is no pixel size" in app.page("/scale")
        app.post("/units/split", unit="Synthetic Unit", by="folder")
        assert len({film.device for film in app.state.films}) == 2
        app.post("/films/1/pixel-size", pixel_width=0.25)
        assert Counter(film.spacing_xy_mm for film in app.state.films) == {None: 2, (0.25, 0.25): 2}
        app.post(
            "/units/name",
            unit="Synthetic Unit (room0)",
            name="synthetic unit (ROOM1)",
            confirmed=True,
        )
        app.run("/films", path="images")
        assert {film.device for film in app.state.films} == {"Synthetic Unit (room1)"}


def open_test_and_its_films():
    clinic = Clinic(Project(Path("project")))
    return clinic.number, [film.path for film in clinic.project.state.films]


@pytest.mark.parametrize("second_is_traced", [False, True])
def test_a_folder_on_the_command_line_opens_its_own_test_and_spoils_no_other(second_is_traced):
    for number, name in enumerate("abc"):
        write_dicom(f"{name}/{name}.dcm", number)
    with App("a") as app:
        app.post("/tests", name="Second")
        app.open(2)
        app.run("/films", path="b")
        if second_is_traced:
            app.post("/plan", **PLAN)
            app.post(f"/trace/0/{app.films()[0]['id']}", revision=0, points=POINT)
    for folder, number in (("a", 1), ("b", 2), ("c", 3), ("a", 1)):
        with App(folder):
            assert open_test_and_its_films() == (number, [f"{folder}.dcm"])
    Path("b").rename("moved")
    with App("moved"):
        assert open_test_and_its_films() == (2, ["b.dcm"])
    assert main(["missing", "--project", "project", "--no-browser"]) == 2
    assert len(Clinic(Project(Path("project"))).tests()) == 3


def test_the_demo_does_not_take_over_a_clinics_project(project, capsys):
    project.set("images", "films")
    assert main(["--demo", "--project", "project", "--no-browser"]) == 2
    assert "holds a clinic's own project. Choose another --project." in capsys.readouterr().err


def test_a_second_start_opens_the_running_app(command, capsys, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    assert main(["--project", str(command.folder)]) == 0
    assert httpx.get(*opened, trust_env=False).status_code == 200

    write_dicom("films/a.dcm", 0)
    assert main(["films", "--project", str(command.folder), "--no-browser"]) == 2
    assert "another ceph-app" in capsys.readouterr().err


def test_quitting_ends_the_command_and_frees_the_project():
    with AppProcess() as app:
        assert "Quit ceph-accept?" in app.page("/quit")
        app.post("/quit")
        assert app._process.wait(60) == 0
    with App() as again:
        again.page("/")


def test_the_app_serves_with_no_console(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    with App() as app:
        assert "Quit" in app.page("/")


def test_with_no_console_a_failure_is_shown_and_logged_with_no_name(monkeypatch):
    shown = []
    monkeypatch.setattr(desktop, "show_dialog", shown.append)
    monkeypatch.setattr(platformdirs, "user_log_path", lambda *_, **__: Path())
    monkeypatch.setattr(sys, "stderr", None)
    assert main(["Jane Doe", "--project", "project", "--no-browser"]) == 2
    assert "Jane Doe: is not a folder" in shown[0] and "errors.log" in shown[0]
    log = Path("errors.log").read_text("utf-8")
    assert "InputError" in log and "checked_folder" in log and "Doe" not in log


def test_browse_offers_documents_wherever_the_system_keeps_them(monkeypatch):
    moved = Path("OneDrive/Documents").resolve()
    moved.mkdir(parents=True)
    monkeypatch.setattr(platformdirs, "user_documents_path", lambda: moved)
    with App() as app:
        assert ["Documents", str(moved)] in app.http.get("/folders").json()["places"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [("user_version = 99", "later release"), ("application_id = 1", "another kind")],
)
def test_a_file_that_is_not_ours_to_change_is_left_alone(change, cause):
    Project(Path("project"))
    file = Path("project/project.sqlite")
    sqlite3.connect(file).execute(f"PRAGMA {change}").connection.close()
    before = file.read_bytes()
    with pytest.raises(InputError, match=cause):
        Project(Path("project"))
    assert file.read_bytes() == before


def test_films_that_are_added_follow_their_like_and_leave_the_sample_alone():
    for n in range(4):
        write_dicom(f"images/room{n % 2}/{n}.dcm", n)
    with App("images") as app:
        app.post("/units/split", unit="Synthetic Unit", by="folder")
        app.post("/plan", **PLAN)
        before = app.state.samples[0].films
        app.post(f"/films/{before[0].id}/pixel-size", pixel_width=0.25)
        app.post(f"/trace/0/{before[0].id}", revision=0, points=POINT)
        for n in range(4, 12):
            write_dicom(f"images/room0/{n}.dcm", n)
        app.run("/films", path="images")
        after = app.state.samples[0].films
        assert [film.id for film in after[:2]] == [film.id for film in before]
        assert [film.stated_xy_mm for film in after] == [(0.25, 0.25)] * 10


def test_merged_units_keep_a_ruler_that_disagrees():
    for n in range(2):
        write_dicom(f"images/{n}.dcm", n, ManufacturerModelName=f"M{n}")
    with App("images") as app:
        for number, factor in ((1, 1.1), (2, 1)):
            marks = [[10, 10], [10, 310]]
            app.post(f"/films/{number}/ruler", marks=marks, distance=300 * MM * factor)
        app.post("/units/name", unit="Synthetic M0", name="Synthetic M1", confirmed=True)
        app.run("/scale/read")
        assert "Your marks on the ruler give 0.242 mm" in app.page("/scale")
        assert "✓" not in app.page("/scale")


def test_a_test_is_deleted_and_restored_and_goes_on_where_it_was(app, traced):
    assert 'data-then="/scale"' in app.page("/") and str(Path("images").resolve()) in app.page("/")
    app.trace_first(traced, 1)
    assert 'data-then="/trace"' in app.page("/") and f"Begun on {date.today()}" in app.page("/")
    app.post("/tests/1/put-away")
    page = app.page("/")
    assert "Test 1: deleted." in page and "<h2>Test 1" not in page and "<h2>Test 2" in page
    app.post("/tests/1/restore")
    app.open(1)
    assert ">1 of 12<" in app.page("/trace")


def test_the_check_of_the_films_gives_way_to_other_work(monkeypatch):
    checked = []
    may_end = threading.Event()
    here = Context(Clinic(Project(Path("project"))), Jobs(), pool=None)

    def check_films(project, progress):
        here.jobs.start("Judging", lambda _: may_end.wait())
        progress(8, 16)
        checked.append(here.jobs.current.running)

    monkeypatch.setattr(context, "check_films", check_films)
    here.check_films()
    while here.checks.current.done < 8:
        time.sleep(0.01)
    may_end.set()
    while here.checks.current.running:
        time.sleep(0.01)
    assert checked == [False]
