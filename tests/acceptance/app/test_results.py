"""Stored results: what the Decide page says of them, and signing them."""

from contextlib import chdir

import pytest

from acceptance.app import reports, signatures
from acceptance.app.facts import RulerMarked
from acceptance.app.result_cards import Link, result_card
from acceptance.app.results import is_outdated, judgement_of, judgement_to_print, results_to_watch
from acceptance.app.setting_words import in_app_words
from acceptance.app.storage.decision_table import NOT_DECIDED
from acceptance.app.storage.table import ConfirmError, ConflictError
from acceptance.criteria import Criteria
from acceptance.report.device_view import view_of
from acceptance.report.document import SignOff
from models.common.errors import CephError
from tests.acceptance.app.projects import add_films, decided, film, lock, planned
from tests.support.app import text_of, without_a_flag
from tests.support.clinics import MM, heads, judge, noisy

DEVICE = "Synthetic Unit"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    traced = heads(12)

    def judged(predicted, spacing_mm=MM):
        columns = {"device": DEVICE, "spacing_mm": spacing_mm}
        return judge(traced, predicted, columns, criteria=Criteria(looks=[12, 20]))

    with chdir(tmp_path_factory.mktemp("results")):
        return {
            "pass": judged(noisy(traced, 0.5)),
            "fail": judged(noisy(traced, 0.5, A=(4, 0))),
            "too few": judged(noisy(traced, 1.3)),
            "misread": judged({name: points[:, ::-1] for name, points in traced.items()}),
            "wrong scale": judged(noisy(traced, 0.5), spacing_mm=2 * MM),
        }


def card_of(project, result, n_films=25):
    names = [f"{number:02}" for number in range(n_films)]
    add_films(project, names)
    planned(project)
    lock(project, names[:12])
    judgement = decided(project, result, {DEVICE: 20})
    (card,) = result_card(project.state, judgement).devices
    return card


@pytest.mark.parametrize("kind", ["pass", "fail", "too few", "misread", "wrong scale"])
def test_the_next_steps_are_the_terminals_in_the_apps_words(project, results, kind):
    result = results[kind]
    in_the_terminal = view_of(result.devices[0], result)
    card = card_of(project, result)
    assert [step.text for step in card.steps] == in_app_words(in_the_terminal.next_steps) != []
    assert card.view.reasons == in_app_words(in_the_terminal.reasons)
    links = [step.link for step in card.steps]
    assert (Link("Trace 8 more", "/trace") in links) == (kind == "too few")


@pytest.mark.parametrize(("kind", "page"), [("misread", "product"), ("wrong scale", "scale")])
def test_a_step_leads_to_the_page_where_it_is_taken(project, results, kind, page):
    assert card_of(project, results[kind]).steps[0].link.address == f"/{page}"


def test_no_button_asks_for_films_that_the_folder_lacks(project, results):
    card = card_of(project, results["too few"], n_films=12)
    addresses = [step.link.address for step in card.steps if step.link]
    assert "/films" in addresses and "/trace" not in addresses


@pytest.mark.lengthy
def test_no_document_shows_a_flag(project, results):
    project.set("images", "films")
    judgement = decided(project, results["misread"])
    assert "the product's order of coordinates (yx)" in text_of(
        signatures.report_pdf(project, judgement)
    )
    assert "Check everything" in text_of(reports.chairside_card(project, "Vendor", None, [project]))
    assert "The record" in text_of(reports.comparison_pdf(project))
    assert "im0" not in without_a_flag(reports.full_report(project, "Vendor", None)).split()
    assert "im0" in without_a_flag(reports.films_page(project, "Vendor", None))


def sign(project, choice, name, look=1, reason=None, confirmed=False):
    signer = ("Tested by", name)
    signatures.sign(
        project,
        look,
        "Vendor",
        choice,
        *signer,
        reason=reason,
        confirmed=confirmed,
        tests=[project],
    )


def pdf_of(project, signature=-1):
    return signatures.report_pdf(project, judgement_to_print(project, "Vendor", 1), signature)


@pytest.mark.lengthy
def test_every_signature_is_kept_with_its_pdf_as_it_was(project, results):
    project.set("images", ".")  # A reason is checked against the names in the films.
    unsigned = decided(project, results["fail"])
    with pytest.raises(CephError, match="Give your reason"):
        sign(project, "Accept", "Dr Roe")
    assert not judgement_of(project, "Vendor").signed
    sign(project, "Accept", "Dr Roe", reason="We move A by hand")
    sign(project, "Accept", "Dr Poe", reason="We move A by hand")
    accepted = pdf_of(project)
    assert "Dr Roe; Dr Poe" in text_of(accepted)
    assert text_of(accepted).count("Reason: We move A by hand") == 1

    with pytest.raises(ConfirmError, match="Dr Poe signed 'Accept'"):
        sign(project, "Reject", "Dr Low")
    sign(project, "Reject", "Dr Low", confirmed=True)
    signed = judgement_of(project, "Vendor").signed
    assert signatures.n_replaced(signed.history) == 2
    assert "Replaced: Accept. Tested by Dr Roe" in text_of(pdf_of(project))
    assert pdf_of(project, signature=1) == accepted
    with pytest.raises(CephError, match="no such signature"):
        pdf_of(project, signature=3)
    with pytest.raises(CephError, match="was rejected"):
        reports.chairside_card(project, "Vendor", None, [project])
    with pytest.raises(ConflictError):
        project.decisions.sign(unsigned.decision, "Vendor", signed)


def test_an_outdated_result_is_neither_signed_nor_printed_and_a_signed_one_stays(project, results):
    add_films(project, "a")
    project.products.add("Vendor", "typed", None, None)
    assert decided(project, results["pass"]).result.verdict == "pass"
    sign(project, "Accept", "Dr Roe")
    second = decided(project, results["pass"])
    assert not is_outdated(project, second.decision)
    with pytest.raises(CephError, match="a newer result"):
        sign(project, "Accept", "Dr Roe", look=1)

    project.add(RulerMarked(film=film(project, "a").id, marks_px=((0, 0), (0, 100)), length_mm=20))
    with pytest.raises(CephError, match="Judge again"):
        sign(project, "Accept", "Dr Roe", look=2)
    with pytest.raises(CephError, match="Judge again"):
        judgement_to_print(project, "Vendor", 2)
    assert pdf_of(project).startswith(b"%PDF")
    assert results_to_watch(project)[0].decision.id == 1


@pytest.mark.lengthy
def test_each_device_is_signed_for_by_itself(project):
    project.set("images", ".")  # A reason is checked against the names in the films.
    traced = heads(24)
    west = dict(list(traced.items())[12:])
    rooms = {"device": lambda name: "West" if name in west else "East"}
    decided(project, judge(traced, noisy(traced, 0.4) | noisy(west, 4), rooms))
    restricted = SignOff.choices[1]
    with pytest.raises(CephError, match=r"For West, the recommendation is 'Do not rely'"):
        sign(project, restricted, "Dr Roe")
    with pytest.raises(CephError, match="Reload the page"):
        sign(project, ["Accept"], "Dr Roe")

    sign(project, ["Accept", "Reject"], "Dr Roe")
    _, east, west = text_of(pdf_of(project)).split("Decision for ")
    assert (east[:4], "☒ Accept" in east, "☒ Reject" in east) == ("East", True, False)
    assert (west[:4], "☒ Accept" in west, "☒ Reject" in west) == ("West", False, True)
    card = text_of(reports.chairside_card(project, "Vendor", None, [project]))
    assert ("East" in card, "West" in card) == (True, False)
    with pytest.raises(ConfirmError, match="Dr Roe signed 'East: Accept; West: Reject'"):
        sign(project, [restricted, "Reject"], "Dr Poe", reason="To be safe")

    sign(project, ["Accept", NOT_DECIDED], "Dr Poe", confirmed=True)
    _, east, west = text_of(pdf_of(project)).split("Decision for ")
    assert "☒" in east and "☒" not in west
    assert [one.name for one in judgement_of(project, "Vendor").devices_in_use] == ["East"]
    with pytest.raises(CephError, match="nothing to sign"):
        sign(project, NOT_DECIDED, "Dr Poe")
