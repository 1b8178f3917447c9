"""Each kind of product, asked directly about a few films."""

import numpy as np
import pytest

from acceptance.analyses.definitions import measures_of, standard_analyses
from acceptance.findings import Code
from acceptance.products.exported import ExportedPoints
from acceptance.products.independence import patient_digest, seen_in_training
from acceptance.products.measured import (
    ExportedMeasurements,
    MeasuredPoints,
    OwnFramePoints,
    by_its_measurements,
)
from acceptance.products.model import require_images
from acceptance.tables.frames import Frame
from acceptance.tables.measured import MeasuredFile
from models.card import Training
from models.common.errors import CephError, InputError
from models.common.messages import Message, Private, Setting
from models.landmarks import INDEX, LANDMARKS
from tests.acceptance.catalog.small_values import (
    add_patients_file,
    add_row,
    catalog_of,
    film,
    header,
    shared_words,
    table,
)
from tests.support.clinics import MM, head

HEAD = head()
MEASURES = [measures_of(standard_analyses())[name] for name in ("ANB", "S-N")]
TRUE_VALUES = {one.name: float(one.formula(HEAD * MM, LANDMARKS)) for one in MEASURES}
A = film("a", HEAD)
B = film("b", HEAD)


def answers_of(product, *films, **settings):
    return product.answer(catalog_of(films, **settings), films)


def exported(points_by_image, **frame):
    return ExportedPoints(table(points_by_image, predictions=True), Frame(**frame))


def measured(file, magnification=None):
    return ExportedMeasurements(MeasuredFile(file, MEASURES, ambiguous={}), magnification)


def values_table(**values_by_image):
    file = table([])
    for image, values in values_by_image.items():
        add_row(file, image, {}, values=values)
    return file


def test_an_export_answers_the_films_that_it_has_and_says_why_not_of_the_others():
    answers = answers_of(exported({"a": HEAD}), A, B)
    assert answers.points[A].points_px == pytest.approx(HEAD)
    assert list(answers.unanswered) == [B]
    assert shared_words(answers.unanswered[B]).startswith("has no predictions.")


def test_two_sets_of_predictions_for_one_film_are_refused():
    file = table({"a": HEAD})
    add_row(file, "a", HEAD, rater="another program")
    with pytest.raises(InputError, match="line 2 and line 3 give 'a' two sets"):
        answers_of(ExportedPoints(file, Frame()), A)


def test_a_point_at_zero_is_omitted_and_one_that_always_is_was_never_offered():
    without_po = HEAD.copy()
    without_po[INDEX["Po"]] = 0
    answers = answers_of(exported({"a": without_po, "untraced": HEAD}), A)
    assert np.isnan(answers.points[A].points_px[INDEX["Po"]]).all()
    assert answers.never_offered == set()
    assert answers_of(exported({"a": without_po}), A).never_offered == {"Po"}


def test_a_landmark_that_is_the_origin_is_offered():
    assert answers_of(exported({"a": HEAD - HEAD[0]}), A).never_offered == set()


@pytest.mark.parametrize("products_mm", [MM, 1.1 * MM])
def test_millimetres_are_read_at_the_tags_size_or_the_rulers_whichever_lands_on_the_head(
    products_mm,
):
    wrong_tags = film("a", mm=1.1 * MM).scale
    ruled = film("a", HEAD, listed=wrong_tags, head_px=HEAD)
    answers = answers_of(exported({"a": HEAD * products_mm}, units="mm"), ruled)
    assert answers.points[ruled].points_px == pytest.approx(HEAD, abs=0.6)


def test_a_faulty_row_costs_only_its_film():
    file = table({"a": HEAD, "b": HEAD})
    file.tracings[0].fault = Message("has 18 points")
    answers = answers_of(ExportedPoints(file, Frame()), A, B)
    assert list(answers.points) == [B]
    assert shared_words(answers.unanswered[A]).startswith("has a prediction that has 18 points.")


def test_what_is_given_on_untraced_films_is_listed():
    file = table({"a": HEAD, "other": {"S": (1, 2), "N": (0, 0)}}, device="Room 2")
    untraced = answers_of(ExportedPoints(file, Frame()), A).untraced
    assert list(untraced) == ["other"]
    assert (len(untraced["other"].names), untraced["other"].device) == (1, "Room 2")


def folder_with_a_bad_file():
    folder = table([])
    fault = Message("is damaged ({error})", error=Private("Zappa's sheet"))
    add_patients_file(folder, "a/Zappa").fault = fault
    return measured(folder)


def test_the_name_of_a_patients_bad_file_is_not_shared():
    reason = answers_of(folder_with_a_bad_file(), A).unanswered[A]
    assert reason == "has results in a/Zappa.csv, a file that is damaged (Zappa's sheet)."
    assert "Zappa" not in shared_words(reason)


def test_an_anonymised_run_does_not_name_a_patients_bad_file():
    reason = answers_of(folder_with_a_bad_file(), A, anonymize=True).unanswered[A]
    assert reason == "has results in a file that is damaged (...)."


def test_a_magnification_is_divided_out_of_lengths_alone():
    product = measured(values_table(a={"ANB": 2.2, "S-N": 77.0}), 1.1)
    assert answers_of(product, A).measurements[A] == pytest.approx({"ANB": 2.2, "S-N": 70})
    assert product.identity.flags == (Setting("magnification", "1.1"),)


def test_other_values_under_another_spelling_of_a_film_are_refused():
    with pytest.raises(InputError, match="other values under another name"):
        answers_of(measured(values_table(a={"ANB": 2}, A={"ANB": 3})), A)


@pytest.mark.parametrize("axes", [[[1, 0], [0, -1]], [[-1, 0], [0, 1]], [[0, 1], [1, 0]]])
def test_points_in_a_frame_of_their_own_give_signed_measurements(axes):
    own_mm = (HEAD - HEAD[0]) * MM @ np.array(axes) * 1.1
    answers = answers_of(OwnFramePoints(table({"a": own_mm}), MEASURES, 1.1), A)
    assert answers.measurements[A] == pytest.approx(TRUE_VALUES)
    assert not answers.has_points


def test_too_few_points_to_show_the_axes_take_those_of_the_other_films():
    upward_mm = HEAD * MM * (1, -1)
    three = {name: upward_mm[INDEX[name]] for name in ("N", "A", "Pog")}
    convexity = measures_of(standard_analyses())["Convexity (Downs)"]
    answers = answers_of(OwnFramePoints(table({"a": upward_mm, "b": three}), [convexity]), A, B)
    expected = float(convexity.formula(HEAD * MM, LANDMARKS))
    assert answers.measurements[B] == pytest.approx({convexity.name: expected})


def test_points_that_are_judged_by_their_measurements_give_lengths_only_at_life_size():
    no_scale = film("b", HEAD, mm=None)
    product = by_its_measurements(exported({"a": HEAD, "b": HEAD}), MEASURES, None)
    assert isinstance(product, MeasuredPoints)
    measurements = answers_of(product, A, no_scale).measurements
    assert measurements[A] == pytest.approx(TRUE_VALUES)
    assert measurements[no_scale] == pytest.approx({"ANB": TRUE_VALUES["ANB"]})


def test_a_table_of_values_is_judged_by_its_measurements_as_it_is():
    product = measured(values_table(a=TRUE_VALUES))
    judged = by_its_measurements(product, MEASURES, None)
    assert answers_of(judged, A).measurements == {A: TRUE_VALUES}


def test_a_model_needs_films():
    with pytest.raises(CephError) as refusal:
        require_images(None)
    assert refusal.value.message.settings == [Setting("images"), Setting("predictions")]


def test_a_training_film_takes_its_patients_other_films_with_it():
    films = [film("a", digest="seen", patient=1), film("b", patient=1), film("c", patient=2)]
    seen = seen_in_training(films, Training(image_digests=("seen",)))
    codes = {one.key: code for one, (code, _) in seen.items()}
    assert codes == {"a": Code.TRAINING_IMAGE, "b": Code.TRAINING_PATIENT}


@pytest.mark.parametrize(("born", "is_seen"), [("20100101", True), ("", True), ("19990101", False)])
def test_a_training_patient_is_known_by_the_id_and_any_birth_date(born, is_seen):
    training = Training(patient_digests=(patient_digest("p1", "salt", born),), patient_salt="salt")
    one = film("a", header=header(birth_date="20100101"), patient_ids=("P1",))
    assert (one in seen_in_training([one], training)) == is_seen
