"""Files that a release wrote must open whole in every later one."""

import json
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import acceptance
from acceptance.analyses.definitions import read_analysis
from acceptance.app.storage.project import Project
from acceptance.app.tracing_files import tracings_csv
from acceptance.criteria import read_criteria
from acceptance.images.pixels import luminance, pixel_digest
from acceptance.monitor.history import History
from acceptance.products.independence import patient_digest
from acceptance.products.offsets import read_adaptation
from acceptance.spec_file import read_spec, spec_text
from acceptance.stress.result import Stress
from models.card import read_card
from models.common.errors import InputError
from tests.support.samples import SAMPLES, holds, stored

READERS = {
    "card": read_card,
    "result": acceptance.read_result,
    "comparison": acceptance.read_result,
    "criteria": read_criteria,
    "adaptation": read_adaptation,
}


@pytest.mark.parametrize("kind", READERS)
def test_each_sample_opens_whole(kind):
    paths = list(SAMPLES.glob(f"{kind}-*"))
    assert paths
    for path in paths:
        assert holds(READERS[kind](path).model_dump(mode="json"), stored(path.name))


@pytest.mark.parametrize(
    "name", ["result-1.json", "comparison-1.json", "comparison-2-of-0.4.0.json"]
)
def test_an_earlier_releases_result_can_be_reported_again(name):
    acceptance.write_report(acceptance.read_result(str(SAMPLES / name)), "out")
    assert stored(name)["verdict"].upper() in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("kind", "key"), [("card", "card_version"), ("result", "schema_version")])
def test_a_file_from_a_later_release_asks_for_an_upgrade(kind, key):
    Path("later.json").write_text(json.dumps({key: 99}), "utf-8")
    with pytest.raises(InputError, match="Upgrade"):
        READERS[kind](Path("later.json"))


def test_an_analysis_keeps_its_measurements():
    angle, height = read_analysis(SAMPLES / "analysis-1.toml").measures
    assert (angle.name, angle.unit, height.unit, height.limit) == ("U1-SN", "°", "mm", 2.5)
    assert (angle.norms[""].bounds, height.norms["male"].bounds) == ((98, 108), (116, 128))


def test_a_saved_test_keeps_every_key():
    spec = read_spec(SAMPLES / "test-1.toml")
    sample = stored("test-1.toml")
    for entry in (sample, *sample["products"]):
        for key in entry.keys() & {"images", "path", "landmark_names"}:
            entry[key] = str(SAMPLES / entry[key])
    sample["gt"] = [str(SAMPLES / name) for name in sample["gt"]]
    assert holds(tomllib.loads(spec_text(spec)), sample)


def restored(sample, file):
    with closing(sqlite3.connect(file)) as db:
        db.executescript((SAMPLES / sample).read_text(encoding="utf-8"))
    return Path(file)


def test_a_project_keeps_its_plan_order_and_tracings():
    project = Project(restored("project-1.sql", "project.sqlite").parent)
    (sample,) = project.state.samples
    assert (project.state.plan.tracers, len(sample.films), sample.n_done) == (["Ann"], 2, 1)
    assert ",S,100.25,200.5,Ann,1,Synthetic Unit," in tracings_csv(project.state, sample.films)


def test_a_history_keeps_its_films():
    accepted = acceptance.read_result(SAMPLES / "result-2.json")
    (entry,) = History(restored("history-1.sql", "history.sqlite"), accepted).entries()
    assert entry.tags["software version"] == "2.0" and len(entry.seen.points_px) == 19


def test_a_project_of_facts_keeps_them():
    project = Project(restored("project-2.sql", "project.sqlite").parent)
    state = project.state
    exported = tracings_csv(state, state.to_export).splitlines()
    assert exported == (SAMPLES / "project-2-export.csv").read_text("utf-8").splitlines()
    assert [film.exclusion.reason for film in state.left_out] == ["Blurred (Ann)"]
    assert len(state.rulers) == 1 and all(film.seen for film in state.counted)
    assert [product.name for product in project.products.all()] == ["Vendor"]


def test_a_history_keeps_its_alarms_tracings_also_when_the_test_is_judged_again():
    accepted = acceptance.read_result(SAMPLES / "result-2-of-0.4.0.json")
    accepted.record.date = accepted.record.date.replace(year=2099)
    history = History(restored("history-1-of-0.4.0.sql", "history.sqlite"), accepted)
    assert len(history.entries()) == 3
    assert history.alarm_checks()["Synthetic Unit"].n_patients == 3


def test_a_stress_test_keeps_every_key():
    sample = stored("stress-1.json")
    assert holds(Stress.model_validate(sample).model_dump(mode="json"), sample)


def test_digests_are_as_stored_models_have_them():
    sample = stored("fingerprints-1.json")
    assert pixel_digest(np.arange(600).reshape(20, 30) ** 2 % 251) == sample["image"]
    assert patient_digest("ID 1", "salt", "20010203") == sample["patient"]


@pytest.mark.parametrize("kind", ["u1", "u2"])
def test_a_colour_images_digest_is_as_stored_models_have_it(kind):
    rgb = (np.arange(270_000).reshape(300, 300, 3) ** 2 % 65_521).astype(kind)
    assert pixel_digest(luminance(rgb)) == stored("colour-digests-1.json")[kind]
