"""What to do about a verdict."""

from collections.abc import Iterator, Sequence

from acceptance.audits.findings import MISREADINGS, Finding
from acceptance.scoring.summary import Summary
from acceptance.verdict.criteria import Criteria
from acceptance.verdict.decision import Judgement
from models.common.text import count, some

STOP_RULE = (
    "Stop relying on it, and test again, after a software update, a service visit or a changed"
    " pixel size, or when you find a relied-on point over {0.gross_mm:g} mm off on two films in"
    " twenty."
)


def next_steps(
    judgement: Judgement,
    summary: Summary,
    findings: Sequence[Finding],
    criteria: Criteria,
    finetune_command: str | None,
) -> list[str]:
    """What the clinic should do about one unit, the most pressing first."""
    if judgement.verdict == "pass":
        return ["Keep this report, and test again after a software update or a service visit."]
    # What else was found may only follow from a misreading.
    misread = [finding for finding in findings if finding.code in MISREADINGS]
    steps = list(dict.fromkeys(f.remedy.text for f in misread or findings if f.blocks_pass))
    if misread:
        return steps
    blocked = bool(steps)
    if judgement.too_many_unscored:
        steps.append("Put right the skipped films or missing points, and run again.")
    if judgement.needs_ruler and not blocked:
        steps.append(
            "Settle the scale: give films that show the ruler and no pixel size of your own, or"
            " measure the ruler by hand with --ruler."
        )
    if judgement.disputed:
        steps.append("Trace the disputed films blind, give them as --gt-disputed, and run again.")
    if judgement.more_images and not blocked:
        steps.append(_trace_more(judgement.more_images, criteria))
        near = [
            c.name
            for c in judgement.checks
            if c.status == "undecided" and c.interval and not c.more_images
        ]
        if near and not (criteria.looks or judgement.disputed):
            steps.append(f"More films are unlikely to decide {some(near)}: check by hand.")
    steps += _about_the_product(judgement, summary, finetune_command, blocked=blocked)
    if not steps and criteria.looks:
        return ["The interim analyses are used up. Check what is undecided by hand."]
    return steps or [
        "A figure is missing, or so near its limit that more films are unlikely to decide it."
        " Check what is undecided by hand."
    ]


def _trace_more(number: int, criteria: Criteria) -> str:
    if criteria.looks:
        return (
            f"Trace {count(number, 'more film')}, each of a new patient, for the next planned look."
        )
    return (
        f"Trace about {count(number, 'more film')}, each of a new patient. Judging again and again"
        " favours a pass, so plan the numbers first with `looks` in the criteria."
    )


def _about_the_product(
    judgement: Judgement, summary: Summary, finetune_command: str | None, *, blocked: bool
) -> Iterator[str]:
    failed = judgement.verdict == "fail"
    kind = "measurement" if summary.measurements_only else "landmark"
    if blocked and not failed:
        return
    doubtful = [item for item in judgement.scope if item.kind == kind and item.status != "rely"]
    systematic = [item.name for item in doubtful if item.steady_offset]
    if failed:
        yield "On this unit, correct by hand whatever the scope does not say to rely on."
    one_tracer = not any(m.tracers for m in summary.measurements) and not summary.tracer_agreement
    if systematic:
        remedies = ["add a second tracer"] if one_tracer else []
        if kind == "landmark":
            remedies.append("adapt the product with ceph-adapt")
        offset = f"The systematic offset of {some(systematic)} may be a difference of definition"
        ending = f": {', or '.join(remedies)}" if remedies else ""
        yield f"{offset}, and no fault{ending}."
    # One person's habit is no ground for a complaint.
    unexplained = [item for item in doubtful if item.status == "check" and not item.steady_offset]
    if failed and finetune_command:
        yield (
            "Fine-tune on about 20 traced films of this unit, then test again on other patients:"
            f" {finetune_command}"
        )
    elif failed and (unexplained or not systematic or not one_tracer):
        yield "Send this report to the maker of the software, or test another product."
