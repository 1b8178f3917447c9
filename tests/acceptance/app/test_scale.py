import zipfile

import pydicom
import pytest

from tests.support.app import PLAN, App
from tests.support.rulers import TRUE_MM, write_with_rulers

pytestmark = pytest.mark.lengthy


def test_a_ruler_that_is_read_needs_no_action_and_reaches_the_copies():
    write_with_rulers(range(5))
    with App("images") as app:
        app.post("/plan", **PLAN)
        app.post("/scale/read")
        assert app.wait() is None
        page = app.http.get("/scale").text
        assert "The ruler was read in 5 of 5 films" in page and "For the service engineer" in page
        unit = app.project.films.usable()[0].unit
        assert app.http.get("/scale/ruler.jpg", params={"unit": unit}).content[:2] == b"\xff\xd8"
        app.post("/product/copies", further=0)
        assert app.wait() is None
        with zipfile.ZipFile(next(app.folder.glob("*.zip"))) as copies:
            copy = pydicom.dcmread(copies.open(copies.namelist()[0]))
        assert float(copy.PixelSpacing[0]) == pytest.approx(TRUE_MM, 0.01)


def test_a_ruler_by_hand_is_refused_if_impossible_heeded_by_analyse_and_can_be_undone():
    write_with_rulers(range(2), size_mm=lambda _: None)
    with App("images") as app:
        marks = [[0, 0], [0, 200]]
        answer = app.http.post("/films/1/ruler", json={"marks": marks, "distance": 4})
        assert "would make Sella-Nasion 6 mm" in answer.text and not app.project.rulers.all()
        app.post("/films/1/ruler", marks=marks, distance=40)
        app.post("/analyse/2/begin")
        assert "the ruler gives a pixel size of 0.2 mm" in app.http.get("/analyse/2").text
        app.post("/films/1/ruler/use")
        assert "Lengths rest on a pixel size of 0.2 mm" in app.http.get("/analyse/2").text
        app.post("/films/1/pixel-size/undo")
        assert {(f.spacing_x, f.stated_xy_mm) for f in app.project.films.usable()} == {(0.22, None)}
