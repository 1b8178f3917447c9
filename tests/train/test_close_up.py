from pathlib import Path

import numpy as np
import pytest
import torch

from exporters.export import without_close_up
from models.architectures import ARCHITECTURES
from models.card import FirstStage
from models.common.errors import InputError
from models.landmarks import ALL_LANDMARKS
from models.networks.close_up import PATCH_PX, WINDOW_PX, PatchNetwork, patches_at
from models.networks.heatmaps import cell_centres
from train.recipes.close_up import CloseUpRecipe

MEASURED = {"mre_mm": 1.0, "split": "test", "tracing": "senior"}


def test_a_patch_is_centred_on_its_point_and_has_the_step_that_is_asked_for():
    rows, columns = torch.meshgrid(torch.arange(256.0), torch.arange(256.0), indexing="ij")
    point = torch.tensor([[[100.25, 140.5]]])
    step = torch.tensor([[[1.5]]])
    x, y = (patches_at(ramp[None, None], point, step)[0, 0] for ramp in (columns, rows))
    assert (x.mean(), y.mean()) == pytest.approx((100.25, 140.5), abs=1e-3)
    assert (x[0, 1] - x[0, 0], y[1, 0] - y[0, 0]) == pytest.approx((1.5, 1.5), abs=1e-3)


def test_the_window_is_not_squeezed():
    squeeze = PatchNetwork().squeeze
    margin, patch_margin = (len(squeeze) - WINDOW_PX) // 2, (PATCH_PX - WINDOW_PX) // 2
    window = squeeze[margin:-margin, patch_margin:-patch_margin]
    assert torch.equal(window, torch.eye(WINDOW_PX))


def test_the_loss_is_least_at_the_place_that_the_network_gives(monkeypatch):
    cells = cell_centres(torch.zeros(WINDOW_PX // 2))
    peak = -((cells - 50) ** 2 + (cells[:, None] - 25) ** 2) / 20
    monkeypatch.setattr(PatchNetwork, "heatmaps", lambda *_: peak[None, None])
    network, recipe = PatchNetwork(), CloseUpRecipe([], [], 1)
    (given,) = network(None)
    least = recipe.loss(network, None, given)
    for shift in 0.25 * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]], np.float32):
        assert recipe.loss(network, None, given + torch.from_numpy(shift)) > least


def test_the_first_stage_alone_never_claims_the_close_ups_accuracy():
    architecture = ARCHITECTURES["close-up"]
    network = architecture.build(ALL_LANDMARKS)
    card = architecture.card(landmarks=ALL_LANDMARKS, in_domain=MEASURED)
    first_stage, alone = without_close_up(network, card, Path("m.onnx"))
    assert (alone.architecture, alone.in_domain) == ("guided", None)

    own = FirstStage(in_domain=MEASURED | {"mre_mm": 1.2}, by_device=None, confidence=None)
    _, measured = without_close_up(network, card.changed(first_stage=own), Path("m.onnx"))
    assert measured.in_domain.mre_mm == 1.2
    with pytest.raises(InputError, match="has no close-up stage"):
        without_close_up(first_stage, alone, Path("m.onnx"))
