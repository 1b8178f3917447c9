"""Pass, fail or inconclusive. A false pass is the worst outcome, so doubt is never a pass."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from acceptance.audits.findings import MISREADINGS, Code, Finding
from acceptance.scoring.summary import Summary
from acceptance.verdict.checks import Check, measurement_limits, run_checks
from acceptance.verdict.criteria import Criteria
from acceptance.verdict.evidence import Evidence, undecided
from acceptance.verdict.scope import ScopeItem, scope_of
from models.common.text import count, joined, some

Verdict = Literal["pass", "fail", "inconclusive"]


@dataclass(frozen=True)
class Judgement:
    """One unit's verdict, with what the advice needs to know of it."""

    verdict: Verdict
    reasons: list[str]
    checks: list[Check]
    more_images: int | None = None
    too_many_unscored: bool = False
    disputed: bool = False
    """The second opinion rules out a pass."""
    scope: Sequence[ScopeItem] = ()
    needs_ruler: bool = False
    """A limit is undecided for want of a sure scale."""


def worst_of(verdicts: Iterable[Verdict]) -> Verdict:
    """Fail if any fails, pass if all pass, and otherwise inconclusive."""
    found = set(verdicts)
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "inconclusive"


def judge(evidence: Evidence, findings: Sequence[Finding], criteria: Criteria) -> Judgement:
    """One unit's verdict and scope."""
    summary = evidence.summary
    if any(finding.code == Code.TRACERS_NOT_INDEPENDENT for finding in findings):
        criteria = criteria.model_copy(update={"tracers_basis": False})
    checks = evidence.decide(lambda figures: run_checks(figures, criteria))
    misread = [finding.message for finding in findings if finding.code in MISREADINGS]
    blocking = [finding.message for finding in findings if finding.blocks_pass]
    sound = not blocking and not unscored_films_reason(summary, criteria)
    scope = scope_of(evidence, criteria, may_rely=sound, may_blame=not misread)
    if misread:
        return Judgement("inconclusive", misread, list(map(undecided, checks)), scope=scope)
    unscored = _unscored_reasons(summary, criteria)
    if failed := [check for check in checks if check.status == "failed"]:
        reasons = [*_explain(failed, criteria), *blocking, *unscored]
        return Judgement("fail", reasons, checks, None, bool(unscored), scope=scope)
    open_checks = [check for check in checks if check.status != "met"]
    disputes = _disputes(evidence, criteria)
    reasons = [*blocking, *unscored]
    if summary.n_images or not blocking:
        reasons += [*_too_few(summary, criteria), *disputes]
    if summary.n_images:
        reasons += _explain([check for check in open_checks if not _within_limit(check)], criteria)
    by_scale = _held_back_by_scale(evidence, open_checks)
    reasons += by_scale
    if not reasons and not open_checks:
        return Judgement("pass", [], checks, scope=scope)
    if not reasons and evidence.at_look:
        reasons = [
            f"The interim analysis at {evidence.at_look.n_patients} patients did not decide it."
        ]
    more = max((check.more_images or 0 for check in open_checks), default=0) or None
    if summary.n_patients < criteria.min_patients:
        more = max(more or 0, criteria.min_patients - summary.n_patients)
    if criteria.looks:
        more = next(
            (n - summary.n_patients for n in criteria.looks if n > summary.n_patients), None
        )
    reasons = reasons or _explain(open_checks, criteria)
    return Judgement(
        "inconclusive", reasons, checks, more, bool(unscored), bool(disputes), scope, bool(by_scale)
    )


def _held_back_by_scale(evidence: Evidence, checks: Sequence[Check]) -> list[str]:
    return [
        f"Undecided because {scale.why}: {some(names, 6)}."
        for scale, _ in evidence.at_other_scales
        if (names := [check.name for check in checks if check.held_back == scale.why])
    ]


def _disputes(evidence: Evidence, criteria: Criteria) -> list[str]:
    if not evidence.with_disputes:
        return []
    before, after = (run_checks(s, criteria) for s in (evidence.summary, evidence.with_disputes))
    broken = [b.name for a, b in zip(before, after, strict=True) if a.status == "met" != b.status]
    if not broken:
        return []
    return [
        "If the second opinion is right about the disputed points, these limits are not met:"
        f" {some(broken)}."
    ]


def judge_run(
    units: Mapping[str, Verdict], findings: Sequence[Finding]
) -> tuple[Verdict, list[str]]:
    """The verdict over all units, with its reasons. A finding with no unit bears on them all."""
    reasons = [
        f"{verdict.capitalize()}: {some(names)}."
        for verdict in ("fail", "inconclusive")
        if (names := [name for name in units if units[name] == verdict])
    ]
    blocking = [f.message for f in findings if f.blocks_pass and not f.device]
    verdict = worst_of(units.values())
    return "inconclusive" if blocking and verdict == "pass" else verdict, reasons + blocking


def _within_limit(check: Check) -> bool:
    """True of a check that is open only for a reason that is given once elsewhere."""
    if check.screen:
        return check.value is not None and not check.value_beyond_limit
    return bool(check.interval and check.interval[1] <= check.limit)


def _explain(checks: Sequence[Check], criteria: Criteria, most: int = 4) -> list[str]:
    reasons = [_explain_one(check, criteria) for check in checks[:most]]
    if rest := [check.name for check in checks[most:]]:
        reasons.append(f"Also not met: {some(rest, 30)}.")
    return reasons


def _explain_one(check: Check, criteria: Criteria) -> str:
    if check.value is None:
        remedy = " Give --in-domain-mre." if check.kind == "gd" else ""
        return f"{check.quantity} could not be measured.{remedy}"
    digits = 1 if check.unit == "%" else 2 if check.unit else 3
    unit = f" {check.unit}" if check.unit in ("mm", "%") else check.unit
    level = (
        "95 %"
        if len(criteria.looks) < 2 or check.kind == "gross"
        else f"{100 - 5 / len(criteria.looks):.3g} %"
    )
    interval = (
        " ({} interval {:.{d}f} to {:.{d}f})".format(level, *check.interval, d=digits)
        if check.interval
        else ""
    )
    limit = f"the {'minimum' if check.at_least else 'limit'} of {check.limit:g}{unit}"
    relation = "not shown to be within"
    if check.status == "failed":
        relation = "clearly below" if check.at_least else "clearly above"
    elif check.at_least:
        relation = "below"
    elif check.value > check.limit:
        relation = "above"
    return f"{check.quantity} is {check.value:.{digits}f}{unit}{interval}, {relation} {limit}."


def _too_few(summary: Summary, criteria: Criteria) -> list[str]:
    needed = f"a verdict needs at least {criteria.min_patients}"
    if criteria.looks and summary.n_patients < criteria.looks[0]:
        return [
            f"{count(summary.n_patients, 'patient')} scored; the first interim analysis is at"
            f" {criteria.looks[0]}."
        ]
    if summary.n_patients < criteria.min_patients:
        return [f"{count(summary.n_patients, 'patient')} scored; {needed}."]
    limits = measurement_limits(summary, criteria)
    measured = [m for m in summary.measurements if m.name in limits]
    marks = [
        m
        for m in summary.landmarks
        if m.name in criteria.landmarks_mm and not summary.measurements_only
    ]
    absent = [m.name for m in marks if not m.offered and m.name not in criteria.may_be_absent]
    if absent := absent or [m.name for m in measured if not m.offered]:
        return [
            f"The product gives no usable {joined(absent)}, which a pass needs unless the criteria"
            " say `may_be_absent`."
        ]
    if summary.measurements_only and not measured:
        return ["The criteria set no limit on any measurement that the product gives."]
    patients = {m.name: m.n_patients for m in marks if m.offered}
    patients |= {m.name: m.n_patients for m in measured}
    return [
        f"{name} is scored on {count(number, 'patient')}; {needed}."
        for name, number in patients.items()
        if number < criteria.min_patients
    ]


def unscored_films_reason(summary: Summary, criteria: Criteria) -> str | None:
    """Why too many traced films went unscored for a pass, if they did."""
    traced = summary.n_images + summary.n_unscored
    if 100 * summary.n_unscored <= criteria.max_unscored_percent * traced:
        return None
    return (
        f"{summary.n_unscored} of {count(traced, 'traced film')} went unscored; at most "
        f"{criteria.max_unscored_percent:g} % may."
    )


def _unscored_reasons(summary: Summary, criteria: Criteria) -> list[str]:
    if reason := unscored_films_reason(summary, criteria):
        return [reason]
    short = [
        f"{mark.name} ({mark.n_traced - mark.n_scored} of {mark.n_traced})"
        for mark in summary.landmarks
        if criteria.limit_mm(mark.name)
        and 100 * (mark.n_traced - mark.n_scored) > criteria.max_unscored_percent * mark.n_traced
    ]
    short += [
        f"{m.name} ({m.n_traced - m.n_images} of {m.n_traced})"
        for m in summary.measurements
        if summary.measurements_only
        and m.offered
        and m.name in measurement_limits(summary, criteria)
        and 100 * (m.n_traced - m.n_images) > criteria.max_unscored_percent * m.n_traced
    ]
    limit = f"{criteria.max_unscored_percent:g} %"
    return (
        [f"Over {limit} of the traced points went unscored for {some(short, 19)}."] if short else []
    )
