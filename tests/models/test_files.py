from pathlib import Path

import pytest

from models.common.errors import InputError
from models.common.files import decode_text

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


def test_a_byte_order_mark_is_dropped_under_a_named_encoding():
    assert decode_text("image".encode("utf-8-sig"), Path(), "utf-8") == "image"


@pytest.mark.parametrize(
    ("name", "saved_as", "named"),
    [
        ("Müller", "cp1252", "utf-8"),
        ("Müller", "utf-16", "cp1252"),
        ("Müller", "utf-16-le", None),
        ("Müller", "utf-16-be", None),
        ("山田", "cp932", None),
    ],
)
def test_bytes_in_another_encoding_are_refused_and_never_guessed_at(name, saved_as, named):
    with pytest.raises(InputError, match=r"t\.csv.*--encoding"):
        decode_text(TABLE.format(name).encode(saved_as), Path("t.csv"), named)
