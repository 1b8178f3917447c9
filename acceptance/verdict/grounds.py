"""What a device's recommendation rests on: its verdict, and what the clinic wants of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from acceptance.criteria import Criteria
from acceptance.findings import Finding
from acceptance.scoring.summary import Summary
from acceptance.spec import FurtherLook
from acceptance.verdict.checks import Check
from acceptance.verdict.clinic_measurements import ClinicMeasurement
from acceptance.verdict.decision import Judgement
from acceptance.verdict.rules import Case
from models.common.messages import Message


@dataclass(frozen=True, kw_only=True)
class Grounds:
    """All that the recommendation and the advice may look at on one device."""

    judgement: Judgement
    is_model: bool = False
    """The product is run here, and has no export."""
    measurements: Sequence[ClinicMeasurement] = ()
    """The clinic's measurements."""
    names_its_measurements: bool = False
    """The clinic named them. Otherwise they are the common ones, and any landmark may matter."""
    unanswered: Sequence[Message] = ()
    """The labels of the traced films for which the product has no row, or only a blank one."""
    n_without_a_row: int = 0
    """Those of them that are among the unscored films. The rest of those are not its fault."""
    findings_on_the_run: Sequence[Finding] = ()
    """Those that rule out a pass, and name no device."""
    not_covered: Sequence[str] = ()
    """The kinds of patient of whom too few were traced, in words for a sentence."""
    planned_looks: Sequence[int] = ()
    """The test's interim analyses. A device that is judged once joins them when more is traced."""
    further_look: FurtherLook | None = None
    """The sample size that an earlier run of this test asked for."""
    at_further_look: Case | None = None
    """With patients traced since that run: what holds on those that the further look allows."""

    @property
    def case(self) -> Case:
        """The figures, checks and scope behind the verdict."""
        return self.judgement.case

    @property
    def summary(self) -> Summary:
        """The device's figures."""
        return self.case.summary

    @property
    def criteria(self) -> Criteria:
        """The limits."""
        return self.case.criteria

    def check_on(self, kind: str) -> Check | None:
        """The verdict's one limit of a kind, such as "mre", if it has that."""
        return next((check for check in self.case.checks if check.kind == kind), None)

    @property
    def measurements_to_count(self) -> list[ClinicMeasurement]:
        """The clinic's measurements, less those that it is not the product's fault to lack."""
        return [one for one in self.measurements if one.was_compared or one.status == "absent"]

    @property
    def worst_share_unanswered(self) -> tuple[int, int]:
        """How many films have no answer, and of how many.

        That is among the traced films, or among all that the product was asked about, whichever
        share is larger. Easy untraced films must not make up for hard ones that were left out.
        """
        blanks = self.case.evidence.blanks
        n_traced = self.summary.n_images + self.summary.n_unscored
        of_the_traced = (len(self.unanswered), n_traced)
        of_all = (len(self.unanswered) + blanks.n_blank, n_traced + blanks.n_asked)
        return max(of_the_traced, of_all, key=lambda counts: counts[0] / max(counts[1], 1))
