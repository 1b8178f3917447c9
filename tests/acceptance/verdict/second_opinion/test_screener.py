from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from acceptance.catalog.heads import FoundHead
from acceptance.images.header import Header
from acceptance.products.base import Answers
from acceptance.verdict.second_opinion.disputes import Dispute, Screening, SecondOpinion
from acceptance.verdict.second_opinion.screener import MOST_FILMS, Screener, films_to_screen
from models.common.errors import InputError
from models.common.messages import Message
from models.landmarks import INDEX, LANDMARKS
from models.model import Prediction
from tests.support.clinics import MM, changed, heads, noisy, off_by, varied_heads
from tests.support.small_catalogs import (
    Case,
    Export,
    catalog_of,
    codes_of,
    film,
    points_case,
    points_on,
    shared_words,
)

TRUE = varied_heads(16)
HEADER = Header(Path("Doe.dcm"), (1000, 1000))
SCORED = [film(name, TRUE[name], header=HEADER) for name in list(TRUE)[:6]]
UNTRACED = [film(name, header=HEADER) for name in list(TRUE)[6:]]


class ExactFinder:
    """In place of the bundled model. It gives the true points, and is unsure of Gonion."""

    model = SimpleNamespace(landmarks=LANDMARKS)

    def __init__(self, **fields):
        usual = {"radius_px": np.ones(19), "uncertainty": 0.3}
        self._fields = usual | {"check_by_eye": np.arange(19) == INDEX["Go"]} | fields

    def is_related_to(self, card):
        return False

    def find(self, films):
        return {f: FoundHead(Prediction(TRUE[f.key], **self._fields), f.pose) for f in films}

    def find_closely(self, films):
        return self.find(films)


def screen(predicted, untraced=UNTRACED, scored=SCORED, finder=None):
    scorer = Case(catalog_of(scored), points_on(scored, predicted)).scorer
    return Screener(scorer, Export(predicted), finder or ExactFinder()).screen(untraced, scored)


def with_miss(name, landmark, mm=25):
    predicted = noisy(TRUE, 0.3)
    predicted[name][INDEX[landmark], 0] += mm / MM
    return predicted


def disputed(screening):
    return [(dispute.image, dispute.landmark) for dispute in screening.opinion.disputed]


def test_a_miss_is_disputed_with_how_far_it_moves_each_measurement():
    screening = screen(with_miss("im9", "A"))
    assert (screening.opinion.n_images, disputed(screening)) == (10, [("im9", "A")])
    assert screening.opinion.disputed[0].distance_mm == pytest.approx(25, abs=1)
    assert screening.measurement_errors["SNA"] > 10
    assert screening.measurement_errors["SNB"] == 0


@pytest.mark.parametrize(
    ("predicted", "finder"),
    [
        (with_miss("im9", "A", mm=7), ExactFinder()),
        (with_miss("im9", "Go"), ExactFinder()),
        (with_miss("im9", "A"), ExactFinder(uncertainty=2)),
        (with_miss("im0", "A"), ExactFinder()),
        (noisy(TRUE, Ar=(10, 0)), ExactFinder()),
    ],
    ids=["near", "unsure of the point", "unsure of the film", "already scored", "systematic"],
)
def test_some_differences_are_no_dispute(predicted, finder):
    screening = screen(predicted, finder=finder)
    assert screening.opinion.available and not disputed(screening)


def test_an_offset_that_the_traced_films_lack_is_disputed():
    predicted = noisy(TRUE, 0.3, Ar=(10, 0)) | {f.key: noisy(TRUE, 0.3)[f.key] for f in SCORED}
    assert sorted(disputed(screen(predicted))) == sorted((f.key, "Ar") for f in UNTRACED)


def test_a_point_left_untraced_on_a_scored_film_is_screened():
    points = TRUE["im0"].copy()
    points[INDEX["N"]] = np.nan
    scored = [film("im0", points, header=HEADER), *SCORED[1:]]
    screening = screen(with_miss("im0", "N"), scored=scored)
    assert (screening.opinion.n_images, disputed(screening)) == (11, [("im0", "N")])


MISS = with_miss("im9", "N")


def after_tracing(tracing):
    untraced = [film("im9", tracing["im9"], header=HEADER), *UNTRACED[4:]]
    return screen(MISS, untraced)


def test_a_later_tracing_confirms_or_clears_a_dispute():
    opinion = after_tracing(noisy(TRUE, seed=4)).opinion
    assert [dispute.traced_mm for dispute in opinion.confirmed] == [pytest.approx(25, abs=2)]
    assert not opinion.open
    assert not disputed(after_tracing(noisy(MISS, seed=4)))


@pytest.mark.parametrize(
    ("tracing", "code", "words"),
    [
        (MISS, "circular_truth", "On the disputed films: The tracing does not seem to be blind"),
        (changed(MISS, lambda p: p + 2), "disputed_tracing_unused", "Trace the film again, blind."),
        (changed(noisy(TRUE, seed=4), lambda p: p + 99), "disputed_tracing_unused", "its frame."),
    ],
)
def test_a_tracing_that_is_copied_or_misplaced_settles_nothing(tracing, code, words):
    screening = after_tracing(tracing)
    assert len(screening.opinion.open) == 1
    assert codes_of(screening.findings) == [code]
    assert words in shared_words(screening.findings[0].message)


def test_a_device_with_no_tracing_gets_the_products_distance_where_that_is_fair():
    predicted = off_by(TRUE, 1.5)
    assert screen(predicted, scored=[]).opinion.distance_mm == 1.5
    negatives = ExactFinder(is_negative=True)
    assert screen(predicted, scored=[], finder=negatives).opinion.distance_mm is None
    too_large = [film(one.key, header=HEADER, mm=2 * MM) for one in UNTRACED]
    assert screen(predicted, too_large, scored=[]).opinion.distance_mm is None


@pytest.mark.parametrize(("radius_mm", "n_doubtful"), [(5, 0), (7, 10)])
def test_the_models_own_points_get_only_its_own_doubts(radius_mm, n_doubtful):
    opinion = screen(TRUE, finder=ExactFinder(radius_px=np.full(19, radius_mm / MM))).opinion
    assert (opinion.available, len(opinion.doubtful)) == (False, n_doubtful)
    assert shared_words(opinion.note).endswith(
        "the product is the bundled model, or was made from it."
    )


def test_the_first_stages_points_get_no_second_opinion_from_the_close_up():
    class TwoStages(ExactFinder):
        def find(self, films):
            moved = noisy(TRUE, 0.5)
            return {
                f: FoundHead(
                    Prediction(moved[f.key], first_stage_px=TRUE[f.key], **self._fields), f.pose
                )
                for f in films
            }

    assert not screen(TRUE, finder=TwoStages()).opinion.available
    assert screen(noisy(TRUE, 1, seed=9), finder=TwoStages()).opinion.available


def test_a_film_with_no_scale_is_not_screened():
    unscaled = film("im9", header=HEADER, mm=None)
    opinion = screen(MISS, [unscaled, *UNTRACED[4:]]).opinion
    assert (opinion.n_images, opinion.disputed) == (6, [])
    assert (
        shared_words(opinion.note) == "1 film with no pixel size went unscreened. Give --spacing."
    )
    alone = screen(MISS, [unscaled]).opinion
    assert (alone.available, alone.note) == (False, opinion.note)


def test_where_there_is_no_opinion_the_note_says_why():
    assert "It needs untraced films in --images" in shared_words(
        screen(MISS, untraced=[]).opinion.note
    )
    scorer = Case(catalog_of(), Answers(has_points=False)).scorer
    opinion = Screener(scorer, Export({}), ExactFinder()).screen(UNTRACED, []).opinion
    assert shared_words(opinion.note).endswith("the product gives no points.")


def test_a_model_that_cannot_be_run_gives_its_error_without_the_path():
    class Broken(ExactFinder):
        def is_related_to(self, card):
            raise InputError(Path("Doe/model.onnx"), Message("is missing"), Message("Install it."))

    note = screen(MISS, finder=Broken()).opinion.note
    assert "Doe" in note and "Doe" not in shared_words(note)
    assert shared_words(note).endswith("is missing. Install it.")


def test_the_seed_draws_the_films_to_screen_and_their_order_stays():
    films = list(range(2 * MOST_FILMS))
    chosen = films_to_screen(films, seed=1)
    assert len(set(chosen)) == MOST_FILMS and chosen == sorted(chosen)
    assert chosen == films_to_screen(films, seed=1) != films_to_screen(films, seed=2)
    assert films_to_screen(films[:5], seed=1) == films[:5]


def test_disputes_are_added_as_if_they_were_the_products_errors():
    summary = points_case(off_by(heads(10), 1), heads(10)).summary
    disputes = [Dispute(image=name, landmark="A", distance_mm=19) for name in "ab"]
    screening = Screening(SecondOpinion(n_images=20, disputed=disputes), {"SNA": 10})

    added = screening.added_to(summary)

    assert added.mre_mm == pytest.approx(1 + 2 * 19 / (20 * 19))
    assert added.mre_ci_mm == pytest.approx(np.add(summary.mre_ci_mm, 0.1))
    assert added.sdr_percent["4.0"] == pytest.approx(100 - 100 * 2 / (20 * 19))
    point_a = added.landmarks[INDEX["A"]]
    assert point_a.mean_mm == pytest.approx(1 + 2 * 19 / 20)
    assert point_a.n_gross_patients / point_a.n_patients == 2 / 20
    assert added.landmarks[INDEX["B"]] == summary.landmarks[INDEX["B"]]
    sna_before = summary.measurements[0].mean_absolute_error
    assert added.measurements[0].mean_absolute_error == pytest.approx(sna_before + 10 / 20)


def test_a_dispute_at_a_landmark_that_is_not_scored_changes_no_figure():
    summary = points_case(off_by(heads(5), 1), heads(5)).summary
    dispute = Dispute(image="a", landmark="Co", distance_mm=19)
    assert Screening(SecondOpinion(n_images=20, disputed=[dispute])).added_to(summary) is None
