"""The report's sections on the scope, the second opinion, the folder and a baseline."""

from collections.abc import Sequence

from acceptance.report import wording
from acceptance.report.document import Block, Bullets, Cell, Heading, Paragraph, Table, status_cell
from acceptance.report.wording import interval, number
from acceptance.result import Baseline, Result, UnitResult
from acceptance.scoring.summary import BesideTracers
from acceptance.second_opinion.disputes import DISPUTED_MM
from models.common.text import with_unit
from models.landmarks import full_name

_MOST_DISPUTES = 40


def scope_blocks(result: Result, devices: Sequence[UnitResult]) -> list[Block]:
    if not (devices := [device for device in devices if device.scope]):
        return []
    blocks: list[Block] = [
        Heading("What to rely on"),
        Paragraph(
            f"Rely: the whole interval ({wording.level(result.record.criteria)}) of the mean error"
            " is within the limit. Check: it is clearly not, or gross errors are common. While the"
            " inputs are in doubt, nothing is marked rely."
        ),
    ]
    for device in devices:
        beside: dict[tuple[str, str], BesideTracers | None] = {
            ("landmark", m.name): m.tracers for m in device.landmarks
        }
        beside |= {("measurement", m.name): m.tracers for m in device.measurements}
        approximate = {m.name: m.approximate for m in device.measurements if m.approximate}
        two = any(beside.values())
        rows: list[list[str | Cell]] = []
        for item in device.scope:
            digits, tracers = wording.digits_for(item.unit), beside[item.kind, item.name]
            long = full_name(item.name) if item.kind == "landmark" else item.name
            remarks = [
                item.note
                or (
                    item.steady_offset
                    and f"steadily {with_unit(number(item.steady_offset, 1), item.unit)} off"
                ),
                item.kind == "measurement"
                and item.name in approximate
                and f"approximate: {approximate[item.name]}",
            ]
            apart = (
                (tracers.product_to_tracers, tracers.between_tracers) if tracers else (None, None)
            )
            rows.append(
                [
                    item.name if long == item.name else f"{item.name}, {long}",
                    status_cell(item.status, item.status + "†" * (item.basis == "tracers")),
                    f"{number(item.value, digits)} ({interval(item.interval, digits, '-')})",
                    with_unit(item.limit, item.unit),
                    *[number(value, digits) for value in apart] * two,
                    "; ".join(str(remark) for remark in remarks if remark),
                ]
            )
        headings = [
            "Item",
            "Scope",
            "Mean error",
            "Limit",
            *["Product to tracers", "Tracer to tracer"] * two,
            "Remarks",
        ]
        notes = [
            wording.BY_TRACERS * any(i.basis == "tracers" for i in device.scope),
            wording.adaptation_gain(device),
        ]
        blocks += [
            Heading(device.name, 3),
            Table(headings, rows, " ".join(filter(None, notes)) or None, prose=True),
        ]
    return blocks


def second_opinion_blocks(devices: Sequence[UnitResult]) -> list[Block]:
    opinions = {
        d.name: d.second_opinion for d in devices if d.second_opinion and d.second_opinion.n_images
    }
    if not opinions:
        return []
    blocks: list[Block] = [
        Heading("Second opinion"),
        Paragraph(
            "The bundled model was run on untraced films. A point is disputed where it is"
            f" confident and, apart from a steady offset, over {DISPUTED_MM:g} mm from the product."
            " Either may be the one that is wrong: trace those films blind to find out."
        ),
        Bullets(
            [f"{name}: {wording.second_opinion(opinion)}" for name, opinion in opinions.items()]
        ),
    ]
    rows = [
        [name, dispute.image, dispute.landmark, number(dispute.distance_mm, 1)]
        for name, opinion in opinions.items()
        for dispute in opinion.disputed[:_MOST_DISPUTES]
    ]
    cut = any(len(opinion.disputed) > _MOST_DISPUTES for opinion in opinions.values())
    table = Table(
        ["Unit", "Film", "Landmark", "Apart, mm"],
        rows,
        "The rest are in result.json." if cut else None,
        prose=True,
    )
    return [*blocks, *[table] * bool(rows)]


def survey_blocks(result: Result) -> list[Block]:
    rows = [
        [device.name, ", ".join(device.inventory.to_trace)]
        for device in result.devices
        if device.inventory
    ]
    doubts = [
        f"{f.device}: {f.message}"
        for f in result.findings
        if f.blocks_pass and f.code != "no_tracings"
    ]
    return [
        Heading("The folder"),
        Paragraph(wording.SURVEY),
        Table(*wording.inventory_table(result)),
        Bullets(doubts),
        Heading("What to trace"),
        Paragraph(wording.WHAT_TO_TRACE),
        Table(["Unit", "Films, in order"], rows, prose=True),
        *second_opinion_blocks(result.devices),
    ]


def baseline_blocks(baseline: Baseline, detailed: Sequence[UnitResult]) -> list[Block]:
    blocks: list[Block] = [
        Heading(f"Changes since {baseline.date:%Y-%m-%d}"),
        Bullets([*baseline.notes, *wording.clear_movements(baseline)]),
        Table(*wording.baseline_table(baseline), "A positive change is a larger error."),
    ]
    names = {device.name for device in detailed}
    for change in baseline.devices:
        rows: list[list[str | Cell]] = [
            [
                f"{m.name}, {m.unit or 'ratio'}",
                f"{m.films} ({m.n_patients})",
                Cell(
                    number(
                        m.shift,
                        digits := wording.digits_for(m.unit),
                        signed=m.kind == "measurement",
                    ),
                    bold=m.clear,
                ),
                interval(m.interval, digits),
                number(m.mean_distance, digits),
            ]
            for m in change.movements
        ]
        if rows and change.name in names:
            headings = [
                "Item",
                "Films (patients)",
                "Steady shift",
                "95 % interval",
                "Mean distance moved",
            ]
            note = (
                "On the same films, the product's answers are compared. On new patients, its"
                " offsets from the tracing are. A shift in bold stands out even among so many."
            )
            blocks += [Heading(change.name, 3), Table(headings, rows, note)]
    return blocks
