"""The learning and the applying of offsets, on films in memory."""

from pathlib import Path

import numpy as np
import pytest

from acceptance.adaptation import gain_of, learn, systematic_offsets
from acceptance.catalog.shape import UPRIGHT, Pose
from acceptance.cli import adapt
from acceptance.findings import Code
from acceptance.products.adapted import AdaptedProduct
from acceptance.products.base import Identity
from acceptance.products.exported import ExportedPoints
from acceptance.scoring.scores import scores_of
from acceptance.tables.frames import Frame
from acceptance.verdict.audits.sample import Sample
from models.common.errors import InputError
from models.common.messages import Message, Setting
from models.landmarks import INDEX
from models.model import EARLIER_REFERENCE_SHA256, REFERENCE_PATH, Prediction
from tests.acceptance.catalog.small_values import catalog_of, film, table
from tests.support.clinics import MM, changed, noisy, varied_heads, write_points

HEADS = varied_heads(10)
ANSWERS = noisy(HEADS, 0.2, Po=(-3, 4))
OTHERS = varied_heads(3, seed=5)
PATH = Path("adaptation.json")
MODEL = Identity(REFERENCE_PATH, "model")


def catalog_for(heads):
    numbered = enumerate(heads.items(), 1)
    return catalog_of([film(name, points, patient=number) for number, (name, points) in numbered])


def product_of(answers, name=None):
    file = table(answers, predictions=True)
    file.path.write_text(str(answers), "utf-8")
    return ExportedPoints(file, Frame(), name=name)


def learned(heads=HEADS, name=None, findings=(), **changes):
    catalog = catalog_for(heads)
    product = product_of(ANSWERS, name)
    sample = Sample(product.answer(catalog, catalog.films), catalog.films, {}, {}, ())
    return learn(catalog, product, sample, findings).model_copy(update=changes)


def recognised(adaptation, heads, answers, name=None):
    product = AdaptedProduct(product_of(answers, name), adaptation, PATH)
    films, findings = product.recognise(catalog_for(heads))
    return len(films), [finding.code for finding in findings]


def offset_of(*offsets, patients=None):
    patients = np.arange(len(offsets)) if patients is None else np.array(patients)
    of_all, of_others = systematic_offsets(np.array(offsets, complex)[:, None], patients)
    return of_all[0], of_others[:, 0]


def test_a_mean_is_shrunk_by_its_own_variance():
    assert offset_of(2j, 2j, 2j)[0] == pytest.approx(2j)
    variance_of_the_mean = 1 / 3
    assert offset_of(1, 2, 3)[0] == pytest.approx(2 * (1 - variance_of_the_mean / 2**2))
    assert offset_of(-3, 1, 3)[0] == 0


def test_nothing_is_learned_from_two_patients_however_many_their_films():
    assert offset_of(2, 2, 2, 2, np.nan, patients=[1, 1, 2, 2, 3])[0] == 0


def test_a_patients_own_films_never_teach_their_offset():
    _, of_others = offset_of(1, 1, 1, 9, 9, patients=[1, 2, 3, 4, 4])
    assert of_others[3:] == pytest.approx([1, 1])


def test_a_steady_offset_is_learned_with_its_gain():
    adaptation = learned()
    assert adaptation.offsets_mm["Po"] == pytest.approx((3, -4), abs=0.6)
    assert adaptation.gain.before_mm - adaptation.gain.after_mm == pytest.approx(4.7 / 19, abs=0.05)
    assert adaptation.gain.worthwhile


def test_it_costs_little_where_there_is_nothing_to_learn():
    catalog = catalog_for(HEADS)
    answers = product_of(noisy(HEADS, 0.9)).answer(catalog, catalog.films)
    gain = gain_of(scores_of(catalog, catalog.films, answers, ()))
    assert 0 < gain.after_mm - gain.before_mm < 0.05
    assert not gain.worthwhile


def test_nothing_is_learned_from_too_few_patients_or_from_copied_tracings():
    with pytest.raises(InputError, match="4 usable patients, and 5 are needed") as refusal:
        learned(dict(list(HEADS.items())[:4]))
    assert refusal.value.message.settings == [Setting("gt")]
    with pytest.raises(InputError, match="cannot be learned from"):
        learned(findings=[Code.CIRCULAR_TRUTH.found(Message("They are copies."))])


@pytest.mark.parametrize(
    ("matrix", "pose"),
    [
        ([[0.96, 0.28], [-0.28, 0.96]], UPRIGHT),
        ([[2, 0], [0, 2]], UPRIGHT),
        ([[-1, 0], [0, 1]], Pose(0, faces_left=True)),
        ([[0, 1], [-1, 0]], Pose(1)),
        ([[0, 1], [1, 0]], Pose(3, faces_left=True)),
    ],
)
def test_the_offsets_turn_mirror_and_scale_with_the_head(matrix, pose):
    adaptation = learned()
    spacing = np.full(2, MM)
    upright = adaptation.apply(Prediction(ANSWERS["im0"]), spacing, UPRIGHT).points_px
    assert np.linalg.norm(upright - HEADS["im0"], axis=1)[INDEX["Po"]] * MM < 1
    moved = adaptation.apply(Prediction(ANSWERS["im0"] @ matrix), spacing, pose).points_px
    assert moved == pytest.approx(upright @ matrix)


def test_the_radius_is_recalibrated_and_a_missing_point_stays_missing():
    points = ANSWERS["im0"].copy()
    points[INDEX["Po"]] = np.nan
    found = learned(radius_factor=2).apply(Prediction(points, np.ones(19)), np.ones(2), UPRIGHT)
    assert found.radius_px.tolist() == [2] * 19
    assert np.isnan(found.points_px).sum() == 2


@pytest.mark.parametrize(
    ("changes", "product"),
    [
        ({"product": "Maker 2.1"}, Identity(PATH, "predictions", name="Maker 2.2")),
        ({}, MODEL),
        ({"kind": "model"}, MODEL),
    ],
)
def test_another_name_kind_or_model_is_refused(changes, product):
    with pytest.raises(InputError, match="another product"):
        learned(**changes).for_product(product, PATH)


def test_a_products_name_may_be_spelled_in_another_way():
    adaptation = learned(name="Maker 2.1")
    assert (
        adaptation.for_product(Identity(PATH, "predictions", name="MAKER-2.1"), PATH) == adaptation
    )


@pytest.mark.parametrize("sha256", sorted(EARLIER_REFERENCE_SHA256))
def test_one_from_an_earlier_bundled_model_keeps_its_offsets_and_loses_its_radius(sha256):
    stored = learned(kind="model", sha256=sha256, radius_factor=50)
    adaptation = stored.for_product(MODEL, PATH)
    assert (adaptation.offsets_mm, adaptation.radius_factor) == (stored.offsets_mm, None)
    product = product_of(OTHERS)
    product.identity = MODEL
    _, findings = AdaptedProduct(product, adaptation, PATH).recognise(catalog_for(OTHERS))
    assert [finding.code for finding in findings] == ["adaptation_outdated"]


def test_the_films_that_it_learned_from_are_known_under_other_names_and_another_origin():
    heads = {f"x-{name}": points + 40 for name, points in HEADS.items()}
    answers = {f"x-{name}": points.round() for name, points in ANSWERS.items()}
    assert recognised(learned(), heads | OTHERS, answers | OTHERS) == (10, [])


def test_they_are_known_when_traced_again_or_exported_with_fewer_points():
    fewer = changed(ANSWERS, lambda points: np.where(np.arange(19)[:, None] < 17, points, np.nan))
    assert recognised(learned(), noisy(HEADS, seed=9), fewer) == (10, [])


def test_other_answers_on_the_same_tracings_show_another_product():
    with pytest.raises(InputError, match="another product"):
        recognised(learned(), HEADS, noisy(HEADS, seed=8))


def test_on_other_films_alone_the_product_must_be_named_and_is_unconfirmed():
    assert recognised(learned(), OTHERS, OTHERS) == (0, ["adaptation_unconfirmed"])
    with pytest.raises(InputError, match="nothing shows") as refusal:
        recognised(learned(name="Maker 2.1"), OTHERS, OTHERS)
    assert refusal.value.message.settings == [Setting("product")]


def test_nothing_is_learned_from_tracers_who_disagree(capsys):
    heads = varied_heads(24)
    columns = {"device": "Unit", "spacing_mm": MM}
    write_points("one.csv", noisy(heads, 0.5, seed=11), **columns)
    write_points("other.csv", noisy(heads, 0.5, seed=7, A=(9, 0)), **columns)
    write_points("vendor.csv", noisy(heads, 0.8))
    flags = ["--gt", "one.csv", "--gt", "other.csv", "--predictions", "vendor.csv"]
    assert adapt.main([*flags, "--out", "adaptation.json"]) == 2
    assert "cannot be learned from" in capsys.readouterr().err
