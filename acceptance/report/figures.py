"""The report's plots."""

from collections.abc import Sequence

import numpy as np

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.report.document import VERDICT_COLOURS, Picture
from acceptance.report.plotting import MARKERS, PALETTE, new_figure, plain, to_picture
from acceptance.result import Result, UnitResult
from acceptance.scoring.summary import Summary
from models.landmarks import KEY_LANDMARKS, LANDMARKS

_VERDICT_MARKERS = {"pass": "o", "fail": "X", "inconclusive": "D"}


def mre_by_unit(result: Result, devices: Sequence[tuple[str, UnitResult]]) -> Picture:
    """`devices` are labelled rows; the limit and the references are those of `result`."""
    rows = [(label, device) for label, device in devices if device.mre_mm is not None]
    figure = new_figure(2.0 + 0.3 * (len(rows) + 2))
    axes, limit = figure.subplots(), result.record.criteria.mre_mm
    for row, (_, device) in enumerate(rows):
        colour = VERDICT_COLOURS[device.verdict]
        axes.plot(
            device.mre_ci_mm or (), [row, row] if device.mre_ci_mm else [], color=colour, lw=2
        )
        axes.plot([device.mre_mm or 0], [row], _VERDICT_MARKERS[device.verdict], color=colour, ms=8)
    theirs = ([f.in_domain_mm for f in result.paper], [f.cross_domain_mm for f in result.paper])
    for row, values in enumerate(theirs, len(rows)):
        axes.plot(values, [row] * len(values), "s", color="#555555", markerfacecolor="none")
    axes.axvline(limit, color="black", label=f"Limit, {limit:g} mm")
    axes.axvline(
        result.human_reference_mm,
        color="#555555",
        ls=":",
        label=f"The paper's two tracers, {result.human_reference_mm} mm",
    )
    if agreement := result.overall.tracer_agreement:
        axes.axvline(
            agreement.mean_mm,
            color=PALETTE[2],
            ls="--",
            label=f"Your tracers, {agreement.mean_mm:.2f} mm",
        )
    labels = [f"{plain(label)} ({device.verdict})" for label, device in rows]
    axes.set_yticks(
        range(len(rows) + 2), [*labels, "The paper, in-domain", "The paper, cross-domain"]
    )
    means = [device.mre_mm or 0 for _, device in rows]
    low, high = max(0.02, min([0.4, *means]) * 0.7), max(25, limit, *means) * 1.5
    ticks = [
        tick for tick in (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200) if low <= tick <= high
    ]
    axes.set(xscale="log", xlim=(low, high), ylim=(len(rows) + 1.6, -0.6))
    axes.set_xlabel("MRE and its 95 % interval, mm (log scale)")
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.grid(axis="x", color="#e6e6e6")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return to_picture(figure, "MRE of each device against the limit, the paper and human tracers")


def sdr_curves(result: Result, devices: Sequence[UnitResult]) -> Picture:
    figure = new_figure(3.4)
    axes = figure.subplots()
    curves: list[tuple[str, Summary]] = [(d.name, d) for d in devices if d.n_images]
    lines, labels = [], []
    for number, (name, summary) in enumerate(curves):
        x, y = (
            list(map(float, summary.sdr_curve_percent)),
            np.array(list(summary.sdr_curve_percent.values()), float),
        )
        if number < len(PALETTE) - 1:
            lines += axes.plot(
                x, y, color=PALETTE[number], marker=MARKERS[number], markevery=(number % 4, 4), ms=5
            )
            labels.append(plain(name, 30))
        else:
            others = axes.plot(x, y, color="#bbbbbb", lw=0.8, zorder=1)
            lines, labels = (
                [*lines[: len(PALETTE) - 1], *others],
                [*labels[: len(PALETTE) - 1], "Other devices"],
            )
    minima = result.record.criteria.sdr_percent
    lines += axes.plot(list(map(float, minima)), list(minima.values()), "k+", ms=14, mew=2)
    axes.set(
        xlim=(0, 8),
        ylim=(0, 102),
        xlabel="Distance from the traced point, mm",
        ylabel="Points within it, %",
    )
    axes.grid(color="#e6e6e6")
    figure.legend(lines, [*labels, "Minimum"], loc="outside right center", frameon=False)
    return to_picture(figure, "Successful detection rate against distance, for each device")


def offsets(summary: Summary) -> Picture:
    """One column for each landmark: the mean offset and one SD to either side."""
    figure = new_figure(3.0)
    axes, marks = figure.subplots(), summary.landmarks
    for axis, label in enumerate(("x, towards the face", "y, downward")):
        axes.errorbar(
            np.arange(len(marks)) + (axis - 0.5) * 0.3,
            np.array([mark.offset_mm[axis] for mark in marks], float),
            np.array([mark.offset_sd_mm[axis] for mark in marks], float),
            fmt=MARKERS[axis],
            color=PALETTE[axis],
            ms=4,
            label=label,
        )
    axes.axhline(0, color="black", lw=0.8)
    axes.set_xticks(
        range(len(marks)),
        [plain(mark.name, 14) + "*" * (mark.name in KEY_LANDMARKS) for mark in marks],
        rotation=90 if len(marks) > len(LANDMARKS) else 0,
    )
    axes.set_ylabel("Mean offset ± SD, mm")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return to_picture(figure, "Signed offset of each landmark over all devices")


def bland_altman(result: Result) -> Picture:
    figure = new_figure(3.3)
    summaries = {m.name: m for m in result.overall.measurements}
    names = [device.name for device in result.devices if device.n_images]
    groups = (
        {plain(name, 30): {name} for name in names}
        if len(names) <= 6
        else {"All devices": set(names)}
    )
    for axes, name in zip(figure.subplots(1, len(SKELETAL_ANGLES)), SKELETAL_ANGLES, strict=True):
        points = []
        for number, members in enumerate(groups.values()):
            pairs = np.array(
                [i.measurements[name] for i in result.images if i.device in members], float
            )
            points += axes.plot(
                pairs.mean(1),
                pairs[:, 1] - pairs[:, 0],
                MARKERS[number],
                color=PALETTE[number],
                ms=3.5,
                alpha=0.75,
            )
        if agreement := summaries[name].limits_of_agreement:
            axes.axhline(summaries[name].bias, color="black", lw=1)
            for limit in agreement:
                axes.axhline(limit, color="black", ls="--", lw=1)
        axes.set(title=name, xlabel="Mean of the two, °")
    figure.axes[0].set_ylabel("Predicted less traced, °")
    figure.legend(points, list(groups), loc="outside lower center", ncols=3, frameon=False)
    return to_picture(figure, "Bland-Altman plots of SNA, SNB and ANB")
