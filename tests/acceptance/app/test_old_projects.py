"""What earlier releases stored in a project is read as today's."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from acceptance import migrations
from acceptance.app import monitor_runs, scales
from acceptance.app.clinic import Clinic
from acceptance.app.copies import copies_in
from acceptance.app.digests import digest_of
from acceptance.app.facts import Turn
from acceptance.app.product_reading import meanings_in, reading_of
from acceptance.app.results import decision_of, is_outdated, judgement_of
from acceptance.app.storage.project import Project
from acceptance.app.tracing_files import tracings_csv
from models.common.errors import InputError
from models.common.files import write_text
from tests.acceptance.app.projects import add_films, film
from tests.support.app import App, text_of
from tests.support.samples import SAMPLES, stored

OLD_COMMAND = "ceph-accept --images=/clinic/images --gt=look-1/tracings.csv"


@pytest.fixture
def old_project():
    Path("project").mkdir()
    with closing(sqlite3.connect("project/project.sqlite")) as db:
        db.executescript((SAMPLES / "project-1.sql").read_text("utf-8"))
    return Project(Path("project"))


def add_old_decision(project, signatures):
    result = stored("result-2.json")
    result["devices"][0]["next_steps"] = ["Verify the pixel size with --ruler, or give your own."]
    comparison = {"verdict": result["verdict"], "results": {"Screen": result}, "differences": []}
    write_text(project.folder / "look-1/comparison.json", json.dumps(comparison))
    values = (OLD_COMMAND, project.digest_of_inputs(), json.dumps(signatures))
    project.run("INSERT INTO decisions VALUES (1, 'look-1', ?, ?, ?)", *values)


def test_a_project_of_the_first_release_opens_on_every_page(old_project):
    with App() as app:
        for path in ("/", "/films", "/plan", "/scale", "/trace", "/product", "/decide", "/monitor"):
            app.page(path)
        assert "Under way" in app.page("/") and "100.25" in app.page("/tracings.csv")


@pytest.fixture
def two_tests():
    """A signed test and its repeat, as the release of commit 89b3dcf stored them."""
    for sample, folder in (("first", "project"), ("repeated", "project/tests/2")):
        Path(folder).mkdir(parents=True)
        with closing(sqlite3.connect(f"{folder}/project.sqlite")) as db:
            db.executescript((SAMPLES / f"project-1-{sample}-test.sql").read_text("utf-8"))
    clinic = Clinic(Project(Path("project")))
    clinic.open(1)
    first = clinic.project
    clinic.open(2)
    return first, clinic.project


def test_each_test_keeps_its_counts_and_exports_the_same_tracings(two_tests):
    for test in two_tests:
        counts = [(sample.device, sample.n_done) for sample in test.state.samples]
        assert counts == [("Room 1", 2), ("Synthetic Two", 1)]
        exported = tracings_csv(test.state, test.state.to_export).splitlines()
        assert exported == (SAMPLES / "project-1-export.csv").read_text("utf-8").splitlines()


def test_every_choice_is_kept_and_the_decision_stays_current(two_tests):
    first, _ = two_tests
    state = first.state
    plan = state.plan
    assert (plan.left_out, plan.options) == (["Synthetic Three"], {"site": "Rosewood"})
    assert film(first, "6").stated_xy_mm == (0.221, 0.221) and film(first, "7").is_imported
    assert [one.path for one in state.rulers] == ["0.dcm"]
    assert film(first, "5").exclusion.reason == "Earrings hide Porion (Ann)"
    assert film(first, "0").seen == "It was opened under Analyse." and first.analyses.get(1)
    assert state.tracing(film(first, "1").id, Turn("Ann")).amended == {"S": (1, 1)}
    assert state.tracing(film(first, "2").id, Turn("Ann")).points == {"S": (100.25, 200.5)}
    assert [one.path for one in state.repeats_cancelled] == ["4.dcm", "7.dcm"]
    assert len(first.products.typed(1)) == 2 and not first.rows("PRAGMA foreign_key_check")
    (decision,) = first.decisions.all()
    assert decision.signatures["Screen"].chosen == "Reject"
    assert decision.inputs == Project(first.folder).digest_of_inputs()


def test_what_was_seen_in_one_old_test_is_seen_in_the_other(two_tests):
    first, _ = two_tests
    assert film(first, "2").exclusion.reason == "It was opened under Analyse."


def test_a_migration_that_fails_leaves_the_project_as_it_was():
    Path("project").mkdir()
    with closing(sqlite3.connect("project/project.sqlite")) as db:
        db.executescript((SAMPLES / "project-1.sql").read_text("utf-8"))
        db.execute("CREATE TABLE actions (of_another_kind)")
        before = list(db.iterdump())
        with pytest.raises(InputError, match="Restore it"):
            Project(Path("project"))
        assert list(db.iterdump()) == before


def test_its_decision_keeps_its_command_and_signature_and_shows_no_other_flag(old_project):
    signed = {"chosen": "Accept", "signed": {"Tested by": ["Dr Roe", "Typed", "2026-01-02"]}}
    add_old_decision(old_project, {"Screen": signed})
    with App() as app:
        page = app.page("/decide")
        assert f'<pre class="command">{OLD_COMMAND}</pre>' in page
        assert "Verify the pixel size with a ruler measurement, or give your own." in page
        assert "Accept. Tested by Dr Roe, 2026-01-02." in page
        assert "Signed. Screen: Accept." in app.page("/")
        assert "Dr Roe" in text_of(app.http.get("/decide/report.pdf?product=Screen").content)
        signature = {"look": 1, "product": "Screen", "choice": "Accept", "role": "Approved by"}
        app.post("/decide/sign", **signature, name="Dr Poe", confirmed=True)
        assert list(decision_of(old_project).signatures["Screen"].signed) == [
            "Tested by",
            "Approved by",
        ]


def test_an_unsigned_decision_from_before_rulers_were_read_is_outdated(old_project):
    add_old_decision(old_project, {})
    assert is_outdated(old_project, decision_of(old_project))


def test_only_an_old_project_may_have_named_its_copies_by_number(old_project):
    assert copies_in(old_project)["film-00001"] == old_project.state.film(1).path
    new = Project(Path("new"))
    add_films(new, "a")
    assert copies_in(new) == {}


def test_products_go_on_with_the_reading_and_names_that_all_shared(old_project):
    old_project.set("reading", {"y_axis": "up"})
    old_project.set("names", {"sella": "S"})
    points = old_project.products.add("Vendor", "points", "vendor.csv", None)
    assert reading_of(old_project, points).y_axis == "up"
    assert meanings_in(old_project, points) == {"sella": "S"}
    assert meanings_in(old_project, old_project.products.named("Screen")) == {}
    old_project.set(f"reading {points.id}", {})
    assert reading_of(old_project, points).y_axis == "down"

    write_text(Path("look-1/names.csv"), "name,landmark")
    assert migrations.file_of_names(Path("look-1/names-2.csv")) == Path("look-1/names.csv")


def test_the_monitors_one_folder_is_that_of_the_last_product(old_project):
    write_text(old_project.folder / "monitoring/monitor.json", "{}")
    add_old_decision(old_project, {})
    judgement = judgement_of(old_project, "Screen")
    watch = monitor_runs.Watch(old_project, judgement)
    assert watch.last_out is None
    old_project.set("monitored", {"product": "Screen", "path": "new"})
    assert (watch.last_out, watch.last_run["path"]) == (old_project.folder / "monitoring", "new")


def test_stored_sentences_are_put_in_the_apps_words(old_project):
    reason = "is a panoramic image. If the tags are wrong, add --any-view."
    add_films(old_project, "p", passed_over=reason)
    with App() as app:
        assert "p.dcm is a panoramic image. <" in app.page("/films")
    old_project.set("last_import", ["a--b.dcm has no pixel size. Give --spacing."])
    assert old_project.get_sentences("last_import") == [
        "a--b.dcm has no pixel size. Give the pixel size."
    ]


def test_an_analysed_film_needs_no_pattern_of_errors(old_project):
    found = {"points": {"S": [1, 2]}, "radius": [3], "check": [False], "pose": [0, False]}
    old_project.run("INSERT INTO analyses VALUES (1, 0, '{}', ?)", json.dumps(found))
    read = old_project.analyses.get(1).found
    assert (read.points, read.pattern, read.negative) == ({"S": (1, 2)}, None, False)


def test_rulers_that_were_read_by_earlier_rules_are_read_again(project):
    add_films(project, "a")
    earlier_key = digest_of([("a.dcm", "1-1")])
    project.set("found_rulers", {earlier_key: {"shared": {}}})
    assert list(scales.searches(project).values()) == [None]


@pytest.mark.parametrize("last_checked", ["Screen", "Another"])
def test_a_project_that_0_3_0_monitored_keeps_its_folder_of_new_films(old_project, last_checked):
    add_old_decision(old_project, {})
    old_project.set("monitored 1", "/clinic/new")
    old_project.set("monitored", {"product": last_checked, "path": "/clinic/new", "command": "x"})
    with App() as app:
        assert 'value="/clinic/new"' in app.page("/monitor")
