"""The Product page: what it shows of a file, and that no slip locks it or harms another product."""

import html
import zipfile
from pathlib import Path

import pytest

from acceptance.app.answers import digest_of_products
from acceptance.app.products import store_reading
from acceptance.app.results import comparison_of, decision_of, judgement_of
from acceptance.app.storage.project import Project
from acceptance.app.uploads import safe_name
from models.landmarks import LANDMARKS
from tests.support.app import PLAN, App
from tests.support.clinics import noisy, write_points

pytestmark = pytest.mark.lengthy


def text_of(app, path):
    return html.unescape(app.page(path))


def with_names(**renamed):
    return [renamed.get(name, name) for name in LANDMARKS]


def test_a_files_rows_are_shown_with_their_films_but_no_number_before_the_tracing(
    app, truth, traced
):
    first, second, *_ = (film["path"] for film in app.films())
    answers = {name.removesuffix(".dcm"): p.round(1) for name, p in noisy(truth, 0.3).items()}
    answers["Nobody"] = answers.pop(second.removesuffix(".dcm"))
    x, y = answers[first.removesuffix(".dcm")][0]
    app.add_points(answers)
    page = text_of(app, "/product")
    assert "results for 25 films" in page and "No film fits 1 name in it: Nobody" in page
    assert f"{x:g}, {y:g}" not in page and "stays blind" in page

    app.trace_first(traced, 2)
    assert f"{x:g}, {y:g}" not in text_of(app, "/product")
    app.post("/product/1/show")
    assert [film.path for film in app.state.counted if film.seen] == [first]
    page = text_of(app, "/product")
    assert f"<td>{first.removesuffix('.dcm')}</td><td>{first}</td><td>{x:g}, {y:g}</td>" in page
    assert f"It has nothing for 1 traced film: {second}" in page


def test_names_that_may_mean_two_things_get_a_form_with_the_known_ones_filled_in(
    app, truth, traced
):
    names = with_names(UIT="UI", LIT="LI", Ls="Upper lip", Li="Lower lip")
    app.trace_first(traced)
    app.add_points(noisy(truth, 0.3), names=names)
    page = app.page("/product")
    assert "Save the matching" in page and page.count(" selected>") >= len(LANDMARKS)
    app.post("/product/1/names", names=names, meanings=list(LANDMARKS))
    assert app.look().overall.mre_mm < 1


def test_exchanged_names_are_mended_by_a_button(app, truth, traced):
    app.trace_first(traced)
    app.add_points(noisy(truth, 0.3), names=with_names(Me="Pog", Pog="Me"))
    assert app.look().devices[0].recommendation == "fix_inputs"
    page = text_of(app, "/decide")
    assert 'calls "Pog" lies on your Menton' in page and "name,landmark" not in page
    assert "no longer suggested" in app.refusal("/decide/relabel", look=2, offer=0)
    app.run("/decide/relabel", look=1, offer=0)
    result = judgement_of(app.project, "Vendor").result
    assert result.devices[0].recommendation == "use"
    assert any("its Pogonion as Menton" in note for note in result.record.notes)

    app.post("/product/1/file", file=app.upload(write_points("mended.csv", noisy(truth, 0.3))))
    assert app.look().devices[0].recommendation == "use"


def test_names_that_a_tracer_exchanged_are_mended_and_that_can_be_taken_back(app, truth, traced):
    for film in app.films()[:12]:
        points = traced[film["path"]]
        url = f"/trace/0/{film['id']}"
        saved = app.post(
            url, revision=0, points=points | {"Me": points["Pog"], "Pog": points["Me"]}
        )
        app.post(f"{url}/lock", **saved, seen_elsewhere=False, despite_shape=True)
    as_traced = {key: dict(one.points) for key, one in app.state.tracings.items()}
    app.add_points(noisy(truth, 0.3, seed=2))
    app.look()
    assert "Exchange them in the tracings" in app.page("/decide")
    app.run("/decide/relabel", look=1, offer=0)
    result = judgement_of(app.project, "Vendor").result
    assert result.devices[0].recommendation == "use"
    assert any("were exchanged after a result" in note for note in result.record.notes)

    action = next(one for one in app.state.record.actions if one.facts[0].kind == "relabelled")
    app.post(f"/decide/relabel/{action.number}/take-back")
    assert {key: one.points for key, one in app.state.tracings.items()} == as_traced
    assert "Judge again." in app.page("/decide")


def test_a_file_is_added_to_or_replaced_and_a_bad_one_changes_nothing(app, truth, traced):
    app.trace_first(traced)
    answers = noisy(truth, 0.3)
    paths = [film["path"] for film in app.films()]
    with zipfile.ZipFile("first.zip", "w") as archive:
        archive.write(write_points("vendor.csv", {path: answers[path] for path in paths[:6]}))
    app.post("/product", name="Vendor", kind="points", file=app.upload("first.zip"))
    assert app.look().overall.n_images == 6

    rest = app.upload(write_points("vendor.csv", {path: answers[path] for path in paths[6:]}))
    app.post("/product/1/file", file=rest, how="add")
    assert "Judge again." in app.page("/decide")
    assert app.look().overall.n_images == 12

    before = app.project.products.get(1)
    other = app.upload(write_points("other.csv", noisy(truth, 2, seed=4)))
    Path("notes.txt").write_text("Dear colleague", "utf-8")
    assert app.refusal("/product/1/file", file=other, how="add")
    assert app.refusal("/product/1/file", file=app.upload("notes.txt"), how="replace")
    assert app.project.products.get(1) == before
    app.post("/product/1/file", file=other, how="replace")
    assert app.look().overall.mre_mm > 2


def test_one_products_trouble_does_not_keep_the_others_from_being_judged(app, truth, traced):
    app.trace_first(traced)
    app.add_points(noisy(truth, 0.3), name="Sound")
    app.add_points(noisy(truth, 0.3), name="Unmatched", names=[f"Marke {n}x" for n in LANDMARKS])
    app.add_points({"Nobody": truth["Doe1.dcm"]}, name="Other films")
    app.post("/product", name="Screen", kind="typed")
    app.run("/decide")
    assert list(comparison_of(app.project, decision_of(app.project)).results) == ["Sound"]
    page = app.page("/decide")
    assert all(f"{name} was not judged" in page for name in ("Unmatched", "Other films", "Screen"))


def test_the_makers_figure_gives_gd(app, truth, traced):
    app.trace_first(traced)
    app.add_points(noisy(truth, 0.3))
    assert app.look().overall.gd_percent is None
    app.post("/product/1/reading", in_domain_mre=0.25)
    overall = app.look().overall
    assert overall.gd_percent == pytest.approx(100 * (overall.mre_mm / 0.25 - 1))


def test_a_file_in_another_code_page_is_read_once_the_clinic_names_it(truth):
    first = next(iter(truth))
    Path("images", first).rename("images/Dvořák.dcm")
    truth = {"Dvořák.dcm" if name == first else name: truth[name] for name in truth}
    for name, seed in (("old.csv", 5), ("vendor.csv", 1)):
        text = Path(write_points(name, noisy(truth, 0.3, seed=seed))).read_text("utf-8")
        Path(name).write_bytes(text.encode("cp1250"))
    with App("images") as app:
        app.post("/plan", **PLAN, all_19=True)
        assert "from the list" in app.refusal("/encoding", encoding="rot13")
        app.post("/encoding", encoding="cp1250")
        app.import_tracings("old.csv")
        app.post("/product", name="Vendor", kind="points", file=app.upload("vendor.csv"))
        assert "Dvořák.dcm" in [film.image for film in app.look().images]
        app.post("/encoding", encoding="cp1252")
        assert "have changed since this result" in app.page("/decide")


def test_a_confirmation_ends_when_the_file_is_read_otherwise():
    project = Project(Path("project"))
    product = project.products.add("Vendor", "measurements", "file.csv", None)
    confirmed_for = digest_of_products(project)
    store_reading(project, product, {"is_adapted": True})
    assert digest_of_products(project) == confirmed_for
    store_reading(project, product, {"column": "Norm"})
    assert digest_of_products(project) != confirmed_for


@pytest.mark.parametrize("name", ["Smith#12.csv", "Mu\u0308ller.csv"])
def test_an_upload_keeps_a_name_that_may_say_which_film_it_is_of(name):
    assert safe_name(name) == name
