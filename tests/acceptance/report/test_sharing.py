import re
from pathlib import Path

import pypdf
import pytest

import acceptance
from tests.support.clinics import (
    MM,
    codes,
    judge,
    message,
    noisy,
    varied_heads,
    write_dicom,
    write_points,
)


def text_of(path):
    pages = pypdf.PdfReader(path).pages
    return len(pages), " ".join(" ".join(page.extract_text() for page in pages).split())


def test_the_report_is_short_and_names_no_film_and_the_key_stays_in_the_clinic():
    tags = {"StudyDate": "20190304", "PatientAge": "009Y"}
    truth = {
        f"Zappa {n}/x.dcm": write_dicom(f"images/Zappa {n}/x.dcm", n, f"Unit {n % 2}", **tags)
        for n in range(12)
    }
    truth["Zappa twin.dcm"] = write_dicom("images/Zappa twin.dcm", 0, "Unit 0")
    truth["Zappa lost.dcm"] = truth["Zappa 1/x.dcm"] + 3
    write_dicom("images/Zappa untraced.dcm", 20, "Unit 0")
    Path("images/Zappa.txt").write_text("a letter", "utf-8")
    result = acceptance.evaluate(
        images="images",
        gt=write_points("Zappa's.csv", truth, **{"Zappa's column": 1}),
        predictions=write_points("vendor.csv", noisy(truth)),
        ruler="Zappa untraced.dcm,0,0,0,100,22",
        note="Zappa untraced.dcm is blurred",
        second_opinion=False,
    )
    acceptance.write_report(result, "out")
    (n_pages, pdf), (n_cards, card) = map(text_of, ("out/report.pdf", "out/chairside-card.pdf"))
    for text in (pdf, card, Path("out/report.html").read_text("utf-8")):
        assert "Zappa" not in text and "2019" not in text.replace("base64", "\0").split("\0")[0]
    assert (n_pages, n_cards) == (1 + 2 + 2, 1)
    assert "has the same pixels as film 1," in pdf and "Unit 1" in card
    key = Path("out/films.html").read_text("utf-8")
    assert all(
        part in key for part in ("stays in the clinic", "Zappa lost.dcm", "2019-03-04", "<img")
    )
    assert "Zappa 0/x.dcm" in Path("out/result.json").read_text("utf-8")


def shared_text(result):
    """All that may be sent, from a report that is written again from its result.json."""
    acceptance.write_report(result, "first")
    acceptance.write_report(acceptance.read_result("first/result.json"), "again")
    pdfs = [text_of(f"{folder}/report.pdf")[1] for folder in ("first", "again")]
    assert pdfs[0] == pdfs[1]
    page = Path("again/report.html").read_text(encoding="utf-8")
    return pdfs[0] + re.sub(r"base64,[^\"]*", "", page)


def test_films_that_are_named_by_chart_number_are_called_by_their_own_numbers():
    traced = {str(4700 + n): points for n, points in enumerate(varied_heads(12).values())}
    answers = noisy(traced)
    answers["4701"], answers["4702"] = answers["4702"], answers["4701"]
    result = judge(traced, answers)
    assert "4701 with 4702" in message(result, "pairing_suspect")
    text = shared_text(result)
    assert "film 2 with film 3" in text
    assert not re.search(r"\b470[12]\b", text)


@pytest.mark.parametrize("anonymize", [False, True])
def test_a_name_in_a_products_headings_stays_in_the_clinic(anonymize):
    traced = varied_heads(12)
    lines = ["image,analysis,measurement,value"]
    for name in traced:
        lines += [f"{name},,SNA,82", f"{name},Zappa born 10.04.2013,Y axis,60"]
        lines += [f"{name},Zappa born 10.04.2013,Y axis,68"]
    Path("vendor.csv").write_text("\n".join(lines), "utf-8")
    gt = write_points("gt.csv", traced, device="Unit", spacing_mm=MM)
    result = acceptance.evaluate(gt=gt, measurements="vendor.csv", anonymize=anonymize)
    assert "measurement_ambiguous" in codes(result)
    text = shared_text(result)
    assert "is not judged, as it may be" in text
    assert "Zappa" not in text and "10.04.2013" not in text


def test_a_name_in_a_column_of_subgroups_is_in_no_report():
    traced = varied_heads(12)
    columns = {
        "sex": lambda name: {"im0": "Zappa", "im1": "M"}.get(name, "weiblich"),
        "who": lambda name: f"Zappa {name}",
    }
    result = judge(traced, noisy(traced), columns, subgroup="who")
    assert result.devices[0].covers.endswith("1 male and 10 weiblich).")
    assert "zappa" not in shared_text(result).casefold()


def test_the_card_names_no_film_where_the_inputs_are_at_fault():
    traced = {f"Zappa {n}": points for n, points in enumerate(varied_heads(12).values())}
    answers = noisy(traced)
    answers["Zappa 1"], answers["Zappa 2"] = answers["Zappa 2"], answers["Zappa 1"]
    acceptance.write_report(judge(traced, answers), "out")
    _, card = text_of("out/chairside-card.pdf")
    assert "film 2 with film 3" in card and "Zappa" not in card
