import pytest
from pydicom import uid

from tests.acceptance.pacs.running import pull
from tests.support.archives import dcmqrscp, film, films, pulled_films, uids
from tests.support.orthanc import free_ports


def syntaxes(datasets):
    return {dataset.SOPInstanceUID: dataset.file_meta.TransferSyntaxUID for dataset in datasets}


def mixed_films():
    held = films(4)
    for dataset in held[1::2]:
        dataset.compress(uid.JPEGLSLossless, generate_instance_uid=False)
    return held


@pytest.mark.parametrize("flags", [["+xt"], ["-xt"], ["--disable-get", "-xt"]], ids=" ".join)
def test_compressed_and_plain_films_come_as_they_are_stored(flags):
    held, (port,) = mixed_films(), free_ports(1)
    with dcmqrscp(held, *flags, move_port=port if "-xt" in flags else None) as address:
        assert pull(address, "--move-port", port) == 0
    assert syntaxes(pulled_films()) == syntaxes(held)


def test_films_that_it_cannot_send_are_listed_and_the_rest_come(capsys):
    held = mixed_films()
    with dcmqrscp(held) as address:
        assert pull(address) == 1
    assert uids(pulled_films()) == uids(held[::2])
    said = capsys.readouterr().out
    assert "Failed to fetch 2 films" in said and "A702" in said and "registered there" in said


def test_a_multi_frame_class_is_fetched_from_an_archive_that_lists_no_class():
    held = [film(1, SOPClassUID=uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage)]
    with dcmqrscp(held) as address:
        assert pull(address) == 0
    assert uids(pulled_films()) == uids(held)
