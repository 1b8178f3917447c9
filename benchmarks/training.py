"""Training speed in float32 on the CPU: the real loop against the same step on a ready tensor.

usage: python benchmarks/training.py ISBI_DIR [ARCH ...]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from models.architectures import ARCHITECTURES, PAPER_ARCHITECTURES
from train.data.cache import load_samples
from train.data.isbi import read_isbi
from train.hardware import tune_process
from train.loop import Schedule, Trainer
from train.recipes.paper import PaperRecipe


def main(isbi: str, *names: str) -> None:
    tune_process()
    cases = read_isbi(Path(isbi)).with_images("train")
    for name in names or PAPER_ARCHITECTURES:
        architecture = ARCHITECTURES[name]
        whole_batches = cases[: len(cases) - len(cases) % architecture.batch_size]
        with tempfile.TemporaryDirectory() as folder:
            samples = load_samples(whole_batches, architecture.input, Path(folder))
            recipe = PaperRecipe(samples, architecture.batch_size)
            trainer = Trainer(architecture.build(), recipe, Schedule(1, 1e-4), torch.device("cpu"))
            ready = [torch.from_numpy(a) for a in next(recipe.batches(np.random.default_rng(0), 0))]
            for step in range(recipe.steps_per_epoch + 2):
                if step == 2:  # the first steps are slow
                    started = time.perf_counter()
                trainer.step(*ready)
            bare = time.perf_counter() - started
            trainer.fit(Path(folder, "state.safetensors"), name, lambda _: None)
            real = time.perf_counter() - started - bare
        print(
            f"{name}: {len(samples) / real:.1f} images/s with the checkpoint,"
            f" {100 * bare / real:.0f} % of a ready tensor's speed"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
