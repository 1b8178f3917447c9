"""A model's card as a page that a person can read."""

from collections.abc import Collection, Iterator

from acceptance.report.document import Block, Bullets, Document, Heading, Paragraph, Table
from exporters.outcome import Exported
from models.architectures import (
    FIRST_POINTS_NAME,
    INPUT_NAME,
    NEGATIVE_NAME,
    POINTS_NAME,
    SPREAD_NAME,
)
from models.card import SCALES_IN_WORDS, ModelCard
from models.common.files import sha256_of
from models.common.text import count, joined
from models.landmarks import full_name

_RESIZING = {
    "stretch": "Stretch the picture to {side} by {side} pixels",
    "letterbox": "Centre the picture in a black square of {side} pixels, as large as it fits",
}


def readable_card(
    exported: Exported, output_names: Collection[str], vectors_folder: str
) -> Document:
    """Describe an export: its input and output, data, licence, accuracy and limits."""
    card = exported.card
    summary = (
        f"It places {count(len(card.landmarks), 'landmark')} on a lateral cephalogram. Its"
        f" architecture is {card.architecture}, stored in {card.precision}, in"
        f" {exported.size_bytes / 1e6:.1f} MB. SHA-256: {sha256_of(exported.path)}."
    )
    blocks = [
        Paragraph(summary),
        *_input_and_output(card, output_names),
        *_checking(card, vectors_folder),
        *_data(card),
        *_accuracy(card),
        Heading("Limits"),
        Bullets(list(_limits(card))),
    ]
    return Document(exported.path.name, blocks)


def _input_and_output(card: ModelCard, output_names: Collection[str]) -> list[Block]:
    side = card.input.width
    n_landmarks = len(card.landmarks)
    steps = [
        "Make the picture grey with bone bright, and stretch its greys to span 0 to 255.",
        "Give it square pixels, and turn or mirror it so that the head is upright and faces right.",
        _RESIZING[card.input.resize].format(side=side) + ", averaging what each pixel covers.",
        f"Divide by 255, and pass it as `{INPUT_NAME}`, in float32 as (1, 1, {side}, {side}).",
    ]
    outputs = [
        [
            POINTS_NAME,
            f"(1, {n_landmarks}, 2)",
            "(x, y) in the input's pixels. A whole number is a pixel's centre.",
        ]
    ]
    if card.confidence:
        radius = (
            f"Times {card.confidence.radius_per_spread:.3g}, the radius in input pixels that holds"
            f" {card.confidence.coverage_percent:g} % of its own tracers' points."
        )
        outputs.append([SPREAD_NAME, f"(1, {n_landmarks})", radius])
    if NEGATIVE_NAME in output_names:
        outputs.append([NEGATIVE_NAME, "(1, 1)", "The chance that the film is a negative."])
    if FIRST_POINTS_NAME in output_names:
        meaning = "The points as they were before the close-up stage. You need not read them."
        outputs.append([FIRST_POINTS_NAME, f"(1, {n_landmarks}, 2)", meaning])
    names = [f"{full_name(symbol)} ({symbol})" for symbol in card.landmarks]
    return [
        Heading("Input"),
        Bullets(steps),
        Heading("Output"),
        Table(["Name", "Shape", "Meaning"], outputs),
        Paragraph(f"The landmarks, in order: {', '.join(names)}."),
    ]


def _checking(card: ModelCard, vectors_folder: str) -> list[Block]:
    parity = card.parity
    assert parity, "every export records its parity"
    sentences = [
        f"{vectors_folder} has a synthetic film, the tensor that it becomes, the raw outputs for"
        " that tensor, and the points in the film's own pixels with their tolerance."
    ]
    if parity.checked:
        sentences.append(
            f"On {count(parity.n_images, 'film')}, this file's worst point is"
            f" {parity.worst_mm:.4f} mm from its source's."
        )
    else:
        sentences.append(parity.note or "")
    return [Heading("Checking your integration"), Paragraph(" ".join(sentences))]


def _data(card: ModelCard) -> list[Block]:
    training = card.training
    facts = [
        f"Data sets: {joined(list(training.sets)) or 'not recorded'}",
        f"X-ray units: {joined(list(training.devices)) or 'not recorded'}",
        f"Training films: {len(training.image_digests) or 'not recorded'}",
        f"Recipe: {training.recipe or 'not recorded'}",
        f"Initial weights: {card.initial_weights}",
    ]
    licence = (
        card.licence
        or "None is stated. Its training data and initial weights have terms of their own."
    )
    return [Heading("Data"), Bullets(facts), Heading("Licence"), Paragraph(licence)]


def _accuracy(card: ModelCard) -> list[Block]:
    blocks: list[Block] = [Heading("Accuracy")]
    if card.in_domain:
        figure = f"Its mean radial error is {card.in_domain} (tracing: {card.in_domain.tracing})."
        blocks.append(Paragraph(figure))
    if not card.by_device:
        advice = "It was not measured by X-ray unit. Export it with --images and --gt to do so."
        return [*blocks, Paragraph(advice)]
    headings = ["X-ray unit", "Scored on", "Films", "MRE, mm", "Within 2 mm, %", "Millimetres"]
    rows = []
    for one in card.by_device:
        figures = [str(one.n_images), f"{one.mre_mm:.2f}", f"{one.sdr_2_mm_percent:.1f}"]
        rows.append([one.device, one.split, *figures, SCALES_IN_WORDS[one.scale]])
    return [*blocks, Table(headings, rows)]


def _limits(card: ModelCard) -> Iterator[str]:
    yield (
        "On an X-ray unit that it was not trained on, a model can be several times less accurate."
        " Test it on each with ceph-accept before anyone relies on it."
    )
    yield "It gives pixels. Millimetres need the film's true pixel size, which tags may overstate."
    yield "It gives points on any picture, even one that shows no head."
    if card.confidence and card.confidence.second_look_spans:
        yield (
            "ceph-accept looks twice more at a film on which the model is unsure, and its figures"
            " include that. The graph gives the first look alone."
        )
    if card.training.patient_digests:
        yield "The file holds digests of training patients' IDs. Treat it as pseudonymised data."
    yield "It is no medical device."
    yield from card.notes
