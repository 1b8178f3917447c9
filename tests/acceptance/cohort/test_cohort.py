from dataclasses import FrozenInstanceError
from pathlib import Path

import pytest

from acceptance import Settings
from acceptance.cohort.building import build_cohort
from acceptance.cohort.matching import read_gt
from tests.support.clinics import heads, judge, off_by, write_dicom, write_points, write_unit


def cohort_of(traced, **settings):
    reading = Settings(**settings).reading()
    return build_cohort(Path("images"), read_gt([write_points("gt.csv", traced)], reading), reading)


def test_a_cohort_cannot_be_changed():
    cohort = cohort_of(write_unit(1))
    with pytest.raises(FrozenInstanceError):
        cohort.films[0].unscored = "no"
    for points in (cohort.films[0].traced.mean_px, cohort.films[0].traced.by_tracer_px):
        with pytest.raises(ValueError, match="read-only"):
            points[0] = 0


def test_a_units_key_outlasts_a_second_unit_and_its_replacement_has_another():
    first = write_unit(1, DeviceSerialNumber="A7001")
    (alone,) = cohort_of(first).units
    second = write_unit(1, first=1, DeviceSerialNumber="B7002")
    same, other = cohort_of(first | second).units
    assert same.name != alone.name
    assert same.key == alone.key != other.key


def test_images_get_a_digest_and_a_date_unless_anonymised():
    traced = write_unit(1, StudyDate="20190301", AcquisitionDate="20190302")
    (image,) = judge(traced, off_by(traced, 1), images="images").images
    assert (str(image.date), len(image.digest)) == ("2019-03-02", 24)
    hidden = judge(traced, off_by(traced, 1), images="images", anonymize=True).model_dump_json()
    assert image.digest not in hidden and "2019-03" not in hidden


def test_every_file_is_traced_untraced_passed_over_or_stray():
    traced = write_unit(1) | heads(1, "lost")
    write_dicom("images/untraced", 2)
    write_dicom("images/pano", 3, Modality="PX")
    Path("images/notes.txt").write_text("notes")
    cohort = cohort_of(traced)
    keys = [[f.key for f in films] for films in (cohort.films, cohort.untraced, cohort.passed_over)]
    assert (keys, cohort.strays) == ([["0.dcm", "lost0"], ["untraced"], ["pano"]], ("notes.txt",))
