"""Every axis of the paper. With no flags but the data folders, its protocol: 63 runs."""

from functools import partial

from train import ablation, joint, landmarks, lodo, matrix, observers
from train.axes.command import run_axes

AXES = [module.AXIS for module in (matrix, lodo, joint, ablation, landmarks, observers)]
main = partial(run_axes, "study", __doc__, AXES)

if __name__ == "__main__":
    raise SystemExit(main())
