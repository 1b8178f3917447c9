from pathlib import Path

import numpy as np
import pytest

import acceptance
from acceptance.catalog.devices import Device
from acceptance.catalog.film import Film
from acceptance.spec import RunSpec
from models.common.files import sha256_of
from models.common.messages import film_name
from models.model import REFERENCE_PATH, load_model
from models.network_input import prepare
from models.networks.checkpoint import save_checkpoint
from tests.exporters.test_exports import model_of
from tests.support.clinics import MM, patient, write_device, write_dicom, write_points
from train import finetune
from train.tuning import job
from train.tuning.clinic import patients_for_testing
from train.tuning.values import Tuning

FLAGS = ["--images", "images", "--gt", "gt.csv", "--device", "cpu"]
FLAGS += ["--epochs", "2", "--steps", "1", "--lr", "1e-5"]


pytestmark = pytest.mark.usefixtures("small_batches")


def test_it_resumes_and_its_training_patients_are_left_out_of_a_later_test(
    public_data, monkeypatch, capsys
):
    traced = write_device(3, first=60) | write_device(2, "Second", first=63)
    traced = {
        name: np.where(np.arange(19)[:, None] == 9, np.nan, points)
        for name, points in traced.items()
    }
    write_points("gt.csv", traced)
    original, flags = sha256_of(REFERENCE_PATH), [*FLAGS, "--out", "tuned.onnx", *public_data[2:]]

    def stop_after_an_epoch(line):
        if line.startswith("epoch 1"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(finetune, "say", stop_after_an_epoch)
        assert finetune.main(flags) == 130
    assert not Path("tuned.onnx").exists()
    assert finetune.main(flags) == 0
    printed = capsys.readouterr().out
    assert all(
        text in printed
        for text in (
            "resuming after epoch 1",
            "3 of the clinic's images and 5 public",
            "MRE before",
            "Overall",
        )
    )
    assert sha256_of(REFERENCE_PATH) == original
    assert not Path("tuned.onnx.resume").exists()
    assert b"SYN000" not in Path("tuned.onnx").read_bytes()
    card = load_model("tuned.onnx").card
    assert set(load_model().card.training.image_digests) < set(card.training.image_digests)

    result = acceptance.evaluate("tuned.onnx", "images", "gt.csv", second_opinion=False)
    assert [device.n_images for device in result.devices] == [1, 1]
    assert (card.in_domain, len(card.landmarks)) == (None, 29)
    trained_on = int(result.skipped[0].image.removesuffix(".dcm"))
    later = {"later": write_dicom("later/later", 70, PatientID=f"SYN{trained_on:05}")}
    gt = write_points("later.csv", later)
    result = acceptance.evaluate("tuned.onnx", "later", gt, second_opinion=False)
    assert "patient" in result.skipped[0].reason


@pytest.mark.parametrize("architecture", ["close-up", "guided", "reference"])
def test_tuning_on_a_few_landmarks_lowers_their_error(architecture, monkeypatch):
    monkeypatch.setattr(job, "export", lambda *_, **__: None)  # each export has its own test
    save_checkpoint(Path("m.safetensors"), *model_of(architecture))
    names = ["Or", "Po"] if architecture == "reference" else ["Co", "UIA", "Po"]
    model, traced = load_model(), {}
    for seed, image in enumerate(write_device(5)):
        own = model.predict(prepare(patient(seed).grey, model.card.input), model.landmarks)
        traced[image] = own.points_px[[model.landmarks.index(name) for name in names]] + (
            0,
            2.5 / MM,
        )
    write_points("gt.csv", traced, names)
    spec = RunSpec(images="images", gt="gt.csv")
    tuning = Tuning(epochs=1, steps_per_epoch=12)
    overall = job.fine_tune(Path("m.safetensors"), spec, Path("t.onnx"), tuning).overall
    assert overall.name == "Overall"
    assert overall.after_mm < 0.8 * overall.before_mm


def test_it_never_overwrites_its_input(capsys):
    Path("m.onnx").write_bytes(b"model")
    assert finetune.main([*FLAGS, "--model", "m.onnx", "--out", "m.onnx", "--overwrite"]) == 2
    assert "also an input" in capsys.readouterr().err


def test_one_patient_is_too_few(capsys):
    write_points("gt.csv", write_device(1))
    assert finetune.main([*FLAGS, "--out", "tuned.onnx"]) == 2
    assert "too few" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(5))
def test_each_device_gets_test_patients_that_the_model_has_not_seen(seed):
    patients = {"a": range(10), "b": range(8, 18)}
    cases = [
        Film("", film_name(""), device=Device(device, device), patient=n)
        for device, numbers in patients.items()
        for n in numbers
    ]
    apart = patients_for_testing(cases, {0, 1, 2, 3}, 0.2, seed)
    assert not apart & {0, 1, 2, 3}
    assert [len(apart & set(numbers)) for numbers in patients.values()] == [2, 2]
