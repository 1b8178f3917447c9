"""The report on several products, with a page for each device that a board can sign."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from matplotlib.axes import Axes

from acceptance.catalog.subgroups import whom
from acceptance.comparison.dropped_films import n_unanswered
from acceptance.questions import Question
from acceptance.report import figures, phrases
from acceptance.report.content import DETAILED_DEVICES
from acceptance.report.device_view import lead_of
from acceptance.report.document import (
    Abridgeable,
    Block,
    Bullets,
    Cell,
    Document,
    EndOfSheet,
    Heading,
    Paragraph,
    Picture,
    SignOff,
    Table,
    verdict_cell,
)
from acceptance.report.first_table import mre_cell
from acceptance.report.phrases import AFTER_THE_SIGNATURES
from acceptance.report.plot_style import MARKERS, PALETTE, new_figure, plain, to_picture
from acceptance.report.questions import question_blocks
from acceptance.report.record import DISCLAIMER, record_table
from acceptance.report.shareable import shareable_comparison
from acceptance.result import Comparison, DeviceResult, Difference, ItemDifference, Result
from acceptance.scoring import paper
from models.common.messages import Message, counted, join, public
from models.common.text import count, decimals_for, joined, unit_in_heading
from models.landmarks import spoken_name

METHOD = (
    "Each difference is of the errors on the same films, with an interval over patients. A product"
    " is named as better only after allowing for the number of comparisons. A difference matters if"
    " it is over a quarter of the limit."
)
_MOST_LANDMARKS_NAMED = 12
_LONGEST_CHOICE = 40
"""The characters of a product's name that fit beside a box to tick."""
_MOST_PLOTS = 15
"""Every pair of six products."""
_MOST_ITEMS_PLOTTED = 45
_WIDTH_OF_AN_ITEM = 0.7
"""The share of the distance between two items over which the devices' markers are spread."""

_WORDS_FOR_THE_BETTER = {"better": "better", "slightly better": "better by too little to matter"}
_OUTCOMES_WITH_NO_BETTER = (
    "no difference that matters",
    "too few patients to say",
    "left out too often to say",
    "depends on an open question",
)
_ACCURACY_HEADINGS = ("Films", "MRE ± SD, mm", "95 % interval", "SDR 2 mm, %")
_NOTHING_IN_COMMON = Message(
    "They cannot be compared, since no traced film was scored for both at one scale."
)


# Sentences and tables


def of_devices(comparison: Comparison) -> list[Difference]:
    """The differences on each device that has films in common."""
    return [one for one in comparison.differences if one.device and one.n_images]


def which_is_better(difference: Difference) -> list[Message]:
    """Say which of two products is better on one device, for what, and for whom.

    Args:
        difference: The two products' differences on that device.

    Returns:
        Sentences that together name every item but those of the appendix, or one that says why
        nothing can be said.
    """
    if not difference.n_images:
        return [_NOTHING_IN_COMMON]
    if difference.withheld:
        in_doubt = Message(
            "Neither is named as better while the inputs are in doubt. {finding}",
            finding=difference.withheld,
        )
        return [in_doubt]
    items = _leading(_all_items(difference), difference)
    sentences = [
        *_who_dropped_films(difference),
        *_who_is_better(items, difference),
        *_who_is_better_for_whom(difference),
    ]
    for outcome in _OUTCOMES_WITH_NO_BETTER:
        with_it = [item for item in items if item.outcome == outcome]
        if with_it:
            heading = public(outcome.capitalize())
            sentences.append(Message("{heading}: {items}.", heading=heading, items=_names(with_it)))
    return sentences


def _all_items(difference: Difference) -> list[ItemDifference]:
    """The MRE first, if the products give points."""
    if difference.mre:
        return [difference.mre, *difference.items]
    return difference.items


def _leading(items: Sequence[ItemDifference], difference: Difference) -> list[ItemDifference]:
    return [item for item in items if item.name not in difference.in_appendix]


def _who_dropped_films(difference: Difference) -> Iterator[Message]:
    for product, n_films in difference.dropped_films.items():
        yield Message(
            "{product} gave no answer for {films} that the other answered, so it is not named as"
            " better.",
            product=public(product),
            films=counted(n_films, "traced film"),
        )


def _who_is_better(items: Sequence[ItemDifference], difference: Difference) -> Iterator[Message]:
    for product in (difference.first, difference.second):
        for outcome, words in _WORDS_FOR_THE_BETTER.items():
            won = [item for item in items if item.better == product and item.outcome == outcome]
            if won:
                yield Message(
                    "{product} is {better} for {items}.",
                    product=public(product),
                    better=public(words),
                    items=_names(won),
                )


def _who_is_better_for_whom(difference: Difference) -> Iterator[Message]:
    """Of each subgroup, only what does not hold for all patients."""
    for_all = {item.name: item.better for item in _all_items(difference)}
    for group in difference.subgroups:
        patients = public(whom(group.factor, group.level))
        items = _leading(group.items, difference)
        differing = [item for item in items if item.better != for_all.get(item.name)]
        for sentence in _who_is_better(differing, difference):
            yield Message("In {patients}: {sentence}", patients=patients, sentence=sentence)


def _names(items: Sequence[ItemDifference]) -> Message:
    """The items' names, with the landmarks last. Many landmarks are only counted."""
    landmarks = [spoken_name(item.name) for item in items if item.kind == "landmark"]
    others = [item.name for item in items if item.kind != "landmark"]
    if len(landmarks) > _MOST_LANDMARKS_NAMED:
        landmarks = [count(len(landmarks), "landmark")]
    return public(joined([*others, *landmarks]))


def title_of(difference: Difference, comparison: Comparison) -> str:
    """Name the device and, where there are over two products, the two that are compared."""
    if len(comparison.results) > 2:
        return f"{difference.device}: {difference.first} and {difference.second}"
    return str(difference.device)


def which_is_better_table(comparison: Comparison) -> phrases.TableText:
    """Tabulate which of each two products is better on each device."""
    rows = [
        [title_of(difference, comparison), join(" ", which_is_better(difference))]
        for difference in comparison.differences
        if difference.device
    ]
    return ["X-ray unit", "Which is better"], rows


def side_by_side(results: Mapping[str, Result], only_on: str | None = None) -> Table:
    """Tabulate each product's recommendation and missing answers, on each device or on one."""
    entries = [entry for entry in _by_device(results) if only_on in (None, entry[1].name)]
    has_mres = any(device.mre_mm is not None for _, device in entries)
    headings = ["Unit", "Product", "Recommendation", "No answer"]
    if has_mres:
        headings.append("MRE, mm (95 % interval)")
    rows = []
    for product, device in entries:
        lead = lead_of(device)
        label = verdict_cell(lead.looks_like, lead.label)
        row: list[str | Cell] = [device.name, product, label, _answers_lacking(device)]
        if has_mres:
            row.append(mre_cell(device) + phrases.coverage(device))
        qualified = "*" if device.qualifications else ""
        rows.append([*row, device.verdict.upper() + qualified])
    return Table([*headings, "Verdict"], rows, _note_on([device for _, device in entries]))


def _answers_lacking(device: DeviceResult) -> str:
    n_lacking = n_unanswered(device)
    if n_lacking is None:
        return "not known"
    text = f"{n_lacking} of {device.n_images + device.n_unscored}"
    if device.blanks and device.blanks.n_blank:
        text += f", and {device.blanks.n_blank} of {device.blanks.n_asked} untraced"
    return text


def _note_on(devices: Sequence[DeviceResult]) -> str:
    sentences = ["No answer: how many of the traced films it gave no result for."]
    if any(device.n_unanswered and device.mre_mm is not None for device in devices):
        sentences.append("An MRE leaves those films out, which flatters a product that has many.")
    if any(lead_of(device).is_usable and device.verdict != "pass" for device in devices):
        sentences.append(phrases.VERDICT_IS_STRICTER)
    if any(device.qualifications for device in devices):
        sentences.append("* Read it with the product's recommendation.")
    return " ".join(sentences)


def items_table(difference: Difference) -> Table:
    """Tabulate one device's differences, item by item."""
    larger_by = f"The error of {difference.second} is larger by"
    headings = ["Item", "Patients", larger_by, "95 % interval", "Outcome"]
    rows = []
    for item in _all_items(difference):
        digits = decimals_for(item.unit)
        row = [
            f"{spoken_name(item.name)}, {unit_in_heading(item.unit)}",
            str(item.n_patients),
            phrases.number(item.difference, digits, signed=True),
            phrases.interval(item.interval, digits),
            _outcome_in_words(item, difference),
        ]
        rows.append(row)
    return Table(headings, rows)


def _outcome_in_words(item: ItemDifference, difference: Difference) -> str:
    if difference.withheld:
        return "withheld"
    if item.better:
        return f"{item.better} is {item.outcome}"
    return item.outcome


# Plots


def differences_plots(differences: Sequence[Difference]) -> list[Picture]:
    """Draw one plot for each two products that can be compared, and answered the same films."""
    by_pair = defaultdict(list)
    for difference in differences:
        if difference.items and not (difference.withheld or difference.dropped_films):
            by_pair[difference.first, difference.second].append(difference)
    shown = list(by_pair.values())[:_MOST_PLOTS]
    return [_differences_plot(of_one_pair[: len(MARKERS)]) for of_one_pair in shown]


def _differences_plot(differences: Sequence[Difference]) -> Picture:
    """Plot each item's difference with its interval, for one pair of products on each device."""
    by_device = {str(one.device): _in_mm_or_degrees(one) for one in differences}
    every_name = [item.name for items in by_device.values() for item in items]
    names = list(dict.fromkeys(every_name))[:_MOST_ITEMS_PLOTTED]

    figure = new_figure(3.2)
    axes = figure.subplots()
    middle = (len(by_device) - 1) / 2
    for number, (device, items) in enumerate(by_device.items()):
        marker = MARKERS[number]
        colour = PALETTE[number]
        sideways = (number - middle) * _WIDTH_OF_AN_ITEM / len(by_device)
        for item in items:
            if item.name in names:
                _plot_item(axes, names.index(item.name) + sideways, item, marker, colour)
        axes.plot([], [], marker, color=colour, label=plain(device, 28))  # For the legend.

    first = plain(differences[0].first)
    second = plain(differences[0].second)
    title = f"Above the line {first} is better, and below it {second}. Filled: clearly so."
    axes.axhline(0, color="black", lw=0.8)
    axes.set_xticks(range(len(names)), [plain(name, 14) for name in names], rotation=90)
    axes.set_ylabel("Difference in error, mm or °")
    axes.set_title(title, fontsize=10)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return to_picture(figure, "The paired difference in error of each item, with its 95 % interval")


def _in_mm_or_degrees(difference: Difference) -> list[ItemDifference]:
    items = _leading(_all_items(difference), difference)
    return [item for item in items if item.unit in ("mm", "°")]


def _plot_item(axes: Axes, x: float, item: ItemDifference, marker: str, colour: str) -> None:
    interval = item.interval or (item.difference, item.difference)
    filling = colour if item.better else "white"
    axes.plot([x, x], interval, color=colour, lw=1)
    axes.plot(x, item.difference, marker, color=colour, markerfacecolor=filling, ms=4.5)


# The document


def comparison_document(comparison: Comparison, folders: Sequence[str] = ()) -> Document:
    """Lay out several products side by side.

    Args:
        comparison: Their results and differences.
        folders: The folders that hold the products' own reports, in the same order.

    Returns:
        A document that is safe to share.
    """
    comparison = shareable_comparison(comparison)
    results = comparison.results
    plots = differences_plots(of_devices(comparison))
    blocks = [
        *_pages_to_sign(comparison, plots[:1]),
        *question_blocks(_open_questions(results)),
        *_accuracy(results, folders),
        *_paired_differences(comparison, plots[1:]),
        *_records(results),
        Paragraph(DISCLAIMER, small=True),
    ]
    first_result = next(iter(results.values()))
    subtitle = phrases.subtitle(first_result.record, ", ".join(results))
    return Document("Cephalometric landmark products compared", blocks, subtitle)


def _pages_to_sign(comparison: Comparison, plots: Sequence[Picture]) -> Iterator[Block]:
    """The products side by side, and a page for each device. With one, they share a page."""
    results = comparison.results
    names = list(dict.fromkeys(device.name for _, device in _by_device(results)))
    plot = Abridgeable(full=plots, rest=plots)
    yield Heading("Recommendations")
    yield side_by_side(results)
    if len(names) == 1:
        yield from _to_choose_on(names[0], comparison)
        yield plot
        yield _sign_off(names[0], results)
        return
    yield Paragraph("Each unit's own page says which product is better, and has its boxes to sign.")
    yield plot
    yield EndOfSheet(shrink=False)
    for name in names:
        yield Heading(name)
        yield side_by_side(results, only_on=name)
        yield from _to_choose_on(name, comparison)
        yield _sign_off(name, results)


def _to_choose_on(name: str, comparison: Comparison) -> Iterator[Block]:
    """Each product's recommendation on one device in its own words, and which is better there."""
    results = comparison.results
    rows = [
        [product, join(" ", [lead_of(device).text, *map(public, device.qualifications)])]
        for product, device in _by_device(results)
        if device.name == name
    ]
    yield Table(["Product", "Its recommendation in full"], rows, prose=True)

    differences = [one for one in comparison.differences if one.device == name]
    note = f"{METHOD} The better one may still not be fit to use."
    if any(result.questions for result in results.values()):
        note += f" A question is open: see {AFTER_THE_SIGNATURES}."
    pairs = [
        [f"{one.first} and {one.second}", join(" ", which_is_better(one))] for one in differences
    ]
    better = Table(["Products", "Which is better"], pairs, note, prose=True)
    if len(pairs) == 1:
        yield better
        return
    # Every pair's sentences are among the paired differences too.
    later = Paragraph(f"Which is better, pair by pair, follows {AFTER_THE_SIGNATURES}.")
    yield Abridgeable(full=[better], brief=[later], importance=1)


def _sign_off(device: str, results: Mapping[str, Result]) -> SignOff:
    choices = [f"Choose {product[:_LONGEST_CHOICE]}" for product in results]
    return SignOff(choices=[*choices, "Choose none"], device=device)


def _open_questions(results: Mapping[str, Result]) -> list[Question]:
    """Each question once. One that is not asked of every product says whose it is."""
    questions = []
    for product, result in results.items():
        for question in result.questions:
            if not all(question in other.questions for other in results.values()):
                text = Message("For {product}: {text}", product=public(product), text=question.text)
                question = question.model_copy(update={"text": text})
            if question not in questions:
                questions.append(question)
    return questions


def _by_device(results: Mapping[str, Result]) -> list[tuple[str, DeviceResult]]:
    """Each product's name with each of its devices, in the order of the devices' names."""
    entries = [(product, device) for product in results for device in results[product].devices]
    return sorted(entries, key=lambda entry: entry[1].name.casefold())


def _accuracy(results: Mapping[str, Result], folders: Sequence[str]) -> Iterator[Block]:
    full_reports = [
        f"The full report on {product} is in the folder {folder}."
        for product, folder in zip(results, folders, strict=False)
    ]
    yield Heading("Accuracy")
    yield Bullets(full_reports)

    entries = _by_device(results)
    if all(device.mre_mm is None for _, device in entries):
        return
    rows: list[list[str | Cell]] = []
    for product, device in entries:
        accuracy = phrases.accuracy_cells(device)[: len(_ACCURACY_HEADINGS)]
        rows.append([device.name, product, *accuracy])
    yield Table(["Unit", "Product", *_ACCURACY_HEADINGS], rows)

    first_result = next(iter(results.values()))
    labelled = [(f"{device.name}: {product}", device) for product, device in entries]
    yield figures.mre_by_device(first_result, labelled[: 2 * DETAILED_DEVICES])
    yield Bullets([paper.CAVEAT, *phrases.caveats(first_result)])


def _paired_differences(comparison: Comparison, plots: Sequence[Picture]) -> Iterator[Block]:
    differences = of_devices(comparison)
    yield Heading("Paired differences")
    yield from plots
    if any(difference.mre for difference in differences):
        yield Table(*phrases.differences_table(comparison))
    for difference in differences[:DETAILED_DEVICES]:
        yield Heading(title_of(difference, comparison), 3)
        yield Paragraph(join(" ", which_is_better(difference)))
        yield items_table(difference)


def _records(results: Mapping[str, Result]) -> Iterator[Block]:
    yield Heading("The record")
    for product, result in results.items():
        yield Heading(product, 3)
        yield record_table(result.record)
