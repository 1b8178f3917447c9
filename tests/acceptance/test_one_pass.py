"""A run does the dear work once: loading the bundled model, decoding, and predicting."""

from collections import Counter

import pytest

import acceptance
from acceptance.images.pool import WORKERS, DecoderPool
from models.first_stage import load_first_stage
from models.model import NetworkModel
from tests.support.clinics import noisy, write_device, write_points


@pytest.fixture
def work(monkeypatch):
    """Counts the predictions by their model, and the decodings by their file."""
    counts = {"predictions": Counter(), "decodings": Counter()}
    predict, decode = NetworkModel.predict, DecoderPool.decode

    def counted_predict(model, *arguments, **keywords):
        counts["predictions"][id(model)] += 1
        return predict(model, *arguments, **keywords)

    def counted_decode(pool, request):
        counts["decodings"][request.path.name] += 1
        return decode(pool, request)

    monkeypatch.setattr(NetworkModel, "predict", counted_predict)
    monkeypatch.setattr(DecoderPool, "decode", counted_decode)
    return counts


@pytest.mark.parametrize(("product", "by_first_stage"), [("model", 0), ("predictions", 3)])
def test_the_bundled_model_sees_each_film_once(work, product, by_first_stage):
    """The first stage alone is enough for a second opinion on the three untraced films."""
    truth = write_device(8)
    gt = write_points("gt.csv", noisy(dict(list(truth.items())[:5]), seed=2))
    given = {"model": "reference", "predictions": write_points("vendor.csv", noisy(truth))}
    acceptance.evaluate(images="images", gt=gt, **{product: given[product]})
    assert work["predictions"].pop(id(load_first_stage(WORKERS)), 0) == by_first_stage
    (by_whole_model,) = work["predictions"].values()
    assert by_whole_model == 8 - by_first_stage + 1, "one more for the test pattern at loading"
    assert work["decodings"] == dict.fromkeys(truth, 1)
