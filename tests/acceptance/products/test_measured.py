from pathlib import Path

import numpy as np
import pytest

import acceptance
from acceptance.analyses.definitions import measures_of, standard_analyses
from acceptance.catalog.assembly import Tables, build_catalog
from acceptance.catalog.points_files import read_gt, read_points
from acceptance.cli import accept
from acceptance.products.exported import ExportedPoints
from acceptance.products.measured import MeasuredPoints
from acceptance.spec import RunSpec
from acceptance.tables.frames import Frame, Side
from acceptance.tables.measured import read_measurements
from models.common.errors import InputError
from models.landmarks import LANDMARKS
from tests.support.clinics import (
    MM,
    changed,
    codes,
    message,
    noisy,
    scope,
    varied_heads,
    write_points,
)
from tests.support.tables import values_by_film

HEADS, MEASURES = varied_heads(14), measures_of(standard_analyses())
ANGLES = {name: name for name in ("SNA", "SNB", "ANB")}


def table(columns=ANGLES, points=None, change=lambda name, value: value, long=False):
    """`columns` gives the measurement under each heading. It is saved as a German Excel does."""
    rows = {
        image: {
            heading: f"{change(name, MEASURES[name].formula(p * MM, LANDMARKS)):.2f}".replace(
                ".", ","
            )
            for heading, name in columns.items()
        }
        for image, p in (points or noisy(HEADS)).items()
    }
    lines = [["Image", *columns], *([image, *values.values()] for image, values in rows.items())]
    if long:
        lines = [
            ["image", "measurement", "value"],
            *([i, h, v] for i, row in rows.items() for h, v in row.items()),
        ]
    Path("m.csv").write_text("\n".join(map(";".join, lines)), encoding="cp1252")
    return "m.csv"


def judge(path, spacing=MM, **settings):
    return acceptance.evaluate(
        gt=write_points("gt.csv", HEADS), measurements=path, spacing=spacing, **settings
    )


@pytest.mark.parametrize(("long", "spacing"), [(False, MM), (True, None)])
def test_good_angles_pass_for_the_measurements_alone(long, spacing):
    result = judge(
        table({"SNA (°)": "SNA", "snb [deg]": "SNB", "ANB angle": "ANB"}, long=long), spacing
    )
    assert (result.verdict, result.overall.mre_mm) == ("pass", None)
    assert "measurements alone" in result.qualifications[0]
    assert {name: item.status for name, item in scope(result).items()} == dict.fromkeys(
        ANGLES, "rely"
    )


@pytest.mark.parametrize("criteria", [None, acceptance.Criteria(criteria_version=1)])
def test_a_shifted_anb_fails_and_a_missing_one_cannot_pass(criteria):
    assert (
        judge(table(change=lambda name, v: v + 3 * (name == "ANB")), criteria=criteria).verdict
        == "fail"
    )
    assert judge(table({"FMA": "FMA"}), criteria=criteria).verdict == "inconclusive"


def test_blank_cells_count_against_it():
    path = table(change=lambda name, value: np.nan if name == "ANB" and value > 5 else value)
    assert (judge(path).verdict, scope(judge(path))["ANB"].status) == ("inconclusive", "undecided")


def test_a_name_with_two_meanings_needs_its_analysis_or_unit():
    path = table(ANGLES | {"Convexity": "Convexity (Downs)"})
    assert [question.code for question in judge(path).questions] == ["measurement_meaning"]
    assert scope(judge(path, analysis="Downs"))["Convexity (Downs)"].status == "rely"


def test_lengths_need_their_magnification():
    path = table(
        ANGLES | {"S-N mm": "S-N"}, change=lambda name, v: v * (1.1 if name == "S-N" else 1)
    )
    assert "--magnification" in message(judge(path), "lengths_withheld")
    assert "S-N" not in scope(judge(path)) | scope(judge(path, None, magnification=1.1))
    assert scope(judge(path, magnification=1.1))["S-N"].status == "rely"


@pytest.mark.parametrize(
    "path",
    [
        lambda: table(change=lambda n, v: -v if n == "ANB" else v),
        lambda: table(change=lambda _, v: np.radians(v)),
        lambda: table({"SNA": "SNB", "SNB": "SNA", "ANB": "ANB"}),
    ],
)
def test_another_sign_or_column_is_named_and_not_failed(path):
    result = judge(path())
    assert (result.verdict, "measurement_convention" in codes(result)) == ("inconclusive", True)


@pytest.mark.parametrize(
    "change", [lambda _, v: v + 0.5, lambda _, v: np.rint(v), lambda _, v: np.rint(2 * v) / 2]
)
def test_values_from_the_tracing_itself_get_no_pass(change):
    result = judge(table(points=HEADS, change=change))
    assert (result.verdict, "circular_truth" in codes(result)) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,SNA\nim0,82,5", "more values"),
        ("image,SNA\nim0,high", "line 2"),
        ("image,ANB\nim0,2\nim1,(2.5)", "line 3"),
        ("image,Foo\nim0,1", "Foo"),
        ("image,SNA\nim0,80\nim0,81", "second SNA"),
    ],
)
def test_a_wrong_table_is_refused_with_its_place(text, cause):
    Path("m.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        judge("m.csv")


def test_points_in_a_frame_of_their_own_give_measurements_and_no_mre():
    axes = [[-0.99, 0.141], [-0.141, -0.99]]
    write_points("gt.csv", HEADS)
    write_points("own.csv", changed(noisy(HEADS), lambda p: (p - p[0]) * MM @ np.array(axes)))
    flags = (
        f"--gt gt.csv --spacing {MM} --predictions own.csv --predictions-frame own --analysis Downs"
    )
    assert accept.main(flags.split()) == 0
    result = acceptance.read_result("ceph-report/result.json")
    assert (result.overall.mre_mm, scope(result)["Convexity (Downs)"].status) == (None, "rely")
    assert {item.kind for item in result.devices[0].scope} == {"measurement"}


def test_one_film_under_many_names_is_one_patient():
    film = dict.fromkeys(HEADS, HEADS["im0"])
    gt = write_points("gt.csv", noisy(film))
    assert acceptance.evaluate(gt=gt, measurements=table(points=film)).overall.n_patients == 1


@pytest.mark.parametrize("placeholder", ["0", "-1", "-999"])
def test_a_placeholder_is_no_value(placeholder):
    lines = Path(table()).read_text("utf-8").splitlines()
    lines[1:7] = [";".join([line.split(";")[0], *[placeholder] * 3]) for line in lines[1:7]]
    Path("m.csv").write_text("\n".join(lines), "utf-8")
    result = judge("m.csv")
    assert (result.verdict, scope(result)["ANB"].value < 1) == ("inconclusive", True)


def test_rows_of_other_images_are_named():
    names = list(HEADS)
    result = judge(
        table(points=dict(zip(names[1:] + names[:1], noisy(HEADS, 0.4).values(), strict=True)))
    )
    assert (result.verdict, "pairing_suspect" in codes(result)) == ("inconclusive", True)


@pytest.mark.parametrize("side", ["gt", "predictions"])
@pytest.mark.parametrize("order", [[0, 1, 4, 5, 7, 9, 2], np.random.default_rng(0).permutation(19)])
def test_another_numbering_is_not_held_against_the_measurements(side, order):
    points = {"gt": HEADS, "predictions": changed(noisy(HEADS), lambda p: p * MM)}
    files = {name: write_points(f"{name}.csv", found) for name, found in points.items()}
    write_points(files[side], changed(points[side], lambda p: p[order]), range(1, len(order) + 1))
    results = [acceptance.evaluate(**files, spacing=MM, predictions_frame="own")]
    if side == "gt":
        results.append(acceptance.evaluate(gt=files["gt"], measurements=table(), spacing=MM))
    assert {(r.verdict, "labels_suspect" in codes(r)) for r in results} == {("inconclusive", True)}


@pytest.mark.parametrize(
    ("points", "verdict"),
    [
        (changed(noisy(HEADS), lambda p: p * (1, 0.7)), "inconclusive"),
        (noisy(HEADS, 6), "fail"),
        (noisy(HEADS, A=(12, 0)), "fail"),
    ],
)
def test_a_stretched_frame_of_its_own_is_named_and_a_poor_product_fails(points, verdict):
    files = {"gt": write_points("gt.csv", HEADS), "predictions": write_points("p.csv", points)}
    assert acceptance.evaluate(**files, spacing=MM, predictions_frame="own").verdict == verdict


@pytest.mark.parametrize(
    "text",
    [
        "image;SNA;ANB\nNorm;82 ± 2;2 ± 2\na;85,2;0\nb;80;\nMean;82,6;0\nPrinted by;X;page one",
        "image;SNA;ANB\na;85.2*;0\nb;80 **;#DIV/0!",
        "Patient:;all\nPatient;SNA;ANB\na;85.2;0\nb;80;n.a.",
        "Name;SNA;ANB\na;85.2;0\nb;80;-999",
        "Patient;Item;Value;Norm\na;SNA;85.2;82\n;ANB;0;2\nb;SNA;80;82",
        "File;Analysis;Name;Value\na;Steiner Analysis;SNA;85.2\na;Custom;ANB;0\nb;Downs;SNA;80",
    ],
)
def test_a_table_is_read_as_programs_lay_it_out(text):
    Path("m.csv").write_text(text, encoding="utf-8")
    values = values_by_film(read_measurements(Path("m.csv"), (), None))
    assert values == {"a": {"SNA": 85.2, "ANB": 0}, "b": {"SNA": 80}}


def test_an_analysis_column_chooses_a_meaning_and_lends_none():
    rows = "a,Downs analysis,L1-MP,3\na,Steiner,Upper lip,2"
    Path("m.csv").write_text(f"image,analysis,measurement,value\n{rows}", "utf-8")
    assert values_by_film(read_measurements(Path("m.csv"), (), None)) == {"a": {"L1-MP (Downs)": 3}}


def test_a_placeholder_in_a_frame_of_the_products_own_is_an_omitted_point():
    heads = varied_heads(6)
    in_mm = {name: points * MM for name, points in heads.items()}
    next(iter(in_mm.values()))[LANDMARKS.index("A")] = 0
    gt = write_points("gt.csv", heads, spacing_mm=MM)
    vendor = write_points("vendor.csv", in_mm)
    result = acceptance.evaluate(gt=gt, predictions=vendor, predictions_frame="own")
    (anb,) = (one for one in result.overall.measurements if one.name == "ANB")
    assert anb.mean_absolute_error == pytest.approx(0, abs=0.1)


def test_blank_untraced_films_count_against_points_that_are_judged_by_their_measurements():
    heads = varied_heads(6)
    spec = RunSpec(gt=(write_points("gt.csv", heads, spacing_mm=MM),))
    catalog = build_catalog(spec, Tables(gt=read_gt(spec.gt, spec)))
    write_points("vendor.csv", heads | {"untraced": np.zeros((19, 2))})
    export = ExportedPoints(read_points(Path("vendor.csv"), Side.PREDICTIONS, spec), Frame())
    answers = MeasuredPoints(export, [], None).answer(catalog, catalog.films)
    assert [given.names for given in answers.untraced.values()] == [frozenset()]
