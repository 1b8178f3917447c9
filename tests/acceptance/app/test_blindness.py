"""A film that has been seen with points on it is blind nowhere in the clinic."""

import shutil

import numpy as np
import pytest

import acceptance
from acceptance.catalog.models_tracings import are_the_same
from acceptance.cli import accept, predict
from models.first_stage import load_first_stage
from models.network_input import prepare
from tests.support.app import PLAN, App, text_of
from tests.support.clinics import noisy, patient, write_device, write_dicom, write_points

pytestmark = pytest.mark.lengthy


def refusal_to_trace(app, film, who=0):
    return app.refusal(f"/trace/{who}/{film}", revision=0, points={"S": [5, 5]})


def test_a_film_that_was_analysed_is_blind_in_no_other_test_or_file(app, traced):
    finished, analysed = app.films()[:2]
    app.trace(finished, traced[finished["path"]])
    app.run("/tests/1/repeat", name="Repeat")
    app.open(2)
    for film in (finished, analysed):
        app.post(f"/analyse/{film['id']}/begin")
    app.open(1)
    assert "opened under Analyse" in refusal_to_trace(app, analysed["id"])
    assert [film.id for film in app.state.counted] == [finished["id"]]

    seed = int(analysed["path"].removeprefix("Doe").removesuffix(".dcm"))
    write_dicom("other/renamed.dcm", seed, PatientID="Another")
    app.post("/tests", name="Other films")
    app.open(3)
    app.run("/films", path="other")
    app.post("/plan", **PLAN)
    app.post("/tests/2/put-away")
    assert "opened under Analyse" in refusal_to_trace(app, 1)


def test_analysing_a_duplicate_file_unblinds_its_twin():
    write_device(1)
    shutil.copy("images/0.dcm", "images/0 - Copy.dcm")
    with App("images") as app:
        app.post("/plan", **PLAN)
        (copy,) = app.state.left_out
        app.post(f"/analyse/{copy.id}/begin")
        assert len(app.state.left_out) == 2 and app.state.samples == []


def test_an_admission_cannot_be_taken_back(app):
    film = app.films()[0]["id"]
    app.post(f"/trace/0/{film}/lock", revision=0, seen_elsewhere=True)
    assert "Put it back" not in app.page("/trace")
    assert "Ann had seen the product" in app.refusal("/films/put-back", films=[film])
    assert "Ann had seen the product" in refusal_to_trace(app, film)


def test_an_admission_reaches_the_same_tracing_in_another_test(app, traced):
    app.trace_first(traced, 2)
    film = app.films()[0]["id"]
    app.run("/tests/1/repeat", name="Repeat")
    app.open(2)
    app.post(f"/trace/0/{film}/lock", revision=2, seen_elsewhere=True)
    app.open(1)
    assert len(app.state.counted) == 1 and "Ann had seen" in app.state.film(film).exclusion.reason


def test_a_few_of_the_models_points_are_known_even_when_rounded():
    model_px = np.random.default_rng(0).uniform(100, 900, (19, 2))
    traced_px = np.full((19, 2), np.nan)
    traced_px[:5] = model_px[:5].round()
    assert are_the_same(traced_px, model_px)
    traced_px[2:5] += 3
    assert not are_the_same(traced_px, model_px)


def test_a_second_tracer_who_opens_the_firsts_film_cannot_trace_it(app, traced):
    app.post("/plan", **PLAN | {"tracers": ["Ann", "Bob"]}, all_19=True)
    app.trace_first(traced, 2)
    by_ann, by_bob = app.films()[:2]
    app.post(f"/trace/0/{by_ann['id']}/open", by=0)
    app.post(f"/trace/0/{by_bob['id']}/open", by=1)
    assert "Bob opened the tracing by Ann" in refusal_to_trace(app, by_bob["id"], who=1)
    app.trace(by_ann, traced[by_ann["path"]], who=1)
    app.post("/product", kind="bundled")
    app.look("The bundled model")
    remarks = text_of(app.http.get("/decide/report.pdf?product=The bundled model").content)
    assert "gave their name as Ann" in remarks and "Bob opened the tracing by Ann" in remarks


@pytest.fixture
def models_points():
    """The films' true points, and ceph-predict's for them: as written, and in four columns."""
    truth = write_device(10)
    assert predict.main(["--images", "images", "--out", "predicted.csv"]) == 0
    with open("predicted.csv", encoding="utf-8-sig") as written:
        rows = [",".join(line.split(",")[:4]) for line in written]
    with open("plain.csv", "w", encoding="utf-8") as plain:
        plain.write("\n".join(rows))
    return truth


def test_the_output_of_ceph_predict_is_not_imported(models_points):
    with App("images") as app:
        app.post("/plan", **PLAN)
        app.post("/tracings", tracer=0, blind=True, file=app.upload("predicted.csv"))
        assert "as a model's output does" in app.wait()
        preview = app.read_tracings("plain.csv")
        assert preview.changes == [] and len(preview.refusals) == 10
        assert "has points that a model placed" in app.page("/trace")


@pytest.mark.parametrize("tracings", ["predicted.csv", "plain.csv"])
def test_the_command_asks_about_the_output_of_ceph_predict(models_points, tracings):
    write_points("vendor.csv", noisy(models_points, 0.8))
    flags = ["--images", "images", "--gt", tracings, "--predictions", "vendor.csv"]
    assert accept.main([*flags, "--confirm", "traced_by_a_model"]) != 0
    result = acceptance.read_result("ceph-report/result.json")
    assert [question.code for question in result.questions] == ["traced_by_a_model"]
    assert result.devices[0].recommendation == "fix_inputs"


def test_the_output_of_a_model_without_the_close_up_is_asked_about_too():
    model, points = load_first_stage(), {}
    for seed, name in enumerate(write_device(3)):
        points[name] = model.predict(prepare(patient(seed).grey, model.card.input)).points_px
    result = acceptance.evaluate("reference", "images", write_points("gt.csv", points))
    assert [question.code for question in result.questions] == ["traced_by_a_model"]


def test_a_column_of_radii_in_a_persons_tracings_can_be_confirmed():
    truth = write_device(10)
    write_points("vendor.csv", noisy(truth, 0.3))
    write_points("gt.csv", noisy(truth, 0.3, seed=5), radius_px=3)
    run = {"images": "images", "gt": "gt.csv", "predictions": "vendor.csv"}
    (question,) = acceptance.evaluate(**run).questions
    assert question.choices[1].flags == ["--confirm", "traced_by_a_model=Synthetic Unit"]
    assert acceptance.evaluate(**run, confirm=["traced_by_a_model"]).questions == []


def test_the_output_of_ceph_predict_gets_no_second_opinion_from_the_same_model(models_points):
    result = acceptance.evaluate(images="images", predictions="plain.csv")
    assert "is the bundled model" in result.devices[0].second_opinion.note
