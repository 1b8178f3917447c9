"""Scoring, auditing and judging one subject on every device of a clinic."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from acceptance import paper
from acceptance.advice import next_steps
from acceptance.audits.calibration import Ruler, audit_scale
from acceptance.audits.independence import audit_circularity, seen_in_training
from acceptance.cases import Case, Clinic
from acceptance.metrics import mre
from acceptance.predicting import Subject, audit_predictions
from acceptance.references import in_domain_reference, paper_device, paper_figures
from acceptance.result import Device, Finding, Record, Result, Skipped, Summary
from acceptance.scoring import Scores, scored_images, summarise
from acceptance.text import count, some
from acceptance.verdict import judge, unscored_images_reason, worst_of

WORST_IMAGES = 3
_PROMISED_COVERAGE_PERCENT = 90.0


@dataclass
class Assessment:
    clinic: Clinic
    subject: Subject
    record: Record
    rulers: Mapping[str, list[Ruler]]
    finetune_command: str | None

    def __post_init__(self) -> None:
        self._findings = [*self.clinic.findings, *self.subject.findings]
        self._skipped: list[Skipped] = []
        self._in_domain = in_domain_reference(self.subject.in_domain_mre_mm, self.subject.card)

    def result(self) -> Result:
        scored, unscored = self._sort_cases()
        self._findings += audit_predictions(self.subject)
        groups: dict[str | None, tuple[list[Case], list[Case]]] = defaultdict(lambda: ([], []))
        for side, cases in enumerate((scored, unscored)):
            for case in cases:
                groups[case.device][side].append(case)
        names = {case.device for case in self.clinic.cases if case.device} | {
            *self.clinic.untraced_devices
        }
        devices = [self._device(name, *groups[name]) for name in sorted(names, key=str.casefold)]
        scores = Scores.of(scored, self.subject.predictions)
        overall = self._summarise(scores, unscored)
        verdicts = [device.verdict for device in devices]
        reasons = [
            f"{verdict.capitalize()}: {some([d.name for d in devices if d.verdict == verdict])}."
            for verdict in ("fail", "inconclusive")
            if verdict in verdicts
        ]
        if orphans := len(groups[None][1]):
            reason = unscored_images_reason(overall, self.record.criteria)
            message = (
                f"{count(orphans, 'traced image')} unscored and of no known device, counted against"
                " the whole run."
            )
            self._findings.append(
                Finding(code="device_unknown", message=message, blocks_pass=bool(reason))
            )
            if reason:
                verdicts.append("inconclusive")
                reasons.append(f"{reason} The device of {orphans} cannot be known.")
        return Result(
            verdict=worst_of(verdicts),
            reasons=reasons,
            overall=overall,
            devices=devices,
            findings=sorted(self._findings, key=lambda f: (not f.blocks_pass, f.image is not None)),
            skipped=[*self._skipped, *self.clinic.skipped],
            in_domain=self._in_domain,
            paper=paper_figures(self.subject.card),
            human_reference_mm=paper.HUMAN_MEAN_MM,
            record=self.record,
            images=scored_images(scores),
        )

    def _sort_cases(self) -> tuple[list[Case], list[Case]]:
        """The scored and the unscored; those left out on purpose are neither."""
        card = self.subject.card
        seen = seen_in_training(self.clinic.cases, card.training) if card else {}
        scored, unscored = [], []
        for case in self.clinic.cases:
            left_out = case.left_out
            if case in seen:
                code, left_out = seen[case]
                self._findings.append(
                    Finding(
                        code=code, message=f"It {left_out}", device=case.device, image=case.label
                    )
                )
            reason = left_out or case.unscored or self.subject.unscored.get(case)
            if reason is None:
                scored.append(case)
                continue
            self.subject.predictions.pop(case, None)
            self._skipped.append(
                Skipped(
                    image=case.label,
                    reason=reason,
                    device=case.device,
                    counts_as_unscored=not left_out,
                )
            )
            if not left_out:
                unscored.append(case)
        return scored, unscored

    def _summarise(self, scores: Scores, unscored: Sequence[Case]) -> Summary:
        in_domain_mm = self._in_domain.mre_mm if self._in_domain else None
        return summarise(scores, unscored, self.record.criteria, in_domain_mm, self.record.seed)

    def _device(self, name: str, scored: Sequence[Case], unscored: Sequence[Case]) -> Device:
        scores, criteria = Scores.of(scored, self.subject.predictions), self.record.criteria
        summary, errors = self._summarise(scores, unscored), scores.errors_mm
        scale = audit_scale(name, scored, errors, self.rulers.get(name, ()), criteria)
        findings = [*scale.findings, *audit_circularity(name, scored, scores.predicted_px)]
        if number := self.clinic.untraced_devices.get(name):
            message = (
                f"The folder holds {count(number, 'cephalogram')} from this device, and none is"
                " traced."
            )
            findings.append(
                Finding(code="no_tracings", message=message, device=name, blocks_pass=True)
            )
        coverage = summary.radius_coverage_ci_percent
        if coverage and coverage[1] < _PROMISED_COVERAGE_PERCENT:
            message = (
                f"The model's 90 % radius holds only {summary.radius_coverage_percent:.0f} % of the"
                " traced points, so here it is surer than it should be."
            )
            findings.append(Finding(code="radius_undercovers", message=message, device=name))
        self._findings += findings
        rescaled = [
            self._summarise(scores.rescaled(factors), unscored) for factors in scale.other_scales
        ]
        judgement = judge(summary, rescaled, findings, criteria)
        worst_first = np.argsort([-mre(row) for row in errors], kind="stable")
        return Device(
            **dict(summary),
            name=name,
            verdict=judgement.verdict,
            reasons=judgement.reasons,
            next_steps=next_steps(judgement, findings, self.finetune_command),
            checks=judgement.checks,
            calibration=scale.calibration,
            paper=paper_device(name),
            worst_images=[scored[row].label for row in worst_first[:WORST_IMAGES]],
        )
