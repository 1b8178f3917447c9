"""Making and changing a test's plan."""

from collections.abc import Iterator

from acceptance.app.digests import digest_of
from acceptance.app.facts import GoalsSet, PlanSaved, TracerJoined
from acceptance.app.plan import Plan
from acceptance.app.state.state import TestState
from acceptance.app.storage.project import Project
from acceptance.app.storage.table import ConflictError
from models.common.errors import CephError

_LIMITS = {
    "mre_mm": ("all landmarks", " mm"),
    "key_landmarks_mm": ("A, B, Nasion and Menton", " mm"),
    "other_landmarks_mm": ("the other landmarks", " mm"),
    "angles_degrees": ("SNA, SNB and ANB", "°"),
}
"""By the plan's field, what the limit is on, and its unit."""
_TIMES_THE_USUAL = 3
"""A limit that is more than so many times as wide as the usual one, or as narrow, is queried."""


def version_of_plan(project: Project) -> str:
    """A text that changes whenever the plan does."""
    return digest_of(project.state.record.facts(PlanSaved)[-1:])


def save_plan(
    project: Project, plan: Plan, was: str | None = None, *, confirmed: bool = False
) -> None:
    """Store the plan. Once results have been seen, only its tracers can change.

    A name can then be corrected, and a tracer who has seen no points can be added.

    Args:
        project: The test.
        plan: Its new plan.
        was: The `version_of_plan` that the page showed.
        confirmed: The user has answered the question of a `ConfirmError` with yes.

    Raises:
        ConflictError: Another tab has changed the plan.
        ConfirmError: Progress would be lost, a tracer would be renamed, or a limit is unusual.
        CephError: Results have been seen, or the plan cannot decide anything.
    """
    least = plan.criteria().min_patients
    if plan.looks[0] < least:
        raise CephError(f"A unit can first be judged at {least} patients or more.")
    with project.lock:
        state = project.state
        if was is not None and was != version_of_plan(project):
            raise ConflictError
        saved = PlanSaved(
            fields=plan.model_dump(mode="json", exclude={"left_out"}) | plan.options,
            tracers=_ids_of_tracers(state, plan.tracers),
            left_out=_ids_of_devices(state, plan.left_out),
        )
        warnings = [*_renamed_tracers(state, saved), *_unusual_limits(state.plan_if_any, plan)]
        has_results = project.has_results
        if has_results:
            _require_only_tracers_to_change(state, plan, saved)
        joined = []
        if has_results or state.has_a_result_been_seen:
            joined = [TracerJoined(tracer=one) for one in saved.tracers if one not in state.tracers]
            warnings += _what_a_latecomer_states(saved, joined)
        project.add_if_agreed(saved, *joined, confirmed=confirmed, warnings=warnings)


def _ids_of_tracers(state: TestState, names: list[str]) -> list[str]:
    """A known name keeps its ID. A new one in the place of one that is gone is a correction."""
    known = {name.casefold(): tracer for tracer, name in state.tracer_names.items()}
    # A present tracer goes before a former one of the same name.
    known |= {state.tracer_names[tracer].casefold(): tracer for tracer in state.tracers}
    recognised = [known.get(name.casefold()) for name in names]
    earlier_in_place = dict(enumerate(state.tracers))
    ids: list[str] = []
    for place, name in enumerate(names):
        tracer = recognised[place]
        if tracer is None and earlier_in_place.get(place) not in recognised:
            tracer = earlier_in_place.get(place)
        ids.append(tracer or _new_id(name, taken=[*state.tracer_names, *ids]))
    return ids


def _new_id(name: str, taken: list[str]) -> str:
    """A tracer's ID is the first name that they were given, made unique."""
    tracer = name
    while tracer in taken:
        tracer += "+"
    return tracer


def _ids_of_devices(state: TestState, names: list[str]) -> list[str]:
    """The page does not offer a device whose films are all left out, so that one stays as it is."""
    offered = {device.id for device in state.devices}
    not_offered = [device for device in state.devices_left_out if device not in offered]
    by_name = state.arrangement.ids_by_name
    if not by_name.keys() >= set(names):
        raise CephError("The units have changed. Reload the page.")
    return sorted({*not_offered, *(by_name[name] for name in names)})


def _require_only_tracers_to_change(state: TestState, plan: Plan, saved: PlanSaved) -> None:
    with_old_names = plan.model_copy(
        update={"tracers": state.plan.tracers, "left_out": state.plan.left_out}
    )
    has_same_devices = set(saved.left_out) == set(state.devices_left_out)
    must_stay = [tracer for tracer in state.tracers if tracer not in _not_yet_judged(state)]
    keeps_the_tracers = saved.tracers[: len(must_stay)] == must_stay
    if not (with_old_names == state.plan and has_same_devices and keeps_the_tracers):
        raise CephError(
            "The plan is fixed once results have been seen. For another, repeat this test."
        )


def _not_yet_judged(state: TestState) -> set[str]:
    """The tracers who have joined since the last result, which sets the goals."""
    joined: set[str] = set()
    for action in state.record.in_force:
        for fact in action.facts:
            if isinstance(fact, TracerJoined):
                joined.add(fact.tracer)
            elif isinstance(fact, GoalsSet):
                joined.clear()
    return joined


def _what_a_latecomer_states(saved: PlanSaved, joined: list[TracerJoined]) -> Iterator[str]:
    names = dict(zip(saved.tracers, saved.fields["tracers"], strict=True))
    for fact in joined:
        yield (
            f"{names[fact.tracer]} must not have seen the product's points, or another tracer's,"
            " on these films. The report will say that they joined late. Each film counts again"
            " once they have traced it."
        )


def _renamed_tracers(state: TestState, saved: PlanSaved) -> Iterator[str]:
    begun = {turn.tracer for (_, turn), tracing in state.tracings.items() if tracing.points}
    for tracer, name in zip(saved.tracers, saved.fields["tracers"], strict=True):
        old_name = state.tracer_names.get(tracer, name)
        if tracer in begun and old_name.casefold() != name.casefold():
            yield (
                f"The tracings by {old_name} will go under the name {name}. If {name} is another"
                " person, add them as a further tracer instead."
            )


def _unusual_limits(earlier: Plan | None, plan: Plan) -> Iterator[str]:
    for field, (subject, unit) in _LIMITS.items():
        limit = getattr(plan, field)
        usual = Plan.model_fields[field].default
        is_usual = usual / _TIMES_THE_USUAL <= limit <= usual * _TIMES_THE_USUAL
        if not is_usual and limit != getattr(earlier, field, None):
            outcome = "pass" if limit > usual else "fail"
            yield (
                f"The usual limit on {subject} is {usual:g}{unit}. At {limit:g}{unit}, nearly any"
                f" product would {outcome}."
            )
