from dataclasses import replace

import pytest

from models.architectures import ARCHITECTURES


@pytest.fixture
def small_inputs(monkeypatch):
    """The study's runs train the real networks, on images that are 128 pixels wide."""
    for name in ("cascade", "resnet50"):
        monkeypatch.setitem(ARCHITECTURES, name, replace(ARCHITECTURES[name], size=128))


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing the matrix's figures takes longer than a small run, and few tests look at them."""
    monkeypatch.setattr("train.matrix._figures", lambda *_: [])
