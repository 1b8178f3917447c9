from pathlib import Path

import numpy as np
import pytest

import acceptance
from tests.support.clinics import MM, codes, heads, off_by, write_points
from tests.support.tables import rows_of


def with_further(traced, predicted, mm=9, **settings):
    """`traced` and `predicted` are names for points beside Articulare, `mm` apart."""
    gt, vendor = write_points("gt.csv", heads()), write_points("p.csv", off_by(heads(), 1))
    for path, names, shift in ((gt, traced, 0), (vendor, predicted, mm / MM)):
        with path.open("a", encoding="utf-8") as file:
            for image, points in heads().items():
                x, y = points[-1]
                file.writelines(
                    f"{image},{n},{x + shift * np.cos(x)},{y - i + shift * np.sin(x)}\n"
                    for i, n in enumerate(names)
                )
    return acceptance.evaluate(gt=gt, predictions=vendor, spacing=MM, **settings)


def test_what_both_sides_give_is_scored_and_shown_and_moves_nothing_else():
    plain, names = with_further([], []), (["Condylion", "Basion", "Xi"], ["Co", "BASION", "Pt"])
    assert with_further(*names).verdict == "fail"
    result = with_further(*names, criteria=acceptance.Criteria(criteria_version=1))
    marks, apart = result.devices[0].landmarks, {"landmarks", "gross_errors"}
    assert [(m.name, m.mean_mm) for m in marks[19:]] == [
        (n, pytest.approx(9)) for n in ("Co", "Basion")
    ]
    assert (marks[:19], result.verdict) == (plain.devices[0].landmarks, "pass")
    assert result.overall.model_dump(exclude=apart) == plain.overall.model_dump(exclude=apart)
    unused = " ".join(f.message for f in result.findings if f.code == "unknown_landmarks")
    assert "'Xi'" in unused and "'Pt'" in unused and "Basion" not in unused
    acceptance.write_report(result, "out")
    assert "Basion" in Path("out/report.html").read_text(encoding="utf-8")
    assert sum(row["landmark"] == "Co" for row in rows_of("out/errors.csv")) == 12
    again = acceptance.evaluate(gt="gt.csv", predictions="out/predictions.csv", spacing=MM)
    assert again.overall.landmarks[19].mean_mm == pytest.approx(9, abs=1e-4)


@pytest.mark.parametrize(
    ("offered", "mm", "verdict"),
    [(["Co"], 1, "pass"), (["Co"], 3, "fail"), ([], 1, "inconclusive")],
)
def test_the_criteria_can_set_a_limit_on_one(offered, mm, verdict):
    criteria = acceptance.Criteria(landmarks_mm={"Condylion": 2.0})
    assert with_further(["Co"], offered, mm, criteria=criteria).verdict == verdict


def test_a_label_on_several_points_is_no_landmark_and_no_error():
    result = with_further(["ruler", "ruler"], [])
    assert (result.verdict, codes(result) >= {"unknown_landmarks"}) == ("pass", True)
