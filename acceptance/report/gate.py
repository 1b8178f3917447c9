"""A result as a gate for continuous integration: test cases, and the exit code that they give.

The gate fails closed. Whatever is neither shown to be good nor shown to be bad is an error.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from acceptance.comparison.baseline import FILMS_ANSWERED
from acceptance.report.phrases import number
from acceptance.report.shareable import shareable
from acceptance.result import Comparison, DeviceChange, DeviceResult, Result
from acceptance.spec import ExitBy
from acceptance.verdict.checks import Check
from acceptance.verdict.scope import ScopeItem
from models.common.text import count, some, with_unit
from models.landmarks import spoken_name

Status = Literal["passed", "failure", "error", "skipped"]
"""As JUnit has them. A failure gives the exit code 1, and otherwise an error gives 3."""
ALL_DEVICES = "All units"
_BY_VERDICT: dict[str, Status] = {"pass": "passed", "fail": "failure", "inconclusive": "error"}
_BY_RECOMMENDATION: dict[str | None, Status] = {
    "use": "passed",
    "use_with_checks": "passed",
    "do_not_rely": "failure",
}


class GateCase(NamedTuple):
    """One item of one device. Its words name no film or patient."""

    product: str
    device: str
    name: str
    status: Status
    detail: str = ""


def gate_cases(
    comparison: Comparison, exit_by: ExitBy, *, fail_on_worsening: bool = False
) -> list[GateCase]:
    """List the test cases of every product, as `exit_by` judges them."""
    cases: list[GateCase] = []
    for product, private in comparison.results.items():
        result = shareable(private)
        if exit_by == "worsening":
            cases += _by_worsening(product, result)
        elif exit_by == "verdict":
            cases += _by_verdict(product, result)
        else:
            cases += _by_recommendation(product, result)
        if fail_on_worsening and exit_by != "worsening":
            cases += _shown_to_be_worse(product, result)
    return cases


def exit_code(cases: Iterable[GateCase]) -> int:
    """Return 1 if any case has failed, 3 if any could not be decided, and otherwise 0."""
    statuses = {case.status for case in cases}
    if "failure" in statuses:
        return 1
    return 3 if "error" in statuses else 0


def _by_verdict(product: str, result: Result) -> Iterator[GateCase]:
    status = _BY_VERDICT[result.verdict]
    yield GateCase(product, ALL_DEVICES, "Verdict", status, " ".join(result.reasons))
    for device in result.devices:
        status = _BY_VERDICT[device.verdict]
        yield GateCase(product, device.name, "Verdict", status, " ".join(device.reasons))
        yield from _items(product, device, device.checks, has_failed=status == "failure")


def _shown_to_be_worse(product: str, result: Result) -> Iterator[GateCase]:
    changes = result.baseline.devices if result.baseline else []
    for change in changes:
        for name in change.worse:
            yield GateCase(product, change.name, f"Change in {name}", "failure", "Worse")


def _by_recommendation(product: str, result: Result) -> Iterator[GateCase]:
    if not result.devices:
        yield GateCase(product, ALL_DEVICES, "Recommendation", "error", "No unit was tested.")
    for device in result.devices:
        status = _BY_RECOMMENDATION.get(device.recommendation, "error")
        detail = f"{device.recommendation}: {device.recommendation_text}"
        yield GateCase(product, device.name, "Recommendation", status, detail)
        yield from _items(product, device, (), has_failed=status == "failure")


def _items(
    product: str, device: DeviceResult, checks: Sequence[Check], *, has_failed: bool
) -> Iterator[GateCase]:
    """A case for each of these limits, and for each other item of the scope.

    An item is a failure only if its device has failed. Where `checks` are given, only they can
    be failures, since only they decide the verdict.
    """

    def status_of(word: str, *, decides: bool) -> Status:
        if word in ("met", "rely"):
            return "passed"
        return "failure" if word in ("failed", "check") and has_failed and decides else "skipped"

    for check in checks:
        status = status_of(check.status, decides=True)
        yield GateCase(product, device.name, check.quantity, status, _against_its_limit(check))
    limited = {check.name for check in checks}
    for item in device.scope:
        if item.leads and item.name not in limited:
            status = status_of(item.status, decides=not checks)
            yield GateCase(product, device.name, item.name, status, _against_its_limit(item))


def _against_its_limit(item: Check | ScopeItem) -> str:
    value = "not measured" if item.value is None else with_unit(number(item.value), item.unit)
    return f"{item.status}: {value}, with a limit of {with_unit(item.limit, item.unit)}"


def _by_worsening(product: str, result: Result) -> Iterator[GateCase]:
    changes = result.baseline.devices if result.baseline else []
    tested = [change for change in changes if change.n_scored_before or change.not_compared]
    if not tested:
        detail = "No unit has scored films in both tests."
        yield GateCase(product, ALL_DEVICES, "Comparison", "error", detail)
    for change in tested:
        status: Status = "error" if change.not_compared else "passed"
        yield GateCase(product, change.name, "Comparison", status, change.not_compared or "")
        yield from _changes(product, change)


def _changes(product: str, change: DeviceChange) -> Iterator[GateCase]:
    details = {}
    for item in change.items:
        by = with_unit(number(item.difference, signed=True), item.unit)
        details[item.name] = f"Its error has changed by {by}."
    for name in change.worse:
        details.setdefault(name, "It is worse than in the baseline.")
    for name in change.lost:
        details[name] = "It is left out on a film where the baseline has it."
    worse = {*change.worse, *change.lost}
    details.setdefault(FILMS_ANSWERED, "")
    if change.n_no_longer_answered:
        details[FILMS_ANSWERED] = (
            f"It no longer answers {count(change.n_no_longer_answered, 'film')}."
        )
        worse.add(FILMS_ANSWERED)
    if_not_worse: Status = "skipped" if change.not_compared else "passed"
    for name, detail in details.items():
        status = "failure" if name in worse else if_not_worse
        yield GateCase(product, change.name, name, status, detail)


def gate_lines(cases: Sequence[GateCase], exit_by: ExitBy) -> list[str]:
    """For a log: the exit code and, by device, what has led to it."""
    lines = [f"Gate by {exit_by}: exit code {exit_code(cases)}."]
    failed: dict[str, list[str]] = {}
    is_of_several = len({case.product for case in cases}) > 1
    for case in cases:
        subject = f"{case.product} on {case.device}" if is_of_several else case.device
        if case.status == "error":
            lines.append(f"  {subject}: undecided. {case.detail}")
        elif case.status == "failure":
            failed.setdefault(subject, []).append(spoken_name(case.name))
    lines += [f"  {subject}: failed at {some(names, 8)}." for subject, names in failed.items()]
    return lines
