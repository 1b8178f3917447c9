"""Step 2: the plan."""

from fastapi import APIRouter, Request, Response

from acceptance.analyses.choice import common_measurements
from acceptance.analyses.definitions import standard_analyses
from acceptance.app.plan import MOST_TRACERS, Plan, single_measurements
from acceptance.app.plan_changes import save_plan, version_of_plan
from acceptance.app.plan_options import option_fields
from acceptance.app.routes.context import Here, page

router = APIRouter()
_BLANK_TRACERS = 2


class PlanForm(Plan):
    """A plan, and whether the user has agreed to what it costs."""

    confirmed: bool = False


@router.get("/plan")
def plan_page(request: Request, here: Here) -> Response:
    """The plan's form, and what it means for each device."""
    project = here.project
    state = project.state
    plan = state.plan_if_any or Plan.model_construct(tracers=[], all_19=True)
    tracer_fields = [*plan.tracers, *[""] * _BLANK_TRACERS]
    _isbi, *clinical_analyses = standard_analyses()
    common = {analysis.name for analysis in common_measurements()}
    return page(
        request,
        "plan",
        plan=plan,
        was=version_of_plan(project),
        fixed=project.has_results,
        option_fields=option_fields(),
        tracer_fields=tracer_fields[:MOST_TRACERS],
        devices=[device.name for device in state.devices],
        analyses=clinical_analyses,
        common_measurements=[name for name in single_measurements() if name in common],
        other_measurements=[name for name in single_measurements() if name not in common],
        samples=state.samples,
    )


@router.post("/plan")
def make_plan(here: Here, form: PlanForm, was: str | None = None) -> None:
    """Store the plan, if it still is as it `was` when the page was shown."""
    plan = Plan.model_validate(form.model_dump() | form.options)
    save_plan(here.project, plan, was, confirmed=form.confirmed)
