"""A result in the terminal, within 100 columns."""

import textwrap
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.audits.findings import Code
from acceptance.report import wording
from acceptance.result import Baseline, Comparison, Result, UnitResult
from acceptance.scoring import paper
from acceptance.scoring.summary import Summary
from acceptance.verdict.criteria import PROVENANCE
from models.common.text import some, with_unit

WIDTH = 100
_STYLES = {"pass": "bold blue", "fail": "bold red", "inconclusive": "bold yellow"}
_MOST_OF_A_KIND, _MOST_SKIPPED = 3, 10
_LINES_FOR_ONE_UNIT, _LINES_FOR_EACH_UNIT = 23, 7
"""The most that is printed without --verbose. The command adds a line of its own."""
_ONLY_IF_VERBOSE = (
    Code.UNTRACED_IMAGES, Code.UNTRACED_PREDICTIONS, Code.MATCHED_LOOSELY, Code.FILES_IGNORED,
    Code.CRITERIA_QUERIED,
)  # fmt: skip


def new_console() -> Console:
    """Make a console that prints text as it is, with no markup, emoji or highlighting."""
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = min(max(console.width, 80), WIDTH) if console.is_terminal else WIDTH
    return console


def table(
    headings: Sequence[str], rows: Sequence[Sequence[str | Text]], *, rigid: bool = False
) -> Table:
    """Make a table. With `rigid`, columns are packed tightly and only the first may wrap."""
    padding = (0, 0, 0, 0 if rigid else 1)
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=padding)
    grid.add_column(headings[0], overflow="fold")
    for heading in headings[1:]:
        grid.add_column(heading, justify="right", overflow="fold", no_wrap=rigid)
    for row in rows:
        grid.add_row(*(Text(cell) if isinstance(cell, str) else cell for cell in row))
    return grid


def _verdict(verdict: str) -> Text:
    return Text(verdict.upper(), _STYLES[verdict])


def _wrapped(
    sentences: Iterable[str | None], console: Console, most: int | None = None, indent: str = "  "
) -> list[str]:
    """Wrap the sentences to the console's width, and cut them off after `most` lines."""
    wrapper = textwrap.TextWrapper(console.width, indent, indent + "  ", break_on_hyphens=False)
    lines = [line for sentence in filter(None, sentences) for line in wrapper.wrap(sentence)]
    if most is None or len(lines) <= most:
        return lines
    return [*lines[: most - 1], lines[most - 1][: console.width - 4].rsplit(" ", 1)[0] + " ..."]


def _accuracy_table(result: Result) -> Table:
    headings = ["MRE ± SD\nmm", "95 %\ninterval", "SDR %\n2 mm", "2.5", "3", "4", "GD %"]
    if result.overall.measurements_only:
        headings = [f"{name} error °" for name in SKELETAL_ANGLES]
    named: list[tuple[str, Summary, str]] = [(d.name, d, d.verdict) for d in result.devices]
    if len(named) > 1:
        named.append(("Overall", result.overall, result.verdict))
    rows: list[list[str | Text]] = []
    for name, summary, verdict in named:
        cells = wording.accuracy_cells(summary, compact=True)
        if summary.measurements_only:
            cells[1:] = [
                wording.number(m.mean_absolute_error)
                for m in summary.measurements
                if m.name in SKELETAL_ANGLES
            ]
        shown = name if len(named) > 1 else textwrap.shorten(name, 28, placeholder="...")
        rows.append([shown, *cells, _verdict(verdict)])
    return table(["Unit", "n", *headings, "Verdict"], rows, rigid=True)


def _about(device: UnitResult, result: Result, *, verbose: bool) -> list[str | None]:
    """List what to say of a unit, the most important first, since the end may be cut off."""
    steps = [f"Next: {step}" for step in device.next_steps if device.verdict != "pass"]
    opinion, gain = device.second_opinion, device.adaptation_gain
    headline = device.headline if device.n_images else None
    if verbose:
        return [
            headline,
            *device.reasons,
            *steps,
            wording.diagnosis(device),
            *wording.unseen_errors(device),
            wording.adaptation_gain(device),
            wording.radius_coverage(device),
            wording.paper_unit(device),
        ]
    worthwhile = gain and (gain.before_mm or 0) - (gain.after_mm or 0) > 0.15
    return [
        headline,
        *device.reasons[:2],
        *steps,
        wording.second_opinion(opinion) if opinion and opinion.n_images else None,
        wording.adaptation_gain(device) if worthwhile else None,
        *(device.reasons[2:] if len(result.devices) == 1 else ()),
    ]


def _findings(result: Result, *, verbose: bool) -> list[str]:
    found = [f for f in result.findings if not (f.blocks_pass and f.device)]
    if not verbose:
        found = [f for f in found if f.code not in _ONLY_IF_VERBOSE]
    skipped = [
        f"Skipped: {s.image} {s.reason}" for s in result.skipped if verbose or s.counts_as_unscored
    ]
    most = _MOST_SKIPPED if verbose else 1
    lines = skipped[:most]
    if len(skipped) > most:
        lines.append(f"{len(skipped) - most} more were skipped.")
    for code, place, message in wording.grouped_findings(found, _MOST_OF_A_KIND if verbose else 1):
        lines.append(f"[{code}] {place}: {message}" if place else f"[{code}] {message}")
    return lines


def _changes(baseline: Baseline) -> list[str]:
    overall = [
        f"{change.name}: {change.verdict_before or 'absent'}, now {change.verdict_now or 'absent'};"
        f" MRE {wording.number(change.mre_before_mm)}, now {wording.number(change.mre_now_mm)} mm."
        for change in baseline.devices
    ]
    return [
        f"Since {baseline.date:%Y-%m-%d}: {' '.join(overall)}",
        *wording.clear_movements(baseline),
        " ".join(baseline.notes),
    ]


def _print_survey(result: Result, console: Console, *, verbose: bool) -> None:
    console.print(table(*wording.inventory_table(result)))
    for device in result.devices:
        console.print(Text(device.name, "bold"))
        problems = [
            f.message
            for f in result.findings
            if f.device == device.name and f.code == Code.CALIBRATION_SUSPECT
        ]
        first = some(device.inventory.to_trace, 30 if verbose else 3) if device.inventory else ""
        opinion = wording.second_opinion(device.second_opinion) if device.second_opinion else None
        console.print("\n".join(_wrapped([*problems, f"To trace: {first}.", opinion], console)))
    findings = _wrapped(_findings(result, verbose=verbose), console, None if verbose else 5, "")
    console.print("\n".join([*findings, *_wrapped([wording.WHAT_TO_TRACE], console, indent="")]))


def print_result(result: Result, console: Console, *, verbose: bool = False) -> None:
    """Print the accuracy, each unit's verdict and the findings: briefly, unless `verbose`."""
    synthetic = wording.SYNTHETIC if result.record.synthetic else None
    title = [result.record.title, synthetic, wording.SURVEY if result.is_survey else None]
    console.print(Text(". ".join(filter(None, title)), "bold"))
    if result.is_survey:
        _print_survey(result, console, verbose=verbose)
        return
    console.print(_accuracy_table(result))
    single = len(result.devices) == 1
    ending = [] if verbose else _wrapped([wording.against_the_paper(result)], console, indent="")
    notes = _wrapped(result.qualifications, console)
    changes = _changes(result.baseline) if result.baseline else []
    changes = _wrapped(changes, console, 5 if single and not verbose else None, "")
    findings = [*wording.left_out_of_overall(result), *_findings(result, verbose=verbose)]
    # Taken already: the title, the table, the unit's name and the verdict.
    left = _LINES_FOR_ONE_UNIT - 8 - len(ending + notes + changes)
    for device in result.devices:
        scale = wording.with_scale(device).removeprefix(device.name)
        console.print(Text.assemble((f"{device.name}: ", "bold"), _verdict(device.verdict), scale))
        # A verdict promises too much without its qualifications, so they are never cut.
        own = [note for note in device.qualifications if note not in result.qualifications]
        about = _wrapped(own, console)
        room = left - (2 if findings else 0) if single else _LINES_FOR_EACH_UNIT
        most = None if verbose else max(room - len(about), 2)
        about += _wrapped(_about(device, result, verbose=verbose), console, most)
        left = left - len(about) if single else _LINES_FOR_EACH_UNIT
        console.print("\n".join(about))
    findings = _wrapped(findings, console, None if verbose else max(left, 1), "")
    for line in [*changes, *findings, *ending]:
        console.print(line)
    more = [] if single else [wording.tally(result)]
    if verbose:
        _print_background(result, console)
    else:
        more.append("--verbose prints more.")
    console.print(Text.assemble("Verdict: ", _verdict(result.verdict), ". ", " ".join(more)))
    for line in notes:
        console.print(line)


def _print_background(result: Result, console: Console) -> None:
    if result.baseline:
        console.print(table(*wording.baseline_table(result.baseline)))
    for device in result.devices:
        rows = []
        for item in device.scope:
            error = wording.number(item.value), wording.interval(item.interval)
            rows.append(
                [item.name, item.status, item.basis, *error, with_unit(item.limit, item.unit)]
            )
        headings = [device.name, "Scope", "Basis", "Mean error", "Interval", "Limit"]
        console.print("", table(headings, rows))
    console.print("", table(*wording.paper_table(result)))
    remarks = [wording.human_reference(result), wording.gd_source(result), paper.CAVEAT]
    console.print("\n".join(["", *remarks, *wording.caveats(result), PROVENANCE, ""]))


def print_comparison(comparison: Comparison, console: Console, *, verbose: bool = False) -> None:
    """Print each product's result, then the products side by side and their differences."""
    for result in comparison.results.values():
        print_result(result, console, verbose=verbose)
        console.print()
    rows = [
        [
            device.name,
            label,
            wording.number(device.mre_mm) + wording.coverage(device),
            wording.interval(device.mre_ci_mm),
            device.verdict.upper() + (" (see above)" if device.qualifications else ""),
        ]
        for label, result in comparison.results.items()
        for device in result.devices
    ]
    console.print(Text("Side by side", "bold"))
    rows.sort(key=lambda row: row[0])
    console.print(table(["Unit", "Product", "MRE mm", "95 % interval", "Verdict"], rows))
    console.print()
    console.print(table(*wording.differences_table(comparison)))
