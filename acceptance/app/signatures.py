"""Signatures. Each is kept for good, with the PDF as it stood when it was signed."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from acceptance.app.open_alarms import alarms_on_any_device, suspended_devices
from acceptance.app.remarks import telling_word_in
from acceptance.app.results import OUTDATED, Judgement, is_outdated, judgement_of
from acceptance.app.setting_words import in_app_words
from acceptance.app.storage.decision_table import NOT_DECIDED, Signature, SignedResult
from acceptance.app.storage.project import Project
from acceptance.app.storage.table import ConfirmError
from acceptance.report.content import short_document
from acceptance.report.device_view import lead_of
from acceptance.report.document import Block, Paragraph, SignOff
from acceptance.report.pdf import render_pdf
from acceptance.report.shareable import shareable
from acceptance.result import DeviceResult, Result
from models.common.errors import CephError
from models.common.files import atomic_path

CHOICES = (*SignOff.choices, NOT_DECIDED)
_, _WITH_RESTRICTIONS, _ = SignOff.choices
_TYPED = "Signed in the app by typing the name"


def history_of(judgement: Judgement) -> list[Signature]:
    """Every signature on the result, from the first to the last."""
    return judgement.signed.history if judgement.signed else []


def n_replaced(history: Sequence[Signature]) -> int:
    """How many signatures, from the first, were made before the choice was last changed."""
    n = len(history)
    while n and history[n - 1].in_words == history[-1].in_words:
        n -= 1
    return n


def recommended_choice(device: DeviceResult) -> str:
    """The choice that follows the device's recommendation."""
    by_printed_words = {SignOff.printed(choice, None): choice for choice in SignOff.choices}
    return by_printed_words.get(lead_of(device).box_to_sign or "", NOT_DECIDED)


def sign(
    project: Project,
    look: int,
    product: str,
    choice: str | Sequence[str],
    role: str,
    name: str,
    *,
    reason: str | None,
    confirmed: bool,
    tests: Sequence[Project],
) -> None:
    """Sign a product's result, and keep its PDF.

    Args:
        project: The test.
        look: The number of the decision that the signer has read.
        product: The product's name.
        choice: One of `CHOICES`, or one for each device in the result's order.
        role: One of `SignOff.roles`.
        name: The signer's name.
        reason: Why the choice is not the recommended one.
        confirmed: The signer has answered the question of a `ConfirmError` with yes.
        tests: All the clinic's tests, since another may have an alarm on this result.

    Raises:
        ConfirmError: This replaces another choice.
        CephError: That decision is not the last or is outdated, or a reason is lacking.
    """
    judgement = judgement_of(project, product)
    decision = judgement.decision
    devices = [device.name for device in judgement.result.devices]
    choices = [choice] * len(devices) if isinstance(choice, str) else list(choice)
    fits_the_result = len(choices) == len(devices) and set(choices) <= set(CHOICES)
    if decision.id != look or not fits_the_result or role not in SignOff.roles:
        raise CephError("There is a newer result. Reload the page, and read it before you sign.")
    if is_outdated(project, decision):
        raise CephError(OUTDATED)

    if set(choices) == {NOT_DECIDED}:
        raise CephError("There is nothing to sign until you decide on at least one unit.")

    file = f"{decision.folder}/signed-{secrets.token_hex(4)}.pdf"
    signature = Signature(choice=choices[0], role=role, name=name, date=str(date.today()), pdf=file)
    if len(set(choices)) > 1:
        signature.choice = _WITH_RESTRICTIONS
        signature.by_device = dict(zip(devices, choices, strict=True))
    suspended = suspended_devices(alarms_on_any_device(judgement, project, tests))
    accepted = [device for device in devices if signature.accepts(device)]
    signature.despite_alarms = [device for device in accepted if device in suspended]
    signature.reason = _reason_if_needed(project, judgement, signature, reason)
    last = history_of(judgement)[-1:]
    if last and last[0].in_words != signature.in_words and not confirmed:
        raise ConfirmError(f"{last[0].name} signed '{last[0].in_words}'. Replace that?")

    history = [*history_of(judgement), signature]
    with atomic_path(project.folder / file) as staged:
        staged.write_bytes(_pdf(judgement.result, history))
    title = judgement.result.record.title
    signed = SignedResult(
        title=title, chosen=signature.choice, signed=_cells(history), history=history
    )
    project.decisions.sign(decision, product, signed)


def _reason_if_needed(
    project: Project, judgement: Judgement, signature: Signature, reason: str | None
) -> str | None:
    overruled = [one for one in judgement.result.devices if _overrules(signature, one)]
    if not overruled and not signature.despite_alarms:
        return None
    if not reason and _is_a_countersignature(signature, history_of(judgement)):
        return None
    if not reason:
        sentences = [f"An alarm is open on {device}." for device in signature.despite_alarms]
        for device in overruled:
            sentences.append(f"For {device.name}, the recommendation is '{lead_of(device).label}'.")
        raise CephError(" ".join([*sentences, "Give your reason for deciding otherwise."]))
    if not project.has_images:
        raise CephError(
            "The reason is checked for patients' names, which needs the films. Choose their folder"
            " under Films."
        )
    word = telling_word_in(reason, project)
    if word:
        raise CephError(
            "The reason is printed in a PDF that may be sent, so name no film or patient in it."
            f" Leave out '{word}'."
        )
    return reason


def _is_a_countersignature(signature: Signature, history: Sequence[Signature]) -> bool:
    """Whether it repeats the last choice, and no alarm has come or gone since."""
    if not history:
        return False
    last = history[-1]
    return last.in_words == signature.in_words and last.despite_alarms == signature.despite_alarms


def _overrules(signature: Signature, device: DeviceResult) -> bool:
    """Putting a decision off overrules nothing."""
    return signature.choice_for(device.name) not in (recommended_choice(device), NOT_DECIDED)


def _cells(history: Sequence[Signature]) -> dict[str, list[str]]:
    """By role, the names, the way of signing and the date of the signatures that stand."""
    standing = history[n_replaced(history) :]
    cells = {}
    for role in SignOff.roles:
        in_role = [signature for signature in standing if signature.role == role]
        if in_role:
            names = dict.fromkeys(signature.name for signature in in_role)
            cells[role] = ["; ".join(names), _TYPED, in_role[-1].date]
    return cells


def _signed_blocks(sign_off: SignOff, history: Sequence[Signature]) -> list[Block]:
    replaced = [
        Paragraph(f"Replaced: {old.in_words}. {old.role} {old.name}, {old.date}.", small=True)
        for old in history[: n_replaced(history)]
    ]
    last = history[-1]
    chosen = last.choice_for(sign_off.device)
    if chosen == NOT_DECIDED:
        return [*replaced, sign_off]
    departures = []
    if SignOff.printed(chosen, None) != sign_off.recommended:
        departures.append("This departs from the recommendation.")
    if last.despite_alarms and sign_off.device in (None, *last.despite_alarms):
        departures.append("It was signed while an alarm on later films was open.")
    reasons = []
    if departures:
        standing = history[n_replaced(history) :]
        for reason in dict.fromkeys(one.reason for one in standing if one.reason):
            reasons.append(Paragraph(" ".join([*departures, f"Reason: {reason}"])))
    return [*replaced, *reasons, replace(sign_off, chosen=chosen, signed=_cells(history))]


def _pdf(result: Result, history: Sequence[Signature]) -> bytes:
    document = short_document(shareable(in_app_words(result)))
    blocks: list[Block] = []
    for block in document.blocks:
        if isinstance(block, SignOff) and history:
            blocks += _signed_blocks(block, history)
        else:
            blocks.append(block)
    return render_pdf(in_app_words(replace(document, blocks=blocks)))


def report_pdf(project: Project, judgement: Judgement, signature: int = -1) -> bytes:
    """The report as it was stored at a signature, or else as it is drawn now.

    Args:
        project: The test.
        judgement: The result.
        signature: An index into its signatures.

    Raises:
        CephError: The result is signed, but has no signature with that index.
    """
    history = history_of(judgement)
    if not history:
        return _pdf(judgement.result, history)
    try:
        file = history[signature].pdf
    except IndexError:
        raise CephError("There is no such signature.") from None
    if file:
        return (project.folder / file).read_bytes()
    return _pdf(judgement.result, history)
