"""Half a page for the chairside: whether to use the product on each device, and what to check."""

from collections.abc import Mapping

from acceptance.report import phrases
from acceptance.report.device_view import Chairside, view_of
from acceptance.report.document import Block, Document, EndOfSheet, Paragraph, VerdictBox
from acceptance.report.shareable import shareable
from acceptance.result import Result


def card_document(result: Result, alarms: Mapping[str, str] | None = None) -> Document:
    """Lay out the card. Many devices take further half pages, as the type is never shrunk.

    Args:
        result: With the devices on which the product is in use.
        alarms: By device, what to do about an open alarm. These come first.
    """
    result = shareable(result)
    record = result.record
    notes = [
        "Check by hand whatever was not tested, and everything on any other unit.",
        f"Retest {phrases.when_to_retest(record)}.",
    ]
    if record.adaptation:
        notes.append(
            "This card is for the points that the product itself shows, with no adaptation."
        )
    blocks: list[Block] = [
        VerdictBox("fail", device, what_to_do, [], label="Open alarm", small=True)
        for device, what_to_do in (alarms or {}).items()
    ]
    blocks.append(Paragraph(" ".join(notes)))
    for device in result.devices:
        view = view_of(device, result).chairside
        blocks.append(_box(device.name, view, small=len(result.devices) > 1))
    subtitle = phrases.subtitle(record, record.product or record.subject.name)
    return Document(
        "What to check by hand", [*blocks, EndOfSheet(shrink=False)], subtitle, half_page=True
    )


def _box(name: str, view: Chairside, *, small: bool) -> VerdictBox:
    lead = view.lead
    remarks = [view.for_whom, view.stop_rule] if lead.is_usable else [lead.text, view.for_whom]
    return VerdictBox(
        lead.looks_like,
        name,
        view.to_check,
        [remark for remark in remarks if remark],
        label=lead.label,
        small=small,
    )
