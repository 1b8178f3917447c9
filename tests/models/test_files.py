import os
from pathlib import Path

import numpy as np
import onnx
import pytest

from models.common import files, moves
from models.common.errors import InputError
from models.common.files import atomic_path, decode_text, sha256_of, write_text
from models.digest import model_sha256

TABLE = "image,landmark,x,y\n" + "".join(f"{{0}}{n}.dcm,Pog’,{n},{n * 7}\n" for n in range(30))


@pytest.mark.parametrize("name", ["Müller", "Ångström œuvre", "José", "Määttä"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("rows", [2, 31])
def test_the_usual_encodings_need_no_option(name, encoding, rows):
    text = "".join(TABLE.format(name).splitlines(keepends=True)[:rows])
    assert decode_text(text.encode(encoding), Path("t.csv")) == text


def test_a_minus_sign_in_utf_8_is_not_taken_for_windows_1252():
    text = "image,ANB\n1.dcm,−1.5\n"
    assert decode_text(text.encode(), Path()) == text


@pytest.mark.parametrize("encoding", [None, "utf-16"])
def test_the_byte_order_mark_gives_the_order(encoding):
    assert decode_text("\ufeffMäättä".encode("utf-16-be"), Path(), encoding) == "Määttä"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Иванов", "cp1251"), ("山田", "cp932"), ("Määttä", "cp1252"), ("José", "utf-16-le")],
)
def test_any_other_can_be_named(name, encoding):
    assert decode_text(TABLE.format(name).encode(encoding), Path(), encoding) == TABLE.format(name)


@pytest.mark.parametrize(("page", "text"), [("cp1250", "Dvořák,82°"), ("cp932", "山田,82°")])
def test_the_computers_own_code_page_comes_after_utf_8(monkeypatch, page, text):
    monkeypatch.setattr(files, "SYSTEM_CODE_PAGE", page)
    assert decode_text(text.encode(page), Path()) == decode_text(text.encode(), Path()) == text
    assert decode_text("Sørensen".encode("cp1252"), Path(), "cp1252") == "Sørensen"


def test_what_is_not_in_the_computers_code_page_is_refused(monkeypatch):
    monkeypatch.setattr(files, "SYSTEM_CODE_PAGE", "cp932")
    with pytest.raises(InputError, match=r"cp932.*--encoding"):
        decode_text("José,1".encode("cp1252"), Path())


@pytest.mark.parametrize("saved_as", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_goes_before_a_named_encoding(saved_as):
    assert decode_text("Dvořák".encode(saved_as), Path(), "cp1252") == "Dvořák"


def test_a_byte_order_mark_is_dropped_under_a_named_encoding():
    assert decode_text("image".encode("utf-8-sig"), Path(), "utf-8") == "image"


@pytest.mark.parametrize(
    ("name", "saved_as", "named"),
    [
        ("Müller", "cp1252", "utf-8"),
        ("Müller", "utf-16-le", None),
        ("Müller", "utf-16-be", None),
        ("山田", "cp932", None),
    ],
)
def test_bytes_in_another_encoding_are_refused_and_never_guessed_at(name, saved_as, named):
    with pytest.raises(InputError, match=r"t\.csv.*--encoding"):
        decode_text(TABLE.format(name).encode(saved_as), Path("t.csv"), named)


@pytest.fixture
def refuse(monkeypatch):
    """Makes the first `times` moves onto a name fail, as they do while Windows has it open."""
    monkeypatch.setattr(moves.time, "sleep", lambda _: None)
    replace = os.replace

    def set_up(name, times):
        refusals = iter(range(times))

        def held_open(source, target):
            is_of_the_new_one = Path(target).name == Path(source).name == name
            if is_of_the_new_one and next(refusals, None) is not None:
                raise PermissionError(13, "Access is denied")
            replace(source, target)

        monkeypatch.setattr(os, "replace", held_open)

    return set_up


def test_a_file_that_a_scanner_holds_for_a_moment_is_replaced(refuse):
    refuse("report.txt", times=3)
    write_text(Path("report.txt"), "new")
    assert Path("report.txt").read_bytes() == b"new"


def test_a_folder_that_stays_open_is_named_and_kept(refuse):
    write_text(Path("model/weights"), "old")
    refuse("model", times=100)
    with pytest.raises(InputError, match=r"^model: .*Close it"), atomic_path(Path("model")) as new:
        write_text(new / "weights", "new")
    assert Path("model/weights").read_bytes() == b"old"


def test_a_models_digest_covers_the_weights_that_it_keeps_beside_it():
    digests = set()
    for value in (1, 2):
        weight = onnx.numpy_helper.from_array(np.full(9, value, np.float32), "weight")
        model = onnx.helper.make_model(onnx.helper.make_graph([], "graph", [], [], [weight]))
        Path(str(value)).mkdir()
        path = Path(str(value), "m.onnx")
        onnx.save(model, path, save_as_external_data=True, location="m.data", size_threshold=0)
        digests.add((sha256_of(path), model_sha256(path)))
    of_the_file, of_all = map(set, zip(*digests, strict=True))
    assert (len(of_the_file), len(of_all)) == (1, 2)
