import re
import zipfile

import pydicom
import pytest

from tests.support.app import PLAN, App, chromium, tab, text_of
from tests.support.clinics import codes, noisy, patient, write_dicom, write_points
from tests.support.rulers import TRUE_MM, write_with_rulers

pytestmark = pytest.mark.lengthy


def test_a_ruler_that_is_read_needs_no_action_and_reaches_the_copies():
    write_with_rulers(range(5), DistanceSourceToDetector=1650, DistanceSourceToPatient=1500)
    with App("images") as app:
        app.post("/plan", **PLAN)
        app.post("/scale/read")
        assert app.wait() is None
        page = app.http.get("/scale").text
        assert "The ruler was read in 5 of 5 films" in page and "For the service engineer" in page
        unit = app.state.films[0].device
        assert app.http.get("/scale/ruler.jpg", params={"unit": unit}).content[:2] == b"\xff\xd8"
        app.post("/product/copies", further=0)
        assert app.wait() is None
        with zipfile.ZipFile(next(app.folder.glob("*.zip"))) as copies:
            copy = pydicom.dcmread(copies.open(copies.namelist()[0]))
        assert float(copy.PixelSpacing[0]) == pytest.approx(TRUE_MM, 0.01)
        assert "DistanceSourceToPatient" not in copy


def test_the_page_reads_the_rulers_unasked_and_analyse_and_marks_go_by_them():
    write_with_rulers(range(6), size_mm=lambda seed: TRUE_MM if seed else None)
    with App("images") as app, chromium() as browser, tab(browser, app) as page:
        page.goto(f"{app.origin}/scale")
        page.wait_for_selector("text=You need do nothing")
        unread, read = sorted(app.state.films, key=lambda film: film.path)[:2]
        app.post(f"/analyse/{unread.id}/begin")
        page.goto(f"{app.origin}/analyse/{unread.id}")
        page.wait_for_selector("text=from the ruler of the unit's other films")
        app.post(f"/films/{read.id}/ruler", marks=[[0, 0], [0, 200]], distance=200 * TRUE_MM)
        assert "✓ The ruler&#39;s pixel size of" in app.page("/scale")


def test_miscounted_marks_that_are_taken_for_the_size_do_not_silence_the_ticks():
    write_with_rulers(range(5))
    with App("images") as app:
        app.run("/scale/read")
        app.post("/films/1/ruler", marks=[[0, 0], [0, 200]], distance=48)
        app.post("/films/1/ruler/use")
        assert "which is not the size that you gave" in app.page("/scale?film=1")
        app.post("/analyse/1/begin")
        assert "not the 0.24 mm in use, so no length is given" in app.page("/analyse/1")


def test_films_that_no_ruler_speaks_for_are_offered_for_measuring():
    sizes = [None, 0.19, 0.22, 0.2, 0.21, 0.195]
    write_with_rulers(range(6), size_mm=sizes.__getitem__)
    with App("images") as app:
        app.run("/scale/read")
        unread = min(app.state.films, key=lambda film: film.path)
        page = app.page("/scale")
        assert "not checked on 1 film" in page and f'"/scale?film={unread.id}"' in page


def test_a_size_given_to_films_of_several_widths_is_shown_and_taken_back_at_once():
    for seed in range(2):
        write_dicom(f"images/{seed}.dcm", seed, grey=patient(seed).grey[:, : -1 - seed])
    with App("images") as app:
        app.post("/films/1/pixel-size", pixel_width=0.2)
        app.run("/scale/read")
        assert "? Your pixel size of 0.2 mm is in use. No ruler checks it." in app.page("/scale")
        assert [film.stated_xy_mm for film in app.state.films] == [(0.2, 0.2)] * 2
        assert '"/scale?film=2">No ruler here' in app.page("/scale?film=1")
        app.post("/films/1/pixel-size/undo")
        assert not any(film.stated_xy_mm for film in app.state.films)


def test_a_ruler_by_hand_is_refused_if_impossible_heeded_by_analyse_and_can_be_undone():
    write_with_rulers(range(2), size_mm=lambda _: None)
    with App("images") as app:
        marks = [[0, 0], [0, 200]]
        answer = app.http.post("/films/1/ruler", json={"marks": marks, "distance": 4})
        assert (
            "would make the distance from Sella to Nasion 6 mm" in answer.text
            and not app.state.rulers
        )
        app.post("/films/1/ruler", marks=marks, distance=40)
        app.post("/analyse/2/begin")
        assert "the ruler gives a pixel size of 0.2 mm" in app.http.get("/analyse/2").text
        app.post("/films/1/ruler/use")
        assert "Lengths rest on a pixel size of 0.2 mm" in app.http.get("/analyse/2").text
        app.post("/films/1/pixel-size/undo")
        assert {film.spacing_xy_mm for film in app.state.films} == {(0.22, 0.22)}


def test_a_typed_size_is_refused_if_impossible_and_gets_no_tick_beside_another_ruler():
    write_with_rulers(range(5))
    with App("images") as app:
        app.run("/scale/read")
        for impossible in (0.1, 1.5):
            assert "Sella to Nasion" in app.refusal("/films/1/pixel-size", pixel_width=impossible)
        oblong = {"pixel_width": TRUE_MM, "pixel_height": 1.2 * TRUE_MM}
        assert "shape of the pixels" in app.question("/films/1/pixel-size", **oblong)
        assert "The ruler in this unit" in app.question("/films/1/pixel-size", pixel_width=0.24)
        app.post("/films/1/pixel-size", pixel_width=0.24, confirmed=True)
        app.run("/scale/read")
        page = app.page("/scale")
        assert "✗ Your pixel size of 0.24 mm is in use. The ruler gives" in page and "✓" not in page
        assert "pixel_width" not in app.page("/films")


def test_marks_on_a_film_with_no_size_tag_reach_the_judgement():
    truth = write_with_rulers(range(10), PixelSpacing=None)
    with App("images") as app:
        app.post("/plan", **PLAN, all_19=True)
        app.run("/scale/read")
        app.post("/films/1/ruler", marks=[[0, 0], [0, 200]], distance=1.1 * 200 * TRUE_MM)
        app.import_tracings(write_points("old.csv", noisy(truth, 0.2, seed=5)))
        app.add_points(noisy(truth, 0.2))
        result = app.look()
    assert "scale_wrong" in codes(result) and result.verdict != "pass"


def test_adapted_analyses_have_the_accepted_scale_on_a_film_whose_ruler_is_hidden():
    truth = write_with_rulers(range(22))
    with App("images") as app:
        app.post("/plan", **PLAN, all_19=True)
        app.import_tracings(write_points("old.csv", noisy(truth, 0.2, seed=5)))
        app.add_points(noisy(truth, 0.3, A=(3, 0)))
        app.run("/decide/adapt", product="Vendor")
        day = write_with_rulers([30], "new", size_mm=lambda _: None)
        export = app.upload(write_points("day.csv", noisy(day, 0, A=(3, 0))))
        app.run("/adapted", product="Vendor, adapted to your definitions", path="new", file=export)
        pdf = text_of(app.http.get("/adapted/analyses.pdf").content)
    (size_mm,) = re.findall(r"pixel size of ([\d.]+) mm", pdf)
    assert float(size_mm) == pytest.approx(TRUE_MM, rel=0.01)
