import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import acceptance
from acceptance import CephError, Frame, Ruler, Settings
from tests.support.clinics import MM, heads, judge, off_by


@pytest.mark.parametrize(
    "call",
    [
        lambda: Frame("pixels"),
        lambda: Frame(origin="centre"),
        lambda: Frame(y_axis="UP"),
        lambda: Frame("mm", mm_per_px=0),
        lambda: Ruler("a", (0, 0), (0, 0), 40),
        lambda: Ruler("a", (0, 0), (0, float("nan")), 40),
        lambda: Settings(spacing=True),
        lambda: Settings(spacing=(0.1, 0.1, 0.1)),
        lambda: Settings(spacing=float("inf")),
        lambda: Settings(gt_frame="mm"),
        lambda: Settings(seed=1.5),
        lambda: Settings(criteria={"mre_mm": 1}),
        lambda: Settings(anonymize="perhaps"),
        lambda: Settings(encoding="base64"),
        lambda: Settings(ruler=[("a", 1, 2)]),
        lambda: acceptance.evaluate(images="images", gt=[3]),
        lambda: acceptance.evaluate(images=3),
        lambda: acceptance.evaluate(spaceing=0.1),
        lambda: acceptance.evaluate(in_domain_mre=-1),
        lambda: acceptance.evaluate(progress="yes"),
        lambda: acceptance.evaluate(settings={"seed": 1}),
        lambda: acceptance.read_result(None),
        lambda: acceptance.write_report("result.json", "out"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(call):
    with pytest.raises(CephError) as refusal:
        call()
    assert isinstance(refusal.value, ValueError)


def test_settings_can_be_passed_and_keywords_go_before_them():
    ruler = Ruler("im0", (10, 10), (10, 10 + 40 / MM), 40)
    settings = Settings(spacing=np.float32(MM), site="Here", seed=3, ruler=ruler)
    result = judge(heads(), off_by(heads(), 1), {"spacing_mm": ""}, settings=settings, site="There")
    assert (result.record.site, result.record.seed) == ("There", 3)
    assert result.devices[0].calibration.scale == "verified"
    assert result.overall.mre_mm == pytest.approx(1)


def test_a_result_as_tables_keeps_names_as_text():
    traced = dict(zip(["007", "NA"], heads(2).values(), strict=True))
    result = judge(traced, off_by(traced, 1))
    by_image = result.to_frame().groupby("image")["error_mm"].mean()
    assert by_image.to_dict() == pytest.approx({"007": 1, "NA": 1})
    assert result.to_frame("devices").loc[0, ["device", "n_images"]].tolist() == ["Unit", 2]
    acceptance.write_report(result, "out")
    again = acceptance.evaluate(gt="gt.csv", predictions="out/predictions.csv")
    assert [image.image for image in again.images] == ["007", "NA"]


@pytest.mark.parametrize("name", acceptance.__all__)
def test_every_exported_name_is_documented(name):
    reference = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
    assert re.search(rf"`{name}\b", reference)
    assert f'"""{inspect.getdoc(getattr(acceptance, name))[:30]}' in inspect.getsource(
        getattr(acceptance, name)
    )
