from pathlib import Path

import pytest

from models.common.errors import InputError
from models.common.files import decode_text

TABLE = "image,landmark,x,y\n" + "".join(f"{{0}}{n}.dcm,Pog’,{n},{n * 7}\n" for n in range(30))


@pytest.mark.parametrize("name", ["Müller", "Ångström œuvre", "José"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("rows", [2, 31])
def test_the_usual_encodings_need_no_option(name, encoding, rows):
    text = "".join(TABLE.format(name).splitlines(keepends=True)[:rows])
    assert decode_text(text.encode(encoding), Path("t.csv")) == text


@pytest.mark.parametrize(("name", "encoding"), [("Иванов", "cp1251"), ("山田", "cp932")])
def test_any_other_can_be_named(name, encoding):
    assert decode_text(TABLE.format(name).encode(encoding), Path(), encoding) == TABLE.format(name)


def test_bytes_that_are_not_in_the_named_encoding_are_refused():
    with pytest.raises(InputError, match=r"t\.csv.*--encoding"):
        decode_text(TABLE.format("Müller").encode("cp1252"), Path("t.csv"), "utf-8")
