"""What the user is asked where the films do not settle a device's scale."""

import math

from acceptance.answers import NO_RULER, ROUGHLY
from acceptance.questions import Choice, Question, Topic, choose, correct_a_file
from acceptance.scale.device_ruler import DeviceRuler
from acceptance.scale.head_size import LIFE_SIZE_MEDIAN_MM, USUAL_SELLA_NASION_MM
from models.common.messages import Message, Setting, counted


def scale_questions(ruler: DeviceRuler, device: str | None, *, is_alone: bool) -> list[Question]:
    """List what is open about one device's scale.

    Args:
        ruler: What `settle_device` found.
        device: The device's name.
        is_alone: There is no other device, so the answers need not name this one.
    """
    answer_for = None if is_alone else device
    questions = []
    if "stretched" in ruler.doubts:
        questions.append(_about_the_stretch(ruler, device, answer_for))
    if ruler.pitches_to_ask_mm:
        questions.append(_about_the_pitch(ruler, device, answer_for))
    if "repeats_tag" in ruler.doubts:
        questions.append(_about_the_repeated_tag(device, answer_for))
    return questions


def _about_the_pitch(ruler: DeviceRuler, device: str | None, answer_for: str | None) -> Question:
    assert ruler.head_in_ticks
    shortest_mm, longest_mm = LIFE_SIZE_MEDIAN_MM
    choices = []
    n_possible = 0
    for pitch_mm in ruler.pitches_to_ask_mm:
        head_mm = pitch_mm * ruler.head_in_ticks
        n_possible += shortest_mm <= head_mm <= longest_mm
        label = Message(
            "The ticks are {pitch_mm:g} mm apart, so the median Sella-Nasion is {head_mm:.0f} mm.",
            pitch_mm=pitch_mm,
            head_mm=head_mm,
        )
        choices.append(choose(label, "ruler_pitch", f"{pitch_mm:g}", answer_for))

    if n_possible == 0:
        seen = Message(
            "no usual distance between them gives heads of a possible size. For another distance,"
            " give {ruler_pitch}",
            ruler_pitch=Setting("ruler_pitch"),
        )
        choices.append(_without_the_ruler(Message("These marks are not a ruler."), answer_for))
    elif n_possible == 1:
        seen = Message("the calibrated pixel size and the heads disagree on their distance")
    else:
        seen = Message("the heads are a possible size at two distances, and no tag settles it")
    if_stretched = Message()
    if "stretched" in ruler.doubts:
        if_stretched = Message(" A stretch changes the heads' size too, so settle that first.")
    text = Message(
        "Ticks were found in {films}, but {seen}. Every length depends on it. Sella-Nasion is about"
        " {usual_mm:g} mm in adults, and 54 to 59 mm in young children.{if_stretched} How far apart"
        " are the ticks on the cephalostat's ruler?",
        films=counted(ruler.n_with_ticks, "film"),
        seen=seen,
        if_stretched=if_stretched,
        usual_mm=USUAL_SELLA_NASION_MM,
    )
    return Topic.RULER_PITCH.ask(text, choices, device)


def _without_the_ruler(reason: Message, answer_for: str | None) -> Choice:
    label = Message("{reason} Go on without them, at an unchecked scale.", reason=reason)
    return choose(label, "ruler_pitch", NO_RULER, answer_for)


def _about_the_repeated_tag(device: str | None, answer_for: str | None) -> Question:
    text = Message(
        "The ticks give exactly the pixel size of a tag that does not allow for the magnification."
        " A program may have drawn them from that tag, and lengths would then be up to 15 % too"
        " long. Look at a film: are they the cephalostat's own ruler, X-rayed with the patient?"
    )
    choices = [
        Topic.RULER_REPEATS_TAG.confirmation(
            Message("They are the cephalostat's ruler, so lengths can be compared."), answer_for
        ),
        _without_the_ruler(Message("A program drew the ticks."), answer_for),
    ]
    return Topic.RULER_REPEATS_TAG.ask(text, choices, device)


def _about_the_stretch(ruler: DeviceRuler, device: str | None, answer_for: str | None) -> Question:
    aspect = ruler.aspect_by_heads
    assert aspect and ruler.aspect_in_use
    width_over_usual = aspect / ruler.aspect_in_use
    text = Message(
        "In {films}, the heads are about {percent:.0f} % {narrower} than is usual for their"
        " height, as in a copy that was resized to another shape. That would change every angle"
        " and length. The heads give only a rough figure, so use the original films if you can, or"
        " give the exact one with {pixel_aspect}. What is a pixel's height over its width?",
        films=counted(ruler.n_stretched, "film"),
        percent=100 * abs(width_over_usual - 1),
        narrower=Message("narrower") if width_over_usual < 1 else Message("wider"),
        pixel_aspect=Setting("pixel_aspect"),
    )
    if ruler.is_stretched_in_part:
        stretched = correct_a_file(
            Message(
                "Those films were stretched. Put the originals in their place, and trace those."
            )
        )
    else:
        label = Message("I do not know. Go by the heads, and leave the scale unchecked.")
        stretched = choose(label, "pixel_aspect", f"{ROUGHLY}{aspect:g}", answer_for)
    square = choose(Message("It is 1: the pixels are square."), "pixel_aspect", "1", answer_for)
    choices = [stretched, square]
    if not math.isclose(ruler.aspect_in_use, 1):
        label = Message("It is {aspect:.2f}, as the pixel size says.", aspect=ruler.aspect_in_use)
        choices.append(choose(label, "pixel_aspect", f"{ruler.aspect_in_use:g}", answer_for))
    return Topic.PIXEL_SHAPE.ask(text, choices, device)
