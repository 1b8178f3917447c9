"""What every view says has changed since an earlier result."""

from collections.abc import Sequence

from acceptance.comparison.dropped_films import are_many
from acceptance.report import phrases
from acceptance.report.device_view import label_of
from acceptance.report.document import Block, Bullets, Cell, Heading, Table
from acceptance.report.phrases import interval, number
from acceptance.result import Baseline, DeviceChange, DeviceResult, Movement
from acceptance.verdict.decision import Verdict
from acceptance.verdict.recommendation import Recommendation
from models.common.text import count, decimals_for, some, unit_in_heading, with_unit
from models.landmarks import spoken_name

_HEADINGS = ("Item", "Films (patients)", "Systematic shift", "95 % interval", "Mean distance moved")
_METHOD = (
    "On the same films, the product's answers are compared. On new patients, its offsets from the"
    " tracing are. A shift in bold stands out even among so many."
)
_MOST_MOVED = 6
_LARGE_SHIFT = 1.5
"""In mm or degrees. Beside a shift of this size, nobody is told that nothing has moved."""


# Sentences


def before_and_now(change: DeviceChange) -> str:
    """Give one device's recommendation, verdict and MRE in the earlier test and in this one."""
    if change.verdict_before is None:
        return "It was not in the earlier test."
    if change.verdict_now is None:
        return "It is not in this test."
    verdicts = f"The verdict was {change.verdict_before}, and is now {change.verdict_now}."
    if change.verdict_before == change.verdict_now:
        verdicts = f"The verdict is still {change.verdict_now}."
    sentences = [_recommendations(change), verdicts, _unanswered(change), _mres(change)]
    if change.is_without_adaptation:
        sentences.insert(0, "This is without the adaptation.")
    return " ".join(filter(None, sentences))


def _recommendations(change: DeviceChange) -> str | None:
    before = change.recommendation_before
    now = change.recommendation_now
    if now is None:
        return None
    if before is None:
        return "The earlier test gave no recommendation."
    if before == now:
        return f'The recommendation is still "{label_of(now)}".'
    return f'The recommendation was "{label_of(before)}", and is now "{label_of(now)}".'


def _unanswered(change: DeviceChange) -> str | None:
    if not (change.n_unanswered_before or change.n_unanswered_now):
        return None
    return f"Traced films with no answer: {_unanswered_before_and_now(change)}."


def _unanswered_before_and_now(change: DeviceChange) -> str:
    now = f"{change.n_unanswered_now} now"
    if change.n_unanswered_before is None:
        return now
    return f"{change.n_unanswered_before} before, {now}"


def _answers_other_films(change: DeviceChange) -> bool:
    """Whether the two MREs leave out such different films that they do not compare."""
    n_more_or_fewer = abs(change.n_unanswered_now - (change.n_unanswered_before or 0))
    return are_many(max(n_more_or_fewer, change.n_no_longer_answered), change.n_paired_images)


def _mres(change: DeviceChange) -> str | None:
    if change.mre_before_mm is None or change.mre_now_mm is None:
        return None
    if not _answers_other_films(change):
        return f"MRE {number(change.mre_before_mm)}, now {number(change.mre_now_mm)} mm."
    text = "An MRE leaves those out, so the two do not compare."
    if change.paired_change_mm is None:
        return text
    films = count(change.n_paired_images, "film")
    by_mm = number(change.paired_change_mm, signed=True)
    return f"{text} On the {films} that both tests scored, it has changed by {by_mm} mm."


def worsening(change: DeviceChange) -> str | None:
    """Say what has really worsened, if anything has."""
    return f"Worse than before: {phrases.what_is_worse(change)}." if change.worse else None


def clear_movements(change: DeviceChange) -> str | None:
    """Say which landmarks and which of the clinic's measurements have clearly moved."""
    compared = [moved for moved in change.movements if moved.name not in change.in_appendix]
    if not compared:
        return None
    clear = [moved for moved in compared if moved.clear]
    may_have_moved = any(moved.unit and abs(moved.shift) > _LARGE_SHIFT for moved in compared)
    if not clear and may_have_moved:
        return "There are too few patients to tell which of your items have moved."
    if not clear:
        return "Nothing that you use has clearly moved."
    measurements = [moved for moved in clear if moved.kind == "measurement"]
    landmarks = [moved for moved in clear if moved.kind == "landmark"]
    landmarks.sort(key=lambda moved: -(moved.mean_distance or abs(moved.shift)))
    lists = [_with_distances(group) for group in (measurements, landmarks) if group]
    return f"Moved: {'; '.join(lists)}."


def _with_distances(movements: Sequence[Movement]) -> str:
    sizes = {spoken_name(moved.name): _how_far(moved) for moved in movements}
    return some([f"{name} {size}" for name, size in sizes.items()], _MOST_MOVED)


def _how_far(moved: Movement) -> str:
    digits = 1 if moved.unit else 3
    is_mostly_scatter = (moved.mean_distance or 0) > 2 * abs(moved.shift)
    if is_mostly_scatter:
        distance = number(moved.mean_distance, digits)
        return f"{with_unit(distance, moved.unit)} in varying directions"
    shift = number(moved.shift, digits, signed=moved.kind != "landmark")
    return with_unit(shift, moved.unit)


def baseline_heading(baseline: Baseline) -> str:
    """Name the earlier test by its date, and by its product if that has a name."""
    if baseline.product:
        return f"Changes since {baseline.product} was tested on {baseline.date:%Y-%m-%d}"
    return f"Changes since {baseline.date:%Y-%m-%d}"


def changes_in_words(baseline: Baseline) -> list[str]:
    """A paragraph for each device, and then the notes on what else differs between the tests."""
    paragraphs = []
    for change in baseline.devices:
        sentences = [before_and_now(change), worsening(change), clear_movements(change)]
        paragraphs.append(f"{change.name}: {' '.join(filter(None, sentences))}")
    return [*paragraphs, *baseline.notes]


# Tables


def baseline_table(baseline: Baseline) -> phrases.TableText:
    """Tabulate each device's recommendation and MRE, in the baseline and now."""
    headings = ["Unit", "Before", "Now", "No answer", "Same films"]
    rows = [_outcomes(change) for change in baseline.devices]
    mres = [mm for change in baseline.devices for mm in (change.mre_before_mm, change.mre_now_mm)]
    if any(mm is not None for mm in mres):
        headings += ["MRE change on those, mm", "MRE on all answered, mm"]
        for row, change in zip(rows, baseline.devices, strict=True):
            row += [_on_the_same_films(change), _on_all_films(change)]
    return headings, rows


def _outcomes(change: DeviceChange) -> list[str]:
    return [
        change.name,
        _outcome(change.recommendation_before, change.verdict_before),
        _outcome(change.recommendation_now, change.verdict_now),
        _unanswered_before_and_now(change),
        str(change.n_paired_images),
    ]


def _outcome(recommendation: Recommendation | None, verdict: Verdict | None) -> str:
    if verdict is None:
        return "not tested"
    if recommendation is None:
        return verdict
    return f"{label_of(recommendation)} ({verdict})"


def _on_the_same_films(change: DeviceChange) -> str:
    if change.paired_change_mm is None:
        return ""
    text = number(change.paired_change_mm, signed=True)
    if change.paired_change_ci_mm:
        text += f" ({interval(change.paired_change_ci_mm)})"
    return text


def _on_all_films(change: DeviceChange) -> str:
    if change.change_mm is None:
        return ""
    if _answers_other_films(change):
        return "not comparable"
    text = f"{number(change.mre_before_mm)}, now {number(change.mre_now_mm)}"
    if change.change_ci_mm:
        text += f": {number(change.change_mm, signed=True)} ({interval(change.change_ci_mm)})"
    return text


def baseline_blocks(baseline: Baseline, detailed: Sequence[DeviceResult]) -> list[Block]:
    """Lay out the changes since an earlier result, item by item for the `detailed` devices."""
    key = "A positive change is a larger error. Intervals are 95 %."
    blocks: list[Block] = [
        Heading(baseline_heading(baseline)),
        Bullets(changes_in_words(baseline)),
        Table(*baseline_table(baseline), key, prose=True),
    ]
    names = {device.name for device in detailed}
    for change in baseline.devices:
        if change.movements and change.name in names:
            rows = [_movement_row(moved, change) for moved in change.movements]
            blocks += [Heading(change.name, 3), Table(_HEADINGS, rows, _METHOD)]
    return blocks


def _movement_row(moved: Movement, change: DeviceChange) -> list[str | Cell]:
    decimals = decimals_for(moved.unit)
    shift = number(moved.shift, decimals, signed=moved.kind == "measurement")
    mark = " (worse)" if moved.name in change.worse else ""
    return [
        f"{spoken_name(moved.name)}, {unit_in_heading(moved.unit)}{mark}",
        f"{moved.films} ({moved.n_patients})",
        Cell(shift, bold=moved.clear),
        interval(moved.interval, decimals),
        number(moved.mean_distance, decimals),
    ]
