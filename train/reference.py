"""Train the bundled model: on the first data set and then on all. No test split is scored."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

from acceptance.cli.command import positive, run_command, say
from models.common.extras import TRAIN_MODULES, require_extra
from train.axes.flags import add_training_flags
from train.data.flags import data_from
from train.recipes.reference_settings import ReferenceSettings


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    arguments = _parser().parse_args(argv)
    return run_command(lambda: _train(arguments))


def _parser() -> argparse.ArgumentParser:
    defaults = ReferenceSettings()
    parser = argparse.ArgumentParser(prog="python -m train.reference", description=__doc__)
    add_training_flags(parser, "runs/reference")
    add = parser.add_argument
    add("--steps", type=positive(int), default=defaults.steps_per_epoch, help="steps an epoch")
    add("--seed", type=int, default=defaults.seed)
    add("--init", default=defaults.init, help="imagenet, scratch or a .safetensors file")
    add("--start-from", metavar="MODEL", help="run only the stages after this model's")
    return parser


def _settings(arguments: argparse.Namespace) -> ReferenceSettings:
    settings = ReferenceSettings(
        steps_per_epoch=arguments.steps,
        seed=arguments.seed,
        init=arguments.init,
        device=arguments.device,
        bfloat16=arguments.bfloat16,
        limit=arguments.limit,
    )
    if arguments.lr is not None:
        settings = replace(settings, learning_rate=arguments.lr)
    if arguments.epochs is not None:
        settings = replace(
            settings,
            aariz_epochs=arguments.epochs,
            joint_epochs=arguments.epochs,
            two_pass_epochs=arguments.epochs,
            labelled_epochs=arguments.epochs,
            guided_epochs=arguments.epochs,
            close_up_epochs=arguments.epochs,
        )
    return settings


def _train(arguments: argparse.Namespace) -> int:
    require_extra("train", *TRAIN_MODULES)
    # These are imported here, so that --help does not wait for torch.
    from train.hardware import tune_process
    from train.recipes.reference_stages import train_reference
    from train.runs.model_file import leave_model, testing_command

    data = data_from(arguments)
    if not data.own:
        data.require("aariz")
    for line in data.descriptions():
        say(line)
    tune_process()
    out = arguments.out.resolve()
    checkpoint = train_reference(data, out, _settings(arguments), say, arguments.start_from)
    model = leave_model(checkpoint.parent)
    assert model, "the checkpoint has just been written"
    say(f"To test it:\n  {testing_command(model, data.read(data.trainable[-1]))}")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
