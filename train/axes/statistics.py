"""The study's statistics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # its `stats` is slow to load, and does so on first use

NOT_RUN = "not run"


def mean_sd(values: Sequence[float], digits: int = 2) -> str:
    """Format the mean and the sample SD of the seeds' values.

    >>> mean_sd([1.0, 2.0, 3.0]), mean_sd([2.0]), mean_sd([])
    ('2.00 ± 1.00', '2.00', 'not run')
    """
    if not len(values := [value for value in values if not np.isnan(value)]):
        return NOT_RUN
    return published(
        (float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None), digits
    )


def published(figure: tuple[float, float | None] | None, digits: int = 2) -> str:
    """Format a (mean, SD) pair as the paper prints it, or "-" if there is none."""
    if figure is None:
        return "-"
    mean, deviation = figure
    return f"{mean:.{digits}f}" + ("" if deviation is None else f" ± {deviation:.{digits}f}")


def p_value(p: float) -> str:
    """Format p to three decimals, and never as zero.

    >>> p_value(0.046875), p_value(0.0004)
    ('p = 0.047', 'p < 0.001')
    """
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


@dataclass(frozen=True)
class PairedTest:
    """The p values and effect sizes of a paired comparison."""

    wilcoxon_p: float
    shapiro_p: float
    """Of the differences."""
    rank_biserial: float
    cohens_dz: float


def paired_test(first: Sequence[float], second: Sequence[float]) -> PairedTest | None:
    """Test `second` against `first`, two-sided. Return None with under three differing pairs."""
    differences = np.subtract(second, first)
    if np.count_nonzero(differences) < 3 or not np.ptp(differences):
        return None
    signed = differences[differences != 0]
    ranks = scipy.stats.rankdata(abs(signed))
    return PairedTest(
        float(scipy.stats.wilcoxon(differences).pvalue),
        float(scipy.stats.shapiro(differences).pvalue),
        float((ranks * np.sign(signed)).sum() / ranks.sum()),
        float(differences.mean() / differences.std(ddof=1)),
    )
