from pathlib import Path

import numpy as np
import pytest
from pydicom import uid

from tests.acceptance.pacs.running import pull, send
from tests.support.archives import film, films, pulled_films, saved, uids
from tests.support.orthanc import running_orthanc

both_protocols = pytest.mark.parametrize("protocol", ["dimse", "web"])


@both_protocols
def test_cephalograms_come_back_as_they_were_sent_and_other_views_stay(orthanc, protocol, capsys):
    wanted = [*films(3), film(4, Modality="PX"), film(5, StudyDate="")]
    wanted[1].compress(uid.RLELossless)
    wanted[2].compress(uid.JPEGLSLossless)
    others = [
        film(6, Modality="PX", ProtocolName=""),
        film(7, ViewPosition="PA"),
        film(8, size=(20, 50), ProtocolName=""),
        film(9, ViewPosition="LL", BodyPartExamined="KNEE", ProtocolName=""),
        film(10, Modality="CT", SOPClassUID=uid.CTImageStorage),
    ]
    address = getattr(orthanc, protocol)
    assert send(address, saved(wanted + others)) == 0
    assert pull(address) == 0
    found = {dataset.SOPInstanceUID: dataset for dataset in pulled_films()}
    assert found.keys() == uids(wanted)
    for dataset in wanted:
        copy = found[dataset.SOPInstanceUID]
        assert np.array_equal(copy.pixel_array, dataset.pixel_array)
        assert copy.file_meta.TransferSyntaxUID == dataset.file_meta.TransferSyntaxUID
    said = capsys.readouterr().out
    assert all(view in said for view in ("Modality PX", "frontal", "its shape", "body part"))
    assert not any(word in said + str(list(Path("out").iterdir())) for word in ("SYN", "Synthetic"))


@both_protocols
def test_a_silent_limit_on_answers_loses_no_dated_study(protocol, capsys):
    held = films(9)
    with running_orthanc(LimitFindResults=3) as archive:
        send(archive.web, saved(held))
        assert pull(getattr(archive, protocol), "--since", "2026-01-02") == 0
        assert uids(pulled_films()) == uids(held[1:])
        assert pull(getattr(archive, protocol)) == 1
    said = capsys.readouterr().out
    assert "misses studies that have none" in said and "8 already there" in said


@pytest.mark.parametrize("day", ["", "20260101"])
def test_a_silent_limit_is_noticed_where_dates_cannot_show_it(day, capsys):
    with running_orthanc(LimitFindResults=3) as archive:
        send(archive.web, saved(films(6, StudyDate=day)))
        assert pull(archive.web) == 1
    assert "Films may be missing" in capsys.readouterr().out


def test_an_archive_that_forbids_c_get_is_asked_to_move():
    held = films(2)
    held[0].compress(uid.RLELossless)
    with running_orthanc(allow_get=False) as archive:
        send(archive.dimse, saved(held))
        assert pull(archive.dimse, "--move-port", archive.move_port) == 0
    assert uids(pulled_films()) == uids(held)


def test_a_wrong_title_or_path_is_named(orthanc, capsys):
    for arguments, cause in [
        ([f"X{orthanc.dimse}"], "Called AE title not recognised"),
        ([orthanc.dimse, "--ae-title", "STRANGER"], "allow STRANGER"),
        ([f"{orthanc.web}x"], "root of its DICOMweb service"),
    ]:
        assert pull(*arguments) == 2
        assert cause in capsys.readouterr().err
    assert not Path("out").exists()


def test_the_password_comes_from_the_environment_and_is_never_shown(monkeypatch, capsys):
    with running_orthanc(AuthenticationEnabled=True, RegisteredUsers={"ann": "sésame"}) as archive:
        monkeypatch.setenv("CEPH_PACS_USER", "ann")
        monkeypatch.setenv("CEPH_PACS_PASSWORD", "barley")
        assert pull(archive.web) == 2
        error = capsys.readouterr().err
        assert "CEPH_PACS_PASSWORD" in error and "barley" not in error
        monkeypatch.setenv("CEPH_PACS_PASSWORD", "sésame")
        assert send(archive.web, saved(films(1))) == 0


@pytest.mark.filterwarnings("ignore:.*VR UI")
def test_a_uid_of_over_64_characters_passes_by_dicomweb_and_is_explained_otherwise(orthanc, capsys):
    long = "1.2." + "3" * 64
    held = [film(1, StudyInstanceUID=f"{long}.1", SOPInstanceUID=long), film(2)]
    assert send(orthanc.dimse, saved(held)) == 1
    assert "over 64 characters" in capsys.readouterr().out
    assert (send(orthanc.web, "films"), pull(orthanc.web)) == (0, 0)
    assert uids(pulled_films()) == uids(held)
    assert pull(orthanc.dimse, "--out", "by dimse") == 1
    assert "damaged" not in capsys.readouterr().out


@both_protocols
def test_a_multi_frame_class_is_pulled_if_it_has_one_frame(orthanc, protocol, capsys):
    kind = uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage
    held = [film(n, Modality="OT", SOPClassUID=kind, NumberOfFrames=n) for n in (1, 2)]
    held[1].PixelData *= 2
    send(orthanc.web, saved(held))
    assert pull(getattr(orthanc, protocol)) == 0
    assert uids(pulled_films()) == uids(held[:1])
    assert "a multi-frame image (2 frames)" in capsys.readouterr().out
