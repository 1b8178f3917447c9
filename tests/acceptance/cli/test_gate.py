"""--exit-by and --junit. The gate fails closed."""

import re
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from acceptance.cli import accept
from acceptance.result import read_result
from models.landmarks import INDEX, LANDMARKS
from tests.support.clinics import MM, noisy, off_by, varied_heads, write_device, write_points
from tests.support.networks import their_card, their_model
from tests.support.tables import rows_of

TRACED = varied_heads(24)
GOOD = noisy(TRACED, 0.8)
WORSENING = ["--baseline", "base/result.json", "--exit-by", "worsening"]


def run(predicted, *flags, traced=TRACED, device="Unit", names=LANDMARKS, out="now"):
    write_points("gt.csv", traced, device=device, spacing_mm=MM)
    write_points("vendor.csv", predicted, names)
    words = ["--gt", "gt.csv", "--predictions", "vendor.csv", "--out", out, "--overwrite"]
    return accept.main([*words, "--junit", "junit.xml", *flags])


def cases_with(outcome):
    root = ElementTree.parse("junit.xml").getroot()
    names = [case.get("name") for case in root.iter("testcase") if case.find(outcome) is not None]
    assert int(root.get({"failure": "failures", "error": "errors"}[outcome])) == len(names)
    return names


def first(points, n):
    return dict(list(points.items())[:n])


def moved(points, name, mm):
    offsets = np.zeros((19, 2))
    offsets[INDEX[name]] = np.multiply(mm / MM, (1, 0))
    return {film: film_points + offsets for film, film_points in points.items()}


def left_out(points, name):
    return moved(points, name, np.nan)


@pytest.mark.parametrize(
    ("predicted", "n", "by_verdict", "by_recommendation"),
    [
        (noisy(TRACED, 0.5), 24, 0, 0),
        (moved(GOOD, "Me", 3), 24, 1, 0),
        (off_by(TRACED, 6), 24, 1, 1),
        (GOOD, 4, 3, 3),
    ],
)
def test_the_exit_code_and_the_failures_follow_the_flag(
    predicted, n, by_verdict, by_recommendation
):
    for exit_by, code in (("verdict", by_verdict), ("recommendation", by_recommendation)):
        assert run(predicted, "--exit-by", exit_by, traced=first(TRACED, n)) == code
        assert bool(cases_with("failure")) == (code == 1)
        assert cases_with("error") or code != 3
    names = {case.get("name") for case in ElementTree.parse("junit.xml").iter("testcase")}
    assert {"Recommendation", "Me", "ANB"} <= names


@pytest.mark.parametrize(("predicted", "n"), [(GOOD, 24), (off_by(TRACED, 6), 24), (GOOD, 3)])
def test_an_unchanged_product_passes_whatever_its_verdict(predicted, n):
    run(predicted, traced=first(TRACED, n), out="base")
    assert run(predicted, *WORSENING, traced=first(TRACED, n)) == 0
    assert not cases_with("failure") and not cases_with("error")


@pytest.fixture
def baseline():
    run(GOOD, out="base")


@pytest.mark.usefixtures("baseline")
class TestAgainstABaseline:
    def test_another_as_good_passes(self):
        assert run(noisy(TRACED, 0.8, seed=5), *WORSENING) == 0

    def test_only_what_got_worse_fails(self):
        assert run(moved(GOOD, "Ls", 3), *WORSENING) == 1
        assert "Ls" in cases_with("failure") and not {"S", "ANB"} & set(cases_with("failure"))

    def test_a_rise_that_matters_and_is_nearly_shown_is_not_passed(self):
        assert run(moved(GOOD, "Ls", 2), *WORSENING) == 3
        assert "The error in Ls has risen" in Path("junit.xml").read_text("utf-8")

    def test_one_lost_film_is_a_worsening(self):
        assert run(first(GOOD, 23), *WORSENING) == 1
        assert cases_with("failure") == ["films answered"]
        assert run(first(GOOD, 23), "--baseline", "base/result.json", "--fail-on-worsening") != 1

    def test_a_lost_landmark_is_a_worsening(self):
        kept = [name for name in LANDMARKS if name != "Sn"]
        without = {film: np.delete(points, INDEX["Sn"], 0) for film, points in GOOD.items()}
        assert run(without, *WORSENING, names=kept) == 1
        assert cases_with("failure") == ["Sn"]
        assert read_result("now/result.json").baseline.devices[0].worse == ["Sn"]

    def test_a_landmark_that_is_lost_on_one_film_is_a_worsening(self):
        film = next(iter(GOOD))
        points = GOOD[film].copy()
        points[INDEX["Sn"]] = np.nan
        assert run(GOOD | {film: points}, *WORSENING) == 1

    def test_one_wild_film_does_not_pass_for_being_insignificant(self):
        wild = off_by(first(TRACED, 1), 60)
        assert run(GOOD | wild, *WORSENING) == 3
        assert "has risen" in Path("junit.xml").read_text("utf-8")

    def test_an_export_that_is_misread_is_not_compared(self):
        assert run({film: points / 2 for film, points in GOOD.items()}, *WORSENING) == 3
        assert cases_with("error") == ["Comparison"] and not cases_with("failure")

    def test_a_baseline_with_no_unit_in_common_is_not_compared(self):
        others = {f"other-{film}": points for film, points in varied_heads(24, seed=3).items()}
        assert run(noisy(others, 0.8), *WORSENING, traced=others, device="Another") == 3

    def test_dropping_the_hard_films_from_the_test_does_not_pass(self):
        assert run(GOOD, *WORSENING, traced=first(TRACED, 20)) == 3

    def test_anonymised_films_are_known_by_their_tracings(self):
        assert run(GOOD, *WORSENING, "--anonymize") == 0
        assert run(left_out(GOOD, "S"), *WORSENING, "--anonymize") == 1
        assert run(first(GOOD, 23), *WORSENING, "--anonymize") != 0

    def test_on_new_patients_nothing_may_be_lost(self):
        others = {f"other-{film}": points for film, points in varied_heads(24, seed=3).items()}
        answers = noisy(others, 0.8)
        assert run(answers, *WORSENING, traced=others) == 0
        assert run(left_out(answers, "S"), *WORSENING, traced=others) == 1
        assert run(first(answers, 23), *WORSENING, traced=others) == 3
        mixed = others | first(TRACED, 8)
        assert run(answers | GOOD, *WORSENING, traced=mixed) == 3

    def test_a_landmark_that_is_no_longer_traced_is_not_held_against_it(self):
        assert run(GOOD, *WORSENING, traced=left_out(TRACED, "Ar")) == 3

    def test_tracings_that_follow_a_moved_point_do_not_clear_it(self):
        assert run(moved(GOOD, "A", 3), *WORSENING, traced=moved(TRACED, "A", 3)) == 3

    def test_an_error_that_crosses_its_limit_on_few_films_is_not_passed(self):
        assert run(GOOD | moved(first(GOOD, 3), "A", 12), *WORSENING) == 3

    def test_a_command_that_is_refused_leaves_no_stale_file(self):
        assert accept.main(["--config", "absent.toml", "--junit", "junit.xml"]) == 2
        assert not Path("junit.xml").exists()

    def test_a_run_that_cannot_finish_leaves_no_stale_file(self):
        assert run({}, *WORSENING) == 2
        assert not Path("junit.xml").exists()

    def test_no_film_is_named_and_no_other_file_is_replaced(self):
        run(first(GOOD, 10), "--exit-by", "recommendation")
        assert not re.search(r"im\d", Path("junit.xml").read_text("utf-8"))
        Path("junit.xml").write_text("<testsuites/>", "utf-8")
        assert run(GOOD) == 2
        assert Path("junit.xml").read_text("utf-8") == "<testsuites/>"


def test_a_point_that_is_gained_on_one_film_does_not_make_up_for_one_that_is_lost():
    one, other, *_ = ({film: points} for film, points in GOOD.items())
    run(GOOD | left_out(one, "S"), out="base")
    assert run(GOOD | left_out(other, "S"), *WORSENING) == 1


def test_too_few_patients_cannot_clear_a_changed_product():
    few = first(TRACED, 3)
    run(GOOD, traced=few, out="base")
    assert run(noisy(TRACED, 0.8, seed=5), *WORSENING, traced=few) == 3


def test_worsening_needs_a_baseline():
    with pytest.raises(SystemExit, match="2"):
        run(GOOD, "--exit-by", "worsening")


def test_the_docs_workflow_passes_a_model_until_it_breaks(monkeypatch):
    yaml = pytest.importorskip("yaml")
    monkeypatch.setattr("acceptance.products.card_search._promising_inputs", lambda *_: [])
    page = (Path(__file__).parents[3] / "docs/engineer-guide.md").read_text("utf-8")
    make_the_baseline = re.search(r"ceph-accept .* --out baseline", page)[0]
    workflow = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    steps = [step.get("run", "") for step in workflow["jobs"]["gate"]["steps"]]
    (gate,) = (step for step in steps if step.startswith("ceph-accept"))

    def exit_code(line):
        shutil.rmtree("ceph-report", ignore_errors=True)
        return accept.main([*shlex.split(line)[1:], "--model-card", their_card()])

    write_points("tracings.csv", noisy(write_device(6)))
    Path("images").rename("dicoms")
    their_model("shipped.onnx")
    their_model("model.onnx")
    assert exit_code(make_the_baseline) == 3
    assert exit_code(gate) == 0
    their_model("model.onnx", shift=200)  # Its points now look as if they were misread.
    assert exit_code(gate) == 1
    assert "MRE" in cases_with("failure")


def test_a_baseline_that_was_misread_clears_nothing():
    run({film: points / 2 for film, points in GOOD.items()}, out="base")
    assert run(moved(GOOD, "Ls", 6), *WORSENING) == 3


def test_the_same_answers_pass_after_a_tracing_is_corrected():
    run(GOOD, out="base")
    assert run(GOOD, *WORSENING, traced=moved(TRACED, "Ls", 3)) == 0


def test_films_that_are_all_traced_anew_are_not_taken_for_new_patients():
    truth = write_device(6)
    images = ["--images", "images", "--no-second-opinion"]
    run(noisy(truth, 0.8), *images, traced=truth, out="base")
    retraced = moved(noisy(truth, 0.2, seed=9), "A", 3)
    assert run(moved(noisy(truth, 0.8), "A", 3), *images, *WORSENING, traced=retraced) == 3


def test_a_new_unit_on_which_it_gives_no_answer_closes_the_gate():
    run(GOOD, out="base")
    others = {f"other-{film}": points + 3 for film, points in varied_heads(6, seed=3).items()}

    def unit_of(film):
        return "Other" if film in others else "Unit"

    assert run(GOOD, *WORSENING, traced=TRACED | others, device=unit_of) == 3


def test_a_column_of_measurements_that_is_dropped_closes_the_gate():
    run(GOOD, out="points")
    rows = rows_of("points/measurements.csv")

    def judge_values(names, *flags):
        lines = [
            f"{r['image']},{r['measurement']},{r['product']}"
            for r in rows
            if r["measurement"] in names
        ]
        Path("values.csv").write_text("\n".join(["image,measurement,value", *lines]), "utf-8")
        return accept.main(["--gt", "gt.csv", "--measurements", "values.csv", *flags])

    judge_values(["SNA", "SNB", "ANB", "FMA"], "--out", "base")
    assert judge_values(["SNA", "SNB", "ANB", "FMA"], *WORSENING, "--out", "same") == 0
    assert judge_values(["SNA", "SNB", "ANB"], *WORSENING, "--out", "fewer") != 0
