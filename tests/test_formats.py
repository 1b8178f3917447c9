"""Files that a release wrote must open whole in every later one. Never edit the samples."""

import hashlib
import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

from acceptance.audits.independence import patient_digest
from acceptance.criteria import read_criteria
from acceptance.images.pixels import pixel_digest
from acceptance.result import read_result
from models.architectures import ARCHITECTURES
from models.card import read_card
from models.errors import InputError

SAMPLES = Path(__file__).with_name("formats")
READERS = {"card": read_card, "result": read_result, "criteria": read_criteria}


def holds(read, stored):
    if isinstance(stored, dict):
        return all(key in read and holds(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return read == stored


def fingerprints():
    def of_weights(architecture):
        shapes = sorted(
            (name, tuple(w.shape)) for name, w in architecture.build().state_dict().items()
        )
        return hashlib.sha256(repr(shapes).encode()).hexdigest()[:16]

    return {
        "image": pixel_digest(np.arange(600).reshape(20, 30) ** 2 % 251),
        "patient": patient_digest("ID 1", "salt", "20010203"),
        "weights": {name: of_weights(architecture) for name, architecture in ARCHITECTURES.items()},
    }


@pytest.mark.parametrize("kind", READERS)
def test_each_sample_opens_whole(kind):
    paths = list(SAMPLES.glob(f"{kind}-*"))
    assert paths
    for path in paths:
        stored = (tomllib if path.suffix == ".toml" else json).loads(
            path.read_text(encoding="utf-8")
        )
        assert holds(READERS[kind](path).model_dump(mode="json"), stored)


@pytest.mark.parametrize(("kind", "key"), [("card", "card_version"), ("result", "schema_version")])
def test_a_file_from_a_later_release_asks_for_an_upgrade(kind, key):
    Path("later.json").write_text(json.dumps({key: 99}))
    with pytest.raises(InputError, match="Upgrade"):
        READERS[kind](Path("later.json"))


def test_digests_and_weight_names_are_as_stored_models_have_them():
    assert holds(fingerprints(), json.loads((SAMPLES / "fingerprints-1.json").read_text()))
