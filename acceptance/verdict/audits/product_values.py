"""Whether a product's values are possible, and follow the patients.

These two checks stand behind every reader, so that a layout which nobody foresaw cannot blame a
product. They are for values that were read from a table, and not for those computed from points.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from acceptance.analyses.definitions import Measure
from acceptance.catalog.film import Film
from acceptance.criteria import Criteria
from acceptance.questions import Question, Topic, correct_a_file
from acceptance.scoring.figures import GROSS_IN_LIMITS
from acceptance.scoring.scorer import Scorer
from acceptance.scoring.scores import Scores
from acceptance.verdict.audits.standing import Standing, standing_of
from acceptance.verdict.audits.value_evidence import (
    MOST_NAMES_IN_EVIDENCE,
    as_cell,
    names_of,
    possible_range,
    side_by_side,
)
from acceptance.verdict.audits.value_pairs import (
    LEAST_PATIENTS,
    Relation,
    is_impossible,
    only_possible,
    relation_of,
    seem_exchanged,
    slipped_rows,
)
from models.common.arrays import Array, Floats, finite_mean
from models.common.messages import Message, counted, first_few, join, public


@dataclass(frozen=True)
class ProductValues:
    """A product's measurements on one device's scored films, beside the reference's."""

    device: str
    films: Sequence[Film]
    scorer: Scorer
    scores: Scores
    criteria: Criteria

    @property
    def is_from_a_table(self) -> bool:
        """Whether the product's values were read, and not computed from its points."""
        answers = self.scorer.answers
        return not (answers.has_points or answers.own_points_mm or answers.unscored_points_px)

    @cached_property
    def measures(self) -> list[Measure]:
        """Those that the product gives."""
        return [measure for measure in self.scores.measures if measure.name in self.scores.stated]

    @cached_property
    def standing(self) -> Standing:
        """How each item would fare, if the values were taken as they were read."""
        return standing_of(self.scorer, self.scores, self.criteria)

    @property
    def to_check(self) -> list[Measure]:
        """Those that would be marked "check"."""
        return [measure for measure in self.measures if measure.name in self.standing.to_check]

    def given(self, measure: Measure) -> Floats:
        """The product's value on each film."""
        return self.scores.stated[measure.name]

    def reference(self, measure: Measure) -> Floats:
        """The reference's value on each film."""
        return self.scores.measurements[measure.name].traced

    def limit(self, measure: Measure) -> float:
        """The limit on the measurement's mean error."""
        return self.criteria.limit_of(measure)

    def seems_wrong(self, measure: Measure, rows: Array) -> bool:
        """Whether its mean error on these films is beyond the limit, or one error is gross."""
        errors = abs(self.given(measure) - self.reference(measure))[rows]
        limit = self.limit(measure)
        return bool(finite_mean(errors) > limit or (errors > GROSS_IN_LIMITS * limit).any())

    def n_patients(self, rows: Array) -> int:
        """Count the patients of these films."""
        return len(np.unique(self.scores.patients[rows]))


# The values are possible


def question_on_impossible_values(values: ProductValues) -> Question | None:
    """Ask about the values in a product's table that no human head can have, if there are any."""
    if not values.is_from_a_table:
        return None
    rows_by_name = {m.name: is_impossible(values.given(m), m) for m in values.measures}
    measures = [measure for measure in values.measures if rows_by_name[measure.name].any()]
    if not measures:
        return None

    where = []
    evidence = [["Film", "Measurement", "Read for the product", "Reference", "Possible"]]
    for measure in measures:
        rows = np.flatnonzero(rows_by_name[measure.name]).tolist()
        where.append(_outside_its_range(measure, len(rows)))
        for row in rows:
            both = [as_cell(values.given(measure)[row]), as_cell(values.reference(measure)[row])]
            film = str(values.films[row].label)
            evidence.append([film, measure.name, *both, possible_range(measure)])
    text = Message(
        "Some values that were read for the product are impossible in a human head: {where}. A"
        " misread file or a typing error would look like this, and is no fault of the product."
        " Does the product itself show these values?",
        where=first_few(where, most=3),
    )
    topic = Topic.IMPOSSIBLE_VALUES
    choices = [
        correct_a_file(Message("No. Correct the file or how it is read, and run again.")),
        topic.confirmation(Message("Yes. They are the product's own answers."), values.device),
    ]
    is_affected = np.any(list(rows_by_name.values()), axis=0)
    items = in_doubt_with(values, measures, np.flatnonzero(is_affected).tolist())
    return topic.ask(text, choices, values.device, items=items, evidence=evidence)


def _outside_its_range(measure: Measure, n_films: int) -> Message:
    return Message(
        "{name} is outside {possible} on {films}",
        name=public(measure.name),
        possible=public(possible_range(measure)),
        films=counted(n_films, "film"),
    )


def in_doubt_with(
    values: ProductValues, misread: Collection[Measure], rows: Sequence[int]
) -> list[str]:
    """Name the measurements that are misread on these films, and any that is wrong only there.

    A misread sheet also gives wrong values that are possible, such as SNB's in SNA's place.
    """
    is_affected = np.isin(np.arange(len(values.films)), rows)
    return [
        measure.name
        for measure in values.measures
        if measure in misread or _is_wrong_only_there(values, measure, is_affected)
    ]


def _is_wrong_only_there(values: ProductValues, measure: Measure, is_affected: Array) -> bool:
    every_film = np.ones_like(is_affected)
    if not values.seems_wrong(measure, is_affected) or not values.seems_wrong(measure, every_film):
        return False
    errors = abs(values.given(measure) - values.reference(measure))
    is_sound = ~is_affected & np.isfinite(errors)
    if values.n_patients(is_sound) < LEAST_PATIENTS:
        return True
    return not finite_mean(errors[is_sound]) > values.limit(measure)


# The values follow the patients


def question_on_unrelated_values(
    values: ProductValues, already_queried: Collection[str] = ()
) -> Question | None:
    """Ask about the measurements that do not follow the patients.

    One that is constant, or that another reading fits far better, is queried unless it is within
    its limit. Any other is queried only if it would be "check".

    Args:
        values: The product's values and the reference's. One side at least must be a table.
        already_queried: The names of measurements whose reference is in doubt as a whole.
    """
    if not values.is_from_a_table and not values.scores.reference:
        return None
    measures = [measure for measure in values.measures if measure.name not in already_queried]
    every_film = np.ones(len(values.films), bool)
    if not measures or values.n_patients(every_film) < LEAST_PATIENTS:
        return None
    relations = {measure.name: _relation_in(values, measure) for measure in measures}
    for measure in _exchanged_among(values, measures):
        relations[measure.name] = Relation.EXCHANGED
    slipped = _slipped_rows_in(values, measures)
    if not slipped and not any(relation.is_suspect for relation in relations.values()):
        return None

    in_doubt = _in_doubt_among(values, relations, slipped)
    suspect = [measure for measure in in_doubt if slipped or relations[measure.name].is_suspect]
    if not suspect:
        return None
    items = [measure.name for measure in in_doubt]
    text = Message(
        "{seen} The wrong column may have been read, or the rows may belong to other patients,"
        " which is no fault of the product. Are the values that were read those of each patient?",
        seen=_what_was_seen(suspect, relations, slipped),
    )
    topic = Topic.UNRELATED_VALUES
    choices = [
        correct_a_file(Message("No. Correct the file or how it is read, and run again.")),
        topic.confirmation(Message("Yes. Judge the product by them."), values.device),
    ]
    columns = {}
    for measure in suspect[:MOST_NAMES_IN_EVIDENCE]:
        columns[f"{measure.name}, product"] = values.given(measure)
        columns[f"{measure.name}, reference"] = values.reference(measure)
    evidence = side_by_side(values.films, columns, slipped or range(len(values.films)))
    return topic.ask(text, choices, values.device, items=items, evidence=list(evidence))


def _in_doubt_among(
    values: ProductValues, relations: Mapping[str, Relation], slipped: range | None
) -> list[Measure]:
    """The measurements that a corrected file could change."""
    # If whole rows are out of place, some columns will still seem related by chance.
    rows_may_be_wrong = list(relations.values()).count(Relation.UNRELATED) > 1
    in_doubt = []
    for measure in values.measures:
        relation = relations.get(measure.name)
        if relation is None:
            continue
        if slipped or relation.shows_a_misreading:
            is_in_doubt = measure.name in values.standing.not_within_limit
        else:
            may_be_wrong = rows_may_be_wrong or relation is not Relation.RELATED
            is_in_doubt = may_be_wrong and measure in values.to_check
        if is_in_doubt:
            in_doubt.append(measure)
    return in_doubt


def _possible_values(values: ProductValues, measure: Measure) -> Floats:
    """An impossible value has a question of its own."""
    if values.is_from_a_table:
        return only_possible(values.given(measure), measure)
    return values.given(measure)


def _relation_in(values: ProductValues, measure: Measure) -> Relation:
    given = _possible_values(values, measure)
    patients = values.scores.patients
    relation = relation_of(given, values.reference(measure), patients, values.limit(measure))
    # What is computed from points cannot be a misread column.
    if relation is Relation.FIRST_IS_CONSTANT and not values.is_from_a_table:
        return Relation.UNCLEAR
    if relation is Relation.SECOND_IS_CONSTANT and not values.scores.reference:
        return Relation.UNCLEAR
    return relation


def _exchanged_among(values: ProductValues, measures: Sequence[Measure]) -> Iterator[Measure]:
    both_sides = values.scores.measurements
    for one, other in combinations(measures, 2):
        limit = min(values.limit(one), values.limit(other))
        if seem_exchanged(both_sides[one.name], both_sides[other.name], limit):
            yield from (one, other)


def _slipped_rows_in(values: ProductValues, measures: Sequence[Measure]) -> range | None:
    limits = np.array([values.limit(measure) for measure in measures])
    given = np.stack([_possible_values(values, measure) for measure in measures], axis=1)
    reference = np.stack([values.reference(measure) for measure in measures], axis=1)
    return slipped_rows(given / limits, reference / limits)


def _what_was_seen(
    suspect: Sequence[Measure], relations: Mapping[str, Relation], slipped: range | None
) -> Message:
    if slipped:
        return Message(
            "On about {films} in a row, the product's values agree with the reference for a"
            " neighbouring film, as if a column had slipped.",
            films=counted(len(slipped), "film"),
        )
    sentences = []
    for relation in Relation:
        measures = [measure for measure in suspect if relations[measure.name] is relation]
        if measures:
            sentences.append(_sentence_on(relation, names_of(measures)))
    return join(" ", sentences)


def _sentence_on(relation: Relation, names: Message) -> Message:
    if relation is Relation.FIRST_IS_CONSTANT:
        return Message(
            "The product's values of {names} are the same for every patient, as a norm is.",
            names=names,
        )
    if relation is Relation.SECOND_IS_CONSTANT:
        return Message(
            "The clinic's values of {names} are the same for every patient, as a norm is.",
            names=names,
        )
    if relation is Relation.SLIPPED:
        return Message(
            "The product's values of {names} agree far better with the reference for a neighbouring"
            " film, as if a column had slipped.",
            names=names,
        )
    if relation is Relation.EXCHANGED:
        return Message(
            "The product's values of {names} agree far better with another measurement's reference,"
            " as if two headings had been exchanged.",
            names=names,
        )
    return Message(
        "The product's values of {names} are hardly nearer to the same patient's reference than to"
        " any other patient's.",
        names=names,
    )
