"""The app asks what the command asks, and its answers reach the same run."""

import re
import zipfile
from pathlib import Path

import pydicom
import pytest

from acceptance.app import questions, scales
from acceptance.app.answers import answers_in_force, spec_of_films, with_answers_on_products
from acceptance.app.product_reading import reading_of
from acceptance.app.results import is_outdated
from acceptance.questions import Topic, choose, correct_a_file
from acceptance.spec_file import read_spec
from models.common.errors import CephError
from models.common.messages import Message
from models.landmarks import LANDMARKS
from tests.acceptance.app.projects import add_films, decided, film
from tests.support.app import PLAN, App
from tests.support.clinics import heads, judge, noisy
from tests.support.rulers import CHILDS_MM, write_children

YES = Message("Yes.")
COLUMN = Topic.VALUE_COLUMN.ask(Message("Which?"), [choose(YES, "value_column", "Valor")])
VISIT = Topic.OTHER_VISIT.ask(
    Message("The same?"), [Topic.OTHER_VISIT.confirmation(YES), correct_a_file(Message("No."))]
)


@pytest.fixture
def asked(project):
    """A decision with questions on a device's ruler, a column and a date. Gives their IDs."""
    project.set("images", str(Path("images").absolute()))
    add_films(project, "a")
    project.products.add("Vendor", "measurements", "vendor.csv", None)
    device = film(project, "a").device
    pitch = Topic.RULER_PITCH.ask(Message("How far?"), [choose(YES, "ruler_pitch", "2")], device)
    result = judge(heads(), noisy(heads()))
    result.questions = [pitch, COLUMN, VISIT]
    decided(project, result)
    return open_ids(project)


def open_ids(project):
    return [one.id for one in questions.on_the_decision(project)]


def spec_of(project):
    return with_answers_on_products(spec_of_films(project), project, project.products.all())


def test_answers_outdate_the_decision_and_reach_the_run_until_they_are_withdrawn(project, asked):
    for question in asked:
        assert question in open_ids(project)
        questions.answer(project, question, 0)
        assert is_outdated(project, project.decisions.all()[-1])
    (product,) = project.products.all()
    spec = spec_of(project)
    assert spec.ruler_pitch == (f"2={film(project, 'a').device}",)
    assert (spec.confirm, reading_of(project, product).column) == (("other_visit",), "Valor")

    for question in reversed(asked):  # Another column would end the confirmation too.
        questions.withdraw(project, question)
    assert open_ids(project) == asked and reading_of(project, product).column is None
    assert (spec_of(project).ruler_pitch, spec_of(project).confirm) == ((), ())


def test_withdrawing_the_only_answer_restores_the_decision(project, asked):
    questions.answer(project, asked[0], 0)
    questions.withdraw(project, asked[0])
    assert not is_outdated(project, project.decisions.all()[-1])


def test_a_confirmation_does_not_pass_to_another_file(project, asked):
    for question in asked:
        questions.answer(project, question, 0)
    project.products.add("Other", "measurements", "other.csv", None)
    assert [one.setting for one in answers_in_force(project)] == ["ruler_pitch", "value_column"]
    project.products.remove(project.products.named("Vendor").id)
    assert [one.setting for one in answers_in_force(project)] == ["ruler_pitch"]


def test_a_question_about_a_replaced_file_cannot_be_answered(project, asked):
    project.products.remove(project.products.named("Vendor").id)
    project.products.add("Vendor", "measurements", "new.csv", None)
    with pytest.raises(CephError, match="no longer open"):
        questions.answer(project, asked[2], 0)


@pytest.mark.parametrize("place", [1, 2, -1])
def test_only_a_choice_with_a_setting_is_taken(project, asked, place):
    with pytest.raises(CephError, match="no longer open"):
        questions.answer(project, asked[2], place)


def test_a_pitch_that_is_not_offered_can_be_typed(project, asked):
    with pytest.raises(CephError, match="from one tick to the next"):
        questions.answer_with_pitch(project, asked[0], 400)
    with pytest.raises(CephError, match="no longer open"):
        questions.answer_with_pitch(project, asked[1], 3)
    questions.answer_with_pitch(project, asked[0], 2.54)
    assert spec_of(project).ruler_pitch == (f"2.54={film(project, 'a').device}",)
    assert open_ids(project) == asked[1:]


def size_in_a_copy(app):
    app.run("/product/copies", further=0)
    with zipfile.ZipFile(next(app.folder.glob("*.zip"))) as copies:
        copy = pydicom.dcmread(copies.open(copies.namelist()[0]))
    return float(copy.PixelSpacing[0]) if "PixelSpacing" in copy else None


@pytest.mark.lengthy
def test_the_pitch_is_asked_once_and_its_answer_gives_one_scale_everywhere():
    truth = write_children(range(6))
    traced = {
        name: dict(zip(LANDMARKS, points.round(2).tolist(), strict=True))
        for name, points in truth.items()
    }
    with App("images") as app:
        app.post("/plan", **PLAN, all_19=True)
        app.run("/scale/read")
        assert "How far apart are the ticks" in app.page("/scale")
        picture = re.search(r'class="evidence" src="(.*?)"', app.page("/scale"))[1]
        assert app.http.get(picture).headers["content-type"].startswith("image/")
        assert size_in_a_copy(app) is None and "A question is open" in app.page("/product")
        app.trace_first(traced, 6)
        app.add_points(noisy(truth, 0.8))
        assert len(app.look().questions) == 1
        assert app.page("/decide").count('action="/answers"') == 2
        app.post("/analyse/1/begin")
        assert "so no length is given" in app.page("/analyse/1")

        (question,) = open_ids(app.project)
        assert 'action="/answers/pitch"' in app.page("/scale")
        app.run("/answers/pitch", question=question, distance="2.2")
        assert "The ticks are 2.2 mm apart." in app.page("/scale")
        app.run("/answers/withdraw", question=question)
        app.run("/answers", question=question, choice=0)
        assert "Change this answer" in app.page("/decide") and "Judge again" in app.page("/decide")
        result = app.look()
        assert result.questions == []
        spec = read_spec(app.folder / "look-2/test.toml")
        assert spec.ruler_pitch_mm(result.devices[0].name) == 2
        sizes_mm = [
            result.images[0].spacing_xy_mm[0],
            scales.scale_in_use(app.project, app.state.film(1)).xy_mm[0],
            size_in_a_copy(app),
        ]
        assert sizes_mm == pytest.approx([CHILDS_MM] * 3, 0.01)


@pytest.mark.lengthy
def test_a_question_on_the_scale_stays_open_when_every_film_has_been_analysed():
    write_children(range(5))
    with App("images") as app:
        app.run("/scale/read")
        for number in range(1, 6):
            app.post(f"/analyse/{number}/begin")
        assert "How far apart are the ticks" in app.page("/scale")
        assert "so no length is given" in app.page("/analyse/1")
