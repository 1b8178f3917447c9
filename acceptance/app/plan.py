"""What will be tested and how, fixed before any result is seen; and the random sample."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, field_validator

from acceptance.analyses.definitions import Measure, choose_analyses, measures_of, standard_analyses
from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.app.project import Project
from acceptance.verdict.criteria import Criteria
from models.common.errors import CephError
from models.common.fields import Positive, Text
from models.landmarks import ALL_LANDMARKS, KEY_LANDMARKS, LANDMARKS

_USUAL = Criteria()


def _items(text: Any) -> Any:
    return (
        [part.strip() for part in text.split(",") if part.strip()]
        if isinstance(text, str)
        else text
    )


Name = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]


class Plan(BaseModel):
    site: Text = ""
    product: Name
    tracers: Annotated[list[Name], BeforeValidator(_items), Field(min_length=1, max_length=5)]
    analyses: list[str] = []
    all_19: bool = False
    """Trace them all, even those that no chosen measurement needs."""
    looks: Annotated[list[int], BeforeValidator(_items), Field(min_length=1)] = [20, 35, 60]
    mre_mm: Positive = _USUAL.mre_mm
    key_landmarks_mm: Positive = _USUAL.landmarks_mm["A"]
    other_landmarks_mm: Positive = _USUAL.other_landmarks_mm
    angles_degrees: Positive = _USUAL.measurements["ANB"]

    @field_validator("tracers")
    @classmethod
    def _different(cls, names: list[str]) -> list[str]:
        if len({name.casefold() for name in names}) < len(names):
            raise ValueError("name each tracer once")
        return names

    @field_validator("analyses")
    @classmethod
    def _standard(cls, names: list[str]) -> list[str]:
        return [analysis.name for analysis in standard_analyses() if analysis.name in names]

    def limits(self) -> dict[str, Any]:
        """As a file of criteria has them."""
        return {
            "criteria_version": _USUAL.criteria_version,
            "looks": self.looks,
            "mre_mm": self.mre_mm,
            "other_landmarks_mm": self.other_landmarks_mm,
            "landmarks_mm": dict.fromkeys(KEY_LANDMARKS, self.key_landmarks_mm),
            "measurements": dict.fromkeys(SKELETAL_ANGLES, self.angles_degrees),
        }

    def measures(self) -> list[Measure]:
        """The three angles, and those of the analyses."""
        angles = {m.name: m for m in standard_analyses()[0].measures if m.name in SKELETAL_ANGLES}
        return list((angles | measures_of(choose_analyses(self.analyses))).values())

    def landmarks(self) -> list[str]:
        needed = {*KEY_LANDMARKS, *(n for m in self.measures() for n in m.formula.landmarks)}
        return [
            name for name in ALL_LANDMARKS if name in needed or (self.all_19 and name in LANDMARKS)
        ]


def plan_of(project: Project) -> Plan:
    if not (stored := project.get("plan")):
        raise CephError("Make the plan first.")
    return Plan.model_validate(stored)


def save_plan(project: Project, plan: Plan) -> None:
    if project.has_decided:
        raise CephError(
            "The plan is fixed once results have been seen. For another, start a new project."
        )
    criteria = Criteria.model_validate(plan.limits())
    if plan.looks[0] < criteria.min_patients:
        raise CephError(f"The first look needs at least {criteria.min_patients} patients.")
    if gone := {row[0] for row in project.rows("SELECT tracer FROM tracings")} - set(plan.tracers):
        raise CephError(f"{min(gone)} has begun tracing, and must stay among the tracers.")
    project.set("plan", plan.model_dump())


@dataclass(frozen=True)
class Sample:
    """One unit's films in their random order, one for each patient."""

    unit: str
    films: list[sqlite3.Row]
    """Each with `lockers`, the number of tracers who have locked it."""
    n_done: int
    """How many, from the first, every tracer has locked."""
    goal: int
    """The number to have traced for the next look."""


def samples(project: Project, plan: Plan) -> Iterator[Sample]:
    by_unit: dict[str, dict[str, sqlite3.Row]] = {}
    for film in project.rows(
        "SELECT films.*, (SELECT count(locked) FROM tracings WHERE film = id) AS lockers FROM films"
        " WHERE passed_over IS NULL AND set_aside IS NULL"
        " ORDER BY lower(unit), imported DESC, batch, draw"
    ):
        by_unit.setdefault(film["unit"], {}).setdefault(film["patient"], film)
    goals = project.get("goals", {})
    for unit, by_patient in by_unit.items():
        films = list(by_patient.values())
        done = next(
            (n for n, f in enumerate(films) if f["lockers"] < len(plan.tracers)), len(films)
        )
        imported = sum(film["imported"] for film in films)
        yield Sample(
            unit, films, done, min(max(goals.get(unit, plan.looks[0]), imported), len(films))
        )
