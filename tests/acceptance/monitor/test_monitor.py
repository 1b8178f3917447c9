import json
import os
import shutil
from pathlib import Path

import pytest

import acceptance
from acceptance.cli import adapt
from acceptance.cli import monitor as command
from acceptance.monitor import history, intake
from acceptance.monitor.run import as_accepted
from acceptance.result import Reading
from acceptance.spec import ProductSpec
from acceptance.tables.frames import Frame
from models.model import (
    EARLIER_REFERENCE_SHA256,
    REFERENCE_PATH,
    SAME_FIRST_STAGE_SHA256,
    bundled_model_digest,
)
from tests.support.clinics import MM, noisy, off_by, write_device, write_dicom, write_points

pytestmark = pytest.mark.lengthy
TAGS = {"SoftwareVersions": "1.0", "DeviceSerialNumber": "A7001"}


def films(folder, seeds, **tags):
    return {
        f"Doe{n}.dcm": write_dicom(
            Path(folder, f"Doe{n}.dcm"),
            n,
            StudyDate=f"2026{1 + n // 28:02}{1 + n % 28:02}",
            **TAGS | tags,
        )
        for n in seeds
    }


@pytest.fixture(scope="module")
def _accepted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accepted")
    truth = films(folder / "images", range(24))
    answers = noisy(truth, 0.4)
    gt = write_points(folder / "gt.csv", dict(list(truth.items())[:12]), device="Room 1")
    # Every film is listed, so that all are of the unit that the clinic has named.
    with gt.open("a") as file:
        file.writelines(f"{name},S,,,Room 1\n" for name in list(truth)[12:])
    result = acceptance.evaluate(
        images=folder / "images", gt=gt, predictions=write_points(folder / "vendor.csv", answers)
    )
    (folder / "result.json").write_text(result.model_dump_json(), "utf-8")
    return folder, answers


@pytest.fixture
def accepted(_accepted):
    """The product's answers on the accepted films, which are in ./images."""
    shutil.copytree(_accepted[0], ".", dirs_exist_ok=True)
    return _accepted[1]


def run(answers, *flags, images="new"):
    product = ["--predictions", str(write_points("new.csv", answers))] if answers else []
    files = ["--accepted", "result.json", "--history", "history.db", "--out", "out"]
    code = command.main([*files, "--images", images, *product, *flags])
    return code, code != 2 and json.loads(Path("out/monitor.json").read_text("utf-8"))["units"]


def signals(unit):
    return [alarm["signal"] for alarm in unit["alarms"]]


def test_unchanged_films_are_quiet_count_once_and_leave_no_patient_detail(accepted):
    answers = noisy(films("new", range(30, 34)), 0.4, seed=2)
    assert run(answers)[0] == 3
    answers |= noisy(films("new", range(34, 42)), 0.4, seed=3)
    shutil.copy("new/Doe30.dcm", "new/again.dcm")
    shutil.copy("images/Doe1.dcm", "new")
    answers |= {"again.dcm": answers["Doe30.dcm"], "Doe1.dcm": accepted["Doe1.dcm"]}
    for _ in range(2):
        code, (unit,) = run(answers)
        assert (code, unit["name"], unit["n_reference"], unit["n_since"]) == (0, "Room 1", 24, 12)
    stored = Path("history.db").read_bytes()
    assert not any(text in stored for text in (b"Doe", b"SYN0", b"Synthetic^"))


def test_a_shift_says_what_when_and_which_films_and_stands_until_acknowledged(accepted, capsys):
    answers = noisy(films("new", range(30, 42)), 0.4, seed=2) | noisy(
        films("new", range(42, 58)), 0.4, seed=3, A=(3, 0)
    )
    code, (unit,) = run(answers)
    (alarm,) = unit["alarms"]
    assert (code, alarm["signal"], alarm["landmark"]) == (1, "offset", "A")
    assert "2026-02-10" <= alarm["since"] <= "2026-02-17" and "mm forward" in alarm["message"]
    assert len(unit["to_trace"]) == 10 and min(unit["to_trace"]) >= "Doe42"
    said = (
        capsys.readouterr().out.lower()
        + Path("out/monitor.html").read_text("utf-8").split("</style>")[1].split("<img")[0].lower()
    )
    assert "pass" not in said and "fail" not in said
    assert run(answers)[0] == 1
    assert run(answers, "--acknowledge")[0] == 3


@pytest.mark.parametrize(
    ("tags", "signal"),
    [
        ({"SoftwareVersions": "2.0"}, "software version"),
        ({"DeviceSerialNumber": "B8112"}, "new unit"),
    ],
)
def test_one_film_shows_an_exact_change(accepted, tags, signal):
    code, units = run(noisy(films("new", [30], **tags)))
    assert (code, signals(units[0]), units[0]["to_trace"]) == (1, [signal], ["Doe30.dcm"])


def test_a_changed_answer_is_noticed_on_accepted_and_on_later_films(accepted):
    films("new", [2, 3, 20])
    answers = accepted | noisy(films("new", [30]))
    assert run(answers)[0] == 3
    changed = answers | {
        name: answers[name] + 1 / MM for name in ("Doe2.dcm", "Doe20.dcm", "Doe30.dcm")
    }
    code, (unit,) = run(changed)
    assert code == 1 and "on 3 films" in unit["alarms"][0]["message"]
    assert "1.4 mm" in unit["alarms"][0]["message"]


def test_a_film_waits_for_the_products_points(accepted):
    answers = noisy(films("new", range(30, 34)))
    code, (unit,) = run({"Doe30.dcm": answers["Doe30.dcm"]})
    assert (code, signals(unit), unit["n_since"]) == (1, ["no answers"], 1)
    code, (unit,) = run(answers)
    assert (code, unit["n_since"]) == (3, 4)


def test_a_run_of_films_that_cannot_be_read_is_an_alarm(accepted):
    answers = noisy(films("new", range(30, 34)))
    for name in list(answers)[1:]:
        Path("new", name).write_bytes(Path("new", name).read_bytes()[:-5000])
    code, (unit,) = run(answers)
    assert (code, signals(unit)) == (1, ["unreadable films"])


def test_judging_again_clears_no_alarm(accepted):
    answers = noisy(films("new", [30], SoftwareVersions="2.0"))
    assert run(answers)[0] == 1
    result = json.loads(Path("result.json").read_text("utf-8"))
    result["record"]["date"] = "2026-03-01T00:00:00Z"
    Path("result.json").write_text(json.dumps(result), "utf-8")
    assert signals(run(answers)[1][0]) == ["software version"]


def test_with_a_version_1_result_the_first_batch_is_the_reference(accepted, capsys):
    result = json.loads(Path("result.json").read_text("utf-8")) | {"schema_version": 1}
    del result["devices"][0]["signals"]
    result["devices"][0]["name"] = "Synthetic Unit"
    Path("result.json").write_text(json.dumps(result), "utf-8")
    code, (unit,) = run(noisy(films("new", range(30, 33)), 0.4))
    assert (code, unit["n_reference"]) == (3, 3)
    assert "became part of the reference" in capsys.readouterr().out
    _, (unit,) = run(noisy(films("new", [33], SoftwareVersions="2")))
    assert signals(unit) == ["software version"]


def test_the_films_of_the_acceptance_test_are_not_new_even_with_no_reference(accepted):
    result = json.loads(Path("result.json").read_text("utf-8"))
    result["devices"][0]["signals"] |= {"films": [], "bundled_model": None}
    Path("result.json").write_text(json.dumps(result), "utf-8")
    for name in list(accepted)[3:]:
        Path("images", name).unlink()
    code, (unit,) = run(accepted, images="images")
    assert (code, unit["n_reference"], unit["n_since"]) == (3, 0, 0)


@pytest.fixture(scope="module")
def _bundled_result(_accepted):
    folder, _ = _accepted
    return acceptance.evaluate(images=folder / "images", gt=folder / "gt.csv")


@pytest.fixture
def bundled_result(_bundled_result):
    """That of the bundled model as the product, on the same films."""
    return _bundled_result.model_copy(deep=True)


def save_as_if_by(result, digest):
    """Save the result with this digest in the place of the bundled model's."""
    text = result.model_dump_json().replace(bundled_model_digest(), digest)
    Path("result.json").write_text(text, "utf-8")


@pytest.mark.parametrize(
    "digest",
    [min(SAME_FIRST_STAGE_SHA256), min(EARLIER_REFERENCE_SHA256 - SAME_FIRST_STAGE_SHA256)],
)
def test_the_upgrade_of_the_bundled_product_gets_a_note_and_no_alarm(
    accepted, bundled_result, digest
):
    for film in bundled_result.images:
        film.predicted_px = [(x + 3, y) for x, y in film.predicted_px]
    save_as_if_by(bundled_result, digest)
    films("new", [1, 2, *range(30, 42)])
    code, (unit,) = run(None)
    assert (code, unit["n_reference"], unit["n_since"]) == (0, 24, 12)
    assert "cannot be set beside the bundled model" in unit["notes"][0]
    assert "repeat the acceptance test" in Path("out/monitor.json").read_text("utf-8")


def test_a_copy_of_the_bundled_model_is_not_set_beside_its_own_first_stage():
    shutil.copy(REFERENCE_PATH, "copy.onnx")
    result = acceptance.evaluate("copy.onnx", "images", write_points("gt.csv", write_device(2)))
    observed = result.devices[0].signals.films
    assert [(bool(film.points_px), film.offsets_mm) for film in observed] == [(True, {})] * 2


def test_new_films_and_points_are_read_as_the_accepted_ones_were(bundled_result):
    frame = Frame(units="mm", y_axis="up")
    record = bundled_result.record
    record.scale = "tags"
    record.ignore_window = True
    record.reading = Reading(
        spacing=(0.1, 0.2),
        group_by=["StationName"],
        any_view=True,
        encoding="cp1250",
        landmark_names="my names.csv",
        predictions_frame=frame,
    )
    spec = as_accepted(bundled_result, ProductSpec(kind="predictions", path="new.csv"))
    assert (spec.spacing_xy_mm, spec.scale, spec.codec) == ((0.1, 0.2), "tags", "cp1250")
    assert (spec.device_keywords, spec.any_view, spec.ignore_window) == (
        ["StationName"],
        True,
        True,
    )
    (product,) = spec.products
    assert (product.predictions_frame, product.landmark_names) == (frame, Path("my names.csv"))


def test_an_anonymised_result_asks_for_the_file_of_names_that_it_hides(accepted, capsys):
    Path("names.csv").write_text("name,landmark\nMy sella,S\n", "utf-8")
    result = acceptance.evaluate(
        images="images",
        gt="gt.csv",
        predictions="vendor.csv",
        landmark_names="names.csv",
        anonymize=True,
        scale="tags",
        second_opinion=False,
    )
    Path("result.json").write_text(result.model_dump_json(), "utf-8")
    answers = noisy(films("new", [30]))
    assert run(answers)[0] == 2
    assert "does not say which. Give that file with --landmark-names." in capsys.readouterr().err
    assert run(answers, "--landmark-names", "names.csv")[0] == 3


def test_an_interrupted_run_keeps_what_it_had_read(accepted, monkeypatch):
    answers = noisy(films("new", range(30, 33)))
    add = history.History.add
    calls = []

    def add_once(*arguments):
        calls.append(len(arguments[1]))
        if len(calls) == 2:
            raise KeyboardInterrupt
        add(*arguments)

    monkeypatch.setattr(intake, "_FILMS_AT_ONCE", 2)
    monkeypatch.setattr(history.History, "add", add_once)
    with pytest.raises(FileNotFoundError):
        run(answers)
    assert run(answers)[1][0]["n_since"] == 3 and calls == [2, 1, 1]


def test_what_cannot_be_compared_is_refused(accepted, capsys):
    answers = noisy(films("new", [30]))
    assert run(None)[0] == 2 and "--predictions" in capsys.readouterr().err
    assert (
        run(answers, "--adaptation", "gt.csv")[0] == 2 and "no part of" in capsys.readouterr().err
    )
    Path("history.db").write_text("a list of patients, kept here by mistake" * 9, "utf-8")
    assert run(answers)[0] == 2 and "cannot be opened as a history" in capsys.readouterr().err
    assert os.path.getsize("history.db") == 360


def test_an_export_may_name_units_of_films_that_are_not_in_the_folder(accepted):
    write_points("all.csv", accepted | noisy(films("new", [30])), device="Room 9")
    code, (unit,) = run(None, "--predictions", "all.csv")
    assert (code, unit["name"], unit["n_since"]) == (3, "Room 1", 1)


def status():
    return json.loads(Path("out/monitor.json").read_text("utf-8"))


def with_tracings(answers, truth, unit, most=10):
    """Run again with careful tracings of the films that the alarm names."""
    traced = noisy({name: truth[name] for name in unit["to_trace"][:most]}, 0.2, seed=9)
    code, (unit,) = run(answers, "--gt", str(write_points("alarm.csv", traced)))
    return code, unit["by_tracing"]


def test_tracings_confirm_a_worse_product_and_no_acknowledgement_clears_that(accepted, capsys):
    truth = films("new", range(30, 46))
    answers = off_by(truth, 3)
    _, (unit,) = run(answers)
    code, check = with_tracings(answers, truth, unit)
    assert (code, check["outcome"], check["advice"]) == (1, "confirmed", "stop")
    assert check["mre_mm"] == pytest.approx(3, abs=0.1) and check["n_patients"] == 10
    assert "Stop relying on the product" in capsys.readouterr().out
    assert b"Doe" not in Path("history.db").read_bytes()

    assert run(answers, "--acknowledge")[0] == 1
    assert with_tracings(answers, truth, unit, most=1)[1]["advice"] == "stop"


def test_tracings_show_which_point_to_check(accepted):
    truth = films("new", range(30, 46))
    answers = noisy(truth, 0.4, seed=3, Me=(3, 0))
    _, (unit,) = run(answers)
    _, check = with_tracings(answers, truth, unit)
    assert (check["outcome"], check["advice"]) == ("confirmed", "check some")
    assert "Me" in check["check_by_hand"] and "ANB" not in check["check_by_hand"]


def test_tracings_clear_a_harmless_change_only_if_they_are_enough_and_of_the_changed_films(
    accepted,
):
    before = films("new", range(30, 36))
    after = films("new", range(36, 46), SoftwareVersions="2.0")
    truth = before | after
    answers = noisy(truth, 0.4, seed=3)
    _, (unit,) = run(answers)
    assert set(unit["to_trace"]) == set(after)

    assert with_tracings(answers, truth, {"to_trace": list(before)}) == (1, None)
    assert "no alarm on a tested unit is about them" in status()["tracings_not_scored"][0]
    _, check = with_tracings(answers, truth, unit, most=5)
    assert (check["outcome"], check["advice"]) == ("undecided", "check everything")
    code, check = with_tracings(answers, truth, unit)
    assert (code, check["outcome"], check["advice"]) == (1, "not confirmed", "go on")

    later = noisy(films("new", [50], SoftwareVersions="3.0"), 0.4)
    assert run(answers | later)[1][0]["by_tracing"] is None
    files = ["--accepted", "result.json", "--history", "history.db", "--out", "out"]
    assert command.main([*files, "--acknowledge"]) == 3


@pytest.mark.parametrize("fault", ["copied", "axes exchanged"])
def test_faulty_tracings_neither_clear_an_alarm_nor_blame_the_product(accepted, fault):
    truth = films("new", range(30, 42), SoftwareVersions="2.0")
    answers = noisy(truth, 0.4, seed=3)
    traced = answers if fault == "copied" else {name: p[:, ::-1] for name, p in truth.items()}
    code, (unit,) = run(answers, "--gt", str(write_points("alarm.csv", traced)))
    assert (code, unit["by_tracing"]) == (1, None)
    assert unit["not_scored"] or status()["tracings_not_scored"]


@pytest.mark.parametrize("release", ["today's", "0.3.0"])
def test_a_unit_that_was_left_out_is_not_tested_and_is_not_new(release, capsys):
    truth = films("images", range(12))
    other = {"ManufacturerModelName": "Other", "DeviceSerialNumber": "B1"}
    truth |= films("images", [12, 13], **other)
    result = acceptance.evaluate(
        images="images",
        gt=write_points("gt.csv", dict(list(truth.items())[:12])),
        predictions=write_points("vendor.csv", noisy(truth, 0.4)),
        leave_out="Synthetic Other",
    )
    Path("result.json").write_text(
        result.model_dump_json(exclude={"left_out"} if release == "0.3.0" else None), "utf-8"
    )
    truth |= films("images", [30], **other)
    code, units = run(noisy(truth, 0.4), images="images")
    assert code == 3 and [unit["unwatched"] for unit in units] == [None, "not tested"]
    assert "Synthetic Other: Not tested." in capsys.readouterr().out


def test_three_new_files_that_cannot_be_opened_raise_an_alarm(accepted):
    answers = noisy(films("new", [30]), 0.4, seed=2)
    for number in range(3):
        damaged = Path(f"new/damaged{number}.dcm")
        damaged.write_bytes(Path("new/Doe30.dcm").read_bytes()[:200])
        os.utime(damaged, (2e9, 2e9))
    code, (unit,) = run(answers)
    assert (code, signals(unit)) == (1, ["unreadable films"])


def judge_again(**settings):
    """Replace the accepted result with another of the same films and answers."""
    result = acceptance.evaluate(images="images", gt="gt.csv", predictions="vendor.csv", **settings)
    result.record.date = result.record.date.replace(year=2099)
    Path("result.json").write_text(result.model_dump_json(), "utf-8")


def test_a_confirmed_alarm_outlasts_an_adaptation_and_a_new_name_for_the_unit(accepted):
    truth = films("new", range(30, 46))
    answers = off_by(truth, 3)
    _, (unit,) = run(answers)
    assert with_tracings(answers, truth, unit)[1]["advice"] == "stop"

    Path("gt.csv").write_text(Path("gt.csv").read_text("utf-8").replace("Room 1", "Annex"), "utf-8")
    write_points("five.csv", noisy(dict(list(accepted.items())[12:17]), 0.4, seed=4))
    files = ["--images", "images", "--gt", "five.csv", "--predictions", "vendor.csv"]
    assert adapt.main([*files, "--out", "adaptation.json"]) == 0
    judge_again(adaptation="adaptation.json")
    code, (unit,) = run(answers, "--adaptation", "adaptation.json")
    assert (code, unit["name"], unit["by_tracing"]["advice"]) == (1, "Annex", "stop")
    assert unit["alarms"] and "changed answers" not in signals(unit)


def test_a_few_missing_rows_are_no_reason_to_stop(accepted):
    truth = films("new", range(30, 50))
    answers = noisy(dict(list(truth.items())[3:]), 0.4, seed=3)
    _, (unit,) = run(answers)
    _, check = with_tracings(answers, truth, unit)
    assert check["n_unanswered"] == 3 and check["advice"] != "stop"


def test_tracings_do_not_clear_a_product_that_the_test_refused(accepted):
    result = acceptance.read_result("result.json")
    result.devices[0].recommendation = "do_not_rely"
    Path("result.json").write_text(result.model_dump_json(), "utf-8")
    truth = films("new", range(30, 42), SoftwareVersions="2.0")
    answers = noisy(truth, 0.4, seed=3)
    _, (unit,) = run(answers)
    assert with_tracings(answers, truth, unit)[1]["advice"] == "check everything"
