from pathlib import Path

import pypdf

import acceptance
from tests.support.clinics import noisy, write_dicom, write_points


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
    Path("images/Zappa.txt").write_text("a letter")
    result = acceptance.evaluate(
        images="images",
        gt=write_points("Zappa's.csv", truth, **{"Zappa's column": 1}),
        predictions=write_points("vendor.csv", noisy(truth)),
        ruler="Zappa untraced.dcm,0,0,0,100,22",
        note="Skipped Zappa blurred.dcm: it is blurred",
        second_opinion=False,
    )
    acceptance.write_report(result, "out")
    (n_pages, pdf), (n_cards, card) = map(text_of, ("out/report.pdf", "out/chairside-card.pdf"))
    for text in (pdf, card, Path("out/report.html").read_text()):
        assert "Zappa" not in text and "2019" not in text.replace("base64", "\0").split("\0")[0]
    assert (n_pages, n_cards) == (1 + 2 + 2, 1)
    assert "has the same pixels as film 1," in pdf and "Unit 1" in card
    key = Path("out/films.html").read_text()
    assert all(
        part in key for part in ("stays in the clinic", "Zappa lost.dcm", "2019-03-04", "<img")
    )
    assert "Zappa 0/x.dcm" in Path("out/result.json").read_text()
