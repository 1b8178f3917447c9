"""A name with several meanings is settled by the table or the settings, or else asked about."""

from pathlib import Path

import pytest

import acceptance
from acceptance.analyses.choice import choose_analyses
from acceptance.analyses.definitions import measures_of, standard_analyses
from acceptance.analyses.spellings import meanings_of
from acceptance.tables.measured import read_measurements
from models.common.errors import InputError
from models.landmarks import LANDMARKS
from tests.support.clinics import MM, noisy, scope, varied_heads, write_points
from tests.support.tables import values_by_film

MEASURES = measures_of(standard_analyses())
HEADS = varied_heads(12)


def read(*lines, chosen=(), meanings=()):
    Path("m.csv").write_text("\n".join(lines), "utf-8")
    return read_measurements(Path("m.csv"), choose_analyses(chosen), None, meanings=meanings)


@pytest.mark.parametrize(
    ("heading", "chosen", "under", "names"),
    [
        ("Y-axis", [], "", ["Y axis", "SN-SGn"]),
        ("Y-axis", ["downs"], "", ["Y axis"]),
        ("Y-axis", ["jarabak"], "", ["SN-SGn"]),
        ("Y-axis", ["steiner", "further"], "", ["Y axis", "SN-SGn"]),
        ("Downs's Y axis", ["jarabak"], "Jarabak", ["Y axis"]),
        ("Y axis (SN)", ["downs"], "", ["SN-SGn"]),
        ("Mandibular plane", [], "", ["Mandibular plane", "SN-GoGn", "SN-MP"]),
        ("Mandibular plane", ["steiner"], "", ["SN-GoGn"]),
        ("Mandibular plane", ["steiner", "tweed"], "", ["SN-GoGn", "FMA"]),
        ("Mandibular plane", ["steiner"], "Tweed analysis", ["FMA"]),
        ("Mandibular plane angle(Go-Gn to SN)", [], "", ["SN-GoGn"]),
        ("Occlusal plane", [], "", ["SN-OP", "Occlusal cant"]),
        ("SNA(Jarabak)", [], "", ["SNA"]),
        ("Interincisal angle [McNamara]", [], "", ["Interincisal"]),
        ("Facial depth(Jarabak)", [], "", ["N-Go"]),
        ("Upper lip (Steiner)", [], "", []),
    ],
)
def test_an_analysis_decides(heading, chosen, under, names):
    assert [found.name for found in meanings_of(heading, choose_analyses(chosen), under)] == names


@pytest.mark.parametrize(
    "lines",
    [
        ["Análisis de Steiner", "Medida,Valor", "Mandibular plane,33"],
        ["Steiner,Value", "Mandibular plane,33"],
        ["Steiner,Mandibular plane,33"],
        [",Steiner", "image,Mandibular plane", "m,33"],
    ],
)
def test_a_title_names_the_analysis(lines):
    assert values_by_film(read(*lines)) == {"m": {"SN-GoGn": 33}}


def test_a_patient_called_steiner_names_no_analysis():
    assert read("Anna Steiner,", "Item,Value", "Mandibular plane,33").rows.questions


@pytest.mark.parametrize(
    ("lines", "values"),
    [
        (["image,L1-MP", "a,93"], {"L1-MP (Eastman)": 93}),
        (["image,Y axis,Y axis to SN", "a,60,68"], {"Y axis": 60, "SN-SGn": 68}),
        (["image,Y axis,N-S-Gn", "a,68,68"], {"SN-SGn": 68}),
        (["image,U1-NA,U1-NA (mm)", "a,12,4"], {"U1-NA": 12, "U1-NA mm": 4}),
    ],
)
def test_the_tables_own_numbers_may_leave_one_meaning(lines, values):
    table = read(*lines)
    assert values_by_film(table) == {"a": values}
    assert not table.rows.questions


def test_a_measurement_under_several_analyses_counts_once():
    table = read("image,FMA (Ricketts),FMA (Tweed)", "a,28,25")
    assert values_by_film(table) == {"a": {"FMA": 25}}
    assert "as 'FMA (Tweed)' gives FMA too" in table.rows.notes[0]
    with pytest.raises(InputError, match="a second SNA"):
        read("image,analysis,measurement,value", "a,Before,SNA,81", "a,After,SNA,81.5")


def test_a_name_that_is_used_for_two_things_is_left_out():
    table = read("image,SNA,Y axis,Y axis", "a,81,60,68")
    assert values_by_film(table) == {"a": {"SNA": 81}}
    assert list(table.ambiguous) == ["Y axis"]
    assert not table.rows.questions


def test_the_question_holds_no_text_of_the_file_and_its_answer_goes_before_the_analysis():
    lines = ["image,Y-AXIS (10.04.2013)", "a,69"]
    table = read(*lines)
    (question,) = table.rows.questions
    assert [choice.value for choice in question.choices] == ["Y axis=SN-SGn", "Y axis=Y axis"]
    assert "2013" not in question.model_dump_json(exclude={"evidence"})
    answered = read(*lines, chosen=["downs"], meanings=["y-axis = sn-sgn"])
    assert values_by_film(table) == values_by_film(answered) == {"a": {"SN-SGn": 69}}
    assert not answered.rows.questions


@pytest.mark.parametrize("text", ["Y axis", "Y axis=", "=SNA", "Y axis=SNA", "SNA=SNB", "x=y"])
def test_a_malformed_answer_is_refused(text):
    with pytest.raises(InputError, match="--meaning"):
        read("image,SNA", "a,81", meanings=[text])


def write_values(path, heads):
    lines = ["image,SNA,SNB,ANB,Y-axis"]
    for film, points in heads.items():
        measures = [MEASURES[name] for name in ("SNA", "SNB", "ANB", "SN-SGn")]
        values = [float(measure.formula(points * MM, LANDMARKS)) for measure in measures]
        lines.append(",".join([film, *(f"{value:.2f}" for value in values)]))
    Path(path).write_text("\n".join(lines), "utf-8")
    return path


@pytest.mark.parametrize("reference", ["gt", "gt_measurements"])
def test_one_answer_settles_the_name_for_the_product_and_the_reference(reference):
    references = {
        "gt": write_points("gt.csv", HEADS, device="Unit", spacing_mm=MM),
        "gt_measurements": write_values("hand.csv", HEADS),
    }
    files = {"measurements": write_values("vendor.csv", noisy(HEADS, 0.5))}
    files[reference] = references[reference]
    asked = acceptance.evaluate(**files)
    assert [question.code for question in asked.questions] == ["measurement_meaning"]
    assert not [item for item in scope(asked).values() if item.status == "check"]
    answered = acceptance.evaluate(**files, meaning=["Y axis=SN-SGn"])
    assert not answered.questions
    assert scope(answered)["SN-SGn"].status == "rely"
